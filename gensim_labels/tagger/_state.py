"""All that a Tagger has learned, as one value, and the form in which that is saved."""

from dataclasses import dataclass, field

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._storage.fields import State, from_state, to_state
from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import ModelFileError, examples
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._evidence import SOURCES, Evidence, JointSpace
from gensim_labels.tagger._ranking._calibration import Calibration
from gensim_labels.tagger._ranking._ranker import Ranker
from gensim_labels.tagger._ranking._validation import Validation
from gensim_labels.tagger._settings import ScoringConstants
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._corrections import Corrections
from gensim_labels.taxonomy import LabelIndex

# By id, the names that a label with examples has had. Documents go on using them.
FormerNames = dict[str, list[str]]


@dataclass(frozen=True)
class TaggerState:
    """Training and updates return a new one, so no failure or reader meets half a model.

    `unexplained` counts the documents that were left out for having no label, where nobody said
    whether they were not indexed or no label applies.
    """

    evidence: Evidence
    ranker: Ranker | None = None
    validation: Validation | None = None
    calibration: Calibration | None = None
    corrections: Corrections = field(default_factory=Corrections.empty)
    former_names: FormerNames = field(default_factory=dict)
    unexplained: int = 0

    @property
    def has_documents(self) -> bool:
        return self.evidence.stats.documents > 0

    @property
    def unexplained_share(self) -> float:
        """The share of `unexplained` documents in the corpus that the thresholds stand for."""
        if self.calibration is not None:
            return self.calibration.unexplained_share
        return self.unexplained / max(len(self.evidence.log), 1)

    @cached_property
    def label_vectors(self) -> KeyedVectors:
        vectors = self.evidence[JointSpace].space.labels.unit.vectors()
        return keyed_vectors(self.evidence.index.ids, vectors, np.array(self.evidence.stats.counts))

    @cached_property
    def term_vectors(self) -> KeyedVectors:
        """The vectors of the terms that can be read."""
        terms = self.evidence.terms.terms
        rows = np.flatnonzero(~terms.is_concealed())
        vectors = self.evidence[JointSpace].space.terms.take(rows).vectors()
        return keyed_vectors(terms.take(rows).tolist(), vectors)


@dataclass(frozen=True)
class SavedState:
    """A `TaggerState` without the index, which the saved taxonomy gives."""

    settings: ScoringConstants
    terms: TermIndex
    lexicon: Lexicon
    stats: LabelStats
    documents: TrainingSet
    log: DocumentLog
    sources: State
    ranker: Ranker | None
    validation: Validation | None
    calibration: Calibration | None
    corrections: Corrections
    former_names: FormerNames
    unexplained: int

    @classmethod
    def of(cls, state: TaggerState) -> "SavedState":
        evidence = state.evidence
        return cls(
            settings=evidence.settings,
            terms=evidence.terms,
            lexicon=evidence.lexicon,
            stats=evidence.stats,
            documents=evidence.documents,
            log=evidence.log,
            sources={name: to_state(source) for name, source in evidence.sources.items()},
            ranker=state.ranker,
            validation=state.validation,
            calibration=state.calibration,
            corrections=state.corrections,
            former_names=state.former_names,
            unexplained=state.unexplained,
        )

    def restored(self, index: LabelIndex) -> TaggerState:
        kinds = {kind.name: kind for kind in SOURCES}
        unknown = self.sources.keys() - kinds.keys()
        if unknown:
            raise ModelFileError(
                f"This Tagger needs a newer gensim_labels, for its {examples(unknown)} evidence"
            )
        sources = {name: from_state(kinds[name], saved) for name, saved in self.sources.items()}
        evidence = Evidence(
            settings=self.settings,
            index=index,
            terms=self.terms.checked(),
            lexicon=self.lexicon,
            stats=self.stats,
            documents=self.documents,
            log=self.log,
            sources=sources,
        )
        return TaggerState(
            evidence,
            ranker=self.ranker,
            validation=self.validation,
            calibration=self.calibration,
            corrections=self.corrections,
            former_names=self.former_names,
            unexplained=self.unexplained,
        )
