"""Read the test corpus once, and keep of each ranking only what the measures need."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

import numpy as np

from gensim_labels._base.prediction import trained_on
from gensim_labels._base.resolving import unlabelled_policy
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.ragged import Spool
from gensim_labels.corpus import Document, as_documents, suited_to
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.evaluation._bands import Band, named_band
from gensim_labels.evaluation._indicators import label_lists
from gensim_labels.evaluation._scores import Scorer

# How many labels of each list are tried in the search for a threshold.
THRESHOLD_DEPTH = 100
_BATCH = 256  # documents that are compared with the training documents at once


@dataclass
class Gold:
    """One item per gold label of a document, in the order of the documents.

    A label holds the places `above` to `through - 1`, counted from 0, together with those that tie
    with it. `through` is 0 for a label that is not in the list.
    """

    document: np.ndarray
    row: np.ndarray
    above: np.ndarray
    through: np.ndarray
    gold_through: np.ndarray  # gold labels that score at least as high, itself included
    wrong: np.ndarray  # labels in the list that are not gold

    def __getitem__(self, chosen: np.ndarray) -> "Gold":
        return Gold(*(column[chosen] for column in vars(self).values()))


@dataclass
class Suggestions:
    """One item per label near the top of a document's list."""

    document: np.ndarray
    row: np.ndarray
    score: np.ndarray
    right: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Suggestions":
        return Suggestions(*(column[chosen] for column in vars(self).values()))


@dataclass
class Outcomes:
    """All that the measures need to know of a test corpus's rankings."""

    documents: int
    list_lengths: np.ndarray  # (documents,)
    is_labelled: np.ndarray  # (documents,); no label applies to the others
    gold: Gold
    suggestions: Suggestions
    shown: dict[int, np.ndarray]  # for each k, how often each row was among the first k
    ranked: int  # the labels that any list holds
    complete: bool  # whether each list that is not empty holds them all


def share_within(k: int, above: np.ndarray, through: np.ndarray) -> np.ndarray:
    """Return the chance of being among the first `k`, if ties fall in any order."""
    return (np.minimum(through, k) - np.minimum(above, k)) / np.maximum(through - above, 1)


