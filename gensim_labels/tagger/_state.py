"""All that a Tagger has learned, as one value, and the form in which that is saved."""

from dataclasses import dataclass

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._storage.fields import State, from_state, to_state
from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import ModelFileError, examples
from gensim_labels.tagger._evidence import SOURCES, Evidence, JointSpace
from gensim_labels.tagger._ranking._calibration import Calibration
from gensim_labels.tagger._ranking._ranker import Ranker
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve
from gensim_labels.tagger._settings import ScoringConstants
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._documents import LabelStats, TrainingSet
from gensim_labels.taxonomy import LabelIndex

# By id, the names that a label with examples has had. Documents go on using them.
FormerNames = dict[str, list[str]]


@dataclass(frozen=True)
class TaggerState:
    """Training and updates give a new one, so neither a failure nor a reader meets half a model."""

    evidence: Evidence
    ranker: Ranker | None
    former_names: FormerNames
    calibration: Calibration | None = None

    @property
    def curve(self) -> PrecisionRecallCurve | None:
        """How the scores fared on documents that were not learned from."""
        measured = self.calibration or self.ranker
        return None if measured is None else measured.curve

    @cached_property
    def label_vectors(self) -> KeyedVectors:
        vectors = self.evidence[JointSpace].space.labels.unit.vectors()
        return keyed_vectors(self.evidence.index.ids, vectors, np.array(self.evidence.stats.counts))

    @cached_property
    def term_vectors(self) -> KeyedVectors:
        vectors = self.evidence[JointSpace].space.terms.vectors()
        return keyed_vectors(self.evidence.terms.terms.tolist(), vectors)


@dataclass(frozen=True)
class SavedState:
    """A `TaggerState` without the index, which the saved taxonomy gives."""

    settings: ScoringConstants
    terms: TermIndex
    lexicon: Lexicon
    stats: LabelStats
    documents: TrainingSet
    sources: State
    ranker: Ranker | None
    former_names: FormerNames
    calibration: Calibration | None

    @classmethod
    def of(cls, state: TaggerState) -> "SavedState":
        evidence = state.evidence
        return cls(
            settings=evidence.settings,
            terms=evidence.terms,
            lexicon=evidence.lexicon,
            stats=evidence.stats,
            documents=evidence.documents,
            sources={name: to_state(source) for name, source in evidence.sources.items()},
            ranker=state.ranker,
            former_names=state.former_names,
            calibration=state.calibration,
        )

    def restored(self, index: LabelIndex) -> TaggerState:
        kinds = {kind.name: kind for kind in SOURCES}
        if unknown := self.sources.keys() - kinds.keys():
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
            sources=sources,
        )
        return TaggerState(evidence, self.ranker, self.former_names, self.calibration)
