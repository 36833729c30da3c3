"""The scoring constants, which are saved with a model, so a new default changes only new ones.

A new field needs, in `_storage/migrations/tagger.py`, the value that earlier models ran with.
"""

from dataclasses import dataclass, field
from math import log


@dataclass(frozen=True)
class TermConstants:
    """How text becomes terms."""

    language: str | None
    stemmer_version: str | None  # PyStemmer's; None where a file did not record it
    tokenizer_version: int = 2
    title_weight: float = 2.0
    # A word counts for its stem, for the longest terms that end and begin it, and for theirs. So
    # "Quantenfeldtheorie" also counts for "Feldtheorie", "Quanten" and "Theorie". Last come its
    # variant with or without accents, and the acronym or solid spelling that it may stand for.
    part_weights: list[float] = field(default_factory=lambda: [1.0, 0.8, 0.8, 0.4, 0.4, 0.6, 0.8])
    shortest_part: int = 4
    shortest_hangul_part: int = 2  # a syllable is two or three letters
    longest_compound: int = 60


@dataclass(frozen=True)
class ScoringConstants:
    """How terms become candidates, features and scores."""

    # The joint space. A label's logit is `logit_scale` times the cosine, plus its log frequency.
    logit_scale: float = 16.0
    space_candidates: int = 100
    # A label that so many documents passed over is nominated by its names alone.
    unused_skipped_from: int = 20_000
    synonym_weight: float = 1.0  # all of a label's names together, beside its preferred name
    description_weight: float = 0.6
    hierarchy_weight: float = 0.4
    own_weight: float = 0.15  # times the log of the label's count

    # The neighbours. Votes are a softmax of their cosines times a scale.
    neighbours: int = 40
    vote_candidates: int = 40
    dense_vote_scale: float = 15.0
    sparse_vote_scale: float = 10.0
    min_term_weight: float = 0.06  # of a term that is indexed or looked up
    documents_per_term: int = 200  # bounds a look-up, whatever the corpus

    # Lexical evidence. Every label whose name is in the text is a candidate too.
    name_candidates: int = 20
    labels_per_term: int = 100  # a term that more names share nominates those where it weighs most
    prior_mentions: float = 2.0  # the weight of the relatives' record beside a label's own
    documents_per_name: int = 20  # found by a label's names, beside those that spell one out

    opening_words: int = 12  # stand in for a missing title

    # Labels that came after training are nominated by a blend of vectors, and a guessed bias.
    added_candidates: int = 25
    added_mention_weight: float = 0.4
    added_family_weight: float = 0.3
    added_mention_bias: float = 0.02
    added_descendant_bias: float = 0.015

    # The logit that serves until there are documents to learn from. The ranker adds to it.
    rule_weights: dict[str, float] = field(
        default_factory=lambda: {
            "matches": 0.8,
            "match_in_title": 0.4,
            "match_exact": 0.2,
            "match_doubtful": 1.0,
            "any_name_covered": 1.5,
            "name_cosine": 3.0,
            "description_cosine": 3.0,
            "cosine": 3.0,
            "meaning_votes": 2.0,
            "wording_votes": 2.0,
            "encoder_opening_profile": 0.1,
            "encoder_opening_behind_10th": 0.45,
            "encoder_clause_lead": 0.35,
            "examples_ridge": 3.0,
            "similar_words_name": 0.5,
            "similar_words_any_name": 2.0,
        }
    )
    rule_bias: float = -5.0
    # The features by which a label without examples differs from one with a few.
    new_label_features: dict[str, float] = field(
        default_factory=lambda: {
            "log_count": log(0.5),
            "unused": 1.0,
            "added": 1.0,
            "linear": 0.0,
            "linear_intercept": 0.0,
            "has_linear": 0.0,
        }
    )
    correction_doubt: float = 0.01  # the ranker's say on a text whose labels a correction gave
