"""Check the options that the models take over from gensim, and refuse what they cannot do."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from inspect import signature
from typing import Any, NamedTuple, NoReturn

from gensim_labels._utils import checks
from gensim_labels.errors import InputError

# Word2Vec, Doc2Vec and their methods each have another name for the corpus.
_CORPUS_NAMES = ("corpus", "corpus_iterable", "documents", "sentences")
# These size gensim's queues and its log, or count what our models count for themselves.
_WITHOUT_EFFECT = (
    "batch_words",
    "chunksize",
    "compute_loss",
    "progress_per",
    "queue_factor",
    "report_delay",
    "total_examples",
    "total_sentences",
    "total_words",
    "word_count",
)


class Fixed(NamedTuple):
    """An option of gensim's that a model cannot vary: the values that describe it, and why."""

    values: tuple[Any, ...]
    reason: str


_ALWAYS_FIXED = {"corpus_file": Fixed((None,), "pass read_corpus(path) as the corpus instead")}


def pop_corpus(corpus: Any, others: dict[str, Any], **named: Any) -> Any:
    """Return the corpus, whichever name it came under, and take its names out of `others`.

    `named` is the one of those names that the method's own signature has.
    """
    for name in _CORPUS_NAMES:
        given = others.pop(name, named.get(name))
        if given is None:
            continue
        if corpus is not None:
            raise InputError(f"Pass the corpus once, not also as {name}=")
        corpus = given
    return corpus


def refused(name: str, reason: str) -> Callable[..., NoReturn]:
    """Make a method that says why a model lacks this one of its gensim class."""

    def method(self: object, *args: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} has no {name}: {reason}")

    method.__name__ = name
    method.__doc__ = f"Not supported: {reason}."
    return method


def check_other_options(
    method: Callable[..., Any], others: Mapping[str, Any], fixed: Mapping[str, Fixed] | None = None
) -> None:
    """Refuse unknown options of `method`, and those of gensim's that ask for another model."""
    where = method.__qualname__
    fixed = {**_ALWAYS_FIXED, **(fixed or {})}
    for name, value in others.items():
        if name in fixed:
            if value not in fixed[name].values:
                raise InputError(f"{where} cannot take {name}={value!r}: {fixed[name].reason}")
        elif name not in _WITHOUT_EFFECT:
            near = get_close_matches(name, list(signature(method).parameters), n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise InputError(f"{where} has no option {name!r}.{hint}")


class Schedule(NamedTuple):
    """The epochs of one run, and its learning rate, which moves in a straight line."""

    epochs: int
    start_alpha: float
    end_alpha: float

    @classmethod
    def of(cls, defaults: Any, epochs: Any, start_alpha: Any, end_alpha: Any) -> "Schedule":
        """Check a call's options. For None, take `defaults.epochs`, `.alpha` and `.min_alpha`.

        The rate rises only if `end_alpha` asks for that.
        """
        epochs = checks.integer("epochs", defaults.epochs if epochs is None else epochs)
        start = checks.positive("alpha", defaults.alpha if start_alpha is None else start_alpha)
        if end_alpha is None:
            end_alpha = min(checks.number("min_alpha", defaults.min_alpha), start)
        return cls(epochs, start, checks.number("min_alpha", end_alpha))

    def alpha_at(self, share: float) -> float:
        """Return the rate once this share of the run is done."""
        return self.start_alpha + (self.end_alpha - self.start_alpha) * share
