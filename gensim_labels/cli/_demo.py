"""Train all three models on real data about rare diseases, and show what they do."""

import argparse
import textwrap
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gensim_labels
from gensim_labels._utils.threads import worker_count
from gensim_labels.cli import _options
from gensim_labels.corpus import Document

if TYPE_CHECKING:
    from gensim_labels import AiTextML, Label2Vec, Tagger
    from gensim_labels.datasets import Dataset

_WIDTH = 96
_AITEXTML_EPOCHS = 3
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


def run(args: argparse.Namespace) -> None:
    started = time.perf_counter()
    options: dict[str, Any] = {"workers": worker_count(args.workers), "progress": args.progress}
    data = _load()
    args.output.mkdir(parents=True, exist_ok=True)

    _heading("Label2Vec: vectors for the signs, from their hierarchy and co-occurrence")
    options["taxonomy"] = data.taxonomy
    vectors = gensim_labels.Label2Vec(data.label_sets, solver="counts", **options)
    _explore(vectors)

    _heading("Tagger: suggest signs for a disease's definition")
    train, test, held_out = _split(data.documents)
    last_year: dict[str, Any] = {**options, "taxonomy": data.taxonomy.edit(remove=held_out)}
    tagger = gensim_labels.Tagger(train, **last_year)
    tagger.update_taxonomy(data.taxonomy)
    _tag(tagger, test)
    _zero_shot(tagger, test, held_out)

    _heading("Measured on the held-out diseases")
    _measure(tagger, gensim_labels.AiTextML(train, epochs=_AITEXTML_EPOCHS, **options), train, test)

    _save(vectors, tagger, args.output)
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
        "Nearest to Seizure:": vectors.similar("Seizure", topn=5),
        f"{a} is to {b} as {c} is to:": vectors.analogy(a, b, c, topn=5),
    }
    for question, table in answers.items():
        _say(question)
        _list(zip(table["score"], table["name"], strict=True))


def _split(documents: list[Document]) -> tuple[list[Document], list[Document], frozenset[str]]:
    from gensim_labels.splits import label_split

    split = label_split(documents, 0.1, test_size=0.1)
    train, test = [x for x in split.train if x.labels], list(split.test)
    _say(
        f"It trains on {len(train):,} diseases, and {len(test):,} are held out. A random tenth of "
        f"the signs in use ({len(split.held_out):,}) are erased from training and added "
        "afterwards, as new labels. A * marks what the curators also recorded."
    )
    return train, test, split.held_out


def _tag(tagger: "Tagger", test: list[Document]) -> None:
    disease = sorted(test, key=lambda x: len(x.text))[len(test) // 2]
    _say(f"The held-out definition of median length, for {disease.title}:")
    print(textwrap.indent(textwrap.fill(str(disease.text), _WIDTH - 4), "    "), end="\n\n")
    ranking = tagger.predict_one(disease, topn=8)
    _list((score, _marked(tagger.taxonomy[id].name, id, disease)) for id, score in ranking)
    _say("Why the first?")
    for line in repr(tagger.explain(disease, ranking[0][0], topn=3)).splitlines():
        print(textwrap.fill(line, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 19))


def _zero_shot(tagger: "Tagger", test: list[Document], held_out: frozenset[str]) -> None:
    [(id, uses)] = Counter(x for one in test for x in one.labels if x in held_out).most_common(1)
    _say(
        f"Zero-shot: the commonest erased sign is {tagger.taxonomy[id].name}, on {uses} of the "
        f"{len(test)} held-out diseases. With no example of it the Tagger is unsure, but it can "
        "still rank them. These come first:"
    )
    rankings = zip(tagger.predict(test, labels=[id]), test, strict=True)
    scored = [(score, _marked(x.title, id, x)) for ranking, x in rankings for _, score in ranking]
    _list(sorted(scored, key=lambda pair: -pair[0])[:5])


def _measure(
    tagger: "Tagger", paper_model: "AiTextML", train: list[Document], test: list[Document]
) -> None:
    import pandas as pd

    commonest = Counter(label for x in train for label in x.labels).most_common(100)
    models: dict[str, Any] = {
        "Tagger": tagger,
        f"AiTextML, only {_AITEXTML_EPOCHS} epochs": paper_model,
        "The commonest signs": [commonest] * len(test),
    }
    rows = {}
    for name, model in models.items():
        rows[name] = gensim_labels.evaluate(model, test, topn=100).loc["all", _MEASURES]
        if model in (tagger, paper_model):
            new = gensim_labels.evaluate(model, test, topn=100, bands="new", alone=True)
            rows[name]["zero-shot AP"] = new.loc["new", "average_precision"]
    table = pd.DataFrame(rows.values(), list(rows)).rename(columns={"average_precision": "AP"})
    print("\n" + textwrap.indent(table.to_string(float_format="%.3f", na_rep="-"), "    "))
    _say(
        "AP is the average precision of the first 100 suggestions. Zero-shot AP ranks only the "
        "signs without examples. The curators worked from the literature, so a definition mentions "
        "only a few of their signs. AiTextML's paper trains for 50 epochs on millions of abstracts."
    )


def _save(vectors: "Label2Vec", tagger: "Tagger", folder: Path) -> None:
    _heading("Saved")
    vectors.export_vectors(folder / "signs.txt")
    tagger.save(folder / "tagger.model")
    print(f"\n{folder / 'signs.txt'} opens with gensim's KeyedVectors.load_word2vec_format.")
    print(f"{folder / 'tagger.model'} is the Tagger. Try:\n")
    print(
        f'    gensim-labels predict "{folder / "tagger.model"}" --text "A small head and seizures"'
    )


def _marked(text: str, label: str, document: Document) -> str:
    return f"{text} *" if label in document.labels else text


def _heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}", flush=True)


def _say(text: str) -> None:
    print(f"\n{textwrap.fill(text, _WIDTH, break_on_hyphens=False)}", flush=True)


def _list(rows: Iterable[tuple[float, str]]) -> None:
    for score, text in rows:
        print(f"    {score:.3f}  {text}")