class Tally:
    """Collects the outcomes of ranking the labels of `band` against each other."""

    def __init__(
        self, band: Band, topn: int | None, ks: Sequence[int] = (), threshold: float | None = None
    ) -> None:
        self.band = band
        self.topn = None if topn is None else checks.integer("topn", topn)
        self._threshold = threshold
        self._documents = 0
        self._is_labelled = Spool("b")
        self._list_lengths = Spool("i")
        self._gold = [Spool("i") for _ in fields(Gold)]
        self._suggestions = [Spool(code) for code in "iidb"]  # the fields of Suggestions
        self._shown = {k: np.zeros(len(band.members)) for k in ks}
        self._ever_ranked = np.zeros(len(band.members), dtype=bool)
        self._lengths: set[int] = set()
        self._everything = band.members[:-1].all()

    def add(self, gold: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
        """Count one document, which has the `gold` rows and gave `rows` these `scores`."""
        if not self._everything:
            inside = self.band.holds(rows)
            rows, scores = rows[inside], scores[inside]
        if self.topn is not None:
            best = best_first(scores, self.topn)
            rows, scores = rows[best], scores[best]
        self._is_labelled.extend([len(gold) > 0])
        self._list_lengths.extend([len(rows)])
        gold = gold[self.band.holds(gold)]
        right = np.isin(rows, gold)
        rising = np.sort(scores)
        self._add_gold(gold, rows[right], scores[right], rising)
        self._add_suggestions(rows, scores, right)
        if len(rows):
            self._add_shown(rows, scores, rising)
            self._ever_ranked[rows] = True
            self._lengths.add(len(rows))
        self._documents += 1

    def finish(self) -> Outcomes:
        ranked = int(self._ever_ranked.sum())
        # Some list was as long as allowed, though the band has more labels.
        cut = self.topn in self._lengths and self.topn != self.band.members[:-1].sum()
        document, row, score, right = (spool.finish() for spool in self._suggestions)
        return Outcomes(
            documents=self._documents,
            list_lengths=self._list_lengths.finish(),
            is_labelled=self._is_labelled.finish().view(bool),
            gold=Gold(*(spool.finish() for spool in self._gold)),
            suggestions=Suggestions(document, row, score, right.view(bool)),
            shown=self._shown,
            ranked=ranked,
            complete=self._lengths <= {ranked} and not cut,
        )

    def _add_gold(
        self, gold: np.ndarray, found: np.ndarray, scores: np.ndarray, rising: np.ndarray
    ) -> None:
        """`found` are the gold rows that the list holds, and `rising` all the list's scores."""
        above, through, gold_through = np.zeros((3, len(gold)), np.int32)
        at = np.searchsorted(gold, found)
        above[at], through[at] = _places(rising, scores)
        gold_through[at] = _places(np.sort(scores), scores)[1]
        document = np.full(len(gold), self._documents)
        wrong = np.full(len(gold), len(rising) - len(found))
        columns = document, gold, above, through, gold_through, wrong
        for spool, column in zip(self._gold, columns, strict=True):
            spool.extend(column)

    def _add_suggestions(self, rows: np.ndarray, scores: np.ndarray, right: np.ndarray) -> None:
        if self._threshold is None:
            kept = best_first(scores, THRESHOLD_DEPTH)
        else:
            kept = np.flatnonzero(scores.astype(float) >= self._threshold)
        columns = np.full(len(kept), self._documents), rows[kept], scores[kept], right[kept]
        for spool, column in zip(self._suggestions, columns, strict=True):
            spool.extend(column)

    def _add_shown(self, rows: np.ndarray, scores: np.ndarray, rising: np.ndarray) -> None:
        if not self._shown:
            return
        deepest = min(max(self._shown), len(rising))
        leaders = np.flatnonzero(scores >= rising[-deepest])
        above, through = _places(rising, scores[leaders])
        for k, shown in self._shown.items():
            shown[rows[leaders]] += share_within(k, above, through)


def _places(rising: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count the values above each score, and those at or above it."""
    total = len(rising)
    return total - rising.searchsorted(scores, "right"), total - rising.searchsorted(scores, "left")


def collect(
    scorer: Scorer, corpus: Iterable[Any], tallies: Sequence[Tally], unlabelled: str | None = None
) -> list[Outcomes]:
    """Score the corpus once, and show each document that counts to each tally."""
    wanted = np.any([tally.band.members[:-1] for tally in tallies], axis=0)
    rows = None if wanted.all() else np.flatnonzero(wanted).astype(np.int32)
    if unlabelled is None:  # a model that may answer "no label" is to be judged on that too
        unlabelled = getattr(scorer.model, "unlabelled", None) or "skip"
    labels = _GoldLabels(scorer, unlabelled_policy(unlabelled) == "negative")
    # The top of several bands together would not hold the top of each.
    topn = tallies[0].topn if len(tallies) == 1 else None
    for scored in scorer.scored(labels.watch(corpus), rows, topn):
        gold = labels.waiting.popleft()
        if len(gold) or labels.none_is_an_answer:
            for tally in tallies:
                tally.add(gold, *scored)
    labels.report()
    return [tally.finish() for tally in tallies]


def collect_tops(scorer: Scorer, corpus: Iterable[Any], unlabelled: str | None) -> Outcomes:
    """Look at the first `THRESHOLD_DEPTH` labels of each list, among all labels."""
    [outcomes] = collect(
        scorer, corpus, [Tally(named_band(scorer, "all"), THRESHOLD_DEPTH)], unlabelled
    )
    return outcomes


class _GoldLabels:
    """Notes the labels of each document on its way to the scorer, which reads a little ahead."""

    def __init__(self, scorer: Scorer, none_is_an_answer: bool) -> None:
        self.waiting: deque[np.ndarray] = deque()
        self.none_is_an_answer = none_is_an_answer
        self._scorer = scorer
        self._labelled = self._unlabelled = self._trained_on = self._known = 0
        self._lacking: Counter[str] = Counter()

    def watch(self, corpus: Iterable[Any]) -> Iterator[Document]:
        """Yield the documents to score, and put the gold rows of each into `waiting`."""
        documents = self._counted(corpus)
        model = self._scorer.model
        while batch := list(islice(documents, _BATCH)):
            if model is not None:
                self._trained_on += int(trained_on(model, batch).sum())
            yield from batch

    def _counted(self, corpus: Iterable[Any]) -> Iterator[Document]:
        scorer = self._scorer
        by_position = scorer.model is None  # another tool's scores
        corpus = suited_to(corpus, scorer.numbering.taxonomy)
        if by_position:
            corpus = label_lists(corpus, scorer.columns)
        for document in as_documents(corpus, "labels" if by_position else "refuse"):
            gold = scorer.numbering.rows(document.labels)
            self._lacking.update(scorer.numbering.ids[row] for row in gold[gold >= scorer.size])
            self._known += int((gold < scorer.size).sum())
            self._labelled += bool(len(gold))
            self._unlabelled += not len(gold)
            if len(gold) or by_position or self.none_is_an_answer:
                self.waiting.append(gold)
                yield document

    def report(self) -> None:
        """Warn of whatever makes the figures mean less than they seem to."""
        counted = self._labelled + (self._unlabelled if self.none_is_an_answer else 0)
        if not counted:
            raise InputError("The test corpus has no document with labels")
        if self._unlabelled and not self.none_is_an_answer:
            warn(
                f"Left out {self._unlabelled:,} test documents that have no labels. If no label "
                "applies to them, pass unlabelled='negative'.",
                option="unlabelled",
                values=["negative"],
            )
        if self._trained_on:
            warn(
                f"The model was trained on {self._trained_on:,} of the {counted:,} test "
                "documents, so these figures are better than it will do on new ones"
            )
        lacking = examples(dict(self._lacking.most_common()))
        if self._lacking and len(self._scorer.numbering.taxonomy):
            warn(
                f"{self._lacking.total():,} uses of {len(self._lacking):,} gold labels that the "
                f"model lacks count as misses: {lacking}"
            )
        elif self._scorer.size and self._lacking and not self._known:
            scored = examples(self._scorer.numbering.ids[: self._scorer.size])
            warn(f"No gold label ({lacking}) is among the scored labels ({scored})")
