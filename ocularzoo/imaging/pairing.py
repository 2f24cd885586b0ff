"""Match photographs with their masks by name."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ocularzoo.errors import InputError
from ocularzoo.imaging import labelme
from ocularzoo.imaging.folders import is_same, list_files

Masks = Path | list[Path]
_NAME_ENDINGS = ("", "_mask", "-mask", "_gt", "_label", "_seg")


class MaskIndex:
    """The masks below a folder, without the subfolders and pictures for which `skip` is true."""

    def __init__(self, folder: Path, skip: Callable[[Path], bool] = lambda _: False) -> None:
        self.folder = folder
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for mask in list_files(folder, skip, also=[labelme.SUFFIX]):
            if mask.suffix.lower() == labelme.SUFFIX or not skip(mask):
                self._by_name[_key(mask.relative_to(folder).with_suffix(""))].append(mask)

    def __iter__(self) -> Iterator[Path]:
        return (mask for masks in self._by_name.values() for mask in masks)

    def find(self, photo: Path, class_name: str | None = None) -> Path | None:
        """The mask of one class, or the label file. `photo` is relative to its own folder."""
        patterns = [f"*{ending}" for ending in _NAME_ENDINGS]
        if class_name:
            folders = {class_name.replace("_", gap) for gap in "_- "}
            patterns = [f"*_{class_name}", *(f"{name}/{p}" for name in folders for p in patterns)]
        for name in (photo, photo.with_suffix("")):
            keys = {_key(pattern.replace("*", name.as_posix())) for pattern in patterns}
            found = sorted(mask for key in keys for mask in self._by_name.get(key, ()))
            if len(found) > 1:
                raise InputError(f"{photo} has several masks: {', '.join(map(str, found))}")
            if found:
                return found[0]
        return None


def pair_masks(
    images: Path, masks: Path, classes: Sequence[str], only: Sequence[str] | None = None
) -> dict[Path, Masks]:
    """As `match_masks`, but it raises InputError with the first fault."""
    pairs, faults = match_masks(images, masks, classes, only)
    if faults:
        raise InputError(faults[0])
    return pairs


def match_masks(
    images: Path, masks: Path, classes: Sequence[str], only: Sequence[str] | None = None
) -> tuple[dict[Path, Masks], list[str]]:
    """Each photograph's label file, or its file per class; and a message for each without.

    For `images/a/x.jpg` that is `masks/a/x.*` (or `x_mask.*`, `x_gt.*`, `x.jpg.*` ...), or else
    `masks/<class>/a/x.*` or `masks/a/x_<class>.*` for every class. Letter case does not matter.
    `only` lists the photographs to take, from `images`.

    Raises:
        InputError: If a folder is missing or empty, or a mask could belong to two photographs.
    """
    index = index_masks(images, masks)
    photos = list(
        list_files(images, partial(is_same, masks)) if only is None else map(images.joinpath, only)
    )
    if not photos:
        raise InputError(f"{images} holds no photographs")
    pairs: dict[Path, Masks] = {}
    faults = []
    for photo in photos:
        try:
            pairs[photo] = _masks_of(index, photo.relative_to(images), classes)
        except InputError as error:
            faults.append(f"{images}/{error}")
    if pairs:
        check_unshared({p: m if isinstance(m, Path) else m[0] for p, m in pairs.items()})
    return pairs, faults


def index_masks(images: Path, masks: Path) -> MaskIndex:
    for folder in (images, masks):
        if not folder.is_dir():
            raise InputError(
                f"{folder} is not a folder. Expected photographs in {images} and masks of the "
                f"same names in {masks}"
            )
    is_one_folder = is_same(images, masks)  # as LabelMe saves them
    index = MaskIndex(masks, skip=_is_no_folder if is_one_folder else partial(is_same, images))
    if is_one_folder and not any(index):
        raise InputError(f"Photographs and masks need separate folders, but both are {images}")
    return index


def _is_no_folder(path: Path) -> bool:
    return not path.is_dir()


def _masks_of(index: MaskIndex, photo: Path, classes: Sequence[str]) -> Masks:
    whole, parts = index.find(photo), {name: index.find(photo, name) for name in classes}
    if whole is None and None in parts.values():
        lacking = " for " + ", ".join(name for name, part in parts.items() if part is None)
        lacking = lacking if any(parts.values()) else ""
        raise InputError(f"{photo} has no mask{lacking} in {index.folder}")
    return whole or [part for part in parts.values() if part]


def _key(name: Path | str) -> str:
    # macOS stores accented letters decomposed.
    return unicodedata.normalize("NFC", Path(name).as_posix()).casefold()


def check_unshared(first: Mapping[Path, Path]) -> None:
    """Raises InputError if two photographs have the same first mask."""
    shared, count = Counter(first.values()).most_common(1)[0]
    if count > 1:
        owners = [photo for photo, mask in first.items() if mask == shared]
        raise InputError(
            f"{shared} could be the mask of {' or '.join(map(str, owners))}. Name each mask "
            f"after the whole file name, as in {owners[0].name}.png"
        )
