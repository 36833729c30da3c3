# The terms that each token of a text may stand for.

cdef enum:
    SLOTS = 4  # of a token. Those after the first are places at which it can be split in two.
    SHORTEST_PART = 3  # bytes, of a word that is joined to another without a hyphen, or split off
    LONGEST_JOINED = 96
    COMMON_START = 5  # bytes


cdef struct Reading:
    int64_t start, end  # slots
    int32_t term
    int32_t form  # the row of its spelling in the phrases' `forms`, or -1
    int32_t grade  # the best that it can have


cdef packed struct Known:
    int32_t form  # plus 2, so that 0 says that the spelling has not been met
    uint8_t has_parts


cdef class Readings:
    """Reads one text at a time. Tokens are counted from the start of the batch."""

    cdef const int64_t[::1] offsets, spelling_offsets
    cdef const uint8_t[::1] spelling_data, form_roles
    cdef const int32_t[::1] words, spelled, stems, title_lengths, form_terms
    cdef const int32_t[:, ::1] terms
    cdef const uint16_t[::1] flags
    cdef int64_t first_content_word
    cdef bint inflects_by_s
    cdef Table forms
    cdef Rows inflected, related
    cdef object owners  # keeps the arrays behind the pointers alive

    cdef int64_t text, start, stop, title_stop
    cdef Buffer buffer
    cdef Reading *readings
    cdef int64_t[::1] first_reading  # by token
    cdef int32_t[::1] form_of  # by token
    cdef int32_t *last_sentence  # by term: the last that had it, counted from 1, or -1 before that
    cdef int32_t sentence
    cdef Known[::1] known  # by spelling, so that a word is looked up once in a batch

    def __init__(self, tokens, phrases):
        self.offsets, self.words = tokens.words.offsets, tokens.words.values
        self.spelled, self.stems, self.terms = tokens.spelled, tokens.stems, tokens.terms
        self.flags, self.title_lengths = tokens.flags, tokens.title_lengths
        self.spelling_offsets, self.spelling_data = tokens.spellings.offsets, tokens.spellings.data
        self.first_content_word = tokens.first_content_word
        words = phrases.words
        self.owners = words.forms.indexed, words.inflected, phrases.related_terms
        self.forms = table_of(self.owners[0])
        self.inflected, self.related = ragged_rows(self.owners[1]), ragged_rows(self.owners[2])
        self.form_terms, self.form_roles = words.terms, words.roles
        self.inflects_by_s = words.inflects_by_s
        self.first_reading = np.empty(len(tokens.stems) + 1, np.int64)
        self.form_of = np.empty(len(tokens.stems), np.int32)
        self.known = np.zeros(len(tokens.spellings), [("form", np.int32), ("has_parts", np.uint8)])

    def __dealloc__(self):
        free(self.buffer.data)

    @cython.final
    cdef int read(self, int64_t text) except -1 nogil:
        cdef int64_t token
        cdef Known *known
        self.text, self.start, self.stop = text, self.offsets[text], self.offsets[text + 1]
        self.title_stop = self.start + self.title_lengths[text]
        self.buffer.size = 0
        for token in range(self.start, self.stop):
            self.first_reading[token] = self.buffer.size // sizeof(Reading)
            if token + 4 < self.stop and 0 <= self.stems[token + 4] < self.related.count:
                prefetch(self.related.offsets + self.stems[token + 4])
            known = &self.known[self.spelled[token]]
            if known.form == 0:
                known.form = number_of(&self.forms, self.letters(token), self.size(token)) + 2
                known.has_parts = True
            self.read_whole(token, known.form - 2)
            if known.has_parts:
                known.has_parts = self.read_split(token)
            if token + 1 < self.stop:
                self.read_joined(token)
        self.first_reading[self.stop] = self.buffer.size // sizeof(Reading)
        self.readings = <Reading *>self.buffer.data
        return 0

    @cython.final
    cdef void leave_text(self) noexcept nogil:
        cdef int64_t at
        for at in range(self.buffer.size // sizeof(Reading)):
            self.last_sentence[self.readings[at].term] = 0

    @cython.final
    cdef void enter_sentence(self, int64_t first, int64_t stop) noexcept nogil:
        """Note the terms of these tokens, for `is_near`."""
        cdef int64_t at
        self.sentence += 1
        for at in range(self.first_reading[first], self.first_reading[stop]):
            self.last_sentence[self.readings[at].term] = self.sentence

    @cython.final
    cdef inline int read_whole(self, int64_t token, int32_t form) except -1 nogil:
        cdef int32_t stem = self.stems[token], variant = self.terms[token, VARIANT]
        cdef Reading reading = Reading(SLOTS * token, SLOTS * (token + 1), -1, form, EXACT)
        cdef int64_t at
        self.form_of[token] = form
        if self.flags[token] & FROM_ENTITY:
            reading.grade = RESPELLED
        self.add(reading, stem)
        self.add(reading, variant)
        self.add_inflected(reading, stem)
        if 0 <= stem < self.related.count:
            reading.grade = RELATED
            for at in range(self.related.offsets[stem], self.related.offsets[stem + 1]):
                self.add(reading, self.related.values[at])
        return 0

    @cython.final
    cdef inline int read_split(self, int64_t token) except -1 nogil:
        """Read "healthcare" as "health" and "care", and "TNFα" as "TNF" and "α". Tell if it could."""
        cdef const uint8_t *letters = self.letters(token)
        cdef int64_t cut, size = self.size(token), middle = SLOTS * token + 1
        cdef int32_t head, tail
        if size > LONGEST_JOINED:
            return 0
        for cut in range(1, size):
            if not can_part(letters, cut, size) or middle == SLOTS * (token + 1):
                continue
            head = number_of(&self.forms, letters, cut)
            tail = -1 if head < 0 else number_of(&self.forms, letters + cut, size - cut)
            if tail >= 0:
                self.add_form(Reading(SLOTS * token, middle, -1, head, RESPELLED))
                self.add_form(Reading(middle, SLOTS * (token + 1), -1, tail, RESPELLED))
                middle += 1
        return middle > SLOTS * token + 1

    @cython.final
    cdef inline int read_joined(self, int64_t token) except -1 nogil:
        """Read "waste water" and "e-mail" as one word."""
        cdef uint8_t both[LONGEST_JOINED]
        cdef int64_t cut = self.size(token), size = cut + self.size(token + 1)
        cdef bint has_hyphen = self.flags[token + 1] & AFTER_HYPHEN
        cdef int32_t form
        if size > LONGEST_JOINED or self.is_parted(token + 1, AFTER_PAUSE | AFTER_STOP):
            return 0
        if not has_hyphen and (self.is_function_word(token) or self.is_function_word(token + 1)):
            return 0
        memcpy(both, self.letters(token), cut)
        memcpy(both + cut, self.letters(token + 1), size - cut)
        if 0 < cut < size and (has_hyphen or can_part(both, cut, size)):
            form = number_of(&self.forms, both, size)
            if form >= 0:
                self.add_form(Reading(SLOTS * token, SLOTS * (token + 2), -1, form, RESPELLED))
        return 0

    @cython.final
    cdef inline int add_form(self, Reading reading) except -1 nogil:
        self.add(reading, self.form_terms[reading.form])
        return self.add_inflected(reading, self.form_terms[reading.form])

    @cython.final
    cdef inline int add_inflected(self, Reading reading, int32_t own_term) except -1 nogil:
        """Read "women" as "woman", whose stem is another."""
        cdef int64_t at
        cdef int32_t term, previous = own_term
        if reading.form < 0:
            return 0
        for at in range(self.inflected.offsets[reading.form], self.inflected.offsets[reading.form + 1]):
            term = self.form_terms[self.inflected.values[at]]
            if term != own_term and term != previous:
                self.add(reading, term)
                previous = term
        return 0

    @cython.final
    cdef inline int add(self, Reading reading, int32_t term) except -1 nogil:
        if 0 <= term < self.related.count:  # later terms are in no name
            reading.term = term
            (<Reading *>extend(&self.buffer, sizeof(Reading)))[0] = reading
            self.last_sentence[term] = -1
        return 0

    @cython.final
    cdef inline int grade_of(self, const Reading *reading, int32_t word) noexcept nogil:
        """Grade a reading as the `word` of a name that has its term."""
        cdef int64_t at
        if reading.grade == RELATED:
            return SAME_STEM if self.begins_alike(reading.start // SLOTS, word) else RELATED
        if reading.form == word:
            return reading.grade
        if reading.form >= 0:
            for at in range(self.inflected.offsets[reading.form], self.inflected.offsets[reading.form + 1]):
                if self.inflected.values[at] == word:
                    return max(reading.grade, INFLECTED)
            if self.form_roles[reading.form] & IN_DICTIONARY:
                if self.inflects_by_s or self.form_roles[word] & IN_DICTIONARY:
                    return SAME_STEM
        if self.inflects_by_s and not self.ends_alike((reading.end - 1) // SLOTS, word):
            return SAME_STEM
        return LIKELY

    @cython.final
    cdef inline bint begins_alike(self, int64_t token, int32_t word) noexcept nogil:
        """Tell a derived word, as "hypoplastic" is of "hypoplasia"."""
        cdef int64_t start = self.forms.offsets[word]
        if min(self.size(token), self.forms.offsets[word + 1] - start) < COMMON_START:
            return False
        return memcmp(self.letters(token), self.forms.data + start, COMMON_START) == 0

    @cython.final
    cdef inline bint ends_alike(self, int64_t token, int32_t word) noexcept nogil:
        """Compare the last letters before any plural s. "Gingival" is no form of "gingivitis"."""
        cdef const uint8_t *one = self.letters(token) + self.size(token) - 1
        cdef const uint8_t *other = self.forms.data + self.forms.offsets[word + 1] - 1
        if self.size(token) < 2 or self.forms.offsets[word + 1] - self.forms.offsets[word] < 2:
            return False
        one, other = one - (one[0] == c's'), other - (other[0] == c's')
        return one[0] == other[0] or one[0] >= 0x80 or other[0] >= 0x80

    @cython.final
    cdef inline bint has(self, int32_t term) noexcept nogil:
        return term < self.related.count and self.last_sentence[term] != 0

    @cython.final
    cdef inline bint is_near(self, int32_t term) noexcept nogil:
        return self.last_sentence[term] == self.sentence

    @cython.final
    cdef inline bint is_parted(self, int64_t token, int flags) noexcept nogil:
        """Tell whether the title ends before a token, or it has one of these `flags`."""
        return token == self.title_stop or self.flags[token] & flags

    @cython.final
    cdef inline bint has_flag(self, int64_t token, int flags) noexcept nogil:
        return self.flags[token] & flags

    @cython.final
    cdef inline bint is_function_word(self, int64_t token) noexcept nogil:
        return 0 <= self.words[token] < self.first_content_word

    @cython.final
    cdef inline uint8_t roles(self, int64_t token) noexcept nogil:
        if self.size(token) == 1 and self.flags[token] & WITH_CAPITAL:
            return CODE  # "vitamins A and D"
        if self.form_of[token] >= 0:
            return self.form_roles[self.form_of[token]]
        return CODE if self.size(token) == 1 or is_digit(self.letters(token)[0]) else 0

    @cython.final
    cdef inline const uint8_t *letters(self, int64_t token) noexcept nogil:
        return &self.spelling_data[self.spelling_offsets[self.spelled[token]]]

    @cython.final
    cdef inline int64_t size(self, int64_t token) noexcept nogil:
        cdef int32_t row = self.spelled[token]
        return self.spelling_offsets[row + 1] - self.spelling_offsets[row]


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return c'0' <= byte <= c'9'


cdef inline bint can_part(const uint8_t *letters, int64_t cut, int64_t size) noexcept nogil:
    """Tell whether two words might meet here: both are long, or one is a number or a Greek letter."""
    cdef bint before_greek = letters[cut] in (0xCE, 0xCF) and letters[cut - 1] < 0x80
    cdef bint after_greek = cut == 2 and letters[0] in (0xCE, 0xCF) and letters[cut] < 0x80
    if is_digit(letters[cut - 1]) or is_digit(letters[cut]):
        return is_digit(letters[cut - 1]) != is_digit(letters[cut])
    return before_greek or after_greek or (cut >= SHORTEST_PART and size - cut >= SHORTEST_PART)
