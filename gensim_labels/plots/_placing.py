"""Find a place for a box beside each point. Lengths are in typographic points.

A box is (left, bottom, right, top), and a line is a row of points along it.
"""

import numpy as np

LEADER_FROM = 7.0  # a box further than this from its point is joined to it by a line
_MARKER_RADIUS = 3.0
_GRID_STEP = 10.0
_COST_OF_CROSSING = 40.0
_COST_OF_DOUBT = 8.0
_SHORTLIST = 150
_COMPASS = np.array([(x, y) for y in (1, -1, 0) for x in (0, 1, -1) if x or y], dtype=float)


def arrange(
    points: np.ndarray, sizes: np.ndarray, frame: np.ndarray, lines: np.ndarray, taken: np.ndarray
) -> np.ndarray:
    """Return a centre for each box, or NaN where there is no room.

    No box leaves the `frame`, or overlaps another, a point or a box that is `taken`. Where there
    is a choice, boxes also keep off the `lines`.
    """
    markers = np.hstack([points - _MARKER_RADIUS, points + _MARKER_RADIUS])
    crowding = np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 30).sum(axis=1)
    order = np.argsort(-crowding, kind="stable")
    obstacles = np.vstack([markers, taken])
    max_attempts = int(np.clip(200 // max(len(points), 1), 1, 6))  # fewer for many names
    attempts = []
    total_costs = np.zeros(len(points))
    for _ in range(max_attempts):
        centres, costs = _place_greedily(order, points, sizes, frame, lines, obstacles)
        attempts.append((costs.sum(), centres))
        if (costs < LEADER_FROM).all():
            break
        # Those that fared worst choose first next time.
        total_costs += costs
        order = order[np.argsort(-total_costs[order], kind="stable")]
    _, best_centres = min(attempts, key=lambda attempt: attempt[0])
    return best_centres


def nearest_edge(point: np.ndarray, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return the place in a box that is nearest to `point`."""
    return np.clip(point, centre - size / 2, centre + size / 2)


def _place_greedily(
    order: np.ndarray,
    points: np.ndarray,
    sizes: np.ndarray,
    frame: np.ndarray,
    lines: np.ndarray,
    boxes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Put the boxes in their cheapest free places, in this order. Return centres and costs."""
    centres = np.full_like(points, np.nan)
    costs = np.full(len(points), 1e6)
    grid = np.meshgrid(*(np.arange(frame[n], frame[n + 2], _GRID_STEP) for n in (0, 1)))
    anywhere = np.stack(grid, axis=-1).reshape(-1, 2)
    for n in order:
        point, size = points[n], sizes[n]
        gaps = _MARKER_RADIUS + np.array([0.1, 3.5, 9, 16, 26])
        around = np.vstack([point + _COMPASS * (size / 2 + gap) for gap in gaps])
        other_points = np.delete(points, n, axis=0)
        names = boxes[len(points) :]  # the points' markers come first
        for options in (around, anywhere):
            free = _free(options, point, size, frame, boxes)
            cost = _cost(free, point, size, other_points, lines, names)
            if len(free) and cost.min() < costs[n]:
                centres[n], costs[n] = free[cost.argmin()], cost.min()
            if costs[n] < _COST_OF_CROSSING:
                break
        if np.isfinite(centres[n]).all():
            boxes = np.vstack([boxes, _boxes(centres[n], size)])
            edge = nearest_edge(point, centres[n], size)
            leader_length = np.hypot(*(edge - point))
            leader = np.linspace(point, edge, int(leader_length / 5))
            lines = np.vstack([lines, leader])
    return centres, costs


def _free(
    centres: np.ndarray, point: np.ndarray, size: np.ndarray, frame: np.ndarray, taken: np.ndarray
) -> np.ndarray:
    """Keep the nearest of the centres at which the box fits."""
    boxes = _boxes(centres, size)
    inside = ((boxes[:, :2] >= frame[:2]) & (boxes[:, 2:] <= frame[2:])).all(axis=1)
    free = centres[inside & ~_overlaps(boxes, taken)]
    distances = np.linalg.norm(nearest_edge(point, free, size) - point, axis=1)
    return free[np.argsort(distances.round(3), kind="stable")[:_SHORTLIST]]


def _cost(
    centres: np.ndarray,
    point: np.ndarray,
    size: np.ndarray,
    others: np.ndarray,
    lines: np.ndarray,
    names: np.ndarray,
) -> np.ndarray:
    """Prefer a place near its own point, clear of the others, with no line through a name."""
    edges = nearest_edge(point, centres, size)
    own = np.linalg.norm(edges - point, axis=1)
    gaps = np.linalg.norm(nearest_edge(others, centres[:, None], size) - others, axis=2)
    doubtful = (gaps < np.minimum(own + 4, LEADER_FROM + 2)[:, None]).any(axis=1)
    on_a_line = _overlaps(_boxes(centres, size - 2), np.hstack([lines, lines]))
    leaders = np.linspace(point, edges, 12).reshape(-1, 2)
    crossing = _overlaps(np.hstack([leaders, leaders]), names + np.array([1, 1, -1, -1]))
    crossings = crossing.reshape(12, -1).any(axis=0).astype(int) + on_a_line
    return own.round(3) + _COST_OF_CROSSING * crossings + _COST_OF_DOUBT * doubtful


def _boxes(centres: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.hstack([centres - size / 2, centres + size / 2])


def _overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the boxes that overlap any of the `others`."""
    left, bottom, right, top = boxes.T[:, :, None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    return (across & (bottom < others[:, 3]) & (top > others[:, 1])).any(axis=1)
