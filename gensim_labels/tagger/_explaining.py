"""Trace a label's evidence back to the document's words and the training documents."""

from collections import defaultdict

import numpy as np

from gensim_labels._utils.dense import best_first
from gensim_labels._utils.ragged import Ragged
from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._explanation import Explanation, Match
from gensim_labels.tagger._matrices import owners
from gensim_labels.tagger._vocabulary import ENTRY_WEIGHTS
from gensim_labels.text import token_spans

Spans = list[tuple[str, int, int]]


def explain(
    evidence: Evidence,
    document: Document,
    row: int,
    score: float,
    paths: list[list[str]],
    topn: int,
) -> Explanation:
    """`evidence` is that of the document alone."""
    label, text = evidence.index.labels[row], document.full_text
    spans = list(token_spans(text))
    return Explanation(
        id=label.id,
        name=label.name,
        score=score,
        examples=int(evidence.knowledge.usage.counts[row]),
        text=text,
        matches=_matches(evidence, row, text, spans),
        words=_words(evidence, row, spans, topn),
        neighbors=_neighbors(evidence, row, topn),
        paths=paths,
    )


def _matches(evidence: Evidence, row: int, text: str, spans: Spans) -> list[Match]:
    """Give the label's matches in order, without those inside another of its own."""
    phrases, found = evidence.knowledge.lexicon.phrases, evidence.matches
    own = phrases.labels[found.phrase] == row
    tokens = zip(found.start[own], phrases.lengths[found.phrase[own]], strict=True)
    ranges = {(spans[first][1], spans[first + length - 1][2]) for first, length in tokens}
    matches: list[Match] = []
    for start, end in sorted(ranges, key=lambda pair: (pair[0], -pair[1])):
        if not matches or end > matches[-1].end:
            matches.append(Match(text[start:end], start, end))
    return matches


def _words(evidence: Evidence, row: int, spans: Spans, topn: int) -> list[tuple[str, float]]:
    """Split the cosine into each term's part, and share that out among the words that have it."""
    space = evidence.knowledge.space
    terms, weights = evidence.bags.row(0)
    vectors = space.terms.take(terms).vectors() * weights[:, None]
    label = space.labels.unit.take(slice(row, row + 1)).vectors()[0]
    parts = np.zeros(evidence.bags.width + 1)  # the last place is for -1, "no term"
    parts[terms] = vectors @ label / (np.linalg.norm(vectors.sum(axis=0)) + 1e-6)
    entries = evidence.texts.entries
    uses = np.zeros(len(parts))
    np.add.at(uses, entries, np.broadcast_to(ENTRY_WEIGHTS, entries.shape))
    by_token = (parts[entries] / uses[entries]) @ ENTRY_WEIGHTS
    spelling: dict[int | str, str] = {}
    by_word: dict[str, float] = defaultdict(float)
    for (word, _, _), stem, part in zip(
        spans, entries[:, 0].tolist(), by_token.tolist(), strict=True
    ):
        by_word[spelling.setdefault(stem if stem >= 0 else word, word)] += part
    ranked = sorted(by_word.items(), key=lambda item: -item[1])
    return [(word, part) for word, part in ranked[:topn] if part > 0]


def _neighbors(evidence: Evidence, row: int, topn: int) -> list[tuple[str, float]]:
    examples = evidence.knowledge.examples
    documents = owners(examples.labels.offsets)[examples.labels.values == row]
    at = Ragged.from_arrays([documents])
    cosines = evidence.queries.dots_at(evidence.knowledge.neighbours.vectors, at)
    best = [at for at in best_first(cosines, topn) if cosines[at] > 0]
    return [(examples.ids[documents[at]], min(float(cosines[at]), 1.0)) for at in best]
