from typing import Any

from numpy import ndarray

LINKING: int
ARTICLE: int
CONJUNCTION: int
CODE: int
CONTRARY: int
IN_DICTIONARY: int
PUNCTUATED: int
STOPPED: int
EXACT: int
LIKELY: int
RELATED: int
INVERTED: int
IN_NARROWER: int
IN_OTHER: int
DOUBTFUL: int
NEGATES_FOLLOWING: int
NEGATES_PRECEDING: int
NEGATING_PREFIX: int
NEGATING_SUFFIX: int
ENDS_NEGATION: int
IDIOM: int
BEFORE_NOUN: int

class Matcher:
    def __init__(self, tokens: Any, phrases: Any, ancestors: Any, names: Any) -> None: ...
    def find(self, every_occurrence: bool, label: int) -> ndarray: ...
