"""The page in Chromium, used as a person would use it."""

import re
import shutil
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

import pytest
import samples
from contract import build, trained
from library_files import read_marc, record, save_marc, save_pdf
from serving import TOKEN, bilingual_tagger, serving

from gensim_labels import Label, Label2Vec, Tagger, Taxonomy, plots

playwright = pytest.importorskip("playwright.sync_api", reason="needs the extra 'browser'")
expect = playwright.expect

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")]

TEXT = "\U0001f600 Wheezing, an inhaler: asthma in children, the dose of a drug. No pneumonia."
MARKUP = '<img src=x onerror="document.title=1"></script>'
WAIT_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    offline = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    expect.set_options(timeout=WAIT_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *offline])


@pytest.fixture
def page(browser):
    """Any error of a script, and any breach of the page's policy, fails the test."""
    size = {"width": 1280, "height": 800}
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport=size, permissions=permissions) as context:
        context.set_default_timeout(WAIT_MS)
        errors = []
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("console", lambda message: errors.append(message.text))
        yield context.new_page()
    assert [error for error in errors if "Failed to load resource" not in error] == []


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    bilingual_tagger().save(folder / "books.model")
    trained("AiTextML").save(folder / "paper.model")
    trained("Label2Vec").save(folder / "vectors.model")
    with serving(sorted(folder.iterdir()), token=TOKEN) as base:
        yield urljoin(base, "/")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def suggest(page, text):
    page.get_by_role("textbox", name="Text", exact=True).fill(text)
    button(page, "Suggest subjects").click()
    expect(page.locator(".subject.active")).to_be_focused()


def subject(page, name):
    return page.get_by_role("listitem", name=re.compile(f"^{name},"))


def pick(page, box, typed):
    page.get_by_role("combobox", name=box).fill(typed)
    expect(page.locator("[role=option][aria-selected=true]:visible")).to_be_visible()
    page.get_by_role("combobox", name=box).press("Enter")


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose files…").click()
    chooser.value.set_files(path)
    expect(page.locator(".subject.active")).to_be_focused()


