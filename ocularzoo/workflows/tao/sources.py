"""What a report says of the models and texts behind it."""

from dataclasses import dataclass
from pathlib import Path

from ocularzoo.zoo.entry import Entry

_OWN_MASKS = "your masks"


@dataclass(frozen=True)
class Sources:
    """`warnings` stand on every page."""

    model: str
    classes: list[str]
    warnings: list[str]
    limits: list[str]
    corpus: str
    narrator: str | None


def sources_of(
    parts: Entry,
    anomalies: Entry | None,
    classes: list[str],
    corpus: Path | None,
    narrator: str | None,
) -> Sources:
    """No folder of the user's machine is named."""
    model = anomalies.name if anomalies else _OWN_MASKS
    origin = f"Unless masks were given, {parts.name} found the sclera and the iris."
    return Sources(
        model,
        classes,
        [warning for entry in (parts, anomalies) if entry for warning in _warnings(entry)],
        [" ".join([origin, *parts.limits[:1]]), f"The findings are from {model}."],
        "your texts" if corpus else "OcularZoo's notes on its findings and method",
        narrator and (narrator if "://" in narrator else Path(narrator).name),
    )


def _warnings(entry: Entry) -> list[str]:
    warnings = []
    if entry.status == "synthetic":
        warnings.append(
            f"{entry.name} was trained on generated images, so these results only demonstrate "
            "the pipeline"
        )
    if entry.preprocessing.get("fundus", True):
        warnings.append(f"{entry.name} was made for the fundus, and not for the outer eye")
    return warnings
