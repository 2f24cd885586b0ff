"""`ocularzoo.tao`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ocularzoo.biomarkers.zone_charts import DEFAULT_CHART
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.folders import PathLikeText, is_same
from ocularzoo.predict.runtimes import Device
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.results import is_output_folder
from ocularzoo.workflows.tao.captures import read_captures
from ocularzoo.workflows.tao.cascade import Region
from ocularzoo.workflows.tao.given_masks import GivenMasks
from ocularzoo.workflows.tao.pipeline import Pipeline, Settings


def tao(
    source: PathLikeText,
    out: PathLikeText,
    *,
    anomaly_model: str | None = None,
    masks: PathLikeText | None = None,
    symptoms: str = "",
    chart: PathLikeText = DEFAULT_CHART,
    corpus: PathLikeText | None = None,
    narrator: str | None = None,
    parts_model: str = Settings.parts_model,
    region: Region = Settings.region,
    device: Device = "auto",
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Do what `ocularzoo tao` does, and return each subject's report as its JSON file holds it.

    Args:
        source: A folder of photographs, or a manifest of subject, eye, gaze and path.
        anomaly_model: A segmenter in the zoo. Without one, `masks` must hold the anomalies.
        masks: A folder of masks, which are named after the photographs.
        symptoms: Those of the only subject. A manifest has a column for several.
        chart: `anatomical`, `traditional` or a YAML file.
        corpus: A folder of texts to cite, in place of the shipped notes.
        narrator: A language model: one in the zoo, `hf://OWNER/REPO` or a folder.
        region: What the anomaly model sees: the box of the `sclera`, or the `whole` photograph.

    Raises:
        OcularZooError: If a setting or the manifest is wrong, or no photograph can be placed.
    """
    texts, own_masks = (None if path is None else Path(path) for path in (corpus, masks))
    settings = Settings(
        anomaly_model=anomaly_model,
        parts_model=parts_model,
        region=region,
        chart=os.fspath(chart),
        corpus=texts,
        narrator=narrator,
        device=device,
    )
    return list(
        report_on(Path(source), Path(out), settings, own_masks, symptoms, progress=progress)
    )


def report_on(
    source: Path,
    out: Path,
    settings: Settings,
    masks: Path | None,
    symptoms: str,
    on_row: Callable[[Row], None] = lambda _: None,
    progress: bool = True,
) -> Iterator[dict[str, Any]]:
    """Each subject's report, once it is written. `on_row` gets each photograph's row."""
    if not (settings.anomaly_model or masks):
        raise OcularZooError(
            "No shipped model has learnt real scleral anomalies, so none is the default. Name your "
            "own with --anomaly-model, or bring --masks. To see the pipeline at work, name "
            "sclera-synthetic, or run --example."
        )

    def is_masks(folder: Path) -> bool:
        return masks is not None and is_same(folder, masks)

    captures = read_captures(source, lambda path: is_output_folder(path) or is_masks(path))
    placed = [capture for capture in captures if capture.gaze]
    if symptoms:
        if len({capture.subject for capture in placed}) > 1:
            raise OcularZooError("There are several subjects; give a manifest a column of symptoms")
        first = captures.index(placed[0])
        stated = "\n".join(filter(None, (symptoms, placed[0].symptoms)))
        captures[first] = replace(placed[0], symptoms=stated)
    given = None
    if is_masks(source):
        raise OcularZooError(f"Keep the masks in another folder than {source}, or in a subfolder")
    if masks:
        photos = [capture.path for capture in placed]
        given = GivenMasks(masks, photos, not settings.anomaly_model, partial(is_same, source))
    return Pipeline(settings).run(captures, out, given, on_row, progress)
