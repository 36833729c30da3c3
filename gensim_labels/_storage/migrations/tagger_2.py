"""Bring Tagger's state from format 2, which held its examples in the model file, to format 3."""

from typing import Any

import numpy as np

from gensim_labels._ext import tagger_words
from gensim_labels._storage.fields import from_state, to_state
from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import document_frequencies

State = dict[str, Any]

_MARKERS = 5  # of the tokenizer in version 2
_PUBLIC = 1 << 30
_NO_MATCH_SCORES = {  # its matcher grades nothing
    "by_lone_grade": [],
    "by_grade": [],
    "by_arrangement": [],
    "per_gap": 0.0,
    "per_listed": 0.0,
    "forgiveness": 0.0,
    "by_context": [],
}


def from_version_2(state: State) -> State:
    encoder, learned, start = state["encoder"], state["state"], state["word_start"]
    return state | {
        # It used no prompts, and did not record the length.
        "encoder": encoder and encoder | {"prompts": None, "max_seq_length": None},
        "word_start": start and start | {"frequencies": None, "documents": 0},
        "finds_language": False,
        "state": learned and _learned(learned),
        "examples": None,  # they are all in the state, until it is saved again
    }


def _learned(old: State) -> State:
    documents, terms, stats = old["documents"], old["terms"], old["stats"]
    texts, labels = (from_state(Ragged, documents[name]) for name in ("words", "labels"))
    hashes = tagger_words.hashes(terms["words"]["offsets"], terms["words"]["data"])
    markers = _MARKERS if terms["settings"]["tokenizer_version"] > 1 else 0
    # The kept documents come first in the log. Of the others only the number is known.
    read, unkept = stats["documents"], stats["documents"] - len(texts)
    log = {
        "ids": documents["ids"] + [""] * unkept,
        "fingerprints": np.pad(fingerprints(texts, hashes, markers), (0, unkept)),
        "withheld": 0,
    }

    rows = np.flatnonzero(documents["is_correction"])
    near_copies = NearCopyIndex.of(texts.take(rows), hashes, markers)
    corrections = _corrections(old, labels, rows) | {
        "positions": np.full(len(rows), read, np.int64),  # so they hold for every label, as before
        "fingerprints": log["fingerprints"][rows],
        "near_copies": to_state(near_copies),
    }

    sources = old["sources"] | {"lexical": _lexical(old, labels)}
    sources["joint_space"] = sources["joint_space"] | {"retired": None}
    if "encoder" in sources:
        sources["encoder"] = sources["encoder"] | {"titles_suffice": False}
    if "encoder_examples" in sources:
        encoded = sources["encoder_examples"]
        vectors = encoded["documents"] | {"positions": encoded["documents"]["rows"]}
        sources["encoder_examples"] = encoded | {"documents": vectors}
    calibration, measured = old["calibration"], old["calibration"] or old["ranker"]
    lexicon = old["lexicon"]
    return old | {
        "settings": old["settings"]
        | {"match_scores": _NO_MATCH_SCORES, "hopeless_trust": 0.0}
        | dict.fromkeys(["names_rule", "windows", "shortlist_spare"]),
        "lexicon": lexicon | {"phrases": None, "legacy_phrases": lexicon["phrases"]},
        "terms": terms | {"word_counts": _word_counts(old, texts)},
        "stats": stats | {"since": np.where(stats["added"], read, 0).astype(np.int64)},
        "documents": documents | {"positions": np.arange(len(texts), dtype=np.int64)},
        "log": log,
        "ranker": old["ranker"] and old["ranker"] | {"tokens": 0, "lengths": [0, 0]},
        "sources": sources,
        "validation": measured and {"curve": measured["curve"], "documents": None},
        "calibration": calibration and calibration | {"unexplained_share": 0.0},
        "corrections": corrections,
        "unexplained": 0,
    }


def _corrections(old: State, labels: Ragged, rows: np.ndarray) -> State:
    """Return the scores and mentions of the kept documents in these `rows`."""
    size = len(old["stats"]["counts"])
    undecided = Sparse(**old["documents"]["undecided"]).take(rows).resized(width=size)
    scores = Sparse.ones(labels.take(rows), size).to_scipy() + undecided.to_scipy()
    mentioned = old["sources"]["lexical"]["mentioned"]
    return {
        "scores": to_state(Sparse.from_scipy(scores)),
        "mentioned": to_state(Ragged(mentioned["offsets"], mentioned["columns"]).take(rows)),
    }


def _word_counts(old: State, texts: Ragged) -> np.ndarray:
    """Count the kept documents that have each word, and tell the labels' words as far as known."""
    terms, lexicon = old["terms"], old["lexicon"]
    stems = terms["word_terms"][:, 0]
    if not len(texts):
        return np.full(len(stems), _PUBLIC, np.int32)
    counts = document_frequencies(texts, len(stems)).astype(np.int32)
    counts[(counts == 0) & np.isin(stems, lexicon["descriptions"]["columns"])] = _PUBLIC
    in_names = lexicon["phrases"]["words"]
    counts[in_names[in_names >= 0]] = _PUBLIC
    counts[: terms["first_content_word"]] = _PUBLIC
    return counts


def _lexical(old: State, labels: Ragged) -> State:
    """Recover the counts of right matches from the smoothed shares, which alone were saved."""
    source, owners = old["sources"]["lexical"], old["lexicon"]["phrases"]["labels"]
    is_judged = ~old["stats"]["added"]
    examples = labels.counts(len(is_judged)) * is_judged
    label_right = source["label_recall"] * (examples + 2) - 1
    phrase_judged = source["phrase_uses"] * is_judged[owners]
    phrase_right = source["phrase_trust"] * (phrase_judged + 1) - source["label_trust"][owners]

    def counts(**arrays: np.ndarray) -> State:
        return {name: np.rint(values).astype(np.int32) for name, values in arrays.items()}

    label_uses = source["label_uses"]
    return source | {
        "label_counts": counts(uses=label_uses, judged=label_uses * is_judged, right=label_right),
        "phrase_counts": counts(
            uses=source["phrase_uses"], judged=phrase_judged, right=phrase_right
        ),
    }
