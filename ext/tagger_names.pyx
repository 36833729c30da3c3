"""Find the labels' names in a `TokenBatch`, and grade each match. docs/mentions.md gives the rules.

Three steps each have a class and a file: the readings of a text's tokens, the search for one phrase
round one token, and the judgement of the matches in their sentence.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset

import numpy as np

include "arrays.pxi"
include "scratch.pxi"
include "siphash.pxi"
include "tagger_table.pxi"
include "tagger_tokens.pxi"

cdef extern from "prefetch.h" nogil:
    void prefetch(const void *address)


cpdef enum:  # the roles of a word. A word of a phrase has them as it stands there.
    LINKING = 1  # such as "of" or "the". A match may have more or fewer of these than the name.
    ARTICLE = 2
    CONJUNCTION = 4
    CODE = 8  # a number or a letter, which belongs to the word beside it
    CONTRARY = 16  # such as "without", which no match may skip
    IN_DICTIONARY = 32
    PUNCTUATED = 64  # in a phrase, punctuation comes before it
    STOPPED = 128  # and that could end a sentence


cpdef enum:  # the grade of a word of a match. The match has its worst word's.
    EXACT
    INFLECTED
    RESPELLED  # joined, split, or with an HTML entity
    LIKELY  # it has the same stem, and the dictionary lacks one of the two words
    SAME_STEM  # it is another word of the dictionary
    RELATED  # the vocabulary's synonyms swap the two words


cpdef enum:  # the arrangement of the words of a match
    IN_ORDER
    RELINKED  # only the linking words differ
    INVERTED  # "kidney failure" for "failure of the kidney"
    COORDINATED  # "heart and kidney failure" for "heart failure"
    SHUFFLED  # "chocolate milk" for "milk chocolate"


cpdef enum:  # the context of a match
    FREE
    IN_NARROWER  # it lies inside the name of a label below its own
    IN_OTHER  # it lies inside another name
    OUTRANKED  # the same words name another label better
    DOUBTFUL  # it is a function word, has the wrong case, or is part of an idiom or an address


cpdef enum:  # the kinds of cues: words that are no names, but bear on those beside them
    NO_CUE
    NEGATES_FOLLOWING
    NEGATES_PRECEDING
    NEGATING_PREFIX
    NEGATING_SUFFIX
    ENDS_NEGATION
    IDIOM
    BEFORE_NOUN


cdef struct Match:
    int32_t phrase, label
    int64_t first, stop  # tokens
    uint64_t used  # a bit for each token from `first` on that is a word of the name
    int32_t words  # the number of those tokens
    int32_t grade, arrangement, gaps, context
    float score  # of its wording, whatever the context
    float support


include "tagger_names_readings.pxi"
include "tagger_names_search.pxi"
include "tagger_names_context.pxi"
