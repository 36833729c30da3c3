"""What the Tag and Review views show of a document's subjects, in the types of JSON."""

from collections import defaultdict
from collections.abc import Mapping

from gensim_labels._base.display import Names
from gensim_labels._page.exploration import Exploration, Record
from gensim_labels.corpus import Document
from gensim_labels.tagger import (
    Explanation,
    Mention,
    Tagger,
    explanations,
    without_private_evidence,
)

SUGGESTIONS = 10
MOST_MARKS = 300  # of one label in one text
_REASONS = 5  # words, and passages
_SHARE_OF_BEST_PASSAGE = 0.5


def subjects(
    exploration: Exploration,
    document: Document,
    scores: Mapping[str, float | None],
    names: Names,
    *,
    may_see_documents: bool,
) -> list[Record]:
    """Describe these labels with their evidence. Spans count characters of the `full_text`."""
    model = exploration.model
    records = [
        exploration.entry(id, names)
        | {"score": score, "path": exploration.paths(id, names, limit=1)[0]}
        for id, score in scores.items()
    ]
    if not isinstance(model, Tagger) or not records:
        return records
    ranking = [(id, score or 0.0) for id, score in scores.items()]
    found = explanations(model, document, ranking, topn=_REASONS)
    if not may_see_documents:
        found = [without_private_evidence(model, explanation) for explanation in found]
    mentions = defaultdict(list)
    for mention in model.mentions(document):
        mentions[mention.label].append(mention)
    pairs = zip(records, found, strict=True)
    return [record | _evidence(one, mentions[one.id]) for record, one in pairs]


def _evidence(explanation: Explanation, mentions: list[Mention]) -> Record:
    marks = [{"start": x.start, "end": x.end, "negated": x.negated} for x in mentions[:MOST_MARKS]]
    return {
        "mentions": marks,
        "mention_count": len(mentions),
        "negated_count": sum(mention.negated for mention in mentions),
        "passages": _strong_passages(explanation),
        "words": [word for word, weight in explanation.words if weight > 0],
        "neighbors": [id for id, _ in explanation.neighbors],
    }


def _strong_passages(explanation: Explanation) -> list[Record]:
    """A mark shows no score, so a passage that hardly counts would mislead."""
    best = max((passage.score for passage in explanation.passages), default=0.0)
    return [
        {"start": start, "end": end}
        for start, end, score in explanation.passages
        if score > _SHARE_OF_BEST_PASSAGE * best
    ]
