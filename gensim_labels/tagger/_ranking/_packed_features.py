"""Hold the held-out documents' features in less memory while the ranker trains."""

from collections.abc import Iterator, Mapping

import numpy as np

MAX_NONZERO_SHARE = 0.3  # of a feature that is worth packing


class PackedFeatures(Mapping[str, np.ndarray]):
    """Features of which those that are mostly 0, as all of the matches are, lack their zeros."""

    def __init__(self, features: Mapping[str, np.ndarray]) -> None:
        self._values = dict(features)
        self._nonzero: dict[str, np.ndarray] = {}
        for name, values in features.items():
            is_nonzero = values != 0
            if np.count_nonzero(is_nonzero) < MAX_NONZERO_SHARE * len(values):
                self._values[name], self._nonzero[name] = values[is_nonzero], is_nonzero

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._nonzero:
            return self._values[name]
        values = np.zeros(len(self._nonzero[name]), self._values[name].dtype)
        values[self._nonzero[name]] = self._values[name]
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._values  # `Mapping` would unpack the feature to find out

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
