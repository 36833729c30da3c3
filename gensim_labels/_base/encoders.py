"""Open a pretrained text encoder, run it, and recognise it again."""

import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.threads import hold_across_fork
from gensim_labels.errors import InputError, require

TEXTS_PER_BATCH = 128
RECENT_TEXTS = 20_000  # whose vectors stay in memory: 35 MB for a MiniLM
TOKENS_PER_BATCH = {"cpu": 1500, "gpu": 16_000}
MAX_PADDING = 0.1  # a padded token costs as much as a real one
SMALL_BATCH = 200  # tokens; below this the call costs more than its padding
# Half precision or another device moves a vector by less than this, and another model by more.
MAX_PROBE_DISTANCE = 0.1
_PROBE = "Which subjects does this short text about rivers, music and medicine deserve?"

# Hugging Face's tokenizers fail when two threads share them, and torch has threads of its own.
_one_at_a_time = threading.RLock()
hold_across_fork(_one_at_a_time, lambda: None)


class SupportsEncode(Protocol):
    def encode(self, texts: list[str], /) -> Any:
        """Return an array of shape (texts, size)."""


EncoderLike = str | os.PathLike[str] | SupportsEncode


@dataclass(frozen=True)
class Prompts:
    """The prefixes that a retrieval model expects.

    A `query` is a text to tag, and a `document` is a label's text.
    """

    query: str
    document: str


@dataclass
class EncoderSignature:
    """What a model file keeps of its encoder: a name, its settings, and the vectors of a few texts.

    The probes are short, so they would not show another `max_seq_length`. It is None if unknown.
    """

    name: str
    is_object: bool
    probes: list[str]
    vectors: np.ndarray  # (probes, size)
    prompts: Prompts | None
    max_seq_length: int | None


