"""The measures of one vessel mask, over the whole field and over the zones around the disc."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.biomarkers.calibre import BRANCHING, central_equivalent, widest_vessels
from ocularzoo.biomarkers.centrelines import Centrelines, trace_centrelines
from ocularzoo.biomarkers.columns import EQUIVALENTS, ZONES, equivalent_prefix
from ocularzoo.biomarkers.curves import lengths
from ocularzoo.biomarkers.fractal import fractal_dimension
from ocularzoo.biomarkers.grid import Grid
from ocularzoo.biomarkers.tortuosity import tortuosities
from ocularzoo.imaging.circle import Circle

_RIM_REACH = 0.25  # in disc radii


@dataclass(frozen=True)
class Field:
    """The field of view and its zones, as coverage from 0 to 255 on the grid."""

    grid: Grid
    disc: Circle | None
    regions: dict[str, np.ndarray]

    @classmethod
    def lay_out(cls, grid: Grid, fov: np.ndarray, disc: Circle | None) -> Field:
        """`fov` is HxW uint8 of 0 and 255. Regions are named by their columns' prefix."""
        regions = {"": grid.shrink(fov)}
        if disc:
            regions |= {zone: regions[""] & grid.ring(disc, radii) for zone, radii in ZONES.items()}
        return cls(grid, disc, regions)

    def at_rim(self, points: np.ndarray) -> np.ndarray:
        """Whether the field ends just beyond each of Nx2 (x, y) points, as seen from the disc."""
        assert self.disc is not None
        offsets = points - (self.disc.x, self.disc.y)
        steps = offsets * (_RIM_REACH * self.disc.radius / lengths(offsets).clip(1))[:, None]
        cells = self.grid.to_cells(points + steps).round().astype(int)
        x, y = (cells.clip(-1, (self.grid.width, self.grid.height)) + 1).T
        return np.pad(self.regions[""], 1)[y, x] < 128

    def coverage(self) -> dict[str, float]:
        """The share of each zone that lies in view."""
        if self.disc is None:
            return {}
        disc_cells = math.pi * (self.disc.radius / self.grid.step_px) ** 2
        return {
            f"{zone}coverage": min(
                _cells(self.regions[zone]) / (disc_cells * (outer**2 - inner**2)), 1
            )
            for zone, (inner, outer) in ZONES.items()
        }


def vessel_measures(kind: str, mask: np.ndarray, field: Field) -> dict[str, float]:
    """`mask` is HxW uint8 of 0 and 255, and lies within the field of view."""
    grid, disc = field.grid, field.disc
    shrunk = grid.shrink(mask)
    lines = trace_centrelines(mask, shrunk, grid)
    values: dict[str, float] = {}
    for zone, region in field.regions.items():
        if not (area := _cells(region)):
            continue
        covered = cv2.min(shrunk, region)
        measures = {
            "density": _cells(covered) / area,
            "fractal_dimension": fractal_dimension(covered > 70),
        }
        if lines:
            chosen = np.ones(len(lines.points), bool)
            if zone and disc:
                outwards = lengths(lines.points - (disc.x, disc.y)) / disc.radius
                chosen = (outwards >= ZONES[zone][0]) & (outwards <= ZONES[zone][1])
                if kind in EQUIVALENTS:
                    part = _parts(covered, grid.to_cells(lines.points)) * chosen
                    widths = widest_vessels(lines, part, field.at_rim(lines.points), disc)
                    name = equivalent_prefix(zone) + EQUIVALENTS[kind]
                    values[f"{name}_px"] = central_equivalent(widths, BRANCHING[kind])
                    values[f"{name}_vessels"] = len(widths)
            measures["width_px"] = _mean_width(lines, chosen)
            measures |= tortuosities(lines, chosen, grid.unit_px)
        values |= {f"{zone}{kind}_{name}": value for name, value in measures.items()}
    return values


def _cells(coverage: np.ndarray) -> float:
    return cv2.sumElems(coverage)[0] / 255


def _parts(covered: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The connected piece of mask under each of Nx2 (x, y) cells."""
    labels = cv2.connectedComponents((covered > 70).view(np.uint8))[1]
    # The end of a centreline lies on the very edge of its mask.
    nearby = cv2.dilate(labels.astype(np.float32), np.ones((5, 5), np.uint8))
    x, y = cells.round().clip(0, np.array(covered.shape[::-1]) - 1).astype(int).T
    return np.where(labels[y, x], labels[y, x], nearby[y, x]).astype(int)


def _mean_width(lines: Centrelines, chosen: np.ndarray) -> float:
    chosen = chosen & lines.clear
    length = lines.step[chosen].sum()
    return float(lines.width[chosen] @ lines.step[chosen] / length) if length else math.nan
