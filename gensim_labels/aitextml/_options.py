"""Check AiTextML's options, and explain those of Doc2Vec that it cannot take."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels.errors import InputError

Check = Callable[[str, Any], Any]

MAX_ALPHA = 10.0


def _optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


# The options that a model keeps as attributes, and saves.
CHECKS: dict[str, Check] = {
    "vector_size": partial(checks.integer, high=4096),
    "window": partial(checks.integer, high=100),
    "negative": partial(checks.integer, high=1000),
    "ns_exponent": partial(checks.number, high=1),
    "min_count": partial(checks.integer, low=0),
    "max_final_vocab": _optional(checks.integer),
    "epochs": checks.integer,
    "alpha": partial(checks.positive, high=MAX_ALPHA),
    "min_alpha": partial(checks.number, high=MAX_ALPHA),
    "rank_weight": partial(checks.number, high=1),
    "doc_weight": partial(checks.positive, high=1),  # or no new document could be inferred
    "label_weight": partial(checks.number, high=1),
    "margin": partial(checks.number, high=1e6),
    "max_draws": _optional(checks.integer),
    "infer_epochs": _optional(partial(checks.integer, high=100_000)),
    "new_labels": partial(checks.choice, allowed=("infer", "names", "descriptions")),
}

_ARCHITECTURE = "the model is PV-DM with one document vector and concatenated words"
_JOBS = "gensim's jobs and their log keep their defaults"
# Doc2Vec's options that have one value here, and why.
_FIXED: dict[str, tuple[Any, str]] = {
    "dm": (1, _ARCHITECTURE),
    "dm_concat": (1, _ARCHITECTURE),
    "dm_mean": (0, _ARCHITECTURE),
    "dm_tag_count": (1, _ARCHITECTURE),
    "dbow_words": (0, _ARCHITECTURE),
    "shrink_windows": (False, _ARCHITECTURE),
    "hs": (0, "the model trains by negative sampling"),
    "sample": (0, "the model trains on every token"),
    "sorted_vocab": (1, "the words are always sorted by count"),
    "keep_raw_vocab": (False, "rare words are counted as UNK"),
    "batch_words": (10_000, _JOBS),
    "queue_factor": (2, _JOBS),
    "report_delay": (1, _JOBS),
    "word_count": (0, "a run resumes through checkpoint="),
    "corpus_file": (None, "such a file has no labels; stream one with read_corpus(path)"),
    "trim_rule": (None, "min_count and max_final_vocab choose the words"),
    "max_vocab_size": (None, "min_count and max_final_vocab choose the words"),
}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the kept options from a mapping, and check each."""
    return {name: check(name, options[name]) for name, check in CHECKS.items()}


def refuse_others(where: str, others: Mapping[str, Any]) -> None:
    """Let through only those of Doc2Vec's options that ask for what the model does anyway."""
    for name, value in others.items():
        if name == "compute_loss":  # losses are computed either way
            continue
        if name not in _FIXED:
            near = get_close_matches(name, [*CHECKS, "taxonomy", "workers", "callbacks"], n=1)
            hint = f" Did you mean {near[0]!r}?" if near and near[0] != name else ""
            raise InputError(f"{where} has no option {name!r}.{hint}")
        fixed, reason = _FIXED[name]
        if value != fixed:
            raise InputError(f"{where} cannot take {name}={value!r}: {reason}")


def writable_path(name: str, path: PathLike | None) -> Path | None:
    """Refuse a path now that would otherwise fail after the corpus has been read."""
    if path is None:
        return None
    path = as_path(path).absolute()
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"{name} must name a file in a folder that exists, not {path}")
    return path
