"""Stand-ins for the files that the manual's commands name, made of the sample vocabulary."""

import json
import shutil
from dataclasses import replace

import openpyxl
import pandas as pd
import samples
from contract import trained
from library_files import record, save_marc, save_pdf
from smart_open import open as open_compressed

from gensim_labels import write_taxonomy
from gensim_labels.cli import main

# With the names that the manual asks about.
TAXONOMY = samples.taxonomy().edit(
    rename={"D4": "Cardiovascular Diseases", "D1": "Respiration Disorders"}
)
URI = "http://example.org/"


def provide(path, *, is_vocabulary):
    """Write the file that a user would have, in the format that its name suggests."""
    suffix = next((x for x in path.suffixes if x != ".gz"), "")
    path.parent.mkdir(exist_ok=True)
    if suffix == ".model":
        model = trained("Tagger")
        model.update_taxonomy(TAXONOMY)
        model.save(path)
    elif suffix == ".mrc":
        save_marc(path, *(_marc(x, is_new=path.stem == "new") for x in documents(path)))
    elif suffix == ".pdf":
        save_pdf(path, documents(path)[0].full_text)
    elif path.name == "theses":  # the full texts of new.mrc
        path.mkdir()
        for document in documents(path.with_name("new.mrc")):
            save_pdf(path / f"{document.id}.pdf", document.text, title=document.title)
    elif path.stem.endswith("-copy"):
        shutil.copy("review.xlsx", path)
    elif suffix == ".xlsx":
        provide(path.with_name("to-review.csv"), is_vocabulary=False)
        assert main(["predict", "books.model", "to-review.csv", "--review", "-o", str(path)]) == 0
    elif is_vocabulary and suffix in (".csv", ".jsonl"):
        write_taxonomy(TAXONOMY, path)
    else:
        with open_compressed(path, "w", encoding="utf-8") as file:
            file.write(
                VOCABULARIES[suffix]() if is_vocabulary else CORPORA[suffix](documents(path))
            )


def documents(path):
    """Each file has texts of its own. Those that are only to be tagged need few."""
    count = 20 if path.stem in ("new", "to-review") else 120
    return [
        replace(document, id=str(number), labels=[TAXONOMY[id].name for id in document.labels])
        for number, document in enumerate(samples.documents(count, seed=path.name), 1)
    ]


def accept_first_suggestion(path):
    workbook = openpyxl.load_workbook(path)
    sheet = workbook.worksheets[0]
    header = [cell.value for cell in sheet[1]]
    row = 12 if path.stem == "second-copy" else 2  # of the second document, or the first
    sheet.cell(row, header.index("decision") + 1, "yes")
    workbook.save(path)


def _skos():
    lines = ["@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."]
    for label in TAXONOMY:
        names = ", ".join(f'"{label.name}"@{code}' for code in ("en", "de", "fi", "sv"))
        above = "".join(f"; skos:broader <{URI}{parent}> " for parent in label.parents)
        lines.append(f"<{URI}{label.id}> a skos:Concept; skos:prefLabel {names} {above}.")
    return "\n".join(lines)


def _obo():
    terms = (
        f"[Term]\nid: {x.id}\nname: {x.name}\n" + "".join(f"is_a: {y}\n" for y in x.parents)
        for x in TAXONOMY
    )
    return "format-version: 1.2\n\n" + "\n".join(terms)


def _mesh():
    def tree_number(path):
        steps = [f"{TAXONOMY.index.row[id]:03}" for id in path]
        return ".".join([("C" if path[0] == "D0" else "E") + steps[0][1:], *steps[1:]])

    def record(label):
        paths = TAXONOMY.paths(label)
        numbers = "".join(f"<TreeNumber>{tree_number(path)}</TreeNumber>" for path in paths)
        return (
            f"<DescriptorRecord><DescriptorUI>{label.id}</DescriptorUI>"
            f"<DescriptorName><String>{label.name}</String></DescriptorName>"
            f"<TreeNumberList>{numbers}</TreeNumberList></DescriptorRecord>"
        )

    return f"<DescriptorRecordSet>{''.join(map(record, TAXONOMY))}</DescriptorRecordSet>"


def _pubmed(documents):
    def article(document):
        headings = "".join(
            f'<MeshHeading><DescriptorName UI="{TAXONOMY[x].id}">{x}</DescriptorName></MeshHeading>'
            for x in document.labels
        )
        return (
            f"<PubmedArticle><MedlineCitation><PMID>{document.id}</PMID><Article>"
            f"<ArticleTitle>{document.title}</ArticleTitle>"
            f"<Abstract><AbstractText>{document.text}</AbstractText></Abstract></Article>"
            f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>"
        )

    return f"<PubmedArticleSet>{''.join(map(article, documents))}</PubmedArticleSet>"


def _marc(document, is_new):
    ids = [] if is_new else [TAXONOMY[name].id for name in document.labels]
    subjects = [f"650 _7 $a {TAXONOMY[id].name} $0 {URI}{id} $2 own" for id in ids]
    text = f"245 00 $a {document.title}", f"520 __ $a {document.text}"
    return record(f"001 {document.id}", *text, *subjects)


def _records(documents):
    return [{"id": x.id, "title": x.title, "text": x.text, "labels": x.labels} for x in documents]


def _table(documents, separator):
    table = pd.DataFrame(_records(documents))
    return table.assign(labels=table["labels"].map("|".join)).to_csv(sep=separator, index=False)


VOCABULARIES = {
    ".ttl": _skos,
    ".obo": _obo,
    ".xml": _mesh,
    ".tsv": lambda: "".join(f"<{URI}{label.id}>\t{label.name}\n" for label in TAXONOMY),
}
CORPORA = {
    ".csv": lambda documents: _table(documents, ","),
    ".tsv": lambda documents: _table(documents, "\t"),
    ".jsonl": lambda documents: "\n".join(map(json.dumps, _records(documents))),
    ".xml": _pubmed,
}
