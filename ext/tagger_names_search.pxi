# Look for a phrase round a token that has its rarest word, the anchor.

cdef enum:
    LONGEST_LOOSE = 12  # words of a name that may be found in another arrangement
    REACH = 5  # tokens from the anchor, beyond the name's own length
    MAX_GAPS = 2
    MAX_LISTED = 3  # commas between the parts of a coordinated name


cdef struct Between:  # what stands between the words of a loose match
    int words, runs  # of content words
    int links, conjunctions, commas
    bint opens_list, closes_list, has_clause


cdef class Search(Readings):
    """Phrase `p` has the entries from `phrase_offsets[p]` to `phrase_offsets[p + 1]`."""

    cdef const int64_t[::1] phrase_offsets
    cdef const int32_t[::1] entry_terms, entry_words, labels
    cdef const uint8_t[::1] entry_roles, is_acronym, is_respelled
    cdef const float[::1] by_lone_grade, by_grade, by_arrangement
    cdef float per_gap, per_listed, forgiveness

    def __init__(self, tokens, phrases):
        super().__init__(tokens, phrases)
        self.phrase_offsets, self.entry_terms = phrases.terms.offsets, phrases.terms.values
        self.entry_words, self.entry_roles = phrases.entry_words, phrases.entry_roles
        self.labels = phrases.labels
        self.is_acronym = phrases.is_acronym.view(np.uint8)
        self.is_respelled = phrases.is_respelled.view(np.uint8)
        scores = phrases.scores
        self.by_lone_grade = np.array(scores.by_lone_grade, np.float32)
        self.by_grade = np.array(scores.by_grade, np.float32)
        self.by_arrangement = np.array(scores.by_arrangement, np.float32)
        self.per_gap, self.per_listed = scores.per_gap, scores.per_listed
        self.forgiveness = scores.forgiveness

    @cython.final
    cdef bint search(
        self, int32_t phrase, int64_t entry, const Reading *anchor, Match *match
    ) noexcept nogil:
        """Fill in the `match` if the phrase is here, with the `anchor` for this `entry`."""
        cdef int64_t length = self.phrase_offsets[phrase + 1] - self.phrase_offsets[phrase]
        cdef int best_grade = RESPELLED if self.is_respelled[phrase] else EXACT
        cdef Match blank = Match(
            phrase, self.labels[phrase], 0, 0, 0, 0, best_grade, IN_ORDER, 0, FREE, 1, 0
        )
        match[0] = blank
        if self.in_order(entry, anchor, match):
            if length == 1:
                return self.judge_lone_word(match)
        else:
            match[0] = blank
            if not 1 < length <= LONGEST_LOOSE or not self.loosely(entry, anchor, match):
                return False
        if self.is_respelled[phrase]:
            match.score *= self.by_grade[RESPELLED]
        return True

    @cython.final
    cdef inline bint in_order(self, int64_t entry, const Reading *anchor, Match *match) noexcept nogil:
        cdef int64_t first = self.phrase_offsets[match.phrase], last = self.phrase_offsets[match.phrase + 1]
        cdef int64_t at, start = anchor.start, end = anchor.end
        cdef const Reading *reading
        if not self.count_word(anchor, entry, match):
            return False
        for at in range(entry + 1, last):
            reading = self.reading_from(end, self.entry_terms[at])
            if reading == NULL or not self.may_go_on(end, at) or not self.count_word(reading, at, match):
                return False
            end = reading.end
        for at in range(entry - 1, first - 1, -1):
            reading = self.reading_to(start, self.entry_terms[at])
            if reading == NULL or not self.may_go_on(start, at + 1):
                return False
            if not self.count_word(reading, at, match):
                return False
            start = reading.start
        match.first, match.stop = start // SLOTS, end // SLOTS
        match.words = match.stop - match.first
        match.used = bits_below(match.words)
        return start % SLOTS == 0 and end % SLOTS == 0

    @cython.final
    cdef inline bint may_go_on(self, int64_t slot, int64_t entry) noexcept nogil:
        """A name runs over punctuation only where it has some itself."""
        cdef int forbidden = 0 if self.entry_roles[entry] & PUNCTUATED else AFTER_PAUSE
        forbidden |= 0 if self.entry_roles[entry] & STOPPED else AFTER_STOP
        return slot % SLOTS or not self.is_parted(slot // SLOTS, forbidden)

    @cython.final
    cdef inline bint count_word(self, const Reading *reading, int64_t entry, Match *match) noexcept nogil:
        """Take a word's grade into the match, or refuse the word."""
        cdef int grade = self.grade_of(reading, self.entry_words[entry])
        cdef int64_t token = reading.start // SLOTS
        cdef bint is_last = entry + 1 == self.phrase_offsets[match.phrase + 1]
        if self.entry_roles[entry] & CODE and is_last and self.size(token) == 1:
            if self.is_function_word(token) and not self.flags[token] & (WITH_CAPITAL | CASELESS):
                return False  # "a vitamin a day"
        match.grade = max(match.grade, grade)
        match.score *= self.by_grade[grade]
        return True

    @cython.final
    cdef inline bint judge_lone_word(self, Match *match) noexcept nogil:
        """A name of one word has no other word to confirm it, so its spelling matters more."""
        cdef int64_t token = match.first, entry = self.phrase_offsets[match.phrase]
        cdef int flags = self.flags[token]
        cdef bint is_same = self.form_of[token] == self.entry_words[entry]
        cdef bint is_doubtful
        match.score = self.by_lone_grade[match.grade]
        if match.grade == RELATED:
            return False
        if match.words > 1:
            return True
        if self.is_acronym[match.phrase]:
            is_doubtful = not flags & AS_ACRONYM
            if not is_same or (is_doubtful and self.is_function_word(token)):
                return False  # "aid" for AIDS, or "its" for ITS
        elif self.entry_roles[entry] & CODE:
            if not is_same:
                return False
            is_doubtful = self.size(token) == 1 and not self.is_free_letter(token)
        elif self.is_function_word(token):
            is_doubtful = not flags & WITH_CAPITAL
        else:
            is_doubtful = self.terms[token, STEM] != self.stems[token]  # it is a label's acronym
        match.context = DOUBTFUL if is_doubtful else FREE
        return True

    @cython.final
    cdef inline bint is_free_letter(self, int64_t token) noexcept nogil:
        if self.flags[token] & IS_BOUND or self.is_function_word(token):
            return False
        return self.flags[token] & (WITH_CAPITAL | CASELESS) or is_digit(self.letters(token)[0])

    @cython.final
    cdef bint loosely(self, int64_t entry, const Reading *anchor, Match *match) noexcept nogil:
        """Find the name's content words near the anchor, in any order."""
        cdef int64_t first = self.phrase_offsets[match.phrase], last = self.phrase_offsets[match.phrase + 1]
        cdef int64_t centre = anchor.start // SLOTS, low = centre, high = centre + 1
        cdef int64_t places[LONGEST_LOOSE]
        cdef int64_t at, previous = -1
        cdef const Reading *reading
        cdef int name_roles = 0, content_words = 0
        cdef bint is_ordered = True
        if anchor.start % SLOTS or anchor.end % SLOTS:
            return False
        for at in range(first, last):
            if not self.entry_roles[at] & LINKING and not self.is_near(self.entry_terms[at]):
                return False
        while low > max(self.start, centre - (last - first) - REACH):
            if self.is_parted(low, AFTER_STOP):
                break
            low -= 1
        while high < min(self.stop, centre + (last - first) + REACH):
            if self.is_parted(high, AFTER_STOP):
                break
            high += 1

        cdef uint64_t used = tokens_of(anchor, low)
        match.first, match.stop = centre, anchor.end // SLOTS
        for at in range(first, last):
            name_roles |= self.entry_roles[at]
            places[at - first] = -1
            if self.entry_roles[at] & LINKING:
                continue
            reading = anchor
            if at != entry:
                reading = self.nearest(self.entry_terms[at], centre, at > entry, low, high, used)
            if reading == NULL or not self.count_word(reading, at, match):
                return False
            used |= tokens_of(reading, low)
            places[at - first] = reading.start // SLOTS
            match.first = min(match.first, reading.start // SLOTS)
            match.stop = max(match.stop, reading.end // SLOTS)
            match.words += (reading.end - reading.start) // SLOTS
            is_ordered &= places[at - first] > previous
            previous = places[at - first]
            content_words += 1
        match.used = used >> (match.first - low)
        if content_words < 2 or not self.codes_are_attached(first, last, places):
            return False
        return self.judge_arrangement(match, name_roles, content_words, is_ordered)

    @cython.final
    cdef inline bint codes_are_attached(
        self, int64_t first, int64_t last, const int64_t *places
    ) noexcept nogil:
        """The 10 of "Windows 10" must follow "Windows", or a list of other numbers that does."""
        cdef int64_t at, before, after, token
        for at in range(last - first):
            if not self.entry_roles[first + at] & CODE:
                continue
            before, after = places[max(at, 1) - 1], places[max(at, 1)]
            if before < 0 or after < 0:
                continue
            if after < before:
                return False
            for token in range(before + 1, after):
                if not self.roles(token) & (CODE | CONJUNCTION):
                    return False
        return True

    @cython.final
    cdef inline bint judge_arrangement(
        self, Match *match, int name_roles, int content_words, bint is_ordered
    ) noexcept nogil:
        cdef Between between = Between(0, 0, 0, 0, 0, False, False, False)
        if not self.look_between(match, name_roles, &between):
            return False
        cdef bint name_is_linked = has_role(name_roles, LINKING), text_is_linked = between.links > 0
        cdef bint is_inverted = name_is_linked != text_is_linked or name_roles & CONJUNCTION
        cdef bint has_stray_link = is_ordered and text_is_linked and not name_is_linked
        if between.conjunctions:
            if not is_list(&between) or has_stray_link or not (is_ordered or is_inverted):
                return False
            match.arrangement = COORDINATED
            match.score *= self.per_listed ** (between.words - between.commas - is_ordered)
        else:
            match.arrangement = RELINKED if is_ordered else INVERTED if is_inverted else SHUFFLED
            match.gaps = between.words + between.commas + has_stray_link
        if match.gaps > MAX_GAPS:
            return False
        if match.grade == RELATED and (match.gaps or match.arrangement > INVERTED):
            return False

        # The more words a name has, the less likely is it that they meet by chance.
        cdef float fit = self.by_arrangement[match.arrangement] * self.per_gap ** match.gaps
        match.score *= fit ** (self.forgiveness if content_words > 2 else 1)
        return True

    @cython.final
    cdef inline bint look_between(
        self, const Match *match, int name_roles, Between *between
    ) noexcept nogil:
        """Count the tokens inside a match that are no words of the name, or refuse one of them."""
        cdef int64_t token
        cdef int roles
        cdef bint after_used = True, after_conjunction = False, is_in_run = False
        for token in range(match.first + 1, match.stop):
            roles = self.roles(token)
            if self.flags[token] & AFTER_PAUSE and not name_roles & PUNCTUATED:
                between.commas += not roles & CONJUNCTION
                between.opens_list |= after_used
            if has_token(match, token):
                between.closes_list |= after_conjunction
                after_used, after_conjunction, is_in_run = True, False, False
                continue
            if roles & CONTRARY:
                return False
            if roles & CONJUNCTION and not name_roles & CONJUNCTION:
                between.conjunctions += 1
                between.opens_list |= after_used
            elif roles & LINKING:
                between.links += not roles & ARTICLE
                between.has_clause |= after_conjunction
            else:
                between.words += 1
                between.runs += not is_in_run
                is_in_run = True
            after_used, after_conjunction = False, has_role(roles, CONJUNCTION)
        return True

    @cython.final
    cdef inline const Reading *reading_from(self, int64_t slot, int32_t term) noexcept nogil:
        cdef int64_t at, token = slot // SLOTS
        if token < self.stop:
            for at in range(self.first_reading[token], self.first_reading[token + 1]):
                if self.readings[at].term == term and self.readings[at].start == slot:
                    return self.readings + at
        return NULL

    @cython.final
    cdef inline const Reading *reading_to(self, int64_t slot, int32_t term) noexcept nogil:
        cdef int64_t at, token = (slot - 1) // SLOTS
        if slot > SLOTS * self.start:  # a joined reading is listed under the token before
            for at in range(self.first_reading[max(token - 1, self.start)], self.first_reading[token + 1]):
                if self.readings[at].term == term and self.readings[at].end == slot:
                    return self.readings + at
        return NULL

    @cython.final
    cdef inline const Reading *nearest(
        self, int32_t term, int64_t centre, bint after, int64_t low, int64_t high, uint64_t used
    ) noexcept nogil:
        """Find an unused token with this term. Of two that are as near, `after` chooses."""
        cdef int64_t distance, token
        cdef int side
        cdef const Reading *reading
        for distance in range(1, max(centre - low, high - 1 - centre) + 1):
            for side in range(2):
                token = centre + distance if side != after else centre - distance
                reading = self.reading_from(SLOTS * token, term) if low <= token < high else NULL
                if reading != NULL and reading.end % SLOTS == 0 and not used & tokens_of(reading, low):
                    return reading
        return NULL


cdef inline bint is_list(const Between *between) noexcept nogil:
    """Tell "heart [and kidney] failure" and "protein [structure and] function" from two clauses."""
    if between.runs != 1 or between.conjunctions > 1 or between.has_clause:
        return False
    if between.opens_list == between.closes_list and not between.commas:
        return False
    return between.commas <= MAX_LISTED and between.words <= between.commas + 1 + between.opens_list


cdef inline bint has_token(const Match *match, int64_t token) noexcept nogil:
    return token - match.first >= 64 or match.used >> (token - match.first) & 1


cdef inline bint has_role(int roles, int role) noexcept nogil:
    return roles & role != 0


cdef inline uint64_t bits_below(int64_t count) noexcept nogil:
    return ~(<uint64_t>0) if count >= 64 else (<uint64_t>1 << count) - 1


cdef inline uint64_t tokens_of(const Reading *reading, int64_t low) noexcept nogil:
    """Return a bit for each token of a reading, counted from `low`."""
    return bits_below((reading.end - reading.start) // SLOTS) << (reading.start // SLOTS - low)