def test_tagging_a_text(page, site, model):
    page.goto(site)
    button(page, "Suggest subjects").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no text yet")
    suggest(page, TEXT)
    names = [model.taxonomy[id].name for id, _ in model.predict_one(TEXT)]
    expect(page.locator(".subject bdi")).to_have_text(names)
    expect(subject(page, "Asthma")).to_contain_text("Diseases › Lung Diseases")
    subject(page, "Asthma").hover()
    expect(page.locator("mark.mention")).to_have_text(["asthma"])
    subject(page, "Pneumonia").hover()
    expect(page.locator("mark.negated")).to_have_text(["pneumonia"])
    expect(page.locator(".reasons")).to_contain_text("names it once (1 negated)")

    for key in "ynnu":
        page.keyboard.press(key)
    page.keyboard.press("a")
    page.keyboard.type("kirurg")
    expect(page.get_by_role("option", name="No label matches.")).to_be_visible()
    pick(page, "Add a subject", "surgery på")
    expect(page.locator("[data-state=rejected] bdi")).to_have_text([names[1]])
    button(page, "Copy").click()
    expect(page.get_by_text("Copied 2 subjects.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"{names[0]}; Surgery"

    # The work outlasts another language and a look at the vocabulary.
    page.get_by_label("Language of the names").select_option("Swedish")
    page.get_by_role("link", name="Surgery på svenska").or_(page.locator(".reasons a")).click()
    expect(page.locator(".card h2")).to_contain_text("på svenska")
    page.go_back()
    result = f"{names[0]} på svenska; Surgery på svenska"
    expect(page.get_by_label("Accepted subjects")).to_have_value(result)


def test_a_long_text_shows_a_subjects_passages(page, site):
    def about(label):
        return " ".join([f"The {samples.TOPICS[label][2]} of the group."] * 60)

    page.goto(site)
    suggest(page, "\n\n".join(map(about, ["T1", "T3", "T1", "T3", "D5", "T1"])))
    subject(page, "Arrhythmia").hover()
    expect(page.locator(".reasons")).to_contain_text("shaded passage")
    shaded = "".join(page.locator(".passage").all_text_contents())
    assert shaded.count("pacemaker") > shaded.count("calories") + shaded.count("suture")
    assert page.locator(".text").evaluate("text => text.scrollTop") > 0


def test_dropping_a_pdf(page, site, tmp_path):
    def drop(content):
        make = """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "thesis.pdf"));
            return transfer;
        }"""
        transfer = page.evaluate_handle(make, list(content))
        page.locator(".document").dispatch_event("drop", {"dataTransfer": transfer})

    page.goto(f"{site}#project=paper")
    drop(b"%PDF-1.4")
    expect(page.get_by_role("alert")).to_contain_text("thesis.pdf")
    save_pdf(tmp_path / "thesis.pdf", "Wheezing, asthma and an inhaler", title="Young airways")
    drop((tmp_path / "thesis.pdf").read_bytes())
    expect(page.get_by_role("heading", name="Young airways")).to_be_visible()
    expect(subject(page, "Asthma")).to_be_visible()


def test_teaching_asks_for_the_token_once(page, model_path):
    with serving(model_path, token=TOKEN) as base:
        page.goto(urljoin(base, "/"))
        suggest(page, TEXT)
        button(page, "Reject Asthma").click()
        pick(page, "Add a subject", "surg")
        button(page, "Teach the model").click()
        for token in "wrong", TOKEN:
            page.get_by_label("Token", exact=True).fill(token)
            page.keyboard.press("Enter")
            if token != TOKEN:
                expect(page.get_by_text("That is not the token.")).to_be_visible()
        expect(page.get_by_text("The model has learned 2 decisions.")).to_be_visible()
        page.reload()
        page.get_by_role("link", name="Review").click()
        expect(page.get_by_text("No batches yet")).to_be_visible()
        button(page, "Lock").click()
        expect(page.get_by_text("Reviewing needs the token")).to_be_visible()
    scores = dict(Tagger.load(model_path).predict_one(TEXT, topn=12))
    assert scores["T3"] > 0.9 > 0.1 > scores["D2"]


def test_a_review_by_keyboard_loses_nothing_in_a_restart(page, model, model_path, tmp_path):
    sure = record("001 1", "245 10 $a Asthma wheezing inhaler airway allergy drug dose tablet")
    marc = save_marc(tmp_path / "new.mrc", sure, record("001 2", "245 10 $a A study of the group"))
    with serving(model_path, token=TOKEN) as base:
        page.goto(urljoin(base, f"/#view=review&token={TOKEN}"))
        upload(page, marc)
        assert TOKEN not in page.url
        expect(page.locator(".text")).to_have_text("A study of the group")
        page.locator(".subject .no").first.click()
        page.keyboard.press("r")
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 of 2 done")).to_be_visible()
        expect(page.locator(".text")).to_contain_text("Asthma")
    accepted = page.locator(".subject.active bdi").text_content()
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("This browser keeps your decisions")
    address, context = page.url, page.context
    page.close()

    with serving(model_path, urlsplit(base).port, token=TOKEN):
        page = context.new_page()
        page.goto(address)
        expect(page.locator("[data-state=accepted] bdi")).to_have_text([accepted])
        page.keyboard.press("ArrowLeft")
        expect(page.locator("[data-state=rejected]")).to_have_count(10)
        page.keyboard.press("ArrowRight")
        expect(page.locator("[data-state=accepted]")).to_have_count(1)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="This batch is done")).to_be_visible()
        with page.expect_download() as download:
            button(page, "Download").click()
        assert download.value.suggested_filename == "new-indexed.mrc"
        download.value.save_as(tmp_path / "indexed.mrc")
        button(page, "Teach the model").click()
        expect(page.get_by_text("learned your decisions on 2 documents")).to_be_visible()
        page.get_by_role("link", name="Batches").click()
        button(page, "Delete new.mrc").click()
        button(page, "Delete").click()
        expect(page.get_by_text("No batches yet")).to_be_visible()
    subjects = [
        [x for x in one if x.startswith("650")] for one in read_marc(tmp_path / "indexed.mrc")
    ]
    assert [len(fields) for fields in subjects] == [1, 0] and accepted in subjects[0][0]


@pytest.fixture(params=["service", "file", "notebook"])
def explorer(request, page, site, tmp_path):
    """The Explore view of one Label2Vec, in each of the three places where it appears."""
    if request.param == "service":
        page.goto(f"{site}#project=vectors&view=tag")
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Explore"])
        return page
    made = plots.explorer(trained("Label2Vec"))
    page.context.set_offline(True)
    if request.param == "notebook":
        page.set_content(made._repr_html_())
        return page.frame_locator("iframe")
    made.save(tmp_path / "map.html")
    page.goto((tmp_path / "map.html").as_uri())
    return page


