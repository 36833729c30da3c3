# The layout of a `TokenBatch`.

cpdef enum:  # the columns of a word's or a token's terms
    STEM
    END, START, END_OF_END, START_OF_START  # the parts of a compound
    VARIANT  # the stem with its accents, or that of the word without them
    ACRONYM  # a token has it only where case says nothing, and then beside its stem
    COLUMNS


cpdef enum:  # a token's flags
    AS_ACRONYM = 1  # a label has the word as an acronym, and the token's case allows that
    HYPHENATED = 2  # in place of ACRONYM it has the solid spelling's stem: "il6" for the 6 of IL-6
    FROM_ENTITY = 4
    # Stored texts lack these two, which only serve to judge a new one.
    NUMERIC = 8  # it starts with a digit
    CJK = 16  # it is a Chinese or Japanese character, or a pair of them
    # These repeat the scanner's markers.
    AFTER_HYPHEN = 32
    AFTER_PAUSE = 64
    AFTER_STOP = 128
    WITH_CAPITAL = 256
    IS_BOUND = 512
    IN_ADDRESS = 1024
    CASELESS = 2048  # its text is all in capitals, or has none
