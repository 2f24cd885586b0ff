"""The analysis of one photograph: four models, the measurements and the doubts."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from ocularzoo.biomarkers.columns import PIXEL_COLUMNS, ZONES
from ocularzoo.errors import InputError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.overlay import draw_overlay, encode_jpeg
from ocularzoo.imaging.photo import Photo, read_photo
from ocularzoo.imaging.plausibility import BARE_DISC, NO_CUP
from ocularzoo.imaging.quality import assess_quality
from ocularzoo.predict.anatomy import Anatomist
from ocularzoo.predict.base import Scene, model_doubts
from ocularzoo.predict.runtimes import load_runtime
from ocularzoo.workflows.analysis.flags import picture_flags
from ocularzoo.workflows.analysis.settings import Settings
from ocularzoo.workflows.cells import Row, as_cells


@dataclass(frozen=True)
class Findings:
    """`row` holds all that the photograph itself tells. `masks` are PNG, and `overlay` is JPEG."""

    row: Row
    masks: dict[str, bytes]
    overlay: bytes


class Examiner:
    """The loaded models of an analysis. Up to `callers` threads may share it."""

    def __init__(self, settings: Settings, callers: int = 1) -> None:
        self.tta = settings.tta
        load = partial(load_runtime, device=settings.device, callers=callers)
        self.anatomist = Anatomist(settings.entries(), load)

    def __call__(self, content: bytes, corrected: Mapping[str, np.ndarray]) -> Findings:
        """Examine a file's content. `corrected` masks are measured in place of the models'."""
        row, masks, overlay = self.examine(read_photo(io.BytesIO(content)), corrected)
        encoded = {name: encode_mask(mask) for name, mask in masks.items() if name not in corrected}
        return Findings(row, encoded, encode_jpeg(overlay))

    def examine(
        self, photo: Photo, corrected: Mapping[str, np.ndarray]
    ) -> tuple[Row, dict[str, np.ndarray], np.ndarray]:
        """The row, the boolean masks and the RGB overlay."""
        for name, mask in corrected.items():
            if mask.shape != photo.rgb.shape[:2]:
                sizes = (f"{shape[1]} x {shape[0]}" for shape in (mask.shape, photo.rgb.shape))
                raise InputError(
                    f"the corrected {name} mask is {', but the photograph is '.join(sizes)}"
                )
        scene = Scene(photo.rgb)
        anatomy = self.anatomist(scene, self.tta, corrected)
        masks, values, vessels = anatomy.masks, anatomy.values, anatomy.found["vessels"]
        quality = assess_quality(
            photo.rgb, vessels.canvas_probabilities["vessel"], vessels.placement
        )
        row = as_cells(
            {
                "quality": quality.score,
                "laterality": anatomy.side or "",
                **{name: values[name] for name in PIXEL_COLUMNS},
            }
        )
        doubts = {role: result.doubts for role, result in anatomy.found.items()}
        if "disc" in corrected:
            doubts["disc-cup"] = []
        elif "cup" in corrected:
            doubts["disc-cup"] = [doubt for doubt in doubts["disc-cup"] if doubt != NO_CUP]
        if anatomy.bare_disc:
            doubts["disc-cup"] = [*doubts["disc-cup"], BARE_DISC]
        row["_flags"] = picture_flags(
            scene.fundus_doubts,
            [
                doubt
                for model in self.anatomist.models.values()
                for doubt in model_doubts(model.entry)
            ],
            doubts,
            quality,
            values,
        )
        row["_tagged_side"], row["_spacing_mm"] = photo.laterality, photo.pixel_spacing_mm
        x, y, radius = values["disc_x"], values["disc_y"], values["disc_diameter_px"] / 2
        rings = [Circle(x, y, radius * bound) for bound in ZONES["zone_b_"] if radius > 0]
        shown = {name: mask for name, mask in masks.items() if name != "vessel"}
        return row, masks, draw_overlay(photo.rgb, shown, circles=rings, cross=anatomy.fovea)
