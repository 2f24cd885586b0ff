"""A zoo entry, as a metafile records it."""

import copy
import functools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml

from ocularzoo.errors import OcularZooError
from ocularzoo.storage import configs_dir

METAFILE = "metafile.yml"
METAFILE_FORMAT = 1
PACKAGE_SCHEME = "package:"
TWO_EYE_TASK = "classification"
QUESTION_TASK = "question-answering"
STATUS_MEANINGS = {
    "trained": "weights trained on real data",
    "synthetic": "weights fit only to try a pipeline; every result is flagged",
    "recipe": "a config without weights",
}
ODIR_NAMES = {
    "N": "normal",
    "D": "diabetic retinopathy",
    "G": "glaucoma",
    "C": "cataract",
    "A": "age-related macular degeneration",
    "H": "hypertensive retinopathy",
    "M": "myopia",
    "O": "other disease",
}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")
_CLASS_NAME = re.compile(r"\w[\w -]{0,49}")

Origin = Literal["ocularzoo", "plugin", "user"]


@dataclass(frozen=True)
class Weights:
    """`source` is `package:FILE`, a URL, `hf://OWNER/REPO[@REVISION]/FILE`, a file or a folder."""

    source: str
    sha256: str

    def __post_init__(self) -> None:
        if not isinstance(self.source, str) or not re.fullmatch("[0-9a-f]{64}", str(self.sha256)):
            raise ValueError("weights need a source, and a sha256 of 64 lower-case hex digits")


@dataclass(frozen=True)
class DataSource:
    name: str
    credit: str = ""
    terms: str = ""


@dataclass(frozen=True)
class Score:
    """Figures on one data set. `reported` names the paper, if they are a paper's and not ours."""

    data: str
    values: dict[str, float]
    setting: str = ""
    reported: str = ""

    def __post_init__(self) -> None:
        if not all(isinstance(value, int | float) for value in dict(self.values).values()):
            raise ValueError("the values of a metric must be numbers")


@dataclass(frozen=True)
class Entry:
    """One model. `folder` holds its metafile, against which relative paths are resolved.

    `builds_on` names a model that runs first: to place the window of a `disc_window`, to draw the
    mask that this one sorts into classes, or as its expert. `windows` holds the `crop_size` and
    `stride` of a model that slides.
    `backbones` are the sources of public networks that its weights only adapt.
    `host` is that of a vision-language model, whose `classes` are only what it was taught.
    `segmenters` pins, by role, the `name`, `size` and `sha256` of a classifier's segmenters,
    and `split_digest` how its patients were split.
    """

    name: str
    task: str
    status: str
    config: str
    classes: list[str]
    preprocessing: dict[str, Any]
    folder: Path
    origin: Origin
    summary: str = ""
    threshold: float = 0.5
    windows: dict[str, list[int]] | None = None
    builds_on: str | None = None
    backbones: list[str] = field(default_factory=list)
    host: str | None = None
    segmenters: dict[str, dict[str, Any]] | None = None
    split_digest: str | None = None
    weights: Weights | None = None
    training_data: list[DataSource] = field(default_factory=list)
    method: str = ""
    metrics: list[Score] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.builds_on is not None:
            check_name(self.builds_on)
        if self.status not in STATUS_MEANINGS:
            raise ValueError(f"status must be one of {', '.join(STATUS_MEANINGS)}")
        if (self.weights is None) != (self.status == "recipe"):
            raise ValueError("a recipe has no weights, and every other entry needs them")
        if not self.answers_questions:
            check_classes(self.classes)
        texts = (self.task, self.summary, self.method, self.host or "", *self.classes)
        if not isinstance(self.limits, list) or not all(isinstance(text, str) for text in texts):
            raise ValueError("limits must be a list, and task, summary and method text")
        if not 0 < self.threshold < 1:
            raise ValueError("threshold must lie between 0 and 1")
        if not isinstance(self.config, str) or not isinstance(self.preprocessing, dict):
            raise ValueError("config must be a path, and preprocessing a mapping")
        if self.windows is not None and set(self.windows) != {"crop_size", "stride"}:
            raise ValueError("windows must have a crop_size and a stride")
        if not isinstance(self.backbones, list) or not set(map(type, self.backbones)) <= {str}:
            raise ValueError("backbones must be a list of sources")
        pins = self.segmenters or {}
        if not isinstance(pins, dict) or not set(map(type, pins.values())) <= {dict}:
            raise ValueError("segmenters must map each role to a name, a size and a sha256")

    @property
    def is_two_eye(self) -> bool:
        return self.task == TWO_EYE_TASK

    @property
    def answers_questions(self) -> bool:
        return self.task == QUESTION_TASK

    @property
    def probability_columns(self) -> list[str]:
        """Of a two-eye classifier: the patient's, then each eye's."""
        return [probability_column(c, eye) for eye in ("", "left", "right") for c in self.classes]

    def check_class(self, name: str) -> None:
        if name not in self.classes:
            choices = ", ".join(self.classes)
            raise OcularZooError(f"{self.name} has no class {name!r}; choose from {choices}")

    @property
    def config_path(self) -> Path:
        if self.config.startswith(PACKAGE_SCHEME):
            return configs_dir() / self.config.removeprefix(PACKAGE_SCHEME)
        return self.folder / self.config


def probability_column(name: str, eye: str = "") -> str:
    return f"{eye}_p_{name}" if eye else f"p_{name}"


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise OcularZooError(f"{name!r} cannot name a model: use up to 80 letters, digits, - and _")


def check_classes(classes: object) -> None:
    """Raises ValueError unless the names can become those of columns and files."""
    names = classes if isinstance(classes, list) else []
    if not names or not all(map(_CLASS_NAME.fullmatch, names)) or len(set(names)) < len(names):
        raise ValueError("classes must be distinct names of letters, digits, spaces, _ and -")


def read_metafile(path: Path, origin: Origin) -> list[Entry]:
    """Raises OcularZooError, naming the file and the fault."""
    try:
        content = copy.deepcopy(_parsed(path.read_bytes()))
        if content["format"] != METAFILE_FORMAT:
            raise ValueError(f"format {content['format']} needs a newer OcularZoo")
        return [_entry(row, path.parent, origin) for row in content["models"]]
    except KeyError as error:
        raise OcularZooError(f"{path} lacks the field {error}") from error
    except (OSError, yaml.YAMLError, TypeError, ValueError, OcularZooError) as error:
        raise OcularZooError(f"{path} is not a valid metafile: {error}") from error


@functools.lru_cache(64)
def _parsed(text: bytes) -> Any:
    """Every search for a model by name passes all the metafiles."""
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _entry(row: dict[str, Any], folder: Path, origin: Origin) -> Entry:
    fields = dict(row)
    if fields.get("weights"):
        fields["weights"] = Weights(**fields["weights"])
    fields["training_data"] = [DataSource(**source) for source in fields.get("training_data", ())]
    fields["metrics"] = [Score(**score) for score in fields.get("metrics", ())]
    return Entry(**fields, folder=folder, origin=origin)
