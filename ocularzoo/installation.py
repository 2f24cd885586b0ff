"""Checks that turn a broken installation into a message with the cure."""

import importlib
import importlib.metadata
import sys
import types
import warnings

from ocularzoo.errors import OcularZooError

OPENMMLAB_DISTRIBUTIONS = (
    "onedl-mmengine",
    "onedl-mmcv",
    "onedl-mmsegmentation",
    "onedl-mmpretrain",
)
_UPSTREAM_DISTRIBUTIONS = (
    "mmengine",
    "mmengine-lite",
    "mmcv",
    "mmcv-lite",
    "mmcv-full",
    "mmsegmentation",
    "mmpretrain",
)
# The `pip` on the PATH may be another environment's.
_PIP = f'"{sys.executable}" -m pip' if " " in sys.executable else f"{sys.executable} -m pip"


def installed_version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def require_extra(extra: str, *distributions: str) -> None:
    """Unless the `distributions` have versions that the extra allows, say how to complete it.

    The command names the extra's own requirements: OcularZoo is not on PyPI, and whoever
    installed a wheel has no folder of it.
    """
    from packaging.requirements import Requirement  # which would slow every command's start

    # A checkout that is not installed has no metadata.
    lines = importlib.metadata.requires("ocularzoo") if installed_version("ocularzoo") else None
    wanted = {name: Requirement(name).specifier for name in distributions}
    for need in map(Requirement, lines or ()):
        if need.marker and need.marker.evaluate({"extra": extra}):
            wanted[need.name] = need.specifier
    unmet = {}
    for name, allowed in wanted.items():
        version = installed_version(name)
        if version is None or not allowed.contains(version, prereleases=True):
            unmet[name] = f"{name}{allowed}"
    if missing := [unmet[name] for name in distributions if name in unmet]:
        quoted = " ".join(f'"{need}"' for need in unmet.values())
        raise OcularZooError(
            f"This needs {' and '.join(missing)}, of the extra `{extra}`. Run:\n"
            f"  {_PIP} install {quoted}"
        )


def require_opencv() -> None:
    """mmcv pulls in the desktop build of OpenCV, which cannot load on a server without libGL."""
    try:
        importlib.import_module("cv2")
    except ImportError as error:
        raise OcularZooError(
            f"OpenCV cannot be loaded ({error}). Switch to its headless build:\n"
            f"  {_PIP} uninstall -y opencv-python opencv-python-headless\n"
            f"  {_PIP} install opencv-python-headless"
        ) from error


def require_openmmlab() -> None:
    """The upstream distributions own the same import names, so the two overwrite each other."""
    require_opencv()
    # Its advice, to install upstream mmcv, would cause the very clash that is checked here.
    warnings.filterwarnings("ignore", message="Fail to import ``MultiScaleDeformableAttention")
    warnings.filterwarnings("ignore", message="For binary segmentation")  # two classes may overlap
    warnings.filterwarnings("ignore", r".*\\d. is an invalid escape", SyntaxWarning)  # mmpretrain
    _skip_broken_multimodal_models()
    clashing = " ".join(name for name in _UPSTREAM_DISTRIBUTIONS if installed_version(name))
    if clashing:
        raise OcularZooError(
            f"This environment also holds {clashing}, whose files clash with the onedl-* "
            "distributions that OcularZoo runs on. Use a new environment, or run:\n"
            f"  {_PIP} uninstall -y {clashing}\n"
            f"  {_PIP} install --force-reinstall --no-deps {' '.join(OPENMMLAB_DISTRIBUTIONS)}"
        )
    _import_mmengine_alone()


def _import_mmengine_alone() -> None:
    """It would import these for every model, which takes seconds and probes for a compiler."""
    hidden = [name for name in ("deepspeed", "transformers") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("mmengine.runner")
    finally:
        for name in hidden:
            del sys.modules[name]


def _skip_broken_multimodal_models() -> None:
    """Where pycocotools is installed, mmpretrain imports models written for transformers 4."""
    transformers = int((installed_version("transformers") or "0").partition(".")[0])
    if transformers >= 5 and installed_version("pycocotools"):
        name = "mmpretrain.models.multimodal"
        sys.modules.setdefault(name, types.ModuleType(name))
