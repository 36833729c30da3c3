"""The words that the matcher knows: those of the names, their forms, and the language's cues."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._ext.tagger_names import CODE, IN_DICTIONARY
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._text._matcher._cues import SMALL_WORDS, SmallWords
from gensim_labels.tagger._text._matcher._inflections import inflections, is_code
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._word_forms import ENGLISH


@dataclass(frozen=True)
class NameWords:
    """Words are numbered by their rows in `forms`. The cues' words come first.

    Attributes
    ----------
    terms : (forms,) int32
        The term of a word that a name has, and -1 for the other forms.
    roles : (forms,) uint8
        ext/tagger_names.pyx lists them.
    inflected : Ragged (forms, words)
        The names' words of which each is a form.
    cues : Ragged
        The words of each cue, which has one of the `cue_kinds`.
    inflects_by_s : bool
        The language's nouns have no other regular ending than a plural s.
    """

    forms: StringTable
    terms: np.ndarray
    roles: np.ndarray
    inflected: Ragged
    cues: Ragged
    cue_kinds: np.ndarray
    inflects_by_s: bool

    @classmethod
    def of_language(cls, language: str | None) -> "NameWords":
        """Return the small words of a language, and no name's."""
        small_words = SMALL_WORDS.get(language or "", SmallWords())
        cues, with_roles = list(small_words.cues()), list(small_words.roles())
        words = [word for cue, _ in cues for word in cue] + [word for word, _ in with_roles]
        rows = {word: row for row, word in enumerate(dict.fromkeys(words))}
        roles = np.array([CODE * is_code(word) for word in rows], np.uint8)
        for word, role in with_roles:
            roles[rows[word]] |= role
        return cls(
            forms=StringTable.of(list(rows)),
            terms=np.full(len(rows), -1, np.int32),
            roles=roles,
            inflected=Ragged(np.zeros(len(rows) + 1), np.empty(0)),
            cues=Ragged.from_lists([rows[word] for word in cue] for cue, _ in cues),
            cue_kinds=np.array([kind for _, kind in cues], np.uint8),
            inflects_by_s=language in ENGLISH,
        )

    def with_words(
        self, numbers: np.ndarray, stems: np.ndarray, term_index: TermIndex, *, use_dictionary: bool
    ) -> tuple["NameWords", np.ndarray]:
        """Add words by their distinct `numbers` in the `term_index`. Return their rows here too."""
        forms, rows = self.forms.including(term_index.words.take(numbers))
        is_new = np.pad(self.terms, (0, len(forms) - len(self.terms)), constant_values=-1)[rows] < 0
        new_rows, new_words = rows[is_new], forms.take(rows[is_new])
        found = inflections(new_words, term_index.settings.language, use_dictionary=use_dictionary)
        forms, form_rows = forms.including(found.forms)

        added = len(forms) - len(self.forms)
        terms = np.pad(self.terms, (0, added), constant_values=-1)
        terms[rows] = stems
        roles = np.pad(self.roles, (0, added))
        roles[new_rows] |= np.array([CODE * is_code(x) for x in new_words.tolist()], np.uint8)
        is_listed = np.append(found.in_dictionary, True)[found.words]  # the last place is for -1
        roles[form_rows[is_listed]] |= IN_DICTIONARY

        # The "ist" of a text is no form of the label Sein, but "I" may stand for a 1.
        is_function = np.zeros(len(forms), bool)
        function_rows = forms.find(term_index.words.take(np.arange(term_index.first_content_word)))
        is_function[function_rows[function_rows >= 0]] = True
        form_rows, word_rows = form_rows[found.words >= 0], new_rows[found.words[found.words >= 0]]
        is_numeral = roles[word_rows] & CODE > 0
        roles[form_rows[is_numeral]] |= CODE
        is_kept = is_numeral | ~(is_function[form_rows] | is_function[word_rows])
        is_kept &= form_rows != word_rows
        keys = np.unique(form_rows[is_kept].astype(np.int64) * len(forms) + word_rows[is_kept])
        padded = Ragged(np.pad(self.inflected.offsets, (0, added), "edge"), self.inflected.values)
        inflected = padded.appended(keys // len(forms), keys % len(forms))
        return replace(self, forms=forms, terms=terms, roles=roles, inflected=inflected), rows

    @cached_property
    def cues_by_form(self) -> Ragged:
        """The cues that begin with each of the first forms."""
        firsts = self.cues.values[self.cues.offsets[:-1]]
        return Ragged(np.arange(len(firsts) + 1), firsts).transposed(firsts.max(initial=-1) + 1)
