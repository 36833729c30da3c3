"""Gather what each source has to say about one label on one document."""

from typing import Any

from gensim_labels.tagger._evidence import Batch
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._windows import Windows
from gensim_labels.taxonomy import Label, Taxonomy


def explain(
    batch: Batch,
    taxonomy: Taxonomy,
    label: Label,
    *,
    score: float,
    topn: int,
    windows: Windows | None,
) -> Explanation:
    """`batch` holds the one document, which has `windows` if it is long."""
    evidence, [document] = batch.evidence, batch.documents
    fields: dict[str, Any] = {}
    for source in evidence.sources.values():
        fields |= source.explain(batch, evidence.index.row[label.id], topn)
    fields["passages"] = windows.passages(evidence.index.row[label.id], topn) if windows else []
    paths = [[taxonomy[id].name for id in path] for path in taxonomy.paths(label.id, limit=topn)]
    return Explanation(
        id=label.id, name=label.name, score=score, text=document.full_text, paths=paths, **fields
    )
