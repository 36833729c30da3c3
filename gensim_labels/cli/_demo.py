"""Train all three models on real data about rare diseases, and show what they do."""

import argparse
import textwrap
import time
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gensim_labels
from gensim_labels._utils.threads import worker_count
from gensim_labels.cli import _models, _options, _outputs
from gensim_labels.corpus import Document
from gensim_labels.errors import DataWarning

if TYPE_CHECKING:
    from gensim_labels import AiTextML, Label2Vec, Tagger, Taxonomy
    from gensim_labels.datasets import Dataset

_WIDTH = 96
_VECTORS_FILE = "signs.txt"
_TAGGER_FILE = "tagger.model"
_MIN_COUNT = 5  # a sign of fewer diseases lies near whatever those few happen to have
_WORDS = ("seizures", "kidney", "deafness")
_QUERY = "night blindness"
_ANALOGY = ("Abnormality of the hand", "Hand polydactyly", "Abnormal foot morphology")
_MEASURES = ["P@1", "P@5", "R@10", "average_precision"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("gensim_labels_demo"),
        metavar="FOLDER",
        help="for the vectors and the model; default: %(default)s",
    )
    _options.add_workers(parser)
    _outputs.add_force(parser)


def run(args: argparse.Namespace) -> None:
    started = time.perf_counter()
    options: dict[str, Any] = {"workers": worker_count(args.workers), "progress": args.progress}
    args.output.mkdir(parents=True, exist_ok=True)
    _outputs.check_model(args, args.output / _TAGGER_FILE, "Tagger")
    _outputs.check_corrections(args, args.output / _TAGGER_FILE, None)
    data = _load()

    _heading("Label2Vec: vectors for the signs, from their hierarchy and co-occurrence")
    vectors = gensim_labels.Label2Vec(
        data.label_sets, taxonomy=data.taxonomy, solver="counts", **options
    )
    _explore(vectors)

    _heading("Held-out diseases and signs")
    train, test, held_out = _split(data.documents)
    last_year = data.taxonomy.edit(remove=held_out)
    disease = _show_median_definition(test)

    _heading("AiTextML: words, diseases and signs in one space")
    joint = gensim_labels.AiTextML(train, taxonomy=last_year, **options)
    _add_erased_signs(joint, data.taxonomy)
    _explore_words(joint)
    _search(joint, train)
    _say("Its signs for the held-out definition, by score:")
    _suggest(joint, disease)

    _heading("Tagger: probabilities and explanations")
    tagger = gensim_labels.Tagger(train, taxonomy=last_year, **options)
    _add_erased_signs(tagger, data.taxonomy)
    _say("Its signs for the held-out definition, by probability:")
    _suggest(tagger, disease)
    _explain_first(tagger, disease)
    _zero_shot(tagger, test, held_out)

    _heading("Measured on the held-out diseases")
    _measure({"Tagger": tagger, "AiTextML": joint}, train, test)

    _save(args, vectors, tagger)
    print(f"\nFinished in {time.perf_counter() - started:.0f} seconds.")


def _load() -> "Dataset":
    from gensim_labels.datasets import load_phenotypes

    _heading("The data")
    data = load_phenotypes()
    _say(
        f"{len(data.taxonomy):,} clinical signs in a hierarchy, and the signs of "
        f"{len(data.label_sets):,} rare diseases. {len(data.documents):,} of the diseases also "
        "have a short definition."
    )
    _say(data.credit)
    return data


def _explore(vectors: "Label2Vec") -> None:
    a, b, c = _ANALOGY
    answers = {
        "Nearest to Seizure:": vectors.similar("Seizure", topn=5, min_count=_MIN_COUNT),
        f"{a} is to {b} as {c} is to:": vectors.analogy(a, b, c, topn=5, min_count=_MIN_COUNT),
    }
    _say(f"The answers are among the signs that at least {_MIN_COUNT} diseases have.")
    for question, table in answers.items():
        _say(question)
        _list(zip(table["score"], table["name"], strict=True))


def _split(documents: list[Document]) -> tuple[list[Document], list[Document], frozenset[str]]:
    from gensim_labels.splits import label_split

    split = label_split(documents, 0.1, test_size=0.1)
    train, test = [x for x in split.train if x.labels], list(split.test)
    _say(
        f"The next two models train on {len(train):,} diseases, and {len(test):,} are held out. "
        f"A random tenth of the signs in use ({len(split.held_out):,}) are erased from training "
        "and added afterwards, as new labels. A * marks what the curators also recorded."
    )
    return train, test, split.held_out


