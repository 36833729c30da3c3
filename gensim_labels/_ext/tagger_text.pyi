from numpy import ndarray

def weigh(
    offsets: ndarray,
    entries: ndarray,
    title_lengths: ndarray,
    entry_weights: ndarray,
    title_weight: float,
    idf: ndarray,
) -> tuple[ndarray, ndarray, ndarray]: ...
def find_phrases(
    offsets: ndarray,
    terms: ndarray,
    words: ndarray,
    title_lengths: ndarray,
    phrase_offsets: ndarray,
    phrase_terms: ndarray,
    phrase_words: ndarray,
    by_first: ndarray,
    seconds: ndarray,
    out: ndarray,
) -> int: ...
def coverage_at(
    offsets: ndarray,
    entries: ndarray,
    title_lengths: ndarray,
    label_offsets: ndarray,
    bag_offsets: ndarray,
    bag_terms: ndarray,
    shares: ndarray,
    width: int,
    at_offsets: ndarray,
    at: ndarray,
    out: ndarray,
) -> None: ...
