# Judge the matches of a sentence by each other and by the cues round them, and write them out.

cdef enum:  # the columns of the result
    TEXT, PHRASE, FIRST, LENGTH, GRADE, ARRANGEMENT, CONTEXT, NEGATED, PERMILLE, REPEATS, RESULT_COLUMNS

cdef enum:
    LONGEST_SENTENCE = 256  # tokens that are judged together, which bounds the memory
    MARGIN = 32  # tokens by which a name may run over the end of those
    NEGATION_SCOPE = 3  # content words that may stand between a cue and a name
    LONGEST_CHAIN = 6  # hyphenated words on either side of a match

cdef float GOOD = 0.5  # a match that scores less takes no words from another
cdef float SURE = 0.8  # a match that scores less does not take them from a better one
cdef float SCORE_MARGIN = 0.02, SUPPORT_MARGIN = 0.3  # by which a match outranks another


cdef struct Suspect:  # a phrase whose two rarest words a sentence has
    const Reading *anchor
    int32_t phrase


cdef struct Place:  # what is known of a token
    Match cover  # the longest and best match that has it; its `words` are 0 if there is none
    uint8_t cue, negated


@cython.final
cdef class Matcher(Search):
    """`ancestors` and `names` have a row for each label: its ancestors, and its terms' weights."""

    cdef Rows anchored, cues, cues_by_form, ancestors, names
    cdef const int32_t[::1] anchor_places, partners
    cdef const uint8_t[::1] cue_kinds
    cdef object context_owners
    cdef Buffer suspects, matches, places, results, earlier
    cdef Place *place  # counted as the tokens are
    cdef int32_t *last_match  # by label: its row in the sentence's `matches`, counted from 1
    cdef int32_t *last_result  # by phrase: its row in `results`, counted from 1

    def __init__(self, tokens, phrases, ancestors, names):
        super().__init__(tokens, phrases)
        anchors, words = phrases.anchors, phrases.words
        self.context_owners = anchors, words.cues, words.cues_by_form, ancestors, names
        self.anchored, self.anchor_places = ragged_rows(anchors.phrases), anchors.places
        self.partners = anchors.partners
        self.cues, self.cues_by_form = ragged_rows(words.cues), ragged_rows(words.cues_by_form)
        self.cue_kinds = words.cue_kinds
        self.ancestors, self.names = ragged_rows(ancestors), sparse_rows(names)

    def __dealloc__(self):
        free(self.suspects.data)
        free(self.matches.data)
        free(self.places.data)
        free(self.results.data)
        free(self.earlier.data)

    def find(self, bint every_occurrence, int64_t label):
        """Return the matches of one `label`, or of all for -1, of shape (matches, RESULT_COLUMNS).

        Unless `every_occurrence` is wanted, a row stands for all that differ only in their place.
        """
        cdef int64_t size = self.related.count + self.names.count + self.labels.shape[0]
        self.last_sentence = <int32_t *>borrowed_zeros(size * sizeof(int32_t))
        self.last_match = self.last_sentence + self.related.count
        self.last_result = self.last_match + self.names.count
        try:
            with nogil:
                self.search_texts(every_occurrence, label)
        except MemoryError:
            memset(self.last_sentence, 0, size * sizeof(int32_t))
            raise
        return array_of(&self.results, np.int32).reshape(-1, RESULT_COLUMNS)

    cdef int search_texts(self, bint every_occurrence, int64_t label) except -1 nogil:
        cdef int64_t text, first, stop, at
        for text in range(self.offsets.shape[0] - 1):
            self.read(text)
            self.clear_places()
            stop = self.start
            while stop < self.stop:
                first, stop = stop, self.end_of_sentence(stop)
                self.search_sentence(first, stop)
                self.find_cues(first, stop)
                self.negate(first, stop)
                self.write_sentence(every_occurrence, label)
                for at in range(self.matches.size // sizeof(Match)):
                    self.last_match[(<Match *>self.matches.data)[at].label] = 0
            self.leave_text()
        cdef const int32_t *results = <int32_t *>self.results.data
        for at in range(self.results.size // (RESULT_COLUMNS * sizeof(int32_t))):
            self.last_result[results[at * RESULT_COLUMNS + PHRASE]] = 0
        return 0

    cdef int clear_places(self) except -1 nogil:
        cdef int64_t token
        self.places.size = 0
        self.place = <Place *>extend(&self.places, (self.stop - self.start) * sizeof(Place)) - self.start
        for token in range(self.start, self.stop):
            self.place[token].cover.words = self.place[token].cue = self.place[token].negated = 0
        return 0

    cdef inline int64_t end_of_sentence(self, int64_t first) noexcept nogil:
        cdef int64_t stop = first + 1
        while stop < min(self.stop, first + LONGEST_SENTENCE) and not self.is_parted(stop, AFTER_STOP):
            stop += 1
        return stop

    cdef int search_sentence(self, int64_t first, int64_t stop) except -1 nogil:
        cdef int64_t at, listed
        cdef int32_t phrase
        cdef const Reading *anchor
        cdef Match match
        self.matches.size = 0
        if stop - first == LONGEST_SENTENCE or (first > self.start and not self.is_parted(first, AFTER_STOP)):
            self.enter_sentence(max(first - MARGIN, self.start), min(stop + MARGIN, self.stop))
        else:
            self.enter_sentence(first, stop)

        # The phrases lie far apart in memory. So they are first listed, and fetched ahead.
        self.suspects.size = 0
        for at in range(self.first_reading[first], self.first_reading[stop]):
            prefetch(&self.partners[self.anchored.offsets[self.readings[at].term]])
        for at in range(self.first_reading[first], self.first_reading[stop]):
            anchor = self.readings + at
            for listed in range(self.anchored.offsets[anchor.term], self.anchored.offsets[anchor.term + 1]):
                if self.is_near(self.partners[listed]):  # nearly all fail here
                    phrase = self.anchored.values[listed]
                    (<Suspect *>extend(&self.suspects, sizeof(Suspect)))[0] = Suspect(anchor, phrase)
                    self.fetch_phrase(phrase)
        cdef Suspect *suspects = <Suspect *>self.suspects.data
        cdef int64_t count = self.suspects.size // sizeof(Suspect)
        for at in range(count):
            self.fetch_entries(suspects[at].phrase)
        for at in range(count):
            anchor, phrase = suspects[at].anchor, suspects[at].phrase
            if self.search(phrase, self.phrase_offsets[phrase] + self.anchor_places[phrase], anchor, &match):
                self.keep(&match)
        return 0

    cdef inline void fetch_phrase(self, int32_t phrase) noexcept nogil:
        prefetch(&self.phrase_offsets[phrase])
        prefetch(&self.anchor_places[phrase])
        prefetch(&self.labels[phrase])
        prefetch(&self.is_respelled[phrase])

    cdef inline void fetch_entries(self, int32_t phrase) noexcept nogil:
        prefetch(&self.entry_terms[self.phrase_offsets[phrase]])
        prefetch(&self.entry_words[self.phrase_offsets[phrase]])
        prefetch(&self.entry_roles[self.phrase_offsets[phrase]])

    cdef inline int keep(self, Match *match) except -1 nogil:
        """Add a match. Of a label's matches that overlap, only the best stays."""
        cdef int64_t token, row = self.last_match[match.label] - 1
        cdef Match *other = <Match *>self.matches.data + row
        if match.context == DOUBTFUL and self.is_noun(match):
            match.context = FREE
        if self.flags[match.first] & IN_ADDRESS or self.is_in_hyphenated_idiom(match):
            match.context = DOUBTFUL
        if row >= 0 and other.first < match.stop and match.first < other.stop:
            if merit(match) <= merit(other):
                return 0
            other[0] = match[0]
        else:
            (<Match *>extend(&self.matches, sizeof(Match)))[0] = match[0]
            self.last_match[match.label] = self.matches.size // sizeof(Match)
        if match.context == FREE and match.score >= GOOD:
            match.support = -1
            for token in range(match.first, match.stop):
                if has_token(match, token) and self.beats(match, &self.place[token].cover):
                    self.place[token].cover = match[0]
        return 0

    cdef bint is_noun(self, const Match *match) noexcept nogil:
        """Tell a function word that an article makes a noun, as in "le prix de l'or"."""
        cdef int64_t at, token = match.first
        if token == self.start or self.is_parted(token, AFTER_PAUSE | AFTER_STOP):
            return False
        if not self.is_function_word(token) or self.size(token) == 1 or self.is_acronym[match.phrase]:
            return False
        cdef int32_t form = self.form_of[token - 1]
        if 0 <= form < self.cues_by_form.count:
            for at in range(self.cues_by_form.offsets[form], self.cues_by_form.offsets[form + 1]):
                if self.cue_kinds[self.cues_by_form.values[at]] == BEFORE_NOUN:
                    return True
        return False

    cdef inline bint beats(self, Match *match, Match *cover) noexcept nogil:
        if cover.words != match.words:
            return match.words > cover.words
        if not has_same_tokens(match, cover) or abs(match.score - cover.score) > SCORE_MARGIN:
            return match.score > cover.score
        return self.support_of(match) > self.support_of(cover)

    cdef float support_of(self, Match *match) noexcept nogil:
        """Measure how much the text has of the names of a match's label and of its ancestors."""
        cdef int64_t at, label = match.label
        if match.support < 0:
            match.support = self.coverage(label)
            for at in range(self.ancestors.offsets[label], self.ancestors.offsets[label + 1]):
                match.support += self.coverage(self.ancestors.values[at])
        return match.support

    cdef inline float coverage(self, int64_t label) noexcept nogil:
        cdef int64_t at
        cdef float total = 0
        for at in range(self.names.offsets[label], self.names.offsets[label + 1]):
            total += self.has(self.names.values[at]) * self.names.weights[at] ** 2
        return total

    cdef inline bint is_in_hyphenated_idiom(self, const Match *match) noexcept nogil:
        """Tell the "art" of "state-of-the-art" from the "insulin" of "insulin-dependent"."""
        cdef int64_t low = match.first, high = match.stop, token
        while low > max(self.start, match.first - LONGEST_CHAIN) and self.flags[low] & AFTER_HYPHEN:
            low -= 1
        while high < min(self.stop, match.stop + LONGEST_CHAIN) and self.flags[high] & AFTER_HYPHEN:
            high += 1
        for token in range(low + 1, high - 1):
            if not match.first <= token < match.stop and self.roles(token) & LINKING:
                return not self.roles(token) & CODE or self.roles(token - 1) & LINKING
        return False

    cdef void find_cues(self, int64_t first, int64_t stop) noexcept nogil:
        """Mark the longest cue at each place, unless it is part of a name."""
        cdef int64_t token = first, at, cue, length, longest
        cdef int32_t form
        cdef uint8_t kind
        while token < stop:
            form, longest, kind = self.form_of[token], 1, NO_CUE
            if 0 <= form < self.cues_by_form.count:
                for at in range(self.cues_by_form.offsets[form], self.cues_by_form.offsets[form + 1]):
                    cue = self.cues_by_form.values[at]
                    length = self.cues.offsets[cue + 1] - self.cues.offsets[cue]
                    if length >= longest and token + length <= stop and self.has_cue(cue, token):
                        longest, kind = length, self.cue_kinds[cue]
            if kind not in (NO_CUE, BEFORE_NOUN) and not self.is_named(token, token + longest):
                for at in range(token, token + longest):
                    self.place[at].cue = kind
            token += longest

    cdef inline bint has_cue(self, int64_t cue, int64_t token) noexcept nogil:
        cdef int64_t at, first = self.cues.offsets[cue]
        for at in range(1, self.cues.offsets[cue + 1] - first):
            if self.form_of[token + at] != self.cues.values[first + at]:
                return False
            if self.flags[token + at] & AFTER_PAUSE:
                return False
        return True

    cdef inline bint is_named(self, int64_t first, int64_t stop) noexcept nogil:
        """Tell whether a name has all these tokens. A name of one word does not outweigh a cue."""
        cdef const Match *cover = &self.place[first].cover
        return cover.words > 1 and cover.stop >= stop

    cdef void negate(self, int64_t first, int64_t stop) noexcept nogil:
        cdef int64_t token
        cdef uint8_t cue
        for token in range(first, stop):
            cue = self.place[token].cue
            if cue == NEGATES_FOLLOWING and token + 1 < stop:
                if self.place[token + 1].cue != cue and not self.is_number_sign(token):
                    self.negate_following(token + 1, stop)
            elif cue == NEGATES_PRECEDING and token > first and self.place[token - 1].cue != cue:
                self.negate_preceding(first, token)
            elif cue == NEGATING_PREFIX and token + 1 < stop:
                self.place[token + 1].negated = True
            elif cue == NEGATING_SUFFIX and token > first and self.flags[token] & AFTER_HYPHEN:
                self.place[token - 1].negated = True

    cdef inline bint is_number_sign(self, int64_t token) noexcept nogil:
        """Tell the "No" of "No. 5", of "No, it is" and of "no-till"."""
        if self.flags[token + 1] & AFTER_HYPHEN:
            return True
        return self.size(token) == 2 and (
            is_digit(self.letters(token + 1)[0]) or self.flags[token + 1] & AFTER_PAUSE
        )

    cdef inline void negate_following(self, int64_t first, int64_t stop) noexcept nogil:
        """Negate the next name, and those that are listed with it."""
        cdef int64_t token
        cdef int roles, words_left = NEGATION_SCOPE
        cdef bint is_listed = False
        for token in range(first, stop):
            roles = self.roles(token)
            is_listed |= token > first and self.has_flag(token, AFTER_PAUSE)
            if self.place[token].cue not in (NO_CUE, NEGATING_PREFIX) or is_listed and roles & ARTICLE:
                return  # "no fever and a cough"
            if is_listed:
                words_left = NEGATION_SCOPE - 1
            if self.place[token].cover.words:
                self.place[token].negated, words_left = True, 1
            elif not roles & LINKING:
                words_left -= 1
            if words_left < 0 or (words_left == 0 and not self.is_list_item_end(token, stop)):
                return
            is_listed = has_role(roles, CONJUNCTION)

    cdef inline bint is_list_item_end(self, int64_t token, int64_t stop) noexcept nogil:
        if token + 1 == stop:
            return False
        return self.flags[token + 1] & AFTER_PAUSE or self.roles(token + 1) & CONJUNCTION

    cdef inline void negate_preceding(self, int64_t first, int64_t cue) noexcept nogil:
        """Negate the name before a cue such as "ruled out", and those that "and" joins to it."""
        cdef int64_t token
        cdef bint has_name = False
        for token in range(cue - 1, first - 1, -1):
            if self.place[token].cover.words:
                self.place[token].negated = has_name = True
                if self.flags[token] & AFTER_PAUSE:
                    return
            elif not self.roles(token) & (CONJUNCTION if has_name else LINKING):
                return

    cdef int write_sentence(self, bint every_occurrence, int64_t label) except -1 nogil:
        cdef int64_t number
        cdef int32_t row[RESULT_COLUMNS]
        cdef Match *match
        for number in range(self.matches.size // <int64_t>sizeof(Match)):
            match = <Match *>self.matches.data + number
            if label >= 0 and match.label != label:
                continue
            row[TEXT], row[PHRASE] = self.text, match.phrase
            row[FIRST], row[LENGTH] = match.first - self.start, match.stop - match.first
            row[GRADE] = match.grade
            row[ARRANGEMENT] = SHUFFLED if match.gaps else match.arrangement
            row[CONTEXT] = self.context_of(match)
            row[NEGATED] = self.place[match.first].negated or self.is_negated_at_its_end(match)
            row[PERMILLE], row[REPEATS] = <int32_t>(1000 * match.score + 0.5), 1
            if every_occurrence or not self.count_as_repeat(row):
                memcpy(extend(&self.results, sizeof(row)), row, sizeof(row))
                (<int64_t *>extend(&self.earlier, 8))[0] = self.last_result[match.phrase]
                self.last_result[match.phrase] = self.results.size // sizeof(row)
        return 0

    cdef inline bint is_negated_at_its_end(self, const Match *match) noexcept nogil:
        if match.stop == self.stop or self.place[match.stop].cue != NEGATING_SUFFIX:
            return False
        return self.place[match.stop - 1].negated

    cdef inline int context_of(self, Match *match) noexcept nogil:
        cdef Match *cover = &self.place[match.first].cover
        if match.context == DOUBTFUL or self.is_all_cue(match):
            return DOUBTFUL
        if not contains(cover, match):
            cover = &self.place[match.stop - 1].cover
        if not contains(cover, match) or cover.label == match.label:
            return FREE
        if cover.words == match.words:
            return OUTRANKED if self.outranks(cover, match) else FREE
        if cover.score < min(SURE, match.score) and cover.arrangement != IN_ORDER:
            return FREE
        return IN_NARROWER if self.is_ancestor(match.label, cover.label) else IN_OTHER

    cdef inline bint is_all_cue(self, const Match *match) noexcept nogil:
        """Tell a name that is only a word of an idiom, or of a cue such as "no history of"."""
        cdef int64_t token
        cdef uint8_t cue = self.place[match.first].cue
        for token in range(match.first, match.stop):
            if self.place[token].cue != cue:
                return False
        return cue in (IDIOM, NEGATES_FOLLOWING, NEGATES_PRECEDING) and not self.is_acronym[match.phrase]

    cdef inline bint outranks(self, Match *cover, Match *match) noexcept nogil:
        if cover.score > match.score + SCORE_MARGIN:
            return True
        match.support = -1
        return self.support_of(cover) > self.support_of(match) + SUPPORT_MARGIN

    cdef inline bint is_ancestor(self, int32_t label, int32_t other) noexcept nogil:
        cdef int64_t at
        for at in range(self.ancestors.offsets[other], self.ancestors.offsets[other + 1]):
            if self.ancestors.values[at] == label:
                return True
        return False

    cdef inline bint count_as_repeat(self, const int32_t *row) noexcept nogil:
        cdef int64_t number = self.last_result[row[PHRASE]] - 1
        cdef int32_t *other
        while number >= 0:
            other = <int32_t *>self.results.data + number * RESULT_COLUMNS
            if other[TEXT] != self.text:
                break
            if memcmp(other + LENGTH, row + LENGTH, (REPEATS - LENGTH) * sizeof(int32_t)) == 0:
                other[REPEATS] += 1
                return True
            number = (<int64_t *>self.earlier.data)[number] - 1
        return False


cdef inline float merit(const Match *match) noexcept nogil:
    """Order one label's matches: the sure ones by their length, and the others by their score."""
    if match.context == DOUBTFUL:
        return 0
    return match.score + match.words * (match.score >= SURE)


cdef inline bint has_same_tokens(const Match *match, const Match *other) noexcept nogil:
    return match.first == other.first and match.used == other.used


cdef inline bint contains(const Match *cover, const Match *match) noexcept nogil:
    if not cover.words or match.first < cover.first or match.stop > cover.stop:
        return False
    if cover.arrangement <= INVERTED and not cover.gaps:
        return True
    return (match.used << (match.first - cover.first)) & ~cover.used == 0