def _show_median_definition(test: list[Document]) -> Document:
    disease = sorted(test, key=lambda x: len(x.text))[len(test) // 2]
    _say(f"The held-out definition of median length, for {disease.title}:")
    print("\n" + textwrap.indent(textwrap.fill(str(disease.text), _WIDTH - 4), "    "))
    return disease


def _add_erased_signs(model: "AiTextML | Tagger", taxonomy: "Taxonomy") -> None:
    with warnings.catch_warnings():
        # The advice to describe a sign in the corpus's words is for those who own the vocabulary.
        warnings.filterwarnings("ignore", "The model knows no word in the text", DataWarning)
        model.update_taxonomy(taxonomy)


def _explore_words(joint: "AiTextML") -> None:
    _say("The nearest words, from gensim's own wv.most_similar:")
    for word in _WORDS:
        nearest = [other for other, _ in joint.wv.most_similar(word, topn=5)]
        print(f"    {word}: {', '.join(nearest)}")


def _search(joint: "AiTextML", train: list[Document]) -> None:
    titles = {x.id: x.title for x in train}
    found = joint.similar_documents(text=_QUERY, topn=5)
    _say(f'The training diseases that best fit "{_QUERY}":')
    _list(zip(found["score"], found["id"].map(titles), strict=True))


def _suggest(model: "AiTextML | Tagger", disease: Document) -> None:
    ranking = model.predict_one(disease, topn=8)
    _list((score, _marked(model.taxonomy[id].name, id, disease)) for id, score in ranking)


def _explain_first(tagger: "Tagger", disease: Document) -> None:
    [(first, _)] = tagger.predict_one(disease, topn=1)
    _say("Why the first?")
    for line in repr(tagger.explain(disease, first, topn=3)).splitlines():
        print(textwrap.fill(line, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 19))


def _zero_shot(tagger: "Tagger", test: list[Document], held_out: frozenset[str]) -> None:
    erased = Counter(label for x in test for label in x.labels if label in held_out)
    [(id, uses)] = erased.most_common(1)
    _say(
        f"Zero-shot: the commonest erased sign is {tagger.taxonomy[id].name}, on {uses} of the "
        f"{len(test)} held-out diseases. With no example of it the Tagger is unsure, but it can "
        "still rank them. These come first:"
    )
    rankings = zip(tagger.predict(test, labels=[id]), test, strict=True)
    scored = [(score, _marked(x.title, id, x)) for ranking, x in rankings for _, score in ranking]
    _list(sorted(scored, key=lambda pair: -pair[0])[:5])


def _measure(models: dict[str, Any], train: list[Document], test: list[Document]) -> None:
    import pandas as pd

    rows = {}
    for name, model in models.items():
        rows[name] = gensim_labels.evaluate(model, test, topn=100).loc["all", _MEASURES]
        new = gensim_labels.evaluate(model, test, topn=100, bands="new", alone=True)
        rows[name]["zero-shot AP"] = new.loc["new", "average_precision"]
    commonest = Counter(label for x in train for label in x.labels).most_common(100)
    baseline = gensim_labels.evaluate([commonest] * len(test), test, topn=100)
    rows["The commonest signs"] = baseline.loc["all", _MEASURES]
    table = pd.DataFrame(rows.values(), list(rows)).rename(columns={"average_precision": "AP"})
    print("\n" + textwrap.indent(table.to_string(float_format="%.3f", na_rep="-"), "    "))
    _say(
        "AP is the average precision of the first 100 suggestions. Zero-shot AP ranks only the "
        "signs without examples. The curators worked from the literature, so a definition mentions "
        "only a few of their signs."
    )


def _save(args: argparse.Namespace, vectors: "Label2Vec", tagger: "Tagger") -> None:
    _heading("Saved")
    vectors_path, tagger_path = args.output / _VECTORS_FILE, args.output / _TAGGER_FILE
    vectors.export_vectors(vectors_path)
    _models.save_new(args, tagger, tagger_path)
    print(f"\n{vectors_path} opens with gensim's KeyedVectors.load_word2vec_format.")
    print(f"{tagger_path} is the Tagger. Try:\n")
    print(f'    gensim-labels predict "{tagger_path}" --text "A small head and seizures"')
    print("\nTo try it on a page in your browser:\n")
    print('    pip install ".[serve]"')
    print(f'    gensim-labels serve "{tagger_path}" --new-token')


def _marked(text: str, label: str, document: Document) -> str:
    return f"{text} *" if label in document.labels else text


def _heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}", flush=True)


def _say(text: str) -> None:
    print(f"\n{textwrap.fill(text, _WIDTH, break_on_hyphens=False)}", flush=True)


def _list(rows: Iterable[tuple[float, str]]) -> None:
    for score, text in rows:
        print(f"    {score:.3f}  {text}")
