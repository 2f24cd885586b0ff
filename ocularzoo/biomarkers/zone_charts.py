"""Charts that divide the sclera into zones by their angle around the pupil."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import read_file

_SHIPPED = Path(__file__).with_name("charts")
DEFAULT_CHART = "anatomical"


@dataclass(frozen=True)
class Zone:
    """From `start`, clockwise over `span` degrees. 0 is the top of the picture.

    `label` is its short name in a drawing, and `terms` are further words to search texts for.
    """

    name: str
    start: float
    span: float
    label: str
    terms: str = ""


@dataclass(frozen=True)
class Division:
    """If it is `mirrored`, the angles are those of a left eye, and run the other way in a right."""

    name: str
    mirrored: bool
    zones: tuple[Zone, ...]

    def start_in(self, zone: Zone, eye: str) -> float:
        """Where a zone starts in the picture of the eye `L` or `R`."""
        return (-zone.start - zone.span) % 360 if self.mirrored and eye == "R" else zone.start


@dataclass(frozen=True)
class Chart:
    title: str
    notice: str
    divisions: tuple[Division, ...]


def shipped_charts() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yml"))


def load_chart(source: str | Path) -> Chart:
    """A shipped chart by its name, or a YAML file. Raises InputError with the fault."""
    path = _SHIPPED / f"{source}.yml" if source in shipped_charts() else Path(source)
    try:
        content = yaml.safe_load(read_file(path))
        divisions = tuple(map(_division, content["divisions"]))
        _require_distinct(divisions)
        return Chart(_text(content["title"]), _text(content.get("notice") or ""), divisions)
    except KeyError as error:
        raise InputError(f"The chart {source} lacks the field {error}") from error
    except (InputError, yaml.YAMLError, TypeError, ValueError, AttributeError) as error:
        choices = ", ".join(shipped_charts())
        raise InputError(f"{source} is no chart: {error}. Give {choices} or a YAML file") from error


def _division(fields: dict[str, Any]) -> Division:
    if not isinstance(fields["mirrored"], bool):
        raise ValueError("mirrored must be true or false")
    zones = tuple(map(_zone, fields["zones"]))
    _require_distinct(zones)
    return Division(_text(fields["name"]), fields["mirrored"], zones)


def _zone(fields: dict[str, Any]) -> Zone:
    name, start, end = _text(fields["name"]), float(fields["from"]), float(fields["to"])
    if not (0 <= start < 360 and 0 <= end <= 360 and start != end):
        raise ValueError(f"{name} needs two different angles from 0 to 360")
    label, terms = _text(fields.get("label", name)), _text(fields.get("terms", ""))
    return Zone(name, start, (end - start) % 360 or 360, label, terms)


def _text(value: object) -> str:
    if not isinstance(value, str | int):
        raise ValueError("names, labels, terms, the title and the notice must be text")
    return str(value)


def _require_distinct(parts: tuple[Zone, ...] | tuple[Division, ...]) -> None:
    if not parts or len({part.name for part in parts}) < len(parts):
        raise ValueError("it needs divisions, and each of them zones, with different names")
