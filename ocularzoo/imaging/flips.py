"""The views that test-time augmentation averages."""

# Axes of an ...xHxW array: none, left-right, up-down, both. Each flip is its own inverse.
FLIP_AXES: tuple[tuple[int, ...], ...] = ((), (-1,), (-2,), (-2, -1))
