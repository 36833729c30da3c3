"""Several models side by side, with a paired bootstrap interval for each difference."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import CollectedWarning, InputError, collected_warnings, warn
from gensim_labels.evaluation import _measures as measures
from gensim_labels.evaluation._bands import Band, Bands, choose_bands, named_band
from gensim_labels.evaluation._outcomes import THRESHOLD_DEPTH, Outcomes, Tally, collect
from gensim_labels.evaluation._scores import Scorer, as_scorer

if TYPE_CHECKING:
    import pandas as pd

_RESAMPLES = 2000
_MAX_WEIGHTS = 2_000_000  # of documents in resamples, held at once
_FEW_DOCUMENTS = 30  # below this, a bootstrap interval is much too narrow

# Each measure is a ratio of two sums over the documents. This has each document's two terms.
Terms = tuple[np.ndarray, np.ndarray]


def compare(
    models: Mapping[str, Any],
    corpus: Iterable[Any],
    *,
    k: int | Iterable[int] = (1, 5, 10),
    threshold: float | None = None,
    bands: Bands = "all",
    alone: bool = False,
    unlabelled: str | None = None,
    confidence: float = 0.95,
) -> "pd.DataFrame":
    """Measure several models on the same documents, and say how surely each differs from the first.

    The interval is a paired bootstrap: all models are measured on the same 2,000 resamples of the
    documents. Only the top of each list counts, so a tool that lists ten labels is not put at a
    disadvantage.

    Parameters
    ----------
    models : dict
        From a name to a Tagger, an AiTextML, `Scores`, or one ranking per document. The first is
        the baseline.
    corpus : iterable of Document
        The test documents with their gold labels. It is read once for each model.
    k, threshold, alone
        As in `evaluate`. By default each model gets its own best threshold.
    bands : list of str, or dict
        As in `evaluate`. The first model's training documents decide each label's band.
    unlabelled : {"skip", "negative"}, optional
        As in `evaluate`, for all models alike. The default is the first model's.
    confidence : float
        The share of resamples whose difference lies within the interval.

    Returns
    -------
    DataFrame
        A row for each band, measure and model. The columns are `value`, the `difference` from the
        first model, and the `low` and `high` ends of its interval. If the interval includes 0,
        these documents do not show which of the two is better.

    Examples
    --------
    >>> from gensim_labels.evaluation import compare
    >>> gold = [["asthma"], ["diet"]] * 20
    >>> table = compare({"old": [["asthma"]] * 40, "new": gold}, gold, k=1)
    >>> table.loc["all", "P@1", "new"][["value", "difference"]].tolist()
    [1.0, 0.5]
    """
    import pandas as pd

    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError("models must be a dict from names to two or more models", option="models")
    ks = sorted({checks.integer("k", x) for x in (k if isinstance(k, Iterable) else [k])})
    if not 0 < checks.number("confidence", confidence) < 1:
        raise InputError("confidence must lie between 0 and 1", option="confidence")
    if threshold is not None:
        threshold = checks.number("threshold", threshold, low=-math.inf)
    corpus = list(corpus) if isinstance(corpus, Iterator) else corpus
    scorers = {name: as_scorer(model) for name, model in models.items()}
    first = next(iter(scorers.values()))
    chosen = choose_bands(first, bands, rare=10)
    unlabelled = unlabelled or getattr(first.model, "unlabelled", None) or "skip"
    terms, messages = {}, {}
    for name, scorer in scorers.items():
        measurer = _Measurer(scorer, first, ks, threshold)
        with collected_warnings() as messages[name]:
            terms[name] = measurer.terms(corpus, chosen, alone, unlabelled)
    _warn_by_model(messages)
    table = pd.DataFrame(_rows(terms, confidence))
    return table.set_index(["band", "measure", "model"])


class _Measurer:
    """Gives one model's terms, for the bands of the baseline's labels."""

    def __init__(
        self, scorer: Scorer, baseline: Scorer, ks: Sequence[int], threshold: float | None
    ) -> None:
        self._scorer, self._baseline, self._ks = scorer, baseline, ks
        self._threshold = None if threshold is None else float(scorer.rounded(threshold))

    def terms(
        self, corpus: Iterable[Any], bands: dict[str, Band], alone: bool, unlabelled: str
    ) -> dict[tuple[str, str], Terms]:
        scorer = self._scorer
        ranked = [self._own(band, scorer.size) for band in bands.values()]
        topn = max(THRESHOLD_DEPTH, *self._ks) if self._threshold is None else None
        tallies = [
            Tally(band, topn, threshold=self._threshold)
            for band in (ranked if alone else [named_band(scorer, "all")])
        ]
        results = collect(scorer, corpus, tallies, unlabelled)
        self._warn_if_cut(results[0])
        found = {}
        for at, (name, band) in enumerate(bands.items()):
            outcomes = results[at if alone else 0]
            own = self._own(band, len(scorer.numbering))  # now with the gold labels that it lacks
            is_whole_list = alone or bool(band.members.all())
            for measure, terms in self._measured(outcomes, own, is_whole_list):
                found[name, measure] = terms
        return found

    def _own(self, band: Band, size: int) -> Band:
        """Return the baseline's band in this model's first `size` rows."""
        baseline = self._baseline
        rows = {id: row for row, id in enumerate(baseline.numbering.ids[: baseline.size])}
        own = [rows.get(id, baseline.size) for id in self._scorer.numbering.ids[:size]]
        return Band(band.members[[*own, baseline.size]])

    def _measured(
        self, outcomes: Outcomes, band: Band, is_whole_list: bool
    ) -> Iterator[tuple[str, Terms]]:
        def sums(documents: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(documents, weights, minlength=outcomes.documents).astype(float)

        gold, ks = outcomes.gold[band.holds(outcomes.gold.row)], self._ks
        sizes = sums(gold.document)
        has_gold, divisors = (sizes > 0).astype(float), np.maximum(sizes, 1)
        counted = has_gold + ~outcomes.is_labelled  # also those to which no label applies
        hits = {k: sums(gold.document, measures.hits(gold, k)) for k in ks}
        if is_whole_list:
            yield from ((f"P@{k}", (hits[k] / k, counted)) for k in ks)
        yield from ((f"R@{k}", (hits[k] / divisors, has_gold)) for k in ks)
        for k in (k for k in ks if k > 1):
            yield f"nDCG@{k}", (sums(gold.document, measures.gains(gold, k)), has_gold)
        for k in ks if is_whole_list else ():
            shown = np.minimum(outcomes.list_lengths, k)
            yield f"F1@{k}", (2 * hits[k] / (shown + divisors), counted)
        cut = self._threshold
        if cut is None:
            cut = measures.best_threshold(outcomes.gold, outcomes.suggestions)
        suggestions = outcomes.suggestions
        taken = suggestions[band.holds(suggestions.row) & (suggestions.score >= cut)]
        yield "micro_F1", (2 * sums(taken.document[taken.right]), sums(taken.document) + sizes)

    def _warn_if_cut(self, outcomes: Outcomes) -> None:
        longest = int(outcomes.list_lengths.max(initial=0))
        if self._scorer.model is None and longest < min(max(self._ks), self._scorer.size):
            warn(f"No list has over {longest} labels, which lowers the measures at a larger k")
        if outcomes.documents < _FEW_DOCUMENTS:
            warn(f"With {outcomes.documents} test documents, the intervals are too narrow to trust")


def _rows(terms: dict[str, dict[Any, Terms]], confidence: float) -> Iterator[dict[str, Any]]:
    names, keys = list(terms), list(next(iter(terms.values())))
    # (documents, measures, models, numerator and denominator)
    stacked = np.array([[terms[name][key] for name in names] for key in keys]).transpose(3, 0, 1, 2)
    values = _ratios(stacked.sum(axis=0))
    resampled = _ratios(_resampled_sums(stacked))
    tail = (1 - confidence) / 2
    for row, (band, measure) in enumerate(keys):
        for column, name in enumerate(names):
            record = {"band": band, "measure": measure, "model": name, "value": values[row, column]}
            differences = resampled[:, row, column] - resampled[:, row, 0]
            differences = differences[~np.isnan(differences)]
            difference = low = high = math.nan
            if column and len(differences):
                difference = values[row, column] - values[row, 0]
                low, high = np.quantile(differences, [tail, 1 - tail])
            yield record | {"difference": difference, "low": low, "high": high}


def _resampled_sums(terms: np.ndarray) -> np.ndarray:
    """Sum the terms over each resample of the documents. The seed is fixed, so that runs agree."""
    rng, documents = np.random.default_rng(0), len(terms)
    flat = terms.reshape(documents, -1)
    at_once = max(1, _MAX_WEIGHTS // documents)
    sums = []
    for start in range(0, _RESAMPLES, at_once):
        draws = rng.integers(documents, size=(min(at_once, _RESAMPLES - start), documents))
        weights = np.array([np.bincount(draw, minlength=documents) for draw in draws], dtype=float)
        sums.append(weights @ flat)
    return np.concatenate(sums).reshape(_RESAMPLES, *terms.shape[1:])


def _ratios(sums: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return sums[..., 0] / sums[..., 1]


def _warn_by_model(messages: dict[str, list[CollectedWarning]]) -> None:
    """Give a warning once if it is about the corpus, and else with its model's name."""
    first, *others = messages.values()
    shared = [message for message in first if all(message in own for own in others)]
    for message in shared:
        warn(message)
    for name, own in messages.items():
        for message in own:
            if message not in shared:
                about = message.warning
                warn(f"{name}: {message}", option=about.option, values=about.values)
