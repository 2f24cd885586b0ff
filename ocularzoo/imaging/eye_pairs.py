"""Gather photographs by patient, each with the side that is stated for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ocularzoo.errors import InputError
from ocularzoo.imaging.patients import identify_patients
from ocularzoo.imaging.photo import read_identity
from ocularzoo.imaging.sides import first_side, stated_side, table_side

Pair = tuple[Path | None, Path | None]
_ADVICE = "keep one photograph of each side, and give the side in its name or in a table"


@dataclass(frozen=True)
class PatientPhotos:
    """`stated` holds, for each photograph, the side that each source gives, the surest first."""

    key: str
    label: str
    stated: dict[Path, dict[str, str | None]]

    @property
    def paths(self) -> list[Path]:
        return list(self.stated)

    @property
    def sides(self) -> list[str | None]:
        return [first_side(sources) for sources in self.stated.values()]

    def ambiguity(self, advice: str = _ADVICE) -> InputError:
        files = ", ".join(map(str, self.paths))
        return InputError(
            f"cannot choose one left and one right eye of {self.label} from {files}; {advice}"
        )

    def stated_pair(self, advice: str = _ADVICE) -> Pair:
        """Left and right. A lone photograph without a side counts as the left.

        Raises:
            InputError: Naming the files, if they are not one of each side.
        """
        sides = self.sides
        if len(sides) > 2 or (len(sides) == 2 and sides[0] == sides[1]):
            raise self.ambiguity(advice)
        first, second = [*self.paths, None][:2]
        return (second, first) if sides[0] == "R" or sides[1:] == ["L"] else (first, second)


def group_by_patient(listed: Mapping[Path, Mapping[str, str]]) -> list[PatientPhotos]:
    """`listed` holds each photograph, and any `patient` and `eye` that a table gives it."""
    groups: dict[str, PatientPhotos] = {}
    patients = identify_patients({path: cells.get("patient") for path, cells in listed.items()})
    for path, cells in listed.items():
        patient = patients[path]
        group = groups.setdefault(patient.key, PatientPhotos(patient.key, patient.label, {}))
        group.stated[path] = {
            "table": table_side(path, cells.get("eye")),
            "DICOM tag": read_identity(path)[1],
            "name": stated_side(path),
        }
    return list(groups.values())
