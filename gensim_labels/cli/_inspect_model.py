"""Say what a saved model holds."""

import argparse
from typing import Any

from gensim_labels.cli import _models, _quality
from gensim_labels.errors import examples

_OPTIONS = (
    *("language", "encoder", "mode", "solver", "vector_size", "epochs", "alpha"),
    *("max_documents", "unlabelled", "seed"),
)
_RARE = 10
_FIRST_FORMAT_WITHOUT_TEXT = 3


def lines(args: argparse.Namespace, path: str) -> list[str]:
    from gensim_labels._storage.examples import KIND
    from gensim_labels._storage.file import read_header

    if read_header(path)["kind"] == KIND:
        return [f"{path}: a Tagger's training documents. Keep it private, and beside its model."]
    model = _models.look_into(path, args.encoder)
    report = [f"{path}: a saved {type(model).__name__}", *_contents(model)]
    if hasattr(model, "calibrated"):
        report += _about_examples(model, path)
        report += _quality.lines(args, model) or ["The scores are uncalibrated"]
    return report


def _about_examples(model: Any, path: str) -> list[str]:
    from gensim_labels._base.prediction import document_count
    from gensim_labels._storage.examples import examples_path, read_model
    from gensim_labels.tagger import corrections_lost

    if not document_count(model):
        return []
    file = read_model(path, "r")
    if file.version < _FIRST_FORMAT_WITHOUT_TEXT:
        where = "inside this file, which is of an older format. Saving it again moves them out."
    elif file.state.get("examples") is not None:
        where = f"in {examples_path(path).name}, which is private"
    else:
        where = "not here, so it cannot be fitted afresh, forget documents or name neighbours"
    return [f"corrections: {corrections_lost(model, None):,}", f"examples: {where}"]


def _contents(model: Any) -> list[str]:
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
    return report
