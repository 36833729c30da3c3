"""Cut text of any script into tokens."""

from collections.abc import Container, Iterator
from functools import lru_cache

import regex

from gensim_labels._utils.unicode import normalized
from gensim_labels.errors import InputError

NUM = "NUM"
UNK = "UNK"

UNSPACED_LETTER = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED_LETTER}]"
# Marks belong to their word: without them Hindi and decomposed accents fall apart. So do soft
# hyphens and zero-width joiners, which a reader does not see.
_INVISIBLE = "\u00ad\u200c\u200d"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}{_INVISIBLE}]*"
_CHARACTER = rf"{UNSPACED_LETTER}[\p{{M}}\uff9e\uff9f]*"
_WORD_OR_CHARACTER = regex.compile(rf"{_WORD}|({_CHARACTER})", regex.V1)
_ASCII_FOLD = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256)).lower()


def tokenize(
    text: str, *, replace_numbers: bool = False, vocabulary: Container[str] | None = None
) -> list[str]:
    """Split text into case-folded, Unicode-normalised runs of letters and digits.

    Scripts written without spaces (Chinese, Japanese, Thai, Lao, Khmer, Burmese) give each
    character and each pair of neighbours, so they need no dictionary.

    Parameters
    ----------
    text : str
        Text in any script.
    replace_numbers : bool
        Replace each run of digits with ``"NUM"``, as in "All-in Text".
    vocabulary : container of str, optional
        Replace each token outside it with ``"UNK"``.

    Returns
    -------
    list of str
        The tokens, in the order of the text.

    Examples
    --------
    >>> from gensim_labels import tokenize
    >>> tokenize("Crohn's disease, type 2")
    ['crohn', 's', 'disease', 'type', '2']
    >>> tokenize("Type 2 diabetes", replace_numbers=True, vocabulary={"diabetes"})
    ['UNK', 'NUM', 'diabetes']
    """
    if not isinstance(text, str):
        raise InputError(f"Expected text, not {type(text).__name__}")
    tokens = _tokens(text)
    if replace_numbers:
        tokens = [NUM if token.isdecimal() else token for token in tokens]
    if vocabulary is not None:
        tokens = [token if token == NUM or token in vocabulary else UNK for token in tokens]
    return tokens


def token_spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the tokens of `tokenize(text)`, each with its start and end in `text`."""
    run_start, run_end = 0, -1
    for match in _WORD_OR_CHARACTER.finditer(text):
        start, end = match.span()
        if match.lastindex:
            if start == run_end:
                yield fold(text[run_start:end]), run_start, end
            run_start, run_end = start, end
        yield fold(match[0]), start, end


def _tokens(text: str) -> list[str]:
    """Cut at ASCII's punctuation first, which is many times faster than the full rules."""
    spaced = text.encode("utf-8", "surrogatepass").translate(_ASCII_FOLD)
    pieces = spaced.decode("utf-8", "surrogatepass").split()
    if text.isascii():
        return pieces
    tokens: list[str] = []
    for piece in pieces:
        if piece.isascii():
            tokens.append(piece)
        else:
            tokens += _short_piece(piece) if len(piece) < 40 else _piece(piece)
    return tokens


def _piece(piece: str) -> list[str]:
    return [token for token, _, _ in token_spans(piece)]


_short_piece = lru_cache(maxsize=1 << 16)(_piece)


def fold(text: str) -> str:
    """Return the form in which spellings that differ only in case or composition are equal."""
    for invisible in _INVISIBLE:
        text = text.replace(invisible, "")
    folded = normalized("NFKC", text).casefold()
    # Folding the Turkish capital İ leaves a dot that would keep it apart from i.
    return normalized("NFKC", folded.replace("i\u0307", "i"))
