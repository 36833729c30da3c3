"""Teach a model what people decided, and nothing that they did not."""

from collections.abc import Collection, Iterable
from typing import Any

from gensim_labels._base.model import label_resolver
from gensim_labels.corpus import Document
from gensim_labels.review._decisions import Decisions
from gensim_labels.tagger import Reviewed, Tagger

_LIKELY = 0.5  # from this score on, a label is likelier right than wrong


def learn_decisions(model: Any, decisions: Iterable[Decisions], **options: Any) -> None:
    """Train a model on reviewed documents.

    A Tagger gives each document's text about 1 for an accepted label, and about 0 for a rejected
    one. An undecided label keeps its score, as does a likely one that the reviewer was not shown.
    Other models learn only from the right labels: the accepted ones and the record's own.

    Parameters
    ----------
    model : Tagger, AiTextML or Label2Vec
        It is changed in place.
    decisions : iterable of Decisions
    **options
        Passed to the model's `train`, such as `epochs`.

    Examples
    --------
    >>> from gensim_labels import Document, Label, Tagger, Taxonomy
    >>> from gensim_labels.review import Decisions, learn_decisions
    >>> tagger = Tagger(taxonomy=Taxonomy([Label("A", "Asthma"), Label("D", "Diet")]))
    >>> document = Document("no asthma, but too much salt", ["D"])
    >>> learn_decisions(tagger, [Decisions(document, rejected=("A",))])
    >>> [id for id, score in tagger.predict_one(document, threshold=0.5)]
    ['D']
    """
    decisions = list(decisions)
    if not decisions:
        return
    if isinstance(model, Tagger):
        documents = [
            as_reviewed(model, one.document, one.rejected, _not_judged(model, one))
            for one in decisions
        ]
        model.train(documents, unlabelled="negative", **options)
    else:
        model.train([one.document for one in decisions], **options)


def as_reviewed(
    model: Tagger,
    document: Document,
    rejected: Collection[str] = (),
    undecided: Collection[str] = (),
) -> Reviewed:
    """Mark a document as settled by a person: any label but its own and `undecided` is wrong.

    A label that the model has never met may be a slip for one that it has. Such a document
    settles only its own labels and `rejected`.
    """
    resolver = label_resolver(model)
    own = [resolver.id_of(label) for label in document.labels]
    scores = dict(model.predict_one(document, labels=undecided, topn=None)) if undecided else {}
    if any(id not in model.taxonomy.index.row for id in own):
        scores |= dict(model.predict_one(document, threshold=0))
    judged = {*own, *rejected}
    return Reviewed(document, {id: score for id, score in scores.items() if id not in judged})


def _not_judged(model: Tagger, decisions: Decisions) -> set[str]:
    """Return the labels whose rows were left empty, and the good ones that had no row.

    A filter, a short list or a deleted row keeps a label from the reviewer, who has then not
    rejected it. It shows by a likely score, or by one above that of a label that was shown.
    """
    scores = dict(model.predict_one(decisions.document, threshold=0))
    shown = [scores[id] for id in decisions.suggested if id in scores]
    least = min([_LIKELY, *shown])
    return {id for id, score in scores.items() if score > least}.union(decisions.undecided)
