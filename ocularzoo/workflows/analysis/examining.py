"""The analysis of one photograph: four models, the measurements and the doubts."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocularzoo.biomarkers.columns import PIXEL_COLUMNS, ZONES
from ocularzoo.biomarkers.measuring import measure
from ocularzoo.errors import InputError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.masks import encode_mask
from ocularzoo.imaging.overlay import draw_overlay, encode_jpeg
from ocularzoo.imaging.photo import Photo, read_photo
from ocularzoo.imaging.plausibility import BARE_DISC, NO_CUP, is_bare
from ocularzoo.imaging.quality import assess_quality
from ocularzoo.imaging.shapes import largest_part
from ocularzoo.predict.base import Predictor, Scene
from ocularzoo.predict.loading import check_task, make_predictor
from ocularzoo.predict.runtimes import load_runtime
from ocularzoo.workflows.analysis.flags import picture_flags
from ocularzoo.workflows.analysis.settings import ROLES, Settings
from ocularzoo.workflows.results import Row, as_cells

_BASE_ROLES = {"artery-vein": "vessels", "disc-cup": "landmarks"}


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
        self.models: dict[str, Predictor[Any]] = {}
        for role, entry in settings.entries().items():
            check_task(entry)
            base = self.models.get(_BASE_ROLES.get(role, "")) if entry.builds_on else None
            runtime = load_runtime(entry, settings.device, callers)
            self.models[role] = make_predictor(entry, runtime, base)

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
        found = {
            role: model.predict_scenes([scene], self.tta)[0] for role, model in self.models.items()
        }
        landmarks, vessels = found["landmarks"], found["vessels"]
        masks: dict[str, Any] = {
            name: corrected[name] if name in corrected else found[role].masks[name]
            for role in ("vessels", *_BASE_ROLES)
            for name in ROLES[role]
        }
        fovea, side = landmarks.fovea, landmarks.laterality
        if vessels.doubts and not masks["disc"].any():
            fovea = None  # with nothing to go by, the model guesses the middle
        bare_disc = is_bare(masks["disc"], masks["vessel"])
        if vessels.doubts and bare_disc and "cup" not in corrected:
            masks["cup"] = np.zeros_like(masks["cup"])  # and draws an average cup into any glow
        if "disc" in corrected and fovea and (moved := Circle.of(largest_part(masks["disc"]))):
            side = "L" if fovea.x > moved.x else "R"
        values = measure(
            **masks, fov=scene.fov.mask(), fovea=fovea and (fovea.x, fovea.y), laterality=side
        )
        quality = assess_quality(
            photo.rgb, vessels.canvas_probabilities["vessel"], vessels.placement
        )
        row = as_cells(
            {"quality": quality.score, "laterality": side or ""}
            | {name: values[name] for name in PIXEL_COLUMNS}
        )
        doubts = {role: result.doubts for role, result in found.items()}
        if "disc" in corrected:
            doubts["disc-cup"] = []
        elif "cup" in corrected:
            doubts["disc-cup"] = [doubt for doubt in doubts["disc-cup"] if doubt != NO_CUP]
        if bare_disc:
            doubts["disc-cup"] = [*doubts["disc-cup"], BARE_DISC]
        row["_flags"] = picture_flags(
            scene.fundus_doubts,
            [doubt for model in self.models.values() for doubt in model.model_doubts()],
            doubts,
            quality,
            values,
        )
        row["_tagged_side"], row["_spacing_mm"] = photo.laterality, photo.pixel_spacing_mm
        x, y, radius = values["disc_x"], values["disc_y"], values["disc_diameter_px"] / 2
        rings = [Circle(x, y, radius * bound) for bound in ZONES["zone_b_"] if radius > 0]
        shown = {name: mask for name, mask in masks.items() if name != "vessel"}
        return row, masks, draw_overlay(photo.rgb, shown, circles=rings, cross=fovea)
