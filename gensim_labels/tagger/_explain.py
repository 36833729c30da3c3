"""Gather what each source has to say about one label on one document."""

from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import Batch, Evidence
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._pretrained import Encode
from gensim_labels.taxonomy import Label, Taxonomy


def explain(
    evidence: Evidence,
    taxonomy: Taxonomy,
    document: Document,
    label: Label,
    *,
    score: float,
    topn: int,
    encode: Encode | None,
) -> Explanation:
    batch = Batch.read(evidence, [document], encode)
    fields: dict[str, Any] = {}
    for source in evidence.sources.values():
        fields |= source.explain(batch, evidence.index.row[label.id], topn)
    paths = [[taxonomy[id].name for id in path] for path in taxonomy.paths(label.id, limit=topn)]
    return Explanation(
        id=label.id, name=label.name, score=score, text=document.full_text, paths=paths, **fields
    )
