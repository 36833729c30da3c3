"""Write a corpus's own records back, with subjects added and everything else as it was."""

# The command and `review` use the names outside `__all__` too. They are no part of the public API.
from gensim_labels.records._files import subject_files as subject_files
from gensim_labels.records._marc import is_earlier_output as is_earlier_output
from gensim_labels.records._matching import RecordIndex as RecordIndex
from gensim_labels.records._subjects import Subject, Written
from gensim_labels.records._writing import MARC_ENDINGS as MARC_ENDINGS
from gensim_labels.records._writing import output_format as output_format
from gensim_labels.records._writing import record_endings, write_records

__all__ = ["Subject", "Written", "record_endings", "write_records"]
