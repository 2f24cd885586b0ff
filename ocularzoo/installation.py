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


def installed_version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def require_extra(extra: str, *distributions: str) -> None:
    if missing := [name for name in distributions if installed_version(name) is None]:
        raise OcularZooError(
            f"This needs {', '.join(missing)}. In OcularZoo's folder, run:\n"
            f'  pip install ".[{extra}]"'
        )


def require_opencv() -> None:
    """mmcv pulls in the desktop build of OpenCV, which cannot load on a server without libGL."""
    try:
        importlib.import_module("cv2")
    except ImportError as error:
        raise OcularZooError(
            f"OpenCV cannot be loaded ({error}). Switch to its headless build:\n"
            "  pip uninstall -y opencv-python opencv-python-headless\n"
            "  pip install opencv-python-headless"
        ) from error


def require_openmmlab() -> None:
    """The upstream distributions own the same import names, so the two overwrite each other."""
    require_opencv()
    # Its advice, to install upstream mmcv, would cause the very clash that is checked here.
    warnings.filterwarnings("ignore", message="Fail to import ``MultiScaleDeformableAttention")
    warnings.filterwarnings("ignore", message="For binary segmentation")  # two classes may overlap
    _skip_broken_multimodal_models()
    clashing = " ".join(name for name in _UPSTREAM_DISTRIBUTIONS if installed_version(name))
    if clashing:
        raise OcularZooError(
            f"This environment also holds {clashing}, whose files clash with the onedl-* "
            "distributions that OcularZoo runs on. Use a new environment, or run:\n"
            f"  pip uninstall -y {clashing}\n"
            f"  pip install --force-reinstall --no-deps {' '.join(OPENMMLAB_DISTRIBUTIONS)}"
        )
    _import_mmengine_without_deepspeed()


def _import_mmengine_without_deepspeed() -> None:
    """It would import DeepSpeed for every model, which takes seconds and probes for a compiler."""
    if "deepspeed" not in sys.modules:
        importlib.import_module("mmengine.optim")  # this imports transformers, which must find it
        sys.modules["deepspeed"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("mmengine.runner")
        finally:
            del sys.modules["deepspeed"]


def _skip_broken_multimodal_models() -> None:
    """Where pycocotools is installed, mmpretrain imports models written for transformers 4."""
    transformers = int((installed_version("transformers") or "0").partition(".")[0])
    if transformers >= 5 and installed_version("pycocotools"):
        name = "mmpretrain.models.multimodal"
        sys.modules.setdefault(name, types.ModuleType(name))
