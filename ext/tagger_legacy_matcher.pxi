# Find phrases by their stems alone, as the models of formats 1 and 2 do.

cdef enum:  # the columns of a match
    TEXT, PHRASE, FIRST, LENGTH, INSIDE, EXACTNESS, DOUBTFUL, REPEATS

cdef enum:
    READINGS = 3  # of a token: its stem, its variant, and the solid word that it makes with the next


cdef inline int64_t first_at_least(
    const int32_t *values, int64_t low, int64_t high, int32_t wanted
) noexcept nogil:
    cdef int64_t middle
    while low < high:
        middle = (low + high) // 2
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@cython.final
cdef class Matcher:
    """Phrases are sorted by their first two terms: `by_first[t]` is where those that start with
    `t` begin, and `seconds` holds each one's second term or -1."""

    cdef const int64_t[::1] offsets, phrase_offsets, by_first
    cdef const int32_t[::1] words, stems, title_lengths, phrase_terms, phrase_words, seconds, labels
    cdef const int32_t[:, ::1] terms
    cdef const uint16_t[::1] flags
    cdef const uint8_t[::1] is_acronym
    cdef int32_t[:, ::1] out
    cdef int64_t[::1] last_match  # by label, so that two spellings of one mention count once
    cdef int64_t[::1] latest, earlier  # by phrase and by row: a chain of its rows, counted from 1
    cdef int64_t first_content_word, found, text, token, stop, longest

    def __init__(self, tokens, phrases, int64_t label_count):
        self.offsets, self.words, self.stems = tokens.words.offsets, tokens.words.values, tokens.stems
        self.terms, self.flags, self.title_lengths = tokens.terms, tokens.flags, tokens.title_lengths
        self.first_content_word = tokens.first_content_word
        self.phrase_offsets, self.phrase_terms = phrases.terms.offsets, phrases.terms.values
        self.phrase_words, self.labels = phrases.words, phrases.labels
        self.by_first, self.seconds = phrases.by_first, phrases.seconds
        self.is_acronym = phrases.is_acronym.view(np.uint8)
        self.last_match = np.zeros(label_count, np.int64)
        self.latest = np.zeros(len(phrases), np.int64)

    def find(self, int32_t[:, ::1] out, int64_t label):
        """Write the rows of `Matches`, and return their number. `label` is as in `Phrases.find`, or -1.

        If that exceeds the rows of `out`, start again with a new matcher and more rows.
        """
        cdef int64_t text, token, first_here, reach, i, start
        self.out, self.earlier = out, np.empty(out.shape[0], np.int64)
        with nogil:
            for text in range(self.offsets.shape[0] - 1):
                reach, start = 0, self.offsets[text]
                for token in range(start, self.offsets[text + 1]):
                    self.text, self.token, self.longest, first_here = text, token, 0, self.found
                    self.stop = start + self.title_lengths[text]  # no phrase runs on past the title
                    if token >= self.stop:
                        self.stop = self.offsets[text + 1]
                    for i in range(READINGS):
                        self.starting_with(self.reading(token, i), token + 1 + (i == 2))
                    if self.found > out.shape[0]:
                        break
                    for i in range(first_here, self.found):
                        out[i, INSIDE] = out[i, LENGTH] < self.longest or token + out[i, LENGTH] <= reach
                    reach = max(reach, token + self.longest)
                    self.thin_out(first_here, label)
                if self.found > out.shape[0]:
                    break
        return self.found

    cdef inline void thin_out(self, int64_t first, int64_t label) noexcept nogil:
        """Of the rows from `first` on, keep the label's, or without one those that repeat no other."""
        cdef int64_t row, phrase, kept = first
        cdef int column
        for row in range(first, self.found):
            phrase = self.out[row, PHRASE]
            if (self.labels[phrase] != label) if label >= 0 else self.counted_as_repeat(row):
                continue
            for column in range(REPEATS):
                self.out[kept, column] = self.out[row, column]
            self.out[kept, REPEATS] = 1
            self.earlier[kept] = self.latest[phrase]
            kept += 1
            self.latest[phrase] = kept
        self.found = kept

    cdef inline bint counted_as_repeat(self, int64_t row) noexcept nogil:
        cdef int64_t other = self.latest[self.out[row, PHRASE]] - 1
        cdef int column
        while other >= 0 and self.out[other, TEXT] == self.text:
            for column in range(LENGTH, REPEATS):
                if self.out[other, column] != self.out[row, column]:
                    break
            else:
                self.out[other, REPEATS] += 1
                return True
            other = self.earlier[other] - 1
        return False

    cdef inline int32_t reading(self, int64_t token, int number) noexcept nogil:
        """Return a term that the text has here, or -1. The last reading takes two tokens."""
        if token >= self.stop:
            return -1
        if number < 2:
            return self.terms[token, VARIANT] if number else self.stems[token]
        if token + 1 < self.stop and self.flags[token + 1] & HYPHENATED:
            return self.terms[token + 1, ACRONYM]
        return -1

    cdef inline void starting_with(self, int32_t first, int64_t next_token) noexcept nogil:
        if first < 0:
            return
        cdef int64_t longer = self.by_first[first], last = self.by_first[first + 1], phrase
        cdef int32_t second
        cdef int number
        while longer < last and self.seconds[longer] < 0:
            self.note(longer, next_token)
            longer += 1
        for number in range(READINGS if longer < last else 0):
            second = self.reading(next_token, number)
            if second < 0:
                continue
            phrase = first_at_least(&self.seconds[0], longer, last, second)
            while phrase < last and self.seconds[phrase] == second:
                self.follow(phrase, next_token + 1 + (number == 2))
                phrase += 1

    cdef inline void follow(self, int64_t phrase, int64_t token) noexcept nogil:
        """Note the phrase if the text goes on with its terms from the third on."""
        cdef int64_t at
        cdef int number
        for at in range(self.phrase_offsets[phrase] + 2, self.phrase_offsets[phrase + 1]):
            for number in range(READINGS):
                if self.reading(token, number) == self.phrase_terms[at]:
                    token += 1 + (number == 2)
                    break
            else:
                return
        self.note(phrase, token)

    cdef void note(self, int64_t phrase, int64_t end) noexcept nogil:
        cdef int64_t i, token = self.token, length = end - token, start = self.phrase_offsets[phrase]
        cdef int exactness = 2 if length == self.phrase_offsets[phrase + 1] - start else 0
        cdef bint doubtful = False, is_function_word
        for i in range(length if exactness else 0):
            if self.words[token + i] != self.phrase_words[start + i]:
                exactness = 0
            elif self.flags[token + i] & FROM_ENTITY:
                exactness = min(exactness, 1)
        if length == 1:
            is_function_word = 0 <= self.words[token] < self.first_content_word
            if not self.is_acronym[phrase]:
                doubtful = is_function_word or self.terms[token, STEM] != self.stems[token]
            elif not (exactness and self.flags[token] & AS_ACRONYM):
                if is_function_word or not exactness:  # "its" for ITS, or "aid" for AIDS
                    return
                doubtful = True
        if not doubtful:
            if self.last_match[self.labels[phrase]] == token << 20 | length:
                return
            self.last_match[self.labels[phrase]] = token << 20 | length
        self.longest = max(self.longest, length)
        if self.found < self.out.shape[0]:
            self.out[self.found, TEXT], self.out[self.found, PHRASE] = self.text, phrase
            self.out[self.found, FIRST] = token - self.offsets[self.text]
            self.out[self.found, LENGTH] = length
            self.out[self.found, EXACTNESS], self.out[self.found, DOUBTFUL] = exactness, doubtful
        self.found += 1