@dataclass(eq=False)
class Encoder:
    """A pretrained text encoder, with batching and a cache of recent texts.

    `name` is a hub's name, a folder's absolute path, or the class of the user's object.
    With `prompts`, it encodes texts as queries, and `for_labels` encodes them as documents.
    """

    model: Any
    name: str
    is_object: bool
    prompts: Prompts | None
    _reads_labels: bool = False
    _size: int = 0  # known from the first answer on
    _recent: OrderedDict[str, np.ndarray] = field(default_factory=OrderedDict, repr=False)

    @cached_property
    def for_labels(self) -> "Encoder":
        """The encoder of labels' texts. It is this one, unless their prompt is another."""
        if self.prompts is None or self.prompts.query == self.prompts.document:
            return self
        return replace(self, _reads_labels=True, _recent=OrderedDict())

    @property
    def max_seq_length(self) -> int | None:
        """The number of tokens at which the model cuts a text, if it states one."""
        length = getattr(self.model, "max_seq_length", None)
        return length if isinstance(length, int) else None  # static vectors state infinity

    def encode(
        self, texts: Sequence[str], *, workers: int = 1, progress: bool | None = False
    ) -> np.ndarray:
        """Return float32 unit vectors of shape (texts, size). There must be at least one text.

        Equal texts are encoded once, and recent ones not again: a text that was tagged is often
        explained or corrected next.
        """
        with _one_at_a_time:
            found = {text: self._recent[text] for text in texts if text in self._recent}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        if new:
            with progress_bar("encoding", len(new), progress, "texts") as bar:
                for rows in self._batches(new):
                    batch = [new[row] for row in rows]
                    found.update(zip(batch, self._encode_batch(batch, workers), strict=True))
                    bar.update(len(rows))
        self._remember({text: found[text] for text in texts[-RECENT_TEXTS:]})
        return np.array([found[text] for text in texts])

    def signature(self, samples: Sequence[str]) -> EncoderSignature:
        """Probe the encoder, also with `samples` of the user's text, which it surely can read."""
        probes = [_PROBE, *samples]
        vectors = self.encode(probes)
        return EncoderSignature(
            self.name, self.is_object, probes, vectors, self.prompts, self.max_seq_length
        )

    def _remember(self, vectors: dict[str, np.ndarray]) -> None:
        with _one_at_a_time:
            for text, vector in vectors.items():
                self._recent[text] = vector.copy()  # a view would keep its whole batch
                self._recent.move_to_end(text)
            while len(self._recent) > RECENT_TEXTS:
                self._recent.popitem(last=False)

    def _batches(self, texts: list[str]) -> Iterator[np.ndarray]:
        """Yield the rows of texts that are about equally long."""
        if not _has_padding(self.model):
            order = np.argsort([len(text) for text in texts], kind="stable")
            yield from (order[block] for block in blocks(len(texts), TEXTS_PER_BATCH))
            return
        # sentence-transformers sorts by characters, which leaves a third of short names' batches
        # to padding.
        lengths: list[int] = []
        for block in blocks(len(texts), 4096):
            with _one_at_a_time:
                tokens = self.model.tokenizer(texts[block], truncation=True)["input_ids"]
            lengths += map(len, tokens)
        device = "cpu" if self.model.device.type == "cpu" else "gpu"
        yield from batches_by_length(lengths, TOKENS_PER_BATCH[device])

    def _encode_batch(self, texts: list[str], workers: int) -> np.ndarray:
        with _one_at_a_time:
            if _is_sentence_transformer(self.model):
                with _torch_threads(workers):
                    found = self.model.encode(
                        texts, batch_size=len(texts), show_progress_bar=False, **self._prompting()
                    )
            else:
                found = self.model.encode(texts)
        return unit_rows(self._checked(found, len(texts)))

    def _prompting(self) -> dict[str, str]:
        """Return the arguments with which `encode_query` or `encode_document` calls `encode`."""
        if self.prompts is None:
            return {}
        if self._reads_labels:
            return {"prompt": self.prompts.document, "task": "document"}
        return {"prompt": self.prompts.query, "task": "query"}

    def _checked(self, found: Any, count: int) -> np.ndarray:
        wanted = f"{self.name}.encode must give a 2-d array of numbers, with a row for each text"
        try:
            vectors = np.asarray(found, np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"{wanted}; it gave a {type(found).__name__}") from error
        if vectors.ndim != 2 or len(vectors) != count or not vectors.size:
            raise InputError(f"{wanted}; for {count} texts it gave the shape {vectors.shape}")
        if not np.isfinite(vectors).all():
            raise InputError(f"{wanted}; it gave NaN or infinity")
        self._size = self._size or vectors.shape[1]
        if vectors.shape[1] != self._size:
            raise InputError(
                f"The encoder {self.name} gave vectors of {vectors.shape[1]} numbers, "
                f"after vectors of {self._size}"
            )
        return vectors


def open_encoder(encoder: EncoderLike) -> Encoder:
    """Open a model hub's name or a folder with sentence-transformers, or wrap an object."""
    if not isinstance(encoder, str | os.PathLike):
        if isinstance(encoder, type) or not callable(getattr(encoder, "encode", None)):
            raise InputError(
                "encoder must be a model hub's name, a folder or an object with an encode "
                f"method, not {encoder!r:.60}"
            )
        return _wrap(encoder, type(encoder).__qualname__, is_object=True)
    if isinstance(encoder, str) and not encoder.strip():
        raise InputError("encoder is empty; give a model hub's name or a folder")
    folder = Path(os.path.expanduser(encoder))  # noqa: PTH111  (Path raises on an unknown user)
    if folder.is_dir():
        name = str(folder.absolute())
        return _wrap(_load(name), name, is_object=False)
    if not isinstance(encoder, str) or folder.is_absolute() or encoder.startswith("."):
        raise InputError(f"The encoder's folder {folder} does not exist")
    return _wrap(_load_from_hub(encoder), encoder, is_object=False)


