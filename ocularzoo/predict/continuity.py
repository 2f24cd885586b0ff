"""Let each stretch of vessel vote on its class, since it cannot change between junctions."""

from collections.abc import Mapping

import cv2
import numpy as np

from ocularzoo.biomarkers.skeleton import trace_skeleton

# The rest is the pixel's own, which keeps apart an artery and a vein that run side by side.
_SEGMENT_SHARE = 0.5
_SUREST = 0.99
_CROSSING = 0.5


def vote_along_vessels(
    probabilities: Mapping[str, np.ndarray], vessels: np.ndarray
) -> dict[str, np.ndarray]:
    """Move each HxW probability towards the mean of the nearest segment of a boolean mask."""
    skeleton = trace_skeleton(vessels)
    if not len(skeleton.segment):
        return dict(probabilities)
    x, y = skeleton.points.astype(int).T
    off_line = np.ones(vessels.shape, np.uint8)
    off_line[y, x] = 0
    distance, labels = cv2.distanceTransformWithLabels(
        off_line, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest: np.ndarray = np.asarray(labels, np.int32)
    segment_of = np.zeros(len(x) + 1, int)
    segment_of[nearest[y, x]] = skeleton.segment

    channels = np.stack(list(probabilities.values()))
    is_crossing = (channels > _CROSSING).all(axis=0) & (channels.sum(axis=0) > 1.2)
    near = cv2.dilate(vessels.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    voters = near & ~is_crossing & (distance <= skeleton.radius.max() + 1)
    segments, sizes = segment_of[nearest[voters]], np.bincount(skeleton.segment)
    for channel in channels:
        own, on_line = _logit(channel[voters]), _logit(channel[y, x])
        shared = np.bincount(skeleton.segment, on_line) / sizes
        channel[voters] = 1 / (1 + np.exp(-own - _SEGMENT_SHARE * (shared[segments] - own)))
    return dict(zip(probabilities, channels, strict=True))


def _logit(probability: np.ndarray) -> np.ndarray:
    clipped = probability.clip(1 - _SUREST, _SUREST)
    return np.log(clipped / (1 - clipped))
