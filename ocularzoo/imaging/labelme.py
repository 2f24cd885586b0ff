"""Read the JSON that LabelMe saves beside each photograph."""

import base64
import io
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ocularzoo.errors import InputError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.limits import check_pixel_count, read_file
from ocularzoo.imaging.raster import open_raster

SUFFIX = ".json"
_BACKGROUND, _IGNORED = "_background_", "__ignore__"


def class_of_label(label: str) -> str:
    """`Hard exudate` is the class `hard_exudate`."""
    return re.sub(r"[\s-]+", "_", label.strip().casefold())


def labelme_classes(path: Path) -> set[str]:
    with _parsing():
        labels = {class_of_label(shape["label"]) for shape in json.loads(read_file(path))["shapes"]}
    return labels - {_BACKGROUND, _IGNORED}


def read_labelme(path: Path, classes: Sequence[str]) -> np.ndarray:
    """HxWxC uint8 of 0, 1 and IGNORE. Shapes may overlap; `_background_` erases earlier ones."""
    channels = {class_of_label(name): index for index, name in enumerate(classes)}
    with _parsing():
        content = json.loads(read_file(path))
        width, height = int(content["imageWidth"]), int(content["imageHeight"])
        check_pixel_count(width, height)
        layers = [Image.new("L", (width, height)) for _ in classes]
        for shape in content["shapes"]:
            label = class_of_label(shape["label"])
            if label in channels:
                _draw(layers[channels[label]], shape, 1)
            elif label in (_BACKGROUND, _IGNORED):
                for layer in layers:
                    _draw(layer, shape, IGNORE if label == _IGNORED else 0)
            else:
                raise InputError(f"the label {shape['label']!r} is none of {', '.join(classes)}")
    return np.dstack([np.asarray(layer) for layer in layers])


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"this is not LabelMe's JSON: {error!r}") from error


def _draw(layer: Image.Image, shape: Mapping[str, Any], value: int) -> None:
    points, kind = np.array(shape["points"], float), shape.get("shape_type") or "polygon"
    if not np.abs(points).max() < 10 * max(layer.size):
        raise InputError(f"a shape of {shape['label']!r} lies far outside the picture")
    pen, corner = ImageDraw.Draw(layer), points.min(axis=0)
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(points.ravel().tolist(), value, value)
    elif kind == "rectangle":
        pen.rectangle([*corner, *points.max(axis=0)], value)
    elif kind == "circle":
        radius = math.dist(*points)
        pen.ellipse([*(points[0] - radius), *(points[0] + radius)], value)
    elif kind == "mask":
        with open_raster(io.BytesIO(base64.b64decode(shape["mask"]))) as patch:
            stencil = Image.fromarray(np.asarray(patch.convert("L")) > 0)
        layer.paste(value, (int(corner[0]), int(corner[1])), stencil)
    else:
        raise InputError(
            f"a {kind} of {shape['label']!r} has no area; use polygons, rectangles or circles"
        )
