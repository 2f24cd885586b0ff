"""Questions from a folder of photographs for each class."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mmpretrain.registry import DATASETS

from ocularzoo.errors import InputError
from ocularzoo.eyexin.data.labelled import LabelledPhoto, LabelledQuestions
from ocularzoo.eyexin.data.splits import person_anywhere, photos_in_split
from ocularzoo.imaging.eye_record import photo_hash
from ocularzoo.imaging.folders import list_files

_PART = re.compile(r"(train(ing)?|val(id(ation)?)?|test(ing)?)([ _-]?(set|data))?", re.IGNORECASE)


@DATASETS.register_module()
class ClassFolderQuestions(LabelledQuestions):
    """As in JSIEC and Retina; `2.0.BRVO` is the class `BRVO`. A copy in two folders has both."""

    def __init__(self, data_root: str, **options: Any) -> None:
        super().__init__(**options)
        self.root = Path(data_root).expanduser()

    def photos(self, split: str) -> list[LabelledPhoto]:
        folders = self._folders()
        names = _class_names(folders)
        self.classes = dict.fromkeys(names.values(), ())
        first_files: dict[object, Path] = {}
        by_content: dict[str, LabelledPhoto] = {}
        for folder, paths in folders.items():
            for path in paths:
                # Named after a file, so that no DICOM tag is passed on.
                first = first_files.setdefault(person_anywhere(path) or path, path)
                new = LabelledPhoto(path, str(first.relative_to(self.root)), ())
                old = by_content.get(photo_hash(path), new)
                by_content[photo_hash(path)] = old._replace(labels={*old.labels, names[folder]})
        photos = list(by_content.values())
        chosen, self.split_digest = photos_in_split(photos, split, self.splitting)
        return [photos[index] for index in chosen]

    def _folders(self) -> dict[str, list[Path]]:
        folders: dict[str, list[Path]] = {}
        for path in list_files(self.root):
            if len(parts := path.relative_to(self.root).parts) > 1:
                folders.setdefault(parts[0], []).append(path)
        if len(folders) < 2:
            raise InputError(
                f"{self.root} must hold a folder of photographs for each of two or more classes"
            )
        for name, paths in folders.items():
            if _PART.fullmatch(name) or any(
                p.parent.name in folders.keys() - {name} for p in paths
            ):
                raise InputError(
                    f"{self.root / name} is no class, but holds a part or a copy of the data. "
                    "Give the one folder that holds the classes' folders."
                )
        return folders


def _class_names(folders: Iterable[str]) -> dict[str, str]:
    """Without their numbers, unless only those tell two apart."""
    whole = {folder: " ".join(folder.replace("_", " ").split()) or folder for folder in folders}
    bare = {folder: re.sub(r"^(\d+[. -]+)+(?=\D)", "", name) for folder, name in whole.items()}
    uses = Counter(name.casefold() for name in bare.values())
    return {f: name if uses[name.casefold()] == 1 else whole[f] for f, name in bare.items()}
