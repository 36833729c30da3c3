"""Tag a corpus file by file, into one output part for each."""

import logging
import os
import pickle
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

from gensim_labels import load
from gensim_labels._base.display import Names, model_languages, names_in
from gensim_labels._base.output import FORMATS, require_predictor, save_tags, tag_part
from gensim_labels._base.queries import Within
from gensim_labels._storage.file import fingerprint
from gensim_labels._utils import checks
from gensim_labels._utils.files import SCRATCH_PREFIX, PathLike, as_path
from gensim_labels._utils.progress import progress_option
from gensim_labels.distributed import _cluster, _folder
from gensim_labels.errors import InputError, collected_warnings, require, warn

logger = logging.getLogger(__name__)

_loading = threading.Lock()


def tag_files(
    model: Any,
    corpus: Any,
    folder: PathLike,
    *,
    client: Any = None,
    format: str = "jsonl",
    topn: int | Literal["auto"] | None = "auto",
    threshold: float | None = None,
    within: Within = None,
    labels: Iterable[str] | None = None,
    most_specific: bool = False,
    display_language: str | None = None,
    progress: bool | None = None,
) -> list[Path]:
    """Tag a corpus on a cluster, and write one part for each of its files.

    A part appears only when it is whole. A rerun skips the parts that exist, unless their input
    has changed, and refuses a folder filled by another model or with other options. If a file
    fails, the others are still finished before its error is raised.

    Parameters
    ----------
    model : Tagger, AiTextML, or the path of a saved one
        Each worker maps it once.
    corpus : what `read_corpus` gives, a glob, or a list of paths
        The documents to tag. Each file is one task.
    folder : str or Path
        Made if need be. Every worker must see it, the corpus and a saved model at the same paths.
    client : dask.distributed.Client, optional
        Without it, worker processes are started on this machine for the call.
    format : {"jsonl", "csv", "tsv", "xlsx", "parquet"}
        As `gensim-labels predict` writes them.
    topn, threshold, within, labels, most_specific
        As in `predict`.
    display_language : str, optional
        Of the names that are written. It changes no score.
    progress : bool, optional
        Whether to show a bar. By default one appears in a terminal or a notebook.

    Returns
    -------
    list of Path
        The parts, in the order of the corpus's files.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> from gensim_labels.distributed import tag_files
    >>> tagger = Tagger(taxonomy=Taxonomy([Label("Saws"), Label("Boats")]))
    >>> _ = Path("new.csv").write_text("id,text\\n1,Two saws\\n")
    >>> parts = tag_files(tagger, "new.csv", "tags", topn=1)
    >>> [part.name for part in parts]
    ['new.csv.jsonl']
    """
    corpus, progress = _cluster.as_files(corpus), progress_option(progress)
    format, folder = checks.choice("format", format, FORMATS), as_path(folder).absolute()
    saved = as_path(model).absolute() if isinstance(model, str | os.PathLike) else None
    model = require_predictor(load(saved, mmap="r") if saved else model)
    if topn == "auto" and threshold is None:
        topn = 10  # so that a rerun which spells it out has the same options
    options = _plain_options(model, topn, threshold, within, labels, most_specific)
    recorded_options = {**options, "format": format}
    if display_language:
        names_in(model.taxonomy, model_languages(model), display_language)  # it refuses others
        recorded_options["display_language"] = display_language
    folder.mkdir(parents=True, exist_ok=True)
    with _cluster.using(client, len(corpus.paths)) as client, _shared(model, saved, folder) as path:
        job = _Job(
            path, fingerprint(path), format, options, _packed_encoder(model), display_language
        )
        parts, failures = _cluster.split(corpus, model.taxonomy, client, progress)
        outputs = _folder.output_paths(folder, parts, format)
        tasks = list(zip(parts, outputs, strict=True))
        if failures:  # their revisions are unknown, so finished parts might wrongly look stale
            tasks = [(x, out) for x, out in tasks if x.path not in failures and not out.exists()]
        made_by = {"model": job.fingerprint, "options": recorded_options}
        left = _folder.prepare(folder, made_by, tasks)
        logger.info("%i of %i parts are left to make", len(left), len(parts))
        failures |= _run(client, job, left, progress)
    _folder.remove_scratch(folder)
    _cluster.raise_first(failures)
    return outputs


def _plain_options(
    model: Any, topn: Any, threshold: Any, within: Within, labels: Any, most_specific: bool
) -> dict[str, Any]:
    """Check the options here, and give them in one form that JSON can hold."""
    filters = {"within": _keys(within), "labels": _keys(labels)}
    model.predict([], topn=topn, threshold=threshold, **filters)
    return filters | {
        "topn": topn if topn in (None, "auto") else int(topn),
        "threshold": None if threshold is None else float(threshold),
        "most_specific": bool(most_specific),
    }


def _keys(labels: Any) -> list[str] | None:
    if labels is None:
        return None
    keys = [getattr(label, "id", label) for label in checks.one_or_many(labels)]
    return sorted(checks.identifiers("A label", keys))


def _packed_encoder(model: Any) -> bytes:
    """Pickle an encoder that is an object, which the model's file cannot name."""
    encoder = getattr(model, "encoder", None)
    # Unlike pickle, it can send a class that was defined in a notebook.
    return require("cloudpickle", "dask").dumps(None if isinstance(encoder, str) else encoder)


@contextmanager
def _shared(model: Any, saved: Path | None, folder: Path) -> Iterator[Path]:
    """Return a file from which the workers can load the model."""
    # Not named like a writer's scratch file, which the next writer would take for abandoned.
    path = saved or folder / f"{SCRATCH_PREFIX}model-{uuid.uuid4().hex[:12]}"
    try:
        if not saved:
            with path.open("xb") as file:  # given a path, a Tagger would save its examples too
                model.save(file)
        yield path
    finally:
        if not saved:
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class _Job:
    model: Path
    fingerprint: str
    format: str
    options: dict[str, Any]
    encoder: bytes  # pickled
    display_language: str | None

    def tag(self, part: Any, output: Path) -> list[str]:
        """Write one part on a worker, and give the warnings that would be lost in its log."""
        with _loading:
            model = _model(self.model, self.fingerprint, self.encoder)
        with collected_warnings() as messages:
            names = Names(model.taxonomy, self.display_language)
            tagged = tag_part(model, part, self.options, names)
            save_tags(tagged, output, self.format, model.taxonomy)
        return list(messages)


@lru_cache(maxsize=1)
def _model(path: Path, expected: str, encoder: bytes) -> Any:
    model = load(path, mmap="r", encoder=pickle.loads(encoder))
    if fingerprint(path) != expected:
        raise InputError(f"{path} is not the same model on every machine, or has been replaced")
    model.workers, model.progress = 1, False  # the cluster's threads share the work out
    model.predict([])  # fills the caches, which several threads will read
    return model


def _forget_model() -> None:
    _model.cache_clear()


def _run(
    client: Any, job: _Job, tasks: list[_folder.Task], progress: bool | None
) -> _cluster.Failures:
    futures = [_cluster.submit(client, "tag", partial(job.tag, *task)) for task in tasks]
    failures = {}
    with _cluster.cancelling(client, futures):
        for position in _cluster.completed(client, futures, "tagging", progress):
            future, path = futures[position], tasks[position][0].path
            error = _cluster.failure(future, path)
            if error:
                failures[path] = error
            else:
                for message in future.result():
                    warn(message)
            future.release()  # or Dask would make the part again if its worker died
    client.run(_forget_model, on_error="ignore")
    return failures
