# Cut texts into words, and number the words. docs/text.md gives the rules by example.

cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    int PyUnicode_KIND(object text)
    void *PyUnicode_DATA(object text)
    uint32_t PyUnicode_READ(int kind, const void *data, Py_ssize_t at) nogil
    uint32_t Py_UNICODE_TOLOWER(uint32_t character) nogil  # a look-up in a constant table


cpdef enum CharacterKind:  # of a character
    OTHER, SPACE, HYPHEN, PLUS, SHARP, DOT, UNSPACED, EMOJI, FLAG_HALF
    UPPER, LOWER, LETTER, DIGIT  # these start a word
    MARK, INVISIBLE, ESCAPED  # and these only continue one


cpdef enum:  # markers are the first words of every table. Each says something about the next word.
    CAPITALS  # it is short, and in capitals
    JOINED  # a hyphen ties it to the word before
    DECODED  # it had an HTML entity
    ALL_UPPER  # case says nothing, from here to the end of the title or text
    ALL_LOWER  # likewise
    PAUSE  # a comma, colon, dash, slash or bracket comes before it
    STOP  # a sentence or a paragraph ends before it
    CAPITALIZED  # it is a capital letter, or a short word whose capital no rule demands
    BOUND  # it is a letter that does not stand alone, as in "R&D", "T-cell" or "J. Smith"
    ADDRESS  # it is part of a web or e-mail address
    MARKERS


cdef enum:
    ROOM = 128  # bytes that a word takes at a time
    LONGEST_ACRONYM = 5
    LONGEST_CAPITALIZED = 6  # the capital matters where the word could be a function word
    SENTENCE = 4  # words, from which a writer who uses capitals will have needed one
    SHORT_LINE = 30  # characters. A line with fewer was ended by its writer, and not wrapped.
    LONGEST_HOST = 64  # characters, also of the name before an @


cdef struct Text:
    const void *data
    int width
    int64_t size


cdef struct Letters:  # what a word is made of
    int64_t uppers
    int64_t lowers
    int64_t others
    int64_t digits
    bint decoded


cdef inline int write_utf8(uint32_t character, uint8_t *out) noexcept nogil:
    """Return the number of bytes written."""
    if character < 0x80:
        out[0] = character
        return 1
    cdef int i, size = 2 + (character >= 0x800) + (character >= 0x10000)
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | (character & 0x3F)
        character >>= 6
    out[0] = (0xF00 >> size) | character
    return size


