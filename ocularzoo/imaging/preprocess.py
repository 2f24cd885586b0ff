"""From a photograph to a network's square input, and from its output back to the photograph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import cv2
import numpy as np

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.enhance import MID_GREY, normalise_contrast, stretch_levels, unsharp_mask
from ocularzoo.imaging.fov import Box, FieldOfView, find_field_of_view
from ocularzoo.imaging.resize import resize

Enhancement = Literal["none", "usm", "contrast", "levels"]
MAX_SIZE_PX = 8192
_SIGMA_REFERENCE_PX = 512
_SAMPLE_ROW = 8192


@dataclass(frozen=True)
class Placement:
    """Where the box around a photograph's field of view lies on the square canvas."""

    fov: FieldOfView
    target: Box
    canvas_px: int

    def onto_canvas(self, content: np.ndarray, fill: float) -> np.ndarray:
        """Surround an array of the target's size with `fill`."""
        canvas = np.full((self.canvas_px, self.canvas_px, *content.shape[2:]), fill, content.dtype)
        canvas[self.target.slices] = content
        return canvas

    def without_padding(self, probabilities: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Zero each canvas around the photograph, where no label has ever taught the network."""
        inside = self.target.slices
        return {name: self.onto_canvas(p[inside], 0) for name, p in probabilities.items()}

    def in_view(self, point: np.ndarray) -> bool:
        """Whether (x, y) on the canvas lies in the field of view."""
        centre = self.restore_circle(Circle(point[0] - 0.5, point[1] - 0.5, 0))
        return self.fov.depth_at(centre.x, centre.y) >= 0

    def restore_circle(self, circle: Circle) -> Circle:
        """Map a circle from the canvas to the photograph."""
        box, target = self.fov.box, self.target
        across, down = box.width / target.width, box.height / target.height
        return Circle(
            (circle.x + 0.5 - target.left) * across + box.left - 0.5,
            (circle.y + 0.5 - target.top) * down + box.top - 0.5,
            circle.radius * across,
        )

    def sample(self, probability: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """A canvas' values at flat indices into the photograph. Cheaper than `restore` for few."""
        box, target = self.fov.box, self.target
        # OpenCV samples no more than 32,767 points to a row.
        rows = np.resize(pixels.astype(np.int32), (len(pixels) // _SAMPLE_ROW + 1, _SAMPLE_ROW))
        y, x = np.array(np.divmod(rows, self.fov.frame.width), np.float32)
        x = (x + (0.5 - box.left)) * (target.width / box.width) - 0.5
        y = (y + (0.5 - box.top)) * (target.height / box.height) - 0.5
        content = probability[target.slices]
        values = cv2.remap(content, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return values.ravel()[: len(pixels)]

    def restore(self, probability: np.ndarray, threshold: float | None = None) -> np.ndarray:
        """Map one class's probabilities from the canvas to the photograph; 0 outside the field.

        With `threshold`, return the boolean mask instead.
        """
        box, frame = self.fov.box, self.fov.frame
        inside = resize(probability[self.target.slices], box.width, box.height)
        inside = inside if threshold is None else inside > threshold
        restored = np.zeros((frame.height, frame.width), inside.dtype)
        np.multiply(inside, self.fov.mask(box), out=restored[box.slices])
        return restored


@dataclass(frozen=True)
class Preprocessing:
    """The settings that a config trains with and its zoo entry records.

    Attributes:
        size: Side of the square canvas in pixels.
        fundus: Crop to the field of view, and expect a colour fundus photograph.
        enhance: `usm` is W-Net+'s unsharp mask, and `contrast` also evens out exposure and
            has no halo at the rim. `levels` only stretches the range of each channel.
        sigma: The blur that the enhancement subtracts, in pixels at a size of 512.
        disc_window: Show only a square of this many disc diameters around the optic disc.
        stretch: Fill the canvas, as HD-DinoMoE does, where otherwise the aspect ratio is kept.
    """

    size: int
    fundus: bool = True
    enhance: Enhancement = "none"
    sigma: float = 10
    disc_window: float | None = None
    stretch: bool = False

    def __post_init__(self) -> None:
        if self.enhance not in get_args(Enhancement):
            choices = ", ".join(get_args(Enhancement))
            raise OcularZooError(f"enhance is {self.enhance!r}; choose one of {choices}")
        if not isinstance(self.size, int) or not 16 <= self.size <= MAX_SIZE_PX:
            raise OcularZooError(f"size is {self.size!r}; give 16 to {MAX_SIZE_PX} pixels")
        if not 1 <= self.sigma <= _SIGMA_REFERENCE_PX:
            raise OcularZooError(f"sigma is {self.sigma!r}; give 1 to {_SIGMA_REFERENCE_PX}")
        if self.disc_window is not None and not 1 <= self.disc_window <= 20:
            raise OcularZooError(f"disc_window is {self.disc_window!r}; give 1 to 20 diameters")

    def __call__(
        self, rgb: np.ndarray, *, fov: FieldOfView | None = None, disc: Circle | None = None
    ) -> tuple[np.ndarray, Placement]:
        """Turn HxWx3 uint8 RGB into a size x size x 3 uint8 canvas.

        A `fov` that is already known saves finding it. A `disc_window` needs the `disc`.
        """
        if self.disc_window:
            placement = self._around(disc, self.disc_window, FieldOfView.whole(rgb).frame)
        elif self.fundus:
            placement = self._fitted(fov or find_field_of_view(rgb))
        else:
            placement = self._fitted(FieldOfView.whole(rgb))
        box, target = placement.fov.box, placement.target
        enlarge = cv2.INTER_LINEAR if self.stretch else cv2.INTER_CUBIC
        content = resize(rgb[box.slices], target.width, target.height, enlarge=enlarge)
        if self.enhance in ("none", "levels"):
            content = stretch_levels(content) if self.enhance == "levels" else content
            return placement.onto_canvas(content, 0), placement
        sigma_px = self.size * self.sigma / _SIGMA_REFERENCE_PX
        if self.enhance == "usm":
            content = unsharp_mask(content, sigma_px)
        else:
            lit = _lit(content) if self.disc_window else placement.fov.mask(box, content.shape)
            content = normalise_contrast(content, sigma_px, lit)
        return placement.onto_canvas(content, MID_GREY), placement

    def _fitted(self, fov: FieldOfView) -> Placement:
        if self.stretch:
            return Placement(fov, Box(0, 0, self.size, self.size), self.size)
        box = fov.box
        scale = self.size / max(box.width, box.height)
        width, height = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
        target = Box((self.size - width) // 2, (self.size - height) // 2, width, height)
        return Placement(fov, target, self.size)

    def _around(self, disc: Circle | None, diameters: float, frame: Box) -> Placement:
        if disc is None:
            raise OcularZooError("disc_window needs the disc's place: put LocateDisc before it")
        side = max(round(2 * disc.radius * diameters), 2)
        frame_size = np.array([frame.width, frame.height])
        centre = np.clip((disc.x + 0.5, disc.y + 0.5), 1, frame_size - 1)
        start = np.round(centre - side / 2).astype(int)
        corners = np.clip([start, start + side], 0, frame_size)
        (left, top), (right, bottom) = np.round((corners - start) * self.size / side).astype(int)
        target = Box(int(left), int(top), max(int(right - left), 1), max(int(bottom - top), 1))
        return Placement(FieldOfView.between(corners[0], corners[1], frame), target, self.size)


def _lit(content: np.ndarray) -> np.ndarray:
    """All but the black border, which a window around the disc may reach."""
    red = content[..., 0]
    return red > 0.12 * np.median(red[::4, ::4])
