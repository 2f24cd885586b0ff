"""Smooth many curves at once. They lie end to end in one array, with a segment number per point."""

import numpy as np


def smooth(points: np.ndarray, segment: np.ndarray, sigma: float) -> tuple[np.ndarray, ...]:
    """Position, velocity and acceleration (each Nx2) of a parabola fitted around every point.

    Neighbours weigh in by a Gaussian of `sigma` points. Unlike a blur, the fit neither shrinks
    a bend nor pulls the ends in.
    """
    reach = int(2.5 * sigma) + 1
    slots = np.arange(len(points)) + reach * segment  # gaps keep the segments apart
    spread = np.zeros((3, slots[-1] + 1 + 2 * reach))
    spread[0, slots + reach], spread[1:, slots + reach] = 1, points.T
    offsets = np.arange(-reach, reach + 1.0) / sigma
    weights = np.exp(-(offsets**2) / 2)

    def sums(row: np.ndarray, powers: int) -> np.ndarray:
        return np.array(
            [np.correlate(row, weights * offsets**power)[slots] for power in range(powers)]
        )

    m0, m1, m2, m3, m4 = sums(spread[0], 5)
    y0, y1, y2 = np.stack([sums(row, 3) for row in spread[1:]], axis=1)
    # Cramer's rule on the normal equations; a batched solver takes ten times as long.
    a, b, c = m2 * m4 - m3**2, m2 * m3 - m1 * m4, m1 * m3 - m2**2
    d, e, f = m0 * m4 - m2**2, m1 * m2 - m0 * m3, m0 * m2 - m1**2
    determinant = m0 * a + m1 * b + m2 * c
    position = (a * y0 + b * y1 + c * y2) / determinant
    velocity = (b * y0 + d * y1 + e * y2) / (determinant * sigma)
    acceleration = 2 * (c * y0 + e * y1 + f * y2) / (determinant * sigma**2)
    return position.T, velocity.T, acceleration.T


def runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last index of each run of equal labels, which are never negative."""
    return np.flatnonzero(np.diff(labels, prepend=-1)), np.flatnonzero(np.diff(labels, append=-1))


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[:, 0], vectors[:, 1])


def distance_along(points: np.ndarray) -> np.ndarray:
    """The running length of the path. Only differences within one segment have a meaning."""
    return np.concatenate([[0], lengths(np.diff(points, axis=0)).cumsum()])
