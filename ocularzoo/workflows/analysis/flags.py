"""Reasons to doubt a row. Each has a code to filter by, and a cause in words."""

from collections.abc import Mapping, Sequence

from ocularzoo.imaging.plausibility import NO_CUP, NO_DISC
from ocularzoo.imaging.quality import LIMITS, Quality

FLAGS = {
    "not_fundus": "The picture is blank, greyscale, or unlike a fundus photograph",
    "low_quality": f"The quality score is below {LIMITS.score}",
    "blur": "The vessels' edges are blurred",
    "exposure": "Much of the field is too dark or washed out",
    "few_vessels": "Hardly any vessel tree, or under three arteries or veins in zone B",
    "implausible_disc": "No disc or cup, or a disc with an unusual shape, size or place",
    "implausible_avr": "An AVR that no eye has, as when arteries and veins are confused",
    "zone_out_of_frame": "Less than half of zone B is in view",
    "laterality": "The name, the table or the DICOM tag gives the other eye",
    "scale": "The scale implies a disc that no eye has, or the pixels are not square",
    "synthetic_model": "A model was trained on generated images",
}
_FEWEST_VESSELS = 3
_POSSIBLE_AVR = (0.35, 1.2)
_LEAST_ZONE_IN_VIEW = 0.5
# From 20 to 60 degree cameras. The fovea lies 2.5 diameters from an average disc.
_DISC_SHARE_OF_FIELD = (0.06, 0.36)
_DISC_FOVEA_DIAMETERS = (1.6, 4.2)


def picture_flags(
    fundus_doubts: Sequence[str],
    model_doubts: Sequence[str],
    doubts: Mapping[str, Sequence[str]],
    quality: Quality,
    values: Mapping[str, float],
) -> dict[str, str]:
    """`doubts` are those of each role's result, which repeat the first two arguments."""

    def own(role: str) -> list[str]:
        return [doubt for doubt in doubts[role] if doubt not in (*fundus_doubts, *model_doubts)]

    causes = {
        "not_fundus": fundus_doubts,
        **_quality_causes(quality),
        "few_vessels": own("vessels") or _calibre_causes(values),
        "implausible_disc": own("disc-cup") or _disc_causes(values),
        "implausible_avr": _avr_causes(values["avr"]),
        "zone_out_of_frame": _zone_causes(values),
        "synthetic_model": model_doubts,
    }
    # Whatever else is wrong with a cat is beside the point.
    codes = ("not_fundus", "synthetic_model") if fundus_doubts else causes
    return {code: "; ".join(causes[code]) for code in codes if causes[code]}


def _quality_causes(quality: Quality) -> dict[str, list[str]]:
    exposure = {
        "too dark": quality.dark > LIMITS.dark,
        "washed out": quality.bright > LIMITS.bright,
    }
    return {
        "low_quality": [f"the image quality is low ({quality.score:.2f})"]
        * (quality.score < LIMITS.score),
        "blur": ["the picture is blurred"] * (quality.sharpness < LIMITS.sharpness),
        "exposure": [f"much of the picture is {how}" for how, is_so in exposure.items() if is_so],
    }


def _calibre_causes(values: Mapping[str, float]) -> list[str]:
    arteries, veins = values["crae_vessels"], values["crve_vessels"]
    if not values["zone_b_coverage"] > 0 or (arteries >= _FEWEST_VESSELS <= veins):
        return []
    return [f"fewer than {_FEWEST_VESSELS} arteries or veins were found across zone B"]


def _disc_causes(values: Mapping[str, float]) -> list[str]:
    share = values["disc_diameter_px"] / values["field_diameter_px"]
    if not share > 0:
        return [NO_DISC]
    if not _DISC_SHARE_OF_FIELD[0] <= share <= _DISC_SHARE_OF_FIELD[1]:
        return [f"the optic disc spans {share:.0%} of the field of view"]
    distance = values["disc_fovea_distance_diameters"]
    if distance < _DISC_FOVEA_DIAMETERS[0] or distance > _DISC_FOVEA_DIAMETERS[1]:
        return [f"the fovea lies {distance:.1f} disc diameters from the disc, not about 2.5"]
    return [] if values["cdr_vertical"] > 0 else [NO_CUP]


def _avr_causes(avr: float) -> list[str]:
    is_odd = avr < _POSSIBLE_AVR[0] or avr > _POSSIBLE_AVR[1]
    return [f"the AVR is {avr:.2f}, so arteries and veins may be confused"] if is_odd else []


def _zone_causes(values: Mapping[str, float]) -> list[str]:
    share = values["zone_b_coverage"]
    return [f"only {share:.0%} of zone B is in view"] if share < _LEAST_ZONE_IN_VIEW else []
