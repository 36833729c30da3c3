"""Count labels and tag documents on a Dask cluster, one task for each input file."""

from gensim_labels.distributed._cluster import local_client as local_client
from gensim_labels.distributed._counting import count_labels
from gensim_labels.distributed._tagging import tag_files

__all__ = ["count_labels", "tag_files"]