def reopen_encoder(signature: EncoderSignature, given: EncoderLike | None) -> Encoder:
    """Open the encoder that a model was made with, under the same prompts, and refuse another."""
    if given is not None:
        encoder = open_encoder(given)
    elif signature.is_object:
        raise InputError(
            f"This model's encoder was an object, of class {signature.name}, which a file cannot "
            "hold. Pass it again: load(path, encoder=…)"
        )
    else:
        try:
            encoder = open_encoder(signature.name)
        except InputError as error:
            raise InputError(f"{error}. If it has moved, use load(path, encoder=…)") from error
    encoder = replace(encoder, prompts=signature.prompts)
    vectors, saved = encoder.encode(signature.probes), signature.vectors
    if vectors.shape != saved.shape or _largest_distance(vectors, saved) > MAX_PROBE_DISTANCE:
        raise InputError(
            f"The encoder {encoder.name} gives other vectors than the one that this model was made "
            f"with, {signature.name}. Pass that one to load, or train a new model."
        )
    lengths = signature.max_seq_length, encoder.max_seq_length
    if None not in lengths and lengths[0] != lengths[1]:
        raise InputError(
            f"The encoder {encoder.name} has max_seq_length={lengths[1]}, but this model was made "
            f"with max_seq_length={lengths[0]}, so long texts would get other vectors. Set it "
            "back, or train a new model."
        )
    return encoder


def excerpt(text: str, length: int) -> str:
    """Return the first `length` characters on one line, ending with a whole word if possible."""
    text = " ".join(text.lstrip()[: 2 * length].split())
    text = text.encode(errors="replace").decode()  # tokenizers refuse a lone surrogate
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length + 1)
    return text[: space if space > 0 else length]


def batches_by_length(lengths: Sequence[int], max_tokens: int) -> Iterator[np.ndarray]:
    """Yield batches of rows that need little padding, and hold up to `max_tokens` with it."""
    order = np.argsort(lengths, kind="stable")
    start = 0
    for end, row in enumerate(order.tolist()):
        padded = (end + 1 - start) * lengths[row]
        uneven = lengths[row] > (1 + MAX_PADDING) * lengths[order[start]]
        if end > start and (padded > max_tokens or (uneven and padded > SMALL_BATCH)):
            yield order[start:end]
            start = end
    yield order[start:]


def _wrap(model: Any, name: str, *, is_object: bool) -> Encoder:
    return Encoder(model, name, is_object, _declared_prompts(model))


def _declared_prompts(model: Any) -> Prompts | None:
    """Look under the names that sentence-transformers gives the two prompts."""
    if not _is_sentence_transformer(model):
        return None
    declared = (model.prompts.get(name) for name in ("document", "passage", "corpus"))
    query = model.prompts.get("query") or ""
    document = next(filter(None, declared), "")
    return Prompts(query, document) if query or document else None


def _load(name: str) -> Any:
    library = require("sentence_transformers", "encoder")
    try:
        # A model file chooses this name, so the model's own code must never be trusted.
        return library.SentenceTransformer(name, trust_remote_code=False)
    except Exception as error:  # the hub, safetensors and torch each have their own classes
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot open the encoder {name}: {cause}") from error


# Cross-validation and a cluster's workers ask for the same name again and again.
_load_from_hub = lru_cache(maxsize=2)(_load)


def _largest_distance(vectors: np.ndarray, others: np.ndarray) -> float:
    return float(np.linalg.norm(vectors - others, axis=1).max())


def _is_sentence_transformer(model: Any) -> bool:
    library = sys.modules.get("sentence_transformers")
    return library is not None and isinstance(model, library.SentenceTransformer)


def _has_padding(model: Any) -> bool:
    """Tell a transformer from a table of static vectors, whose tokenizer does not pad."""
    return _is_sentence_transformer(model) and hasattr(getattr(model, "tokenizer", None), "pad")


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    torch = require("torch", "encoder")
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
