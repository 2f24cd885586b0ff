"""A paragraph for a paper's methods: versions, weights, settings and definitions."""

import platform
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version

from ocularzoo import __version__
from ocularzoo.imaging.quality import LIMITS
from ocularzoo.workflows.analysis.pairs import HIGHEST_CDR, LARGEST_CDR_GAP
from ocularzoo.workflows.analysis.settings import Settings
from ocularzoo.zoo.entry import Entry

_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "openvino": "OpenVINO", "torch": "PyTorch"}
_DEFINITIONS = (
    "Zones B and C span 2 to 3 and 2 to 5 disc radii from the disc's centre; the radius is that "
    "of a circle with the disc's area. Cup-to-disc ratios are ratios of extents. Density is the "
    "vessels' share of a region inside the field of view. Widths were taken at sub-pixel "
    "precision, across smoothed centrelines and away from junctions, and averaged by length. "
    "CRAE and CRVE follow Knudtson et al. (2003), from the six widest distinct vessels that cross "
    "zone B. Tortuosity (arc over chord) and curvature (Hart et al., 1999) are medians, and "
    "tortuosity density (Grisan et al., 2008) is a length-weighted mean, over the segments "
    "between junctions that are longer than 2% of the field's diameter. "
    "The fractal dimension was counted on the mask, with the smallest "
    "square centred on it cut into 4 to 128 boxes a side. Fields wider than 1,280 px were traced "
    "and box-counted at 1,024 px; widths and positions always come from the full-size masks."
)


def model_label(settings: Settings) -> str:
    """What the `model` column says: each model with the start of its weights' SHA-256."""
    entries = settings.entries().values()
    names = (f"{entry.name}@{entry.weights.sha256[:8]}" for entry in entries if entry.weights)
    return " ".join([__version__, *names]) + " --tta" * settings.tta


def methods_text(
    settings: Settings, counts: Mapping[str, Counter[str]], classifier: Entry | None
) -> str:
    """`counts` tallies the table's `status`, `model`, `scale_source` and `corrected` columns."""
    libraries = ", ".join(f"{name} {version(package)}" for package, name in _LIBRARIES.items())
    models = ", ".join(
        f"{entry.name} (weights SHA-256 {entry.weights.sha256})"
        for entry in settings.entries().values()
        if entry.weights
    )
    statuses = counts["status"]
    sentences = [
        f"{statuses.total():,} fundus photograph(s) were analysed with OcularZoo {__version__} "
        f"(Python {platform.python_version()}, {libraries}).",
        f"The models were {models}.",
        f"Vessels were segmented {'as the mean of four flips' if settings.tta else 'in one pass'}.",
        _DEFINITIONS,
        f"Photographs with a quality score under {LIMITS.score}, or with another doubt, were "
        f"flagged and kept: {statuses['flagged']:,} were flagged, and {statuses['failed']:,} "
        "could not be analysed.",
        f"Glaucoma risk is a vertical cup-to-disc ratio above {HIGHEST_CDR}, or a difference "
        f"between the eyes above {LARGEST_CDR_GAP}.",
    ]
    if classifier and classifier.weights:
        sentences.append(
            f"The patients' probabilities come from {classifier.name} (weights SHA-256 "
            f"{classifier.weights.sha256}), which draws its own masks at its own size."
        )
    if scales := counts["scale_source"]:
        sources = ", ".join(f"{source} ({count:,})" for source, count in scales.items())
        sentences.append(f"The source of the scale in microns was: {sources}.")
    if corrected := counts["corrected"].total():
        sentences.append(f"The masks of {corrected:,} photograph(s) were corrected by the user.")
    for label, count in counts["model"].items():
        if label != model_label(settings):
            sentences.append(f"{count:,} row(s) come from an earlier run, with {label}.")
    return " ".join(sentences)