@cython.final
cdef class Scanner:
    """Collects the tokens of texts, as numbers in a table of their distinct words.

    Words are in lower case, but not normalised: that is left for the few that a model lacks.
    """

    cdef const uint8_t[::1] kinds
    cdef bint dotless_i, with_spans, names
    cdef Buffer offsets, data, tokens, spans
    cdef Table table
    cdef int64_t words
    cdef Text text
    cdef int case, markers
    cdef int punctuation  # PAUSE or STOP since the last word, or else MARKERS
    cdef int64_t last_start, last_end, address_end
    cdef bint last_opened_sentence

    def __cinit__(
        self, const uint8_t[::1] kinds, int markers, bint dotless_i, bint names, bint with_spans
    ):
        """Only the first so many `markers` are written."""
        self.markers = markers
        self.kinds, self.dotless_i, self.names, self.with_spans = kinds, dotless_i, names, with_spans
        (<int64_t *>extend(&self.offsets, 8))[0] = 0
        self.rehash(256)
        for marker in range(markers):
            self.put(marker + 1)
            self.number()

    def __dealloc__(self):
        free(self.offsets.data)
        free(self.data.data)
        free(self.tokens.data)
        free(self.spans.data)
        free(self.table.slots)

    def scan(self, tuple texts):
        """Return (offsets, tokens, spans) of these texts. The words are kept from call to call.

        `spans` has a row of start and end for each token that is no marker.
        """
        self.tokens.size = self.spans.size = 0
        result = np.zeros(len(texts) + 1, np.int64)
        cdef int64_t[::1] ends = result
        cdef uint8_t[::1] room = np.empty(len(texts) * sizeof(Text), np.uint8)
        cdef Text *views = <Text *>&room[0]
        cdef int64_t i
        for i, text in enumerate(texts):
            size = PyUnicode_GetLength(text)  # refuses what is no str
            views[i] = Text(PyUnicode_DATA(text), PyUnicode_KIND(text), size)
        with nogil:
            for i in range(ends.shape[0] - 1):
                self.text = views[i]
                self.scan_text()
                ends[i + 1] = self.tokens.size // 4
        spans = array_of(&self.spans, np.int64).reshape(-1, 2)
        return result, array_of(&self.tokens, np.int32), spans

    def table_arrays(self):
        """Return the words' offsets and their UTF-8."""
        return array_of(&self.offsets, np.int64), array_of(&self.data, np.uint8)

    cdef int scan_text(self) except -1 nogil:
        cdef int64_t at = 0, word_end = -2
        cdef uint8_t kind
        self.case = self.case_marker()
        self.mark(self.case)
        self.punctuation, self.last_start, self.last_end, self.address_end = MARKERS, -1, -1, 0
        while at < self.text.size:
            kind = self.kind(at)
            if UPPER <= kind <= DIGIT:
                if self.kind(word_end) == HYPHEN and at == self.after_hyphen(word_end):
                    if kind != DIGIT or self.kind(word_end - 1) != DIGIT:  # 1-2 is not 12
                        self.mark(JOINED)
                at = word_end = self.word(at)
            elif kind == UNSPACED:
                at = self.unspaced(at)
            elif kind == EMOJI or kind == FLAG_HALF:
                at = self.symbol(at, 1 + (kind == FLAG_HALF and self.kind(at + 1) == FLAG_HALF))
            elif kind == SPACE and self.character(at) == c' ':
                at += 1
            elif kind == OTHER and self.kind(at - 1) == SPACE and self.is_emoticon(at):
                at = self.emoticon(at)
            else:
                self.note_punctuation(at, kind)
                at += 1
        return 0

    cdef inline int64_t after_hyphen(self, int64_t hyphen) noexcept nogil:
        """A line break after it has become soft hyphens, except for models of earlier formats."""
        return self.after_marks(hyphen + 1) if self.markers == MARKERS else hyphen + 1

    cdef inline void note_punctuation(self, int64_t at, uint8_t kind) noexcept nogil:
        cdef uint32_t character = self.character(at)
        cdef bint is_dash = kind == HYPHEN and self.kind(at - 1) == SPACE == self.kind(at + 1)
        if self.punctuation == STOP or self.last_end < 0:
            return
        if kind == DOT:
            self.punctuation = STOP if self.ends_sentence(at) else self.punctuation
        elif character == c'\n':
            self.punctuation = STOP if self.ends_item(at) else self.punctuation
        elif character in (c'!', c'?', c';', c'|', c'\t', 0x2022, 0x2026, 0x2029, 0x0964, 0x061F):
            self.punctuation = STOP
        elif character in (0x3002, 0xFF01, 0xFF1F, 0xFF1B):  # the same in Chinese and Japanese
            self.punctuation = STOP
        elif is_dash or character in (c',', c':', c'/', c'(', c')', c'[', c']', 0x2014, 0x060C):
            self.punctuation = PAUSE
        elif character in (0x3001, 0xFF0C, 0xFF1A, 0xFF08, 0xFF09):
            self.punctuation = PAUSE

    cdef bint ends_sentence(self, int64_t dot) noexcept nogil:
        """Tell a full stop from the dot of "1.5", "node.js", "E. coli" or "St. Louis"."""
        cdef int64_t letters = self.last_end - self.last_start
        if self.kind(dot + 1) >= UPPER:
            return letters > 3 and self.kind(dot - 1) == LOWER and self.kind(dot + 1) == UPPER
        if dot != self.last_end or letters > 3 or self.kind(dot - 1) == DIGIT:
            return True
        if self.kind(self.last_start) == UPPER and self.kind(dot - 1) == LOWER and letters == 2:
            return False
        return self.kind(dot + 2) != LOWER or self.case == ALL_LOWER and letters > 1

    cdef bint ends_item(self, int64_t newline) noexcept nogil:
        """Tell the end of a paragraph, a heading or a list's item from that of a wrapped line."""
        cdef int64_t at = newline + 1
        while at < self.text.size and self.character(at) in (c' ', c'\r'):
            at += 1
        if self.character(at) == c'\n':
            return True
        if self.character(at) in (c'*', c'-', c'+', c'#') and self.kind(at + 1) == SPACE:
            return True
        # A name may go on after "New" or "Bank of", and a list after its comma.
        if self.kind(self.last_start) != LOWER or self.last_end - self.last_start <= 3:
            return False
        return self.kind(at) == UPPER and self.punctuation != PAUSE and self.is_short_line(newline)

    cdef inline bint is_short_line(self, int64_t newline) noexcept nogil:
        cdef int64_t at
        for at in range(newline - SHORT_LINE, newline):
            if at < 0 or self.character(at) == c'\n':
                return True
        return False

    cdef inline int mark_setting(self, int64_t start, int64_t end, int64_t letters) except -1 nogil:
        """Mark what stands round the word that has just been read, of so many `letters`."""
        cdef bint opens_sentence = self.last_end < 0 or self.punctuation == STOP
        cdef bint has_capital = self.kind(start) == UPPER
        if start >= self.address_end and self.opens_address(start, end):
            self.address_end = end
            while self.kind(self.address_end) != SPACE:
                self.address_end += 1
        if start < self.address_end:
            self.mark(ADDRESS)
        if letters == 1 and end == start + 1:
            if has_capital:
                self.mark(CAPITALIZED)
            if self.is_bound(start, opens_sentence):
                self.mark(BOUND)
        elif has_capital and letters <= LONGEST_CAPITALIZED and not opens_sentence:
            if not self.is_among_capitals(end):
                self.mark(CAPITALIZED)
        self.last_opened_sentence = opens_sentence
        return 0

    cdef inline bint opens_address(self, int64_t start, int64_t end) noexcept nogil:
        cdef uint32_t following = self.character(end)
        if following == c':':
            return self.character(end + 1) == c'/' == self.character(end + 2)
        if following == c'.' and end == start + 3:
            if self.character(start) == c'w' == self.character(start + 1) == self.character(end - 1):
                return True
        if following in (c'.', c'_', c'@') and self.kind(end + 1) >= UPPER:
            return self.goes_on_as_address(end)
        return False

    cdef bint goes_on_as_address(self, int64_t start) noexcept nogil:
        """Look ahead for the @ of "ann.lee@example.org", or the ".org/" of "example.org/about"."""
        cdef int64_t at
        for at in range(start, start + LONGEST_HOST):
            if self.character(at) == c'@':
                return self.kind(at + 1) == LOWER
            if self.kind(at) == DOT and self.ends_host(at):
                return True
            if self.kind(at) < UPPER and self.character(at) not in (c'.', c'_', c'-'):
                break
        return False

    cdef inline bint ends_host(self, int64_t dot) noexcept nogil:
        cdef int64_t end = dot + 3 + (self.kind(dot + 3) == LOWER)
        if self.kind(dot + 1) != LOWER or self.kind(dot + 2) != LOWER or self.character(end) != c'/':
            return False
        return self.character(dot + 1) != c'j' or self.character(dot + 2) != c's'  # Node.js/React

    cdef inline bint is_beside_ampersand(self, int64_t letter, int side) noexcept nogil:
        """Tell the letters of "R & D". `side` is 1 or -1."""
        if self.character(letter + 2 * side) != c'&':
            return False
        return self.kind(letter + 4 * side) == UPPER and self.kind(letter + 5 * side) < UPPER

    cdef bint is_bound(self, int64_t letter, bint opens_sentence) noexcept nogil:
        if self.is_beside_ampersand(letter, 1) or self.is_beside_ampersand(letter, -1):
            return True
        if self.kind(letter - 2) >= UPPER and self.character(letter - 1) in (c'&', c"'", 0x2019):
            return True
        if self.kind(letter + 2) >= UPPER:
            if self.kind(letter + 1) == HYPHEN or self.character(letter + 1) in (c'&', c"'", 0x2019):
                return True
        if self.kind(letter + 1) != DOT or self.kind(letter + 3) < UPPER:
            return False
        # "John R. Smith" and "by R. Smith" have an initial, but "written in R. It is fast" has not.
        if opens_sentence or self.kind(letter + 3) == LOWER or self.kind(self.last_start) == UPPER:
            return True
        return self.character(self.last_start) == c'b' and self.last_end == self.last_start + 2

    cdef inline bint is_among_capitals(self, int64_t end) noexcept nogil:
        """Tell a word of a heading, in which every word has a capital."""
        if self.kind(end) == SPACE and self.kind(end + 1) == UPPER:
            return True
        return self.kind(self.last_start) == UPPER and not self.last_opened_sentence

    cdef int case_marker(self) noexcept nogil:
        """Tell several words all in capitals, or a sentence without any. Else return MARKERS."""
        cdef int64_t at, words = 0
        cdef bint lower = False, upper = False, counted = False
        cdef uint8_t kind
        for at in range(self.text.size):
            kind = self.kind(at)
            lower |= kind == LOWER
            upper |= kind == UPPER
            if lower and upper:
                return MARKERS
            if kind == SPACE:
                counted = False
            elif (kind == UPPER or kind == LOWER) and not counted:
                words, counted = words + 1, True
        if upper and words >= 2:
            return ALL_UPPER
        return ALL_LOWER if words >= SENTENCE and not self.names else MARKERS

    cdef int64_t word(self, int64_t start) except -1 nogil:
        """Take the word that starts here, and return its end."""
        cdef Letters seen = Letters(0, 0, 0, 0, False)
        cdef int64_t end = self.letters(start, &seen), signed_end, count
        cdef bint capitals
        if self.kind(end) == DOT and self.initial_end(start) == end:
            end = self.more_initials(end, &seen)
        if seen.uppers >= 2 and seen.lowers == 1 and self.character(end - 1) == c's':
            self.data.size -= 1  # NGOs
            seen.lowers = 0
        count = seen.uppers + seen.lowers + seen.others
        signed_end = self.signs(start, end, count, seen.digits)
        self.mark_setting(start, signed_end, count)
        self.mark_punctuation()
        if 2 <= count <= LONGEST_ACRONYM and not seen.digits and signed_end == end:
            capitals = seen.uppers == count and self.case != ALL_UPPER
            if self.kind(start - 1) == DOT and self.opens(start - 1):  # .NET
                start, capitals = start - 1, True
            if capitals:
                self.mark(CAPITALS)
        if seen.decoded:
            self.mark(DECODED)
        self.emit(start, signed_end)
        return signed_end

    cdef inline int64_t letters(self, int64_t at, Letters *total) except -1 nogil:
        """Add letters and digits to the word under way, in lower case, and return their end."""
        # The bytes written might alias any field, so this loop works on copies.
        cdef Text text = self.text
        cdef Letters seen = total[0]
        cdef const uint8_t *kinds = &self.kinds[0]
        cdef uint8_t *out = NULL
        cdef uint8_t *limit = NULL
        cdef uint32_t character
        cdef uint8_t kind
        while at < text.size:
            if limit - out < 4:
                self.data.size -= limit - out
                out = extend(&self.data, ROOM)
                limit = out + ROOM
            character = PyUnicode_READ(text.width, text.data, at)
            kind = kinds[character]
            if kind == LOWER:
                seen.lowers += 1
            elif kind == UPPER:
                seen.uppers += 1
                if character == c'I' and self.dotless_i:
                    character = 0x131
                else:
                    character = character | 32 if character < 0x80 else Py_UNICODE_TOLOWER(character)
            elif kind < UPPER:
                break
            else:
                seen.others += kind == LETTER
                seen.digits += kind == DIGIT
                seen.decoded |= kind == ESCAPED
            if kind < INVISIBLE:
                out += write_utf8(character, out)
            at += 1
        self.data.size -= limit - out
        total[0] = seen
        return at

    cdef int64_t initial_end(self, int64_t at) noexcept nogil:
        """Return the end of a word such as the "U" of U.K. or the "Ph" of Ph.D., or -1."""
        cdef uint8_t first = self.kind(at)
        if not UPPER <= first <= LETTER:
            return -1
        at = self.after_marks(at + 1)
        if first == UPPER and self.kind(at) == LOWER:
            at = self.after_marks(at + 1)
        return at if self.kind(at) < UPPER else -1

    cdef int64_t more_initials(self, int64_t first_end, Letters *seen) except -1 nogil:
        cdef int64_t end = first_end
        while self.kind(end) == DOT and self.initial_end(end + 1) >= 0:
            end = self.letters(end + 1, seen)
        return end + (end > first_end and self.kind(end) == DOT)

    cdef inline int64_t signs(
        self, int64_t start, int64_t end, int64_t letters, int64_t digits
    ) except -1 nogil:
        """Take the signs of C++, C#, CD4+, CD4- or A*, but not those of a+b or "B- and T-cells"."""
        cdef uint8_t kind = self.kind(end)
        cdef int64_t count = 1
        if kind == SPACE or kind == DOT:
            return end
        cdef bint code = letters and digits, last = self.kind(end + 1) < UPPER
        cdef bint short = self.kind(start) == UPPER and letters <= 2
        if kind == PLUS:
            while count < 4 and self.kind(end + count) == PLUS:
                count += 1
            if last or code or (short and letters == 2):
                memset(extend(&self.data, count), c'+', count)
                return end + count
        elif kind == SHARP and last and letters:
            return end + self.put(c'#')
        elif kind == HYPHEN and last and (code or short) and self.is_minus(end):
            return end + self.put(c'-')
        elif self.character(end) == c'*' and last and short and end == start + 1:
            if self.opens(start):
                return end + self.put(c'*')
        return end

    cdef bint is_minus(self, int64_t at) noexcept nogil:
        """Tell a minus from a dash, and from a hyphen that waits for one of the next words."""
        cdef int64_t spaces = 0, stop = at + 60
        if self.kind(at + 1) == HYPHEN or self.kind(at + 1) == UNSPACED:
            return False
        while spaces < 4 and at < stop:
            at += 1
            spaces += self.kind(at) == SPACE
            if self.kind(at) == HYPHEN and self.kind(at + 1) >= UPPER:
                return False
        return True

    cdef int64_t unspaced(self, int64_t at) except -1 nogil:
        """Take each character and each pair of neighbours, which needs no dictionary."""
        cdef int64_t before = -1, end
        while self.kind(at) == UNSPACED:
            end = self.after_marks(at + 1)
            if before >= 0:
                self.copy(before, end)
            self.copy(at, end)
            before, at = at, end
        return at

    cdef inline bint is_emoticon(self, int64_t at) noexcept nogil:
        cdef int64_t mouth = at + 1 + (self.character(at + 1) == c'-')
        if self.character(at) not in (c':', c';') or self.kind(mouth + 1) >= UPPER:
            return False
        return self.character(mouth) in (c')', c'(', c'D', c'P')

    cdef int64_t emoticon(self, int64_t at) except -1 nogil:
        cdef int64_t mouth = at + 1 + (self.character(at + 1) == c'-')
        self.put(self.character(at))
        self.put(Py_UNICODE_TOLOWER(self.character(mouth)))
        self.emit(at, mouth + 1)
        return mouth + 1

    cdef int64_t symbol(self, int64_t at, int64_t size) except -1 nogil:
        cdef int64_t i, end = self.after_marks(at + size)
        for i in range(at, at + size):
            self.put(self.character(i))
        self.emit(at, end)
        return end

    cdef inline uint32_t character(self, int64_t at) noexcept nogil:
        if 0 <= at < self.text.size:
            return PyUnicode_READ(self.text.width, self.text.data, at)
        return c' '

    cdef inline uint8_t kind(self, int64_t at) noexcept nogil:
        return self.kinds[self.character(at)]

    cdef inline bint opens(self, int64_t at) noexcept nogil:
        """Tell whether a word could start here."""
        return self.kind(at - 1) == SPACE or self.character(at - 1) in (c'(', c'/', c'"', c',')

    cdef inline int64_t after_marks(self, int64_t at) noexcept nogil:
        while self.kind(at) >= MARK:
            at += 1
        return at

    cdef int copy(self, int64_t start, int64_t end) except -1 nogil:
        cdef int64_t at
        for at in range(start, end):
            if self.kind(at) < INVISIBLE:
                self.put(self.character(at))
        return self.emit(start, end)

    cdef inline int put(self, uint32_t character) except -1 nogil:
        """Add a character to the word under way, in UTF-8, and return 1."""
        cdef int size = write_utf8(character, extend(&self.data, 4))
        self.data.size -= 4 - size
        return 1

    cdef inline int mark(self, int marker) except -1 nogil:
        if marker < self.markers:
            (<int32_t *>extend(&self.tokens, 4))[0] = marker
        return 0

    cdef inline int mark_punctuation(self) except -1 nogil:
        self.mark(self.punctuation)
        self.punctuation = MARKERS
        return 0

    cdef inline int emit(self, int64_t start, int64_t end) except -1 nogil:
        cdef int64_t *span
        cdef int32_t word = self.number()
        self.mark_punctuation()
        if self.with_spans:
            span = <int64_t *>extend(&self.spans, 16)
            span[0], span[1] = start, end
        self.last_start, self.last_end = start, end
        (<int32_t *>extend(&self.tokens, 4))[0] = word
        return 0

    cdef inline int32_t number(self) except -1 nogil:
        """End the word under way, and keep it only if it is new."""
        self.table.offsets, self.table.data = <int64_t *>self.offsets.data, self.data.data
        cdef int64_t start = self.table.offsets[self.words]
        cdef int32_t word = enter(&self.table, self.data.data + start, self.data.size - start, self.words)
        if word < self.words:
            self.data.size = start
            return word
        self.words += 1
        (<int64_t *>extend(&self.offsets, 8))[0] = self.data.size
        if 2 * <uint64_t>self.words > self.table.mask:
            self.rehash(4 * (self.table.mask + 1))
        return self.words - 1

    cdef int rehash(self, int64_t slots) except -1 nogil:
        free(self.table.slots)
        self.table = Table(
            <int64_t *>self.offsets.data, self.data.data, <uint32_t *>calloc(slots, 4), slots - 1,
            False,
        )
        if self.table.slots == NULL:
            raise MemoryError()
        index_all(&self.table, 0, self.words)
        return 0
