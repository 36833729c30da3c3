"""What people decided on one document."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gensim_labels.corpus import Document


@dataclass(frozen=True)
class Decisions:
    """What a reviewer decided on one document. Labels go by id.

    Parameters
    ----------
    document : Document
        Its labels are the right ones: those that were accepted or added, and those that its record
        had and that nobody rejected.
    rejected : tuple of str
        The labels to which the reviewer said no.
    undecided : tuple of str
        The labels whose rows were left empty.
    suggested : tuple of str
        All the labels that the model had put before the reviewer.
    existing : tuple of str
        The labels that the document's record already had, other than those that got a yes.
    scores : dict
        The model's score of each suggested label.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.review import Decisions
    >>> Decisions(Document("too much salt", ["diet"]), rejected=("asthma",)).rejected
    ('asthma',)
    """

    document: Document
    rejected: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()
    existing: tuple[str, ...] = ()
    scores: Mapping[str, float] = field(default_factory=dict, hash=False)

    @property
    def accepted(self) -> tuple[str, ...]:
        """The ids of the labels that were accepted or added.

        Examples
        --------
        >>> from gensim_labels import Document
        >>> from gensim_labels.review import Decisions
        >>> Decisions(Document("too much salt", ["diet"])).accepted
        ('diet',)
        """
        return tuple(id for id in self.document.labels if id not in self.existing)
