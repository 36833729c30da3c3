"""The sizes at which Tagger changes its method, and the constants that decide a score.

The classes are saved with the model, so a new default changes only new models. A new field
needs, in `_storage/migrations/`, the value that earlier models ran with.
"""

from dataclasses import dataclass, field
from math import log

# docs/architecture.md has the sizes that switch the method as a table.

# From so many training documents on, ...
MIN_TO_CALIBRATE = 20  # a ranker is fitted, and replaces the fixed rule
MIN_TO_DROP_UNIQUE_WORDS = 50  # a stem that one document has gets no term, ...
MIN_EXAMPLES_TO_DROP_UNIQUE_WORDS = 5  # ... if the labels have so many examples on average
MIN_TO_THIN_NEGATIVES = 500  # the ranker learns from an eighth of the easy negatives, not a half
MIN_FOR_ONE_NET = 1000  # with an encoder, one perceptron serves instead of the mean of four
MIN_FOR_TITLE = 1000  # in each fold, the title is a source; with fewer, it only adds noise
MIN_TO_PRUNE_TERMS = 1000  # a stem needs three documents for a term, and stop words weigh nothing
MIN_TO_HOLD_OUT_A_PART = 3000  # only a part is held out, instead of all in five folds
MIN_TO_SKIP_UNUSED = 20_000  # labels that no document has are nominated by their names alone
# ... and with this many of those, the encoder skips them. They would be most of its work.
MIN_UNUSED_TO_SKIP_ENCODING = 50_000
MIN_FOR_TITLES_TO_SUFFICE = 20_000  # the encoder reads a telling title alone, and not the opening

# From so many examples on, a label ...
MIN_FOR_CLASSIFIER = 8  # has a linear classifier
MIN_TO_DEFER_CLASSIFIER = 31  # keeps its classifier in an update, until it has a twentieth more
MIN_TO_REUSE_CLASSIFIER = 50  # keeps the classifier that was fitted without the held-out documents
MIN_TO_BE_ESTABLISHED = 10  # no longer counts as added, once a third of the documents came later
MIN_TO_BE_ESTABLISHED_EARLY = 50  # likewise, while those are fewer than MIN_LATER_DOCUMENTS
MIN_LATER_DOCUMENTS = 1000
# With fewer examples it is taken to be rare once so many times the earlier documents came later.
MIN_GROWTH_TO_BE_RARE = 4

# From so many documents on, a word ...
MIN_TO_BE_READABLE = 3  # stands as text in the model file
MIN_TO_GET_A_VECTOR = 5  # gets a vector from unlabelled documents
MIN_TO_BE_A_PART = 5  # is looked for inside compounds; rarer strings are mostly accidents
MIN_TO_BE_HOPELESS = 50  # no longer nominates the label that it names, if that was never right
MIN_TO_BE_FROZEN = 100  # keeps its vector in an update that brings few more of them

# Unlabelled documents teach words from so many tokens on, if they are a third of all documents.
MIN_TOKENS_TO_LEARN_WORDS = 10_000

# A few labels that come to a large vocabulary get no forms from the dictionary until the next fresh
# fit, as opening it would take longer than all else.
MIN_ADDED_TO_OPEN_DICTIONARY = 100
MIN_LABELS_TO_SKIP_DICTIONARY = 50_000

# Upper limits.
MAX_CHARACTERS = 20_000_000  # of a text to tag, which is about 7,000 pages
MAX_WORDS = 1_000_000  # from one corpus; the rarest others have no term
MAX_TERMS = 300_000  # from documents; each costs a vector
MAX_USES_TO_ERASE_UNSEEN = 10  # forgetting a text that was not kept spares commoner words
MAX_ENCODED_DOCUMENTS = 5000  # encoder vectors that a small model keeps, as updates add documents

REFIT_GROWTH = 1.5  # a model is fitted afresh once its corpus has grown this much


@dataclass(frozen=True)
class TermConstants:
    """How text becomes terms."""

    language: str | None
    stemmer_version: str | None  # PyStemmer's; None where a file did not record it
    tokenizer_version: int = 3
    title_weight: float = 2.0
    # A word counts for its stem, for the longest terms that end and begin it, and for theirs. So
    # "Quantenfeldtheorie" also counts for "Feldtheorie", "Quanten" and "Theorie". Last come its
    # variant with or without accents, and the acronym or solid spelling that it may stand for.
    part_weights: list[float] = field(default_factory=lambda: [1.0, 0.8, 0.8, 0.4, 0.4, 0.6, 0.8])
    shortest_part: int = 4
    shortest_hangul_part: int = 2  # a syllable is two or three letters
    longest_compound: int = 60


