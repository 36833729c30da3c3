"""Let people decide on a model's suggestions in a workbook, and use their decisions."""

# The command and the service use the names outside `__all__` too. They are no public API.
from gensim_labels.review._accepted import accepted_labels as accepted_labels
from gensim_labels.review._accepted import write_accepted
from gensim_labels.review._batch import Batch as Batch
from gensim_labels.review._batch import decisions_on as decisions_on
from gensim_labels.review._batches import Batches as Batches
from gensim_labels.review._batches import NoSuchBatch as NoSuchBatch
from gensim_labels.review._batches import without_folder as without_folder
from gensim_labels.review._decisions import Decisions
from gensim_labels.review._downloads import downloads as downloads
from gensim_labels.review._downloads import write_download as write_download
from gensim_labels.review._learning import as_reviewed as as_reviewed
from gensim_labels.review._learning import learn_decisions
from gensim_labels.review._reading import joined as joined
from gensim_labels.review._reading import read_review
from gensim_labels.review._table import holds_decisions as holds_decisions
from gensim_labels.review._table import is_review as is_review
from gensim_labels.review._table import listed_vocabulary as listed_vocabulary
from gensim_labels.review._table import read_table as read_table
from gensim_labels.review._table import suggests_only as suggests_only
from gensim_labels.review._workbook import save_review as save_review
from gensim_labels.review._workbook import write_review

__all__ = ["Decisions", "learn_decisions", "read_review", "write_accepted", "write_review"]
