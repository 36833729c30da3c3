"""Say what a saved model holds."""

from typing import Any

from gensim_labels.cli import _quality
from gensim_labels.errors import examples

_OPTIONS = (
    *("language", "encoder", "mode", "solver", "vector_size", "epochs", "alpha"),
    *("max_documents", "unlabelled", "seed"),
)
_RARE = 10


def lines(model: Any) -> list[str]:
    from gensim_labels._base.prediction import LabelPredictor, document_count

    if not hasattr(model, "label_counts"):
        return [repr(model)]
    counts, taxonomy = model.label_counts, model.taxonomy
    rare = sum(0 < count <= _RARE for count in counts.values())
    unused = sum(count == 0 for count in counts.values())
    commonest = sorted(filter(counts.get, counts), key=counts.get, reverse=True)[:5]
    options = {name: getattr(model, name) for name in _OPTIONS if hasattr(model, name)}
    report = [
        f"labels: {len(counts):,} ({len(counts) - rare - unused:,} frequent, {rare:,} with up to "
        f"{_RARE} documents, {unused:,} without any)",
        f"commonest: {examples(taxonomy[id].name for id in commonest) or 'none'}",
        f"vocabulary: {taxonomy!r}",
        f"languages of the names: {', '.join(taxonomy.languages) or 'not stated'}",
        *(f"{name.replace('_', ' ')}: {value}" for name, value in options.items()),
    ]
    if isinstance(model, LabelPredictor):
        report.insert(0, f"training documents: {document_count(model):,}")
    if hasattr(model, "calibrated"):
        report += _quality.lines(model) or ["The scores are uncalibrated"]
    return report
