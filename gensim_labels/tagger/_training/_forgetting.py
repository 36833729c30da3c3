"""Take documents out of a model, with every word that only they had."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gensim_labels._utils.ragged import gathered
from gensim_labels.errors import InputError, examples
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._settings import MAX_USES_TO_ERASE_UNSEEN
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._text._privacy import erased
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._fit import fit_vocabulary
from gensim_labels.tagger._training._learning import refit_or_update


def forget(
    old: TaggerState, ids: Sequence[str], run: TrainingRun
) -> tuple[TaggerState, WordStart | None]:
    """Take out the documents that have these ids, and all others with the same text.

    The pretrained words are returned too, as they may have been trained on those documents.
    """
    evidence, kept = old.evidence, old.evidence.documents
    positions = _positions_of(ids, evidence.log)
    prints = np.setdiff1d(evidence.log.fingerprints[positions], np.zeros(1, np.uint64))
    is_forgotten = np.isin(kept.positions, positions)
    start, log = run.word_start, evidence.log.without(positions)
    unlabelled = 0
    if start is not None and start.frequencies is not None:  # they have taught words
        unlabelled = int(np.count_nonzero(evidence.log.fingerprints[positions] == 0))
    counts = _word_counts_without(evidence, np.flatnonzero(is_forgotten), len(prints) + unlabelled)
    is_erased = (counts == 0) & (evidence.terms.word_counts > 0)
    if start is not None:
        run = replace(run, word_start=_start_without(start, evidence.terms, counts, is_erased))
    if is_forgotten.sum() == evidence.stats.documents:
        return fit_vocabulary(evidence.index, run, log), run.word_start

    terms = erased(replace(evidence.terms, word_counts=counts), is_erased)
    state = refit_or_update(old, is_forgotten, TrainingSet.empty(), log, terms, run)
    validation = state.validation and state.validation.without(positions)
    corrections = state.corrections.without(prints)
    return replace(state, validation=validation, corrections=corrections), run.word_start


def _start_without(
    start: WordStart, terms: TermIndex, counts: np.ndarray, is_erased: np.ndarray
) -> WordStart:
    """Take erased words out of a start, and lower its frequencies to the words' new `counts`."""
    if start.frequencies is not None:
        rows = terms.words.find(StringTable.of(start.words))
        start = replace(start, frequencies=np.minimum(start.frequencies, counts[rows]))
    return start.without(set(terms.words.take(np.flatnonzero(is_erased)).tolist()))


def _word_counts_without(evidence: Evidence, rows: np.ndarray, texts: int) -> np.ndarray:
    """Return the words' counts without the forgotten texts.

    `texts` is their number, and `rows` are the kept documents among them.
    """
    terms, kept = evidence.terms, evidence.documents
    with_text = rows[rows >= kept.first_with_text]
    _, firsts = np.unique(evidence.log.fingerprints[kept.positions[with_text]], return_index=True)
    lost = terms.count_words(gathered((kept.words, with_text[firsts])))
    counts = np.maximum(terms.word_counts - lost, 0)
    if texts == len(firsts):
        return counts

    # The other texts were not kept, so any word may have been in them.
    staying = terms.count_words(gathered((kept.words, np.delete(np.arange(len(kept)), rows))))
    is_too_common_to_erase = counts > MAX_USES_TO_ERASE_UNSEEN
    least = np.minimum(counts, np.maximum(staying, is_too_common_to_erase))
    return np.maximum(counts - (texts - len(firsts)), least)


def _positions_of(ids: Sequence[str], log: DocumentLog) -> np.ndarray:
    """Return the positions of the documents with these ids, and of their texts under others."""
    wanted, known = set(ids), set(log.ids)
    unknown = [id for id in ids if id not in known]
    if unknown:
        lacking = " It was loaded without its examples, which have the ids." if log.withheld else ""
        raise InputError(
            f"Nothing was forgotten, as the tagger has no document with {len(unknown):,} of these "
            f"ids: {examples(unknown)}.{lacking}"
        )
    has_id = np.array([id in wanted for id in log.ids], bool)
    has_text = np.isin(log.fingerprints, log.fingerprints[has_id]) & (log.fingerprints != 0)
    return np.flatnonzero(has_id | has_text)
