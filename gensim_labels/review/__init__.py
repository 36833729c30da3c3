"""Let people decide on a model's suggestions in a workbook, and teach the model their decisions."""

from gensim_labels.review._decisions import Decisions, read_review

# The command and the service use these too. They are no part of the public API.
from gensim_labels.review._learning import as_reviewed as as_reviewed
from gensim_labels.review._learning import learn_decisions
from gensim_labels.review._table import holds_decisions as holds_decisions
from gensim_labels.review._table import is_review as is_review
from gensim_labels.review._workbook import save_review as save_review
from gensim_labels.review._workbook import write_review

__all__ = ["Decisions", "learn_decisions", "read_review", "write_review"]
