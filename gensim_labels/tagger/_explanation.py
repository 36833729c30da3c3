"""What lies behind one score, as text and as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from gensim_labels._utils.terminal import one_line

CONTEXT = 4000  # characters of the text that a notebook shows
MATCHES_SHOWN = 5


class Match(NamedTuple):
    """A name or synonym of the label, at `text[start:end]`."""

    phrase: str
    start: int
    end: int


class Passage(NamedTuple):
    """A window of a long text, at `text[start:end]`, and the label's `score` in it."""

    start: int
    end: int
    score: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """The evidence for one label on one document.

    Attributes
    ----------
    id, name : str
        The label.
    score : float
        As `predict` gives it.
    examples : int
        The label's training documents; 0 for a new label.
    text : str
        The document's `full_text`: its title, a line break and its text.
    matches : list of (phrase, start, end)
        Where `text` has one of the label's names.
    words : list of (word, weight)
        The words that add most to the cosine of document and label, by how much they add.
    neighbors : list of (id, cosine)
        The most similar training documents that have the label. A model that was loaded without
        its examples cannot name them.
    paths : list of list of str
        The names from a root down to the label.
    similarity : float or None
        The encoder's cosine of the text's opening, or of its title if it read only that, and the
        label's own text. None without an encoder, or for a label that it has not read.
    passages : list of (start, end, score)
        Of a long text, the windows that speak most for the label. A short text has none.

    Examples
    --------
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> taxonomy = Taxonomy([Label("Diseases"), Label("Asthma", parents="Diseases")])
    >>> Tagger(taxonomy=taxonomy).explain("Her asthma is worse", "Asthma").paths
    [['Diseases', 'Asthma']]
    """

    id: str
    name: str
    score: float
    examples: int
    text: str
    matches: list[Match]
    words: list[tuple[str, float]]
    neighbors: list[tuple[str, float]]
    paths: list[list[str]]
    similarity: float | None = None
    passages: Sequence[Passage] = ()

    def __repr__(self) -> str:
        lines = [self._heading()]
        for title, values in self._rows():
            lines += [f"  {title if not n else '':<11}{value}" for n, value in enumerate(values)]
        return "\n".join(map(one_line, lines))

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th style="text-align:left;vertical-align:top">{title}</th>'
            f'<td style="text-align:left">{"<br>".join(map(escape, values))}</td></tr>'
            for title, values in self._rows()
        )
        # The classes keep a notebook from reading dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self._heading())}</b></p>"
            f'<p style="white-space:pre-wrap">{self._marked_text()}</p><table>{rows}</table></div>'
        )

    def _heading(self) -> str:
        label = self.name if self.name == self.id else f"{self.name} ({self.id})"
        plural = "" if self.examples == 1 else "s"
        return f"{label}: {self.score:.3f}, from {self.examples:,} training document{plural}"

    def _rows(self) -> list[tuple[str, list[str]]]:
        matches = [f'"{" ".join(m.phrase.split())}" at {m.start}–{m.end}' for m in self.matches]
        if len(matches) > MATCHES_SHOWN:
            matches[MATCHES_SHOWN:] = [f"and {len(matches) - MATCHES_SHOWN} more"]
        lists = {
            "matches": matches,
            "words": [f"{word} {weight:+.2f}" for word, weight in self.words],
            "neighbors": [f"{id} ({cosine:.2f})" for id, cosine in self.neighbors],
        }
        rows = [(title, [", ".join(values) or "none"]) for title, values in lists.items()]
        if self.passages:
            rows.append(("passages", [self._about(passage) for passage in self.passages]))
        if self.similarity is not None:
            rows.append(("similarity", [f"{self.similarity:.2f}, by the encoder"]))
        return [*rows, ("paths", [" > ".join(path) for path in self.paths])]

    def _about(self, passage: Passage) -> str:
        opening = " ".join(self.text[passage.start : passage.start + 60].split())
        return f'{passage.score:.2f} at {passage.start}–{passage.end}: "{opening}…"'

    def _marked_text(self) -> str:
        pieces: list[str] = []
        at = 0
        for _, start, end in self.matches:
            if at <= start and end <= CONTEXT:
                pieces += (
                    escape(self.text[at:start]),
                    f"<mark>{escape(self.text[start:end])}</mark>",
                )
                at = end
        pieces.append(escape(self.text[at:CONTEXT]))
        if len(self.text) > CONTEXT:
            pieces.append("…")
        return "".join(pieces)
