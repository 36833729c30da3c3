"""Measure label vectors, whatever made them, against a taxonomy and held-out label sets."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gensim_labels._base.encoding import encode_corpus
from gensim_labels._base.keyed_vectors import keys_of_labels
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Taxonomy, as_taxonomy, top_categories

if TYPE_CHECKING:
    import pandas as pd
    from gensim.models import KeyedVectors

Analogies = Iterable[Sequence[str]]


class Question(NamedTuple):
    """The answer should lie near the sum of `plus` less that of `minus`."""

    plus: list[str]
    minus: list[str]
    answer: str


def evaluate_vectors(
    vectors: "KeyedVectors",
    taxonomy: Taxonomy,
    *,
    train: Iterable[Any] | None = None,
    test: Iterable[Any] | None = None,
    analogies: Analogies | Mapping[str, Analogies] | None = None,
    categories: Iterable[str] | Mapping[Any, Any] | None = None,
    min_count: int = 5,
    topn: int = 10,
    completion_topn: int = 100,
    sample: int = 1500,
    seed: int = 1,
) -> "pd.DataFrame":
    """Measure by cosines how well label vectors reflect the hierarchy and the corpus.

    - category purity: the share of a label's `topn` neighbours that share a category with it.
    - completion: how often a test set's rarest label is near the sum of its other labels.
    - parent-child analogy: Health : Urban Health :: Population : Urban Population, asked wherever
      two children add the same words before their parents' names.
    - your own analogies.

    Parameters
    ----------
    vectors : KeyedVectors
        Keyed by id or by name, also as `export_vectors` spells them. Other keys are ignored.
    taxonomy : Taxonomy
    train : iterable of Document or of label lists, optional
        Keeps the measures to the labels with `min_count` uses in it, so that vectors that cover
        different labels compare fairly. It also says which label of a set is the rarest.
    test : iterable of Document or of label lists, optional
        Held-out label sets, for completion.
    analogies : list of (a, b, c, d), or a dict of such lists by name, optional
        Each asks "a is to b as c is to d".
    categories : list of str or dict, optional
        Branches (see `Taxonomy.branch`), or your own clusters as `{label: cluster}` or
        `{cluster: [labels]}`. The default is MeSH's top categories, or else the roots, with any
        that holds over half of the labels replaced by its children.
    min_count : int
        The uses in `train` that a label needs.
    topn, completion_topn : int
        The number of neighbours that count, for purity and analogies and for completion.
    sample : int
        The most questions drawn for purity and for parent-child analogies.
    seed : int

    Returns
    -------
    DataFrame with a row per measure, and the columns score and questions
        A measure without questions has the score NaN.

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
    >>> table = evaluate_vectors(model.lv, model.taxonomy, test=[["tea", "cup"]])
    >>> table["questions"].to_dict()
    {'category purity': 0, 'completion R@100': 1, 'parent-child analogy R@10': 0}
    """
    import pandas as pd

    taxonomy, rng = as_taxonomy(taxonomy), random.Random(checks.integer("seed", seed, low=0))
    topn, sample = checks.integer("topn", topn), checks.integer("sample", sample)
    completion_topn = checks.integer("completion_topn", completion_topn)
    min_count = checks.integer("min_count", min_count, low=0)
    ids = taxonomy.index.ids
    uses, wanted = None, ids
    if train is not None:
        uses = encode_corpus(train, LabelResolver(taxonomy)).uses
        wanted = [ids[row] for row in np.flatnonzero(uses >= min_count)]
    space = _Space(vectors, taxonomy, wanted)
    asked = {}
    if test is not None:
        completions = _completions(test, taxonomy, space, uses)
        asked[f"completion R@{completion_topn}"] = completions, completion_topn
    asked[f"parent-child analogy R@{topn}"] = _parent_child(taxonomy, space, sample, rng), topn
    named = analogies if isinstance(analogies, Mapping) else {"analogy": analogies}
    for name, questions in named.items():
        if questions is not None:
            asked[f"{name} R@{topn}"] = _own_questions(questions, taxonomy, space), topn
    with single_threaded_blas():
        rows = {"category purity": space.purity(_groups(taxonomy, categories), topn, sample, rng)}
        rows |= {name: space.solved(*task) for name, task in asked.items()}
    table = [(np.mean(hits) if hits else np.nan, len(hits)) for hits in rows.values()]
    return pd.DataFrame(table, pd.Index(rows, name="measure"), ["score", "questions"])


class _Space:
    """The unit vectors of the labels that take part."""

    def __init__(self, vectors: Any, taxonomy: Taxonomy, wanted: list[str]) -> None:
        if not hasattr(vectors, "key_to_index"):
            raise InputError(
                f"Expected KeyedVectors, such as model.lv, not {type(vectors).__name__}"
            )
        ids = taxonomy.index.ids
        keys, known = keys_of_labels(vectors, taxonomy), vectors.key_to_index
        self.ids = [id for id in wanted if id in keys]
        if len(self.ids) < 2:
            raise InputError(
                "Fewer than two labels have a vector and enough uses in train. The vectors' keys "
                f"begin {examples(known)}, and the taxonomy's ids {examples(ids)}."
            )
        self.row = {id: row for row, id in enumerate(self.ids)}
        chosen = np.asarray(vectors.vectors[[known[keys[id]] for id in self.ids]], np.float32)
        if not np.isfinite(chosen).all():
            raise InputError("Some of the vectors are not finite")
        self._unit = unit_rows(chosen)

    def purity(
        self, groups: dict[str, set[str]], topn: int, sample: int, rng: random.Random
    ) -> list[float]:
        probes = [id for id in self.ids if groups.get(id)]
        probes = rng.sample(probes, min(sample, len(probes)))
        questions = [Question([id], [], id) for id in probes]
        shares = []
        for id, cosines in zip(probes, self._cosines(questions), strict=True):
            nearest = best_first(cosines, min(topn, len(self.ids) - 1))
            shared = [not groups[id].isdisjoint(groups.get(self.ids[n], ())) for n in nearest]
            shares.append(sum(shared) / len(shared))
        return shares

    def solved(self, questions: list[Question], topn: int) -> list[float]:
        """A tie counts against the answer, or equal vectors would solve everything."""
        hits = []
        for question, cosines in zip(questions, self._cosines(questions), strict=True):
            rank = np.count_nonzero(cosines >= cosines[self.row[question.answer]])
            hits.append(float(rank <= topn))
        return hits

    def _cosines(self, questions: list[Question]) -> Iterable[np.ndarray]:
        """Yield each question's cosines (labels,) up to a factor, with -inf for its own labels."""
        for block in blocks(len(questions), max(1, (1 << 22) // len(self.ids))):
            queries = np.array([self._sum(x.plus) - self._sum(x.minus) for x in questions[block]])
            for question, cosines in zip(questions[block], queries @ self._unit.T, strict=True):
                cosines[[self.row[id] for id in question.plus + question.minus]] = -np.inf
                yield cosines

    def _sum(self, ids: list[str]) -> np.ndarray:
        return self._unit[[self.row[id] for id in ids]].sum(axis=0)


def _groups(taxonomy: Taxonomy, categories: Iterable[str] | None) -> dict[str, set[str]]:
    """Give each label's categories."""
    groups = defaultdict(set)
    for category, ids in top_categories(taxonomy, branches=categories).items():
        for id in ids:
            groups[id].add(category)
    return groups


def _completions(
    test: Iterable[Any], taxonomy: Taxonomy, space: _Space, uses: np.ndarray | None
) -> list[Question]:
    ids, corpus = taxonomy.index.ids, encode_corpus(test, LabelResolver(taxonomy))
    counts = (corpus.uses if uses is None else uses).tolist()
    questions = []
    for rows in corpus.labels.tolist():
        ordered = (ids[row] for row in sorted(rows, key=lambda row: (-counts[row], row)))
        if len(known := [id for id in ordered if id in space.row]) > 1:
            questions.append(Question(known[:-1], [], known[-1]))
    return questions


def _parent_child(
    taxonomy: Taxonomy, space: _Space, sample: int, rng: random.Random
) -> list[Question]:
    by_modifier = defaultdict(list)
    for child in map(taxonomy.__getitem__, space.ids):
        for parent in (taxonomy[id] for id in sorted(child.parents) if id in space.row):
            name, ending = child.name.casefold(), f" {parent.name.casefold()}"
            if name.endswith(ending):
                by_modifier[name.removesuffix(ending)].append((parent.id, child.id))
    groups = list(by_modifier.values())
    # Questions are drawn by number, as a common modifier makes millions of them.
    starts = [0, *accumulate(len(pairs) * (len(pairs) - 1) for pairs in groups)]
    questions = []
    for number in rng.sample(range(starts[-1]), min(sample, starts[-1])):
        group = int(np.searchsorted(starts, number, side="right")) - 1
        first, second = divmod(number - starts[group], len(groups[group]) - 1)
        (a, b), (c, d) = groups[group][first], groups[group][second + (second >= first)]
        if len({a, b, c, d}) == 4:
            questions.append(Question([b, c], [a], d))
    return questions


def _own_questions(analogies: Analogies, taxonomy: Taxonomy, space: _Space) -> list[Question]:
    questions, skipped = [], []
    for analogy in analogies:
        if isinstance(analogy, str) or not hasattr(analogy, "__len__") or len(analogy) != 4:
            raise InputError(f"An analogy is four labels (a, b, c, d), not {analogy!r}")
        a, b, c, d = ids = [taxonomy[label].id for label in analogy]
        if d in (a, b, c):
            raise InputError(f"The answer of the analogy {analogy!r} is part of its question")
        if all(id in space.row for id in ids):
            questions.append(Question([b, c], [a], d))
        else:
            skipped.append(tuple(analogy))
    if skipped:
        warn(
            f"Left out {len(skipped):,} analogies with a label that has no vector or too few uses: "
            f"{examples(skipped, 2)}"
        )
    return questions
