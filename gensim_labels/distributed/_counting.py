"""Count label pairs file by file, and add the counts up as a tree."""

import pickle
import zlib
from functools import partial
from typing import Any

from gensim_labels._base.resolving import unknown_policy, warn_unknown
from gensim_labels._utils.progress import progress_option
from gensim_labels.distributed import _cluster
from gensim_labels.errors import collected_warnings, warn
from gensim_labels.label2vec import LabelCounts
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

Counted = tuple[LabelCounts, list[str]]  # with the warnings that reading gave


def count_labels(
    corpus: Any,
    *,
    taxonomy: Taxonomy | None = None,
    client: Any = None,
    unknown_labels: str = "warn",
    progress: bool | None = None,
) -> LabelCounts:
    """Count a corpus's label pairs on a cluster, for ``Label2Vec(counts, solver="counts")``.

    The result equals ``LabelCounts(corpus, taxonomy=taxonomy)`` exactly.

    Parameters
    ----------
    corpus : what `read_corpus` gives, a glob, or a list of paths
        Every worker must see the files at the same paths.
    taxonomy : Taxonomy, optional
        The vocabulary. Without one, the labels are flat.
    client : dask.distributed.Client, optional
        Without it, worker processes are started on this machine for the call.
    unknown_labels : {"warn", "error"}
        What to do about labels that the taxonomy lacks.
    progress : bool, optional
        Whether to show a bar. By default one appears in a terminal or a notebook.

    Returns
    -------
    LabelCounts
        The counts of all files together.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels.distributed import count_labels
    >>> for name in ("1.csv", "2.csv"):
    ...     _ = Path(name).write_text("text,labels\\nA fine blade,Saws|Wood\\n")
    >>> counts = count_labels("*.csv")
    >>> counts.corpus_report.documents
    2
    """
    corpus, progress = _cluster.as_files(corpus), progress_option(progress)
    policy = unknown_policy(unknown_labels)
    taxonomy = None if taxonomy is None else as_taxonomy(taxonomy)
    # Sent once, as a task of its own: scattered data would be lost with its worker.
    packed = zlib.compress(pickle.dumps(taxonomy), 1)
    with _cluster.using(client, len(corpus.paths)) as client:
        parts, failures = _cluster.split(corpus, taxonomy, client, progress)
        _cluster.raise_first(failures)
        shared = client.submit(_unpack, packed, pure=False)
        leaves = [
            _cluster.submit(client, "count", partial(_count, x, policy), shared) for x in parts
        ]
        root = _sum_as_tree(client, leaves)
        with _cluster.cancelling(client, [shared, *leaves, root]):
            for position in _cluster.completed(client, leaves, "counting", progress):
                error = _cluster.failure(leaves[position], parts[position].path)
                if error:
                    raise error
                if leaves[position] is not root:
                    leaves[position].release()  # so that it is freed once it has been added
            counts, messages = root.result()
    for message in dict.fromkeys(messages):
        warn(message)
    warn_unknown(counts.corpus_report.unknown_labels)
    return counts


def _sum_as_tree(client: Any, futures: list[Any]) -> Any:
    """Higher sums run first, so that few counts wait in memory."""
    height = 0
    while len(futures) > 1:
        height += 1
        pairs = zip(futures[::2], futures[1::2], strict=False)
        sums = [client.submit(_add, a, b, priority=height, pure=False) for a, b in pairs]
        futures = sums + futures[2 * len(sums) :]
    return futures[0]


def _unpack(packed: bytes) -> Taxonomy | None:
    return pickle.loads(zlib.decompress(packed))


def _count(part: Any, unknown_labels: str, taxonomy: Taxonomy | None) -> Counted:
    with collected_warnings() as messages:
        counts = LabelCounts(
            part, taxonomy=taxonomy, unknown_labels=unknown_labels, workers=1, progress=False
        )
    if counts.corpus_report.unknown_labels:
        messages.pop()  # the last is about those, which the caller reports for all files at once
    return counts, list(messages)


def _add(first: Counted, second: Counted) -> Counted:
    return first[0] + second[0], first[1] + second[1]
