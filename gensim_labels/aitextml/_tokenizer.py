"""Cut documents and labels' text into tokens, by the package's rules or the caller's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from gensim.parsing.preprocessing import preprocess_string
from gensim.utils import simple_preprocess
from gensim.utils import tokenize as gensim_tokenize

from gensim_labels.aitextml._vocabulary import Vocabulary
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.text import NUM, tokenize

Tokenizer = Callable[[str], Iterable[str]]

# A file names its tokenizer, and loading must run no code that a file chooses. These are safe.
_RESTORED_BY_NAME: dict[str, Tokenizer] = {
    "gensim.parsing.preprocessing.preprocess_string": preprocess_string,
    "gensim.utils.simple_preprocess": simple_preprocess,
    "gensim.utils.tokenize": gensim_tokenize,
    "gensim_labels.tokenize": tokenize,
    "str.split": str.split,
}
_SAMPLE = "The 12 Children's well-known studies of Café prices were running, in 1987."

# Signs that raw text is not cut as the training tokens were, as shares of its tokens.
_MAX_STEMMED_SHARE = 0.1  # unknown, while their stems are known
_MAX_UNKNOWN_SHARE = 0.3
_LARGE_VOCABULARY = 2000  # a smaller one lacks many words of any text


@dataclass(frozen=True)
class TokenizerSignature:
    """What a file keeps of the caller's tokenizer: its name, and its tokens of a fixed text."""

    name: str
    tokens: list[str]

    @classmethod
    def of(cls, tokenizer: Any) -> "TokenizerSignature":
        if not callable(tokenizer):
            raise InputError(
                f"tokenizer must be a function from a text to its tokens, not {tokenizer!r:.60}"
            )
        known = (name for name, function in _RESTORED_BY_NAME.items() if function is tokenizer)
        name = next(known, getattr(tokenizer, "__name__", type(tokenizer).__name__))
        return cls(name, _checked_tokens(tokenizer, _SAMPLE))

    def restored(self) -> Tokenizer | None:
        """Return the tokenizer, if it is one that may be found by its name."""
        return _RESTORED_BY_NAME.get(self.name)

    def check(self, tokenizer: Any) -> None:
        """Refuse a tokenizer that gives other tokens."""
        tokens = None if tokenizer is None else TokenizerSignature.of(tokenizer).tokens
        if tokens != self.tokens:
            raise InputError(
                f"This model was trained with the tokenizer {self.name}, which cuts {_SAMPLE!r} "
                f"into {self.tokens}. The one given returns {tokens}."
            )


@dataclass(frozen=True)
class TextReader:
    """Turns text into tokens, with NUM for each number.

    Attributes
    ----------
    tokenizer : callable or None
        The caller's, if there is one and it is at hand.
    signature : TokenizerSignature or None
        None for the package's own rules.
    trained_on_tokens : bool
        Whether the first corpus came as ready tokens.
    """

    tokenizer: Tokenizer | None = None
    signature: TokenizerSignature | None = None
    trained_on_tokens: bool = False

    def text(self, text: str) -> list[str]:
        if self.signature is None:
            return tokenize(text, replace_numbers=True)
        if not text:
            return []
        if self.tokenizer is None:
            raise InputError(
                f"This model reads text with the tokenizer {self.signature.name}, which its file "
                "does not hold. Pass it again: AiTextML.load(path, tokenizer=…)."
            )
        return _with_numbers_replaced(_checked_tokens(self.tokenizer, text))

    def document(self, document: Document) -> tuple[list[str], list[str]]:
        """Return the title's and the text's tokens. Of ready tokens, only the numbers change."""
        if isinstance(document.text, str):
            return self.text(document.title), self.text(document.text)
        return self.text(document.title), _with_numbers_replaced(document.text)

    def warn_of_mismatch(self, vocabulary: Vocabulary, texts: Iterable[Any], what: str) -> None:
        """Warn if the raw ones among `texts` do not fit the ready tokens that were trained on."""
        if not self.trained_on_tokens or self.signature is not None:
            return
        tokens = [token for text in texts if isinstance(text, str) for token in self.text(text)]
        unknown = [token for token in tokens if token != NUM and token not in vocabulary.row_of]
        stemmed = sum(_has_known_stem(token, vocabulary) for token in unknown)
        looks_stemmed = stemmed >= max(2, _MAX_STEMMED_SHARE * len(tokens))
        looks_filtered = len(unknown) >= max(10, _MAX_UNKNOWN_SHARE * len(tokens))
        if looks_stemmed or (looks_filtered and len(vocabulary) >= _LARGE_VOCABULARY):
            warn(
                f"The model was trained on ready tokens, and lacks many words of {what}. If the "
                "tokens were stemmed or filtered, pass the function that made them as tokenizer=, "
                "so that all text is read alike."
            )


def _checked_tokens(tokenizer: Tokenizer, text: str) -> list[str]:
    result = tokenizer(text)
    if isinstance(result, Iterable) and not isinstance(result, str):
        tokens = list(result)
        if all(isinstance(token, str) for token in tokens):
            return tokens
    raise InputError(f"tokenizer must return a list of str, not {result!r:.60}")


def _with_numbers_replaced(tokens: Sequence[str]) -> list[str]:
    return [NUM if token.isdecimal() else token for token in tokens]


def _has_known_stem(word: str, vocabulary: Vocabulary) -> bool:
    """Tell whether the word is known without its last few letters, as a stemmer would leave it."""
    lengths = range(max(len(word) - 4, 4), len(word))
    return any(word[:length] in vocabulary.row_of for length in lengths)
