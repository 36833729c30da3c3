"""Algorithm 1 of "All-in Text" in float64, as docs/aitextml.md reads it.

The equations are written out plainly. Only the order of the random draws follows the kernel.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

_MASK = 2**64 - 1


def splitmix(state):
    while True:
        state = z = (state + 0x9E3779B97F4A7C15) & _MASK
        z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & _MASK
        z = ((z ^ z >> 27) * 0x94D049BB133111EB) & _MASK
        yield z ^ z >> 31


def draws_below(seed, limit):
    return ((bits >> 32) * limit >> 32 for bits in splitmix(seed))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def limit_norm(vector):
    vector /= max(1, np.linalg.norm(vector))


@dataclass
class Model:
    U: np.ndarray
    U_out: np.ndarray
    X: np.ndarray
    Y: np.ndarray
    W: np.ndarray
    cumulative: np.ndarray
    padding: int
    window: int
    negative: int
    margin: float
    max_draws: int

    def noise(self, seed):
        points = draws_below(seed, int(self.cumulative[-1]))
        return (int(np.searchsorted(self.cumulative, point, side="right")) for point in points)

    def read(self, vector, tokens, rate, noise, frozen=False):
        """Eq. 2 and 3, a step for each token. Gives the summed loss."""
        padded = [self.padding] * self.window + list(tokens) + [self.padding] * self.window
        loss = 0.0
        for t, word in enumerate(tokens):
            around = padded[t : t + 2 * self.window + 1]
            del around[self.window]
            context = np.concatenate([vector, *self.U[around]])
            negatives = [other for other in islice(noise, self.negative) if other != word]
            gradient = np.zeros_like(context)
            for target, sign in [(word, 1), *((other, -1) for other in negatives)]:
                score = sign * self.U_out[target] @ context
                loss -= np.log(sigmoid(score))
                slope = -sign * sigmoid(-score)
                gradient += slope * self.U_out[target]
                if not frozen:
                    self.U_out[target] -= rate * slope * context
            inputs = [vector] if frozen else [vector, *(self.U[row] for row in around)]
            for row, part in zip(inputs, gradient.reshape(-1, len(vector)), strict=False):
                row -= rate * part
                limit_norm(row)
        if len(tokens):
            list(islice(noise, self.negative))  # the kernel draws one place ahead
        return loss

    def rank(self, x, positives, seen, rate, seed):
        """Eq. 9 to 13. Gives the loss, and the labels that took part in a violation."""
        drawn = (seen[n] for n in draws_below(seed, len(seen)))
        irrelevant = (label for label in drawn if label not in positives)
        others = len(seen) - len(positives)
        loss, moved = 0.0, []
        for p in positives:
            for draws, n in enumerate(islice(irrelevant, min(others, self.max_draws)), 1):
                hinge = self.margin - x @ self.W @ self.Y[p] + x @ self.W @ self.Y[n]
                if hinge >= 0:
                    weight = sum(1 / i for i in range(1, others // draws + 1)) / len(positives)
                    loss += weight * hinge
                    self._part(x, self.Y[p], self.Y[n], rate * weight)
                    moved += [p, n]
                    break
        return loss, list(dict.fromkeys(moved))

    def _part(self, x, up, down, step):
        by_x, by_label, by_w = self.W @ (up - down), self.W.T @ x, np.outer(x, up - down)
        x += step * by_x
        up += step * by_label
        down -= step * by_label
        self.W += step * by_w
        for vector in (x, up, down):
            limit_norm(vector)

    def train(self, n, tokens, positives, descriptions, seen, rates, seed):
        """Lines 3 to 20 for document `n`. Gives the three losses."""
        word_seed, label_seed = islice(splitmix(seed + n), 2)
        noise, x = self.noise(word_seed), self.X[n]
        rank_loss, moved = self.rank(x, positives, seen, rates[0], label_seed)
        document_loss = self.read(x, tokens, rates[1], noise)
        described = moved if rates[2] else []
        label_loss = sum(self.read(self.Y[y], descriptions[y], rates[2], noise) for y in described)
        return np.array([rank_loss, document_loss, label_loss])

    def infer(self, tokens, rates, seed):
        """Section 3.4."""
        for token in tokens:
            seed = (next(splitmix(seed)) + token) & _MASK
        vector, noise = np.zeros(self.U.shape[1]), self.noise(seed)
        for rate in rates:
            self.read(vector, tokens, rate, noise, frozen=True)
        return vector
