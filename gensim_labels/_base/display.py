"""Show names in the reader's language, and a model in a notebook. Nothing here bears on a score."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gensim_labels._utils.markup import card, fact_table
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Label, Taxonomy, language_code


@dataclass(frozen=True)
class Names:
    """From a label's id to its name in `language`, or to its own name where it has no other."""

    taxonomy: Taxonomy
    language: str | None = None

    def __getitem__(self, id: str) -> str:
        return self.of(self.taxonomy[id])

    def of(self, label: Label) -> str:
        return label.name_in(self.language) if self.language else label.name


def model_languages(model: Any) -> list[str]:
    """Return the codes of the languages in which a model has names, its own language first.

    A vocabulary that names no language is taken to be in that of the texts.
    """
    if model.taxonomy.languages:
        return list(model.taxonomy.languages)
    others = sorted({code for label in model.taxonomy for code in label.names})
    return list(dict.fromkeys([text_language(model) or "en", *others]))


def text_language(model: Any) -> str | None:
    language = getattr(model, "language", None)
    return language_code(language) if language else None


def has_language(languages: list[str], wanted: str) -> bool:
    """Regions do not count: names in "pt-br" serve a reader of "pt"."""
    return language_code(wanted).partition("-")[0] in {x.partition("-")[0] for x in languages}


def names_in(taxonomy: Taxonomy, languages: list[str], wanted: str | None) -> Names:
    """Refuse a language that is not among the model's `languages`."""
    if wanted and not has_language(languages, wanted):
        raise InputError(f"The vocabulary has names in {', '.join(languages)}, not in {wanted!r}")
    return Names(taxonomy, wanted or None)


def translated(explanation: Any, names: Names) -> Any:
    """Return an `Explanation` whose label and paths go by these names."""
    paths = names.taxonomy.paths(explanation.id, limit=max(len(explanation.paths), 1))
    named = [[names[id] for id in path] for path in paths]
    return replace(explanation, name=names[explanation.id], paths=named)


def model_html(model: Any, label_counts: Mapping[str, int]) -> str:
    """Return what a notebook shows of a model. It holds no text of a document."""
    taxonomy, losses = model.taxonomy, model.losses
    used = Counter({id: count for id, count in label_counts.items() if count})
    commonest = [f"{taxonomy[id].name} ({count:,})" for id, count in used.most_common(5)]
    last_losses = losses[-1] if losses else {}
    facts = {
        "labels in use": f"{len(used):,} of {len(taxonomy):,}",
        "commonest": "; ".join(commonest),
        "last epoch": ", ".join(f"{name} {loss:.3f}" for name, loss in last_losses.items()),
        "comment": "" if model.comment is None else f"{model.comment!s:.500}",
    }
    kind = type(model).__name__
    summary = repr(model).partition("<")[2].removesuffix(">")
    return card(kind, summary, fact_table(facts))


def evidence_record(explanation: Any) -> dict[str, Any]:
    """Return an `Explanation`'s evidence in the types of JSON."""
    return {
        "examples": explanation.examples,
        "matches": [match._asdict() for match in explanation.matches],
        "words": [{"word": word, "weight": weight} for word, weight in explanation.words],
        "neighbors": [{"id": id, "cosine": cosine} for id, cosine in explanation.neighbors],
        "paths": explanation.paths,
        "passages": [passage._asdict() for passage in explanation.passages],
    }