@dataclass(frozen=True)
class MatchScores:
    """The factors of a mention's score. The lists go by the enums of ext/tagger_names.pyx."""

    # By a word's grade: exact, inflected, respelled, likely, same stem, related. The first list is
    # for a name of one word, and the second for each word of a longer name.
    by_lone_grade: list[float] = field(default_factory=lambda: [0.96, 0.93, 0.9, 0.82, 0.25, 0])
    by_grade: list[float] = field(default_factory=lambda: [0.995, 0.98, 0.95, 0.93, 0.76, 0.66])
    # In order, relinked, inverted, coordinated, shuffled.
    by_arrangement: list[float] = field(default_factory=lambda: [1, 0.9, 0.85, 0.72, 0.35])
    per_gap: float = 0.45
    per_listed: float = 0.85  # for each further word that a coordination skips
    # The exponent of the arrangement's and gaps' factors, if a name has over two content words.
    forgiveness: float = 0.6
    # Free, inside a narrower name, inside another, outranked, doubtful.
    by_context: list[float] = field(default_factory=lambda: [1, 0.7, 0.2, 0.4, 0.1])


@dataclass(frozen=True)
class NamesRule:
    """How a model scores that has only the labels' text.

    A label with a mention that scores `clear_mention` gets at least the `floor`, and any other at
    most 1 - `floor`. Within each of those ranges the `weights` decide.
    """

    clear_mention: float = 0.7
    floor: float = 0.6
    bias: float = -6.0
    weights: dict[str, float] = field(
        default_factory=lambda: {
            "match_in_title": 0.3,
            "match_rarity": 0.6,
            "mention_total": 0.3,
            "mention_refuted": -2.0,
            "mention_by_stem": -1.4,
            "any_name_covered": 1.9,
            "covered_closely": 1.6,
            "name_cosine": 1.2,
            "name_cosine_share": 2.1,
            "description_cosine": 2.5,
            "cosine_behind_best": 1.0,
        }
    )


@dataclass(frozen=True)
class WindowConstants:
    """How a long text is scored. A window has as many words as the median training text."""

    shortest: int = 400
    longest: int = 3000
    names_share: float = 0.5


@dataclass(frozen=True)
class ScoringConstants:
    """How terms become candidates, features and scores."""

    # A search of a large table shortlists one and a half times the rows wanted, and so many more.
    # Models of formats 1 and 2 have None, and scan all rows.
    shortlist_spare: int | None = 60

    # The joint space. A label's logit is `logit_scale` times the cosine, plus its log frequency.
    logit_scale: float = 16.0
    space_candidates: int = 100
    # A label that so many documents passed over is nominated by its names alone.
    unused_skipped_from: int = MIN_TO_SKIP_UNUSED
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

    # Lexical evidence. Every label whose name is in the text is a candidate too, unless its
    # mentions were right less often than this. Models of formats 1 and 2 have 0.
    hopeless_trust: float = 0.002
    name_candidates: int = 20
    labels_per_term: int = 50  # a term that more names share nominates those where it weighs most
    match_scores: MatchScores = field(default_factory=MatchScores)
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
            "mention_refuted": -2.0,
            "mention_by_stem": -1.3,
            "any_name_covered": 1.5,
            "name_cosine": 3.0,
            "description_cosine": 3.0,
            "cosine": 3.0,
            "meaning_votes": 2.0,
            "wording_votes": 2.0,
            "encoder_opening_profile": 0.1,
            "encoder_opening_behind_10th": 0.9,
            "encoder_clause_lead": 0.7,
            "examples_ridge": 3.0,
            "similar_words_name": 0.5,
            "similar_words_any_name": 2.0,
        }
    )
    rule_bias: float = -5.0
    # Models of formats 1 and 2 have neither of these.
    names_rule: NamesRule | None = field(default_factory=NamesRule)
    windows: WindowConstants | None = field(default_factory=WindowConstants)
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
    correction_doubt: float = 0.01  # the model's own share in the scores of a corrected text
