"""Find the language of a corpus, or of a vocabulary's names."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

from gensim_labels._base.stemming import stemmer_language
from gensim_labels.corpus import as_documents
from gensim_labels.errors import collected_warnings
from gensim_labels.taxonomy import Taxonomy

DEFAULT_LANGUAGE = "english"
DOCUMENTS_READ = 2000
SAMPLED_TEXTS = 200
CHARACTERS_PER_TEXT = 300
MIN_CHARACTERS = 80
MIN_PROBABILITY = 0.75
# Names of species and drugs pass for Latin in any language. "zxx" is no language at all.
_NO_EVIDENCE = ("la", "zxx")


def find_language(documents: Iterable[Any] = (), taxonomy: Taxonomy | None = None) -> str | None:
    """Return the stemmer's name for the language of the documents, or else of the labels' names.

    Too little text means English, and a language without a stemmer gives None.
    """
    code = documents_language(documents)
    if code is None and taxonomy is not None:
        code = _names_language(taxonomy)
    if code is None:
        return DEFAULT_LANGUAGE
    with collected_warnings():  # nobody asked for a stemmer, so none is missed
        return stemmer_language(code)


def documents_language(documents: Iterable[Any]) -> str | None:
    """Return the ISO code for the first `DOCUMENTS_READ` documents, or None for too little text."""
    opening = islice(as_documents(documents), DOCUMENTS_READ)
    texts = [document.full_text[:CHARACTERS_PER_TEXT] for document in opening]
    code = _language_of(texts)
    if len(texts) == DOCUMENTS_READ:  # a large job has more use for its 80 MB than for a second
        language_identifier.cache_clear()
    return code


def _names_language(taxonomy: Taxonomy) -> str | None:
    if taxonomy.languages:
        return taxonomy.languages[0]
    labels = taxonomy.index.labels
    return _language_of([labels[row].name for row in _spread(len(labels))])


def _language_of(texts: Sequence[str]) -> str | None:
    sample = "\n".join(texts[row][:CHARACTERS_PER_TEXT] for row in _spread(len(texts)))
    if len(sample.encode(errors="replace")) < MIN_CHARACTERS:
        return None
    code, probability = language_identifier().classify(sample)
    return code if probability >= MIN_PROBABILITY and code not in _NO_EVIDENCE else None


def _spread(count: int) -> range:
    return range(0, count, count // SAMPLED_TEXTS + 1)


@cache
def language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
