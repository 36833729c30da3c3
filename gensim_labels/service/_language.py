"""Tell which of a few languages a text is in."""

from typing import Any

from gensim_labels.errors import InputError, examples
from gensim_labels.tagger import language_identifier
from gensim_labels.taxonomy import language_code

_PIECES, _PIECE_CHARACTERS = 10, 500
_ALIKE = {"nb": "no"}  # the identifier's code, where it is not the usual one


def language_scores(text: str, languages: list[str]) -> list[dict[str, Any]]:
    """Return each language's probability, the best first. None stands for all other languages."""
    probabilities = dict(language_identifier().rank(_sample(text)))
    codes = {given: _code(given) for given in languages}
    unknown = [given for given, code in codes.items() if code not in probabilities]
    if unknown:
        raise InputError(f"unsupported candidate languages: {examples(unknown)}")
    scores: dict[str | None, float] = {given: probabilities[code] for given, code in codes.items()}
    scores[None] = max(0.0, 1 - sum(probabilities[code] for code in set(codes.values())))
    best_first = sorted(scores.items(), key=lambda pair: -pair[1])
    return [{"language": language, "score": score} for language, score in best_first]


def _code(language: str) -> str:
    code = language_code(language).partition("-")[0]
    return _ALIKE.get(code, code)


def _sample(text: str) -> str:
    """Read all over a long text, since a thesis may open with an abstract in another language."""
    step = max(_PIECE_CHARACTERS, len(text) // _PIECES)
    return "".join(text[at : at + _PIECE_CHARACTERS] for at in range(0, len(text), step))