def test_exploring(explorer, page):
    model, heading = trained("Label2Vec"), explorer.locator(".card h2")
    expect(heading).to_have_text("12 labels")
    pick(explorer, "Search the vocabulary", "FAIL hea")
    expect(heading).to_have_text("Heart Failure")
    expect(explorer.locator(".card")).to_contain_text("Concerns failure ejection")
    expect(explorer.locator(".card .ranked a").first).to_have_text(model.similar("D6").name[0])
    selected = explorer.get_by_role("treeitem", selected=True)
    count = model.label_counts["D6"]
    expect(selected).to_have_attribute("aria-label", f"Heart Failure, {count} documents")
    selected.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(heading).to_have_text("Heart Diseases")
    explorer.locator(".paths").get_by_role("link", name="Diseases").click()
    expect(heading).to_have_text("Diseases")

    explorer.get_by_text("A is to B as C is to what?").click()
    for box, name in zip("ABC", ["Asthma", "Drug Therapy", "Arrhythmia"], strict=True):
        pick(explorer, f"Label {box}", name)
    answer = model.analogy("D2", "T2", "D5").name[0]
    expect(explorer.locator(".analogy .ranked a").first).to_have_text(answer)
    if explorer is page:
        page.reload()
        expect(heading).to_have_text("Diseases")
        expect(page.locator(".analogy .ranked a").first).to_have_text(answer)


def test_the_map_pans_zooms_and_opens_labels(page, site):
    with page.expect_response(re.compile("/dots")) as reply:
        page.goto(f"{site}#project=vectors")
    dots = reply.value.json()
    expect(page.locator(".legend")).to_contain_text("Therapies")
    box = page.locator("canvas").bounding_box()
    (across, down), name = dots["places"][0], dots["names"][0]
    x = box["x"] + box["width"] / 2 + (across - 0.5) * (box["width"] - 70)
    y = box["y"] + box["height"] / 2 + (down - 0.5) * (box["height"] - 70)
    page.mouse.move(x, y)
    expect(page.locator(".tip bdi")).to_have_text(name)
    page.mouse.wheel(0, -400)  # which leaves the dot under the pointer
    expect(page.locator(".tip")).to_be_hidden()
    step = 40 if across < 0.5 else -40
    page.mouse.down()
    page.mouse.move(x + step, y)
    page.mouse.up()
    assert "label=" not in page.url
    page.mouse.click(x + step, y)
    expect(page.locator(".card h2")).to_have_text(name)


def test_a_long_level_of_the_tree_comes_in_parts(page, tmp_path):
    taxonomy = Taxonomy(Label(f"L{n:03}", f"Label {n:03}") for n in range(250))
    Label2Vec([["L000", "L001"]], taxonomy=taxonomy, workers=1).save(tmp_path / "flat.model")
    with serving(tmp_path / "flat.model") as base:
        page.goto(urljoin(base, "/#label=L249"))
        expect(page.get_by_role("treeitem", selected=True)).to_contain_text("Label 249")
        for left in 149, 49:
            page.get_by_text(f"Show more ({left} left)").click()
        expect(page.get_by_role("treeitem")).to_have_count(250)


def test_markup_stays_text_in_every_view(page, tmp_path):
    marked = [
        replace(x, name=f"{x.name} {MARKUP}", description=MARKUP, synonyms=[MARKUP])
        for x in samples.taxonomy()
    ]
    build("Tagger", taxonomy=Taxonomy(marked)).save(tmp_path / "books.model")
    (tmp_path / "new.tsv").write_text(f"id\ttext\n{MARKUP}\tasthma {MARKUP}\n")
    with serving(tmp_path / "books.model", token=TOKEN) as base:
        page.goto(urljoin(base, f"/#token={TOKEN}"))
        suggest(page, f"asthma {MARKUP}")
        expect(page.locator(".text")).to_have_text(f"asthma {MARKUP}")
        page.locator(".reasons a").click()
        expect(page.locator(".description")).to_have_text(MARKUP)
        page.get_by_role("link", name="Review").click()
        upload(page, tmp_path / "new.tsv")
        expect(page.locator(".pager .id")).to_have_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)


def test_every_view_fits_a_phone_and_names_its_controls(page, site, tmp_path):
    def check():
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        controls = "button|link|textbox|combobox|spinbutton|treeitem"
        assert not re.findall(f'- ({controls})(?! ")', page.locator("body").aria_snapshot())

    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{site}#token={TOKEN}")
    suggest(page, TEXT)
    check()
    page.locator(".reasons a").click()
    expect(page.get_by_role("treeitem", selected=True)).to_be_visible()
    check()
    page.get_by_role("link", name="Review").click()
    (tmp_path / "new.txt").write_text(TEXT, encoding="utf-8")
    upload(page, tmp_path / "new.txt")
    check()


def test_wrong_addresses_say_what_is_wrong(page, site):
    for fragment, message in [
        ("project=nope", "The service has no project “nope”."),
        ("view=explore&label=Astma", "Did you mean 'Asthma'?"),
        (f"view=review&batch=gone&token={TOKEN}", "There is no such batch."),
    ]:
        page.goto(f"{site}#{fragment}")
        expect(page.get_by_role("main")).to_contain_text(message)
