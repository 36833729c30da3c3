"""One fixed split and one scorer for every labeller, ours and the peers'.

The task is a vocabulary's yearly release: train on `task.old_labels` and `task.train`, receive
`task.labels` (a tenth of them new, with text but no example), then rank labels for `task.test`.

    task = load("pubmed")
    score(task, mixed, new_only)

`mixed[i]` holds up to 100 `(label id, score)` pairs for `task.test[i]`, best first, of all labels.
`new_only[i]` is the same over `task.new` alone. Either may be None. Standard library only.
"""

import gzip
import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from zlib import crc32

DATA = Path(os.environ.get("GENSIM_LABELS_DATA", ".")) / "data"
TEST_SIZE = 3000
RARE = 10  # a rare label has at most this many training documents

Record = dict[str, Any]
Ranking = Sequence[tuple[str, float]]


@dataclass
class Task:
    labels: list[Record]
    old_labels: list[Record]
    new: set[str]
    train: list[Record]
    test: list[Record]


def read(path: Path) -> list[Record]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def folder_of(corpus: str | Path) -> Path:
    folder = DATA / corpus
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing; point GENSIM_LABELS_DATA at the folder of data/")
    return folder


def load(corpus: str | Path, salt: str = "u") -> Task:
    """Split a corpus under data/, or in any folder. Another `salt` makes other labels new."""
    folder = folder_of(corpus)
    return _split(read(folder / "labels.jsonl.gz"), read(folder / "docs.jsonl.gz"), salt, "")


def development(task: Task) -> Task:
    """Split the training part again, to choose settings without a look at the test part."""
    return _split(task.old_labels, task.train, "development", "development")


def _split(labels: list[Record], docs: list[Record], label_salt: str, doc_salt: str) -> Task:
    uses = Counter(label for doc in docs for label in doc["labels"])
    parents = {label["id"]: label["parents"] for label in labels}
    new = {i for i in parents if _tenth(label_salt + i) and uses[i] <= len(docs) / 100}

    def old_parents(label: str) -> set[str]:
        return {q for p in parents[label] for q in (old_parents(p) if p in new else [p])}

    old = [{**x, "parents": sorted(old_parents(x["id"]))} for x in labels if x["id"] not in new]
    train = [
        {**doc, "labels": [label for label in doc["labels"] if label not in new]}
        for doc in docs
        if not _tenth(doc_salt + doc["id"])
    ]
    test = [doc for doc in docs if _tenth(doc_salt + doc["id"])][:TEST_SIZE]
    return Task(labels, old, new, [doc for doc in train if doc["labels"]], test)


def score(
    task: Task, mixed: Sequence[Ranking] | None, new_only: Sequence[Ranking] | None = None
) -> dict[str, float]:
    """Score rankings. The first four figures look only at labels that have training examples."""
    gold = [set(doc["labels"]) for doc in task.test]
    figures = {}
    if mixed is not None:
        uses = Counter(label for doc in task.train for label in doc["labels"])
        rare = {label for label, count in uses.items() if count <= RARE}
        seen = [[pair for pair in ranking if pair[0] in uses] for ranking in mixed]
        figures["P@1"] = _precision(seen, gold, 1)
        figures["P@5"] = _precision(seen, gold, 5)
        figures["F1"] = _best_micro_f1(seen, [labels & uses.keys() for labels in gold])
        figures["rare R@15"] = _recall(seen, [labels & rare for labels in gold], 15)
        figures["new R@15"] = _recall(mixed, [labels & task.new for labels in gold], 15)
    if new_only is not None:
        cases = [(r, g & task.new) for r, g in zip(new_only, gold, strict=True) if g & task.new]
        figures["zero-shot P@1"] = fmean(_hits(r, g, 1) for r, g in cases)
        figures["zero-shot AP"] = fmean(_average_precision(r, g) for r, g in cases)
    return {name: round(value, 3) for name, value in figures.items()}


def _tenth(key: str) -> bool:
    return crc32(key.encode()) % 10 == 0


def _hits(ranking: Ranking, gold: set[str], k: int) -> int:
    return len({label for label, _ in ranking[:k]} & gold)


def _precision(rankings: Sequence[Ranking], gold: list[set[str]], k: int) -> float:
    return fmean(_hits(r, g, k) / k for r, g in zip(rankings, gold, strict=True))


def _recall(rankings: Sequence[Ranking], gold: list[set[str]], k: int) -> float:
    found = sum(_hits(r, g, k) for r, g in zip(rankings, gold, strict=True))
    return found / max(1, sum(map(len, gold)))


def _best_micro_f1(rankings: Sequence[Ranking], gold: list[set[str]]) -> float:
    """Micro-F1 at the one threshold that suits these scores best, so every system gets its own."""
    pairs = [
        (value, label in labels)
        for ranking, labels in zip(rankings, gold, strict=True)
        for label, value in dict(ranking[:100]).items()
    ]
    pairs.sort(key=lambda pair: -pair[0])
    wanted, hits, best = sum(map(len, gold)), 0, 0.0
    for taken, (value, hit) in enumerate(pairs, 1):
        hits += hit
        if taken == len(pairs) or pairs[taken][0] != value:
            best = max(best, 2 * hits / (taken + wanted))
    return best


def _average_precision(ranking: Ranking, gold: set[str]) -> float:
    ranks = [n for n, label in enumerate(dict(ranking[:100]), 1) if label in gold]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(gold)
