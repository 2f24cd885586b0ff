"""Put the pixels of a mask's skeleton in order along each segment."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_array

from ocularzoo.biomarkers.thinning import thin

# A twig is a bump on a vessel's edge if it is shorter than this many radii of that vessel.
_TWIG_RADII = 1.6


@dataclass(frozen=True)
class Skeleton:
    """N pixels, segment after segment. A segment runs between two junctions or free ends.

    Attributes:
        points: Nx2 (x, y).
        segment: The segment of each point, counted from 0.
        radius: The distance from each point to the background.
        junction_radius: Sx2, the radius of the junction at each end of a segment; 0 if it is free.
    """

    points: np.ndarray
    segment: np.ndarray
    radius: np.ndarray
    junction_radius: np.ndarray


def trace_skeleton(mask: np.ndarray) -> Skeleton:
    """Trace an HxW boolean mask, without recursion."""
    padded = np.pad(mask, 1)
    pixels, radius = thin(padded)
    edges = _edges(pixels, padded.shape)
    edges = edges[:, ~_twigs(edges, radius)[edges].any(axis=0)]

    inner, part, beside = _split_at_junctions(edges, radius)
    order = _walk(inner, part)
    starts = np.diff(part[order], prepend=-1) != 0
    ends = np.column_stack([order[starts], order[np.roll(starts, -1)]])
    y, x = np.divmod(pixels[order], padded.shape[1])
    return Skeleton(np.column_stack([x, y]) - 1.0, starts.cumsum() - 1, radius[order], beside[ends])


def _edges(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """2xE pairs of neighbours. A diagonal that merely cuts a corner would fake a junction."""
    width = shape[1]
    number = np.full(shape[0] * width, -1, np.int32)
    number[pixels] = np.arange(len(pixels))
    left, right, below, below_left, below_right = (
        number[pixels + step] for step in (-1, 1, width, width - 1, width + 1)
    )
    below_left[(below >= 0) | (left >= 0)] = -1
    below_right[(below >= 0) | (right >= 0)] = -1
    neighbours = np.stack([right, below, below_left, below_right])
    found = neighbours >= 0
    return np.stack([np.nonzero(found)[1], neighbours[found]])


def _graph(edges: np.ndarray, count: int) -> csr_array:
    return csr_array((np.ones(edges.shape[1]), (edges[0], edges[1])), shape=(count, count))


def _split_at_junctions(
    edges: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges within segments; per pixel its segment, and the radius of a junction beside it."""
    count = len(radius)
    is_junction = np.bincount(edges.ravel(), minlength=count) > 2
    touching = is_junction[edges].any(axis=0)
    beside = np.zeros(count)
    beside[edges[:, touching]] = radius[edges[::-1, touching]]
    inner = edges[:, ~touching]
    return inner, csgraph.connected_components(_graph(inner, count), directed=False)[1], beside


def _twigs(edges: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Whether each pixel lies on a short dead end."""
    _, part, beside = _split_at_junctions(edges, radius)
    is_end = np.bincount(edges.ravel(), minlength=len(radius)) == 1
    dead_end = np.bincount(part, is_end) == 1
    return (dead_end & (np.bincount(part) < _TWIG_RADII * np.bincount(part, beside) + 1))[part]


def _walk(edges: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The pixels of every open segment, from one of its ends to the other."""
    count = len(part)
    ends = np.flatnonzero(np.bincount(edges.ravel(), minlength=count) == 1)
    starts = ends[np.unique(part[ends], return_index=True)[1]]
    # One search from an extra node that is joined to every start visits each segment in order.
    joined = np.hstack([edges, [np.full(len(starts), count), starts]]).astype(np.int32)
    visited = csgraph.breadth_first_order(_graph(joined, count + 1), count, False, False)[1:]
    return visited[np.argsort(part[visited], kind="stable")]
