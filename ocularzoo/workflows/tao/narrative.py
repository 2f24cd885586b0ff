"""Put a report's scores into words: by a template, and by a language model if one is named."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ocularzoo.biomarkers.zone_charts import Chart
from ocularzoo.errors import InputError
from ocularzoo.imaging.sides import EYES
from ocularzoo.predict.writing import Writer
from ocularzoo.workflows.tao.guard import guard

Json = dict[str, Any]

_LEAST_PRINTED = 0.0005  # less would be printed as 0.0%
_LOW_COVERAGE = 0.5
_EXCERPT = 300
# So that Chinese texts are found too.
_CHINESE = {
    "vessel": "血管 血丝 血络",
    "yellow_black_spot": "黄色斑 黑斑 色素斑",
    "blood_spot": "血斑 出血 瘀斑",
}
_INSTRUCTION = (
    "Summarise these measurements of the white of the eye in a short paragraph. Use only the "
    "numbers given. Cite a passage by its number in square brackets. Give no diagnosis, "
    "and no advice."
)


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < _LEAST_PRINTED else f"{share:.1%}"


def spoken(class_name: str) -> str:
    return class_name.replace("_", " ")


def leading_zones(eye: Json, class_name: str) -> Iterator[tuple[str, Json]]:
    """In each division, the zone where the class covers most, if it is found at all."""
    for division, zones in eye["zones"].items():
        leader = max(zones, key=lambda zone: zone["scores"][class_name] or 0)
        if leader["scores"][class_name]:
            yield division, leader


def query_of(eyes: Mapping[str, Json], classes: Sequence[str], chart: Chart, symptoms: str) -> str:
    """What was found, where it leads, and the symptoms."""
    terms = {(d.name, zone.name): zone.terms for d in chart.divisions for zone in d.zones}
    words = [symptoms]
    for eye in eyes.values():
        for name in classes:
            for division, zone in leading_zones(eye, name):
                words += [spoken(name), _CHINESE.get(name, "")]
                words += [zone["name"], terms[division, zone["name"]]]
    return " ".join(words)


def summary(
    eyes: Mapping[str, Json], classes: Sequence[str], passages: Sequence[Json]
) -> list[str]:
    """A paragraph for each eye. A class is cited with the best passage that names it."""
    paragraphs = []
    for side, eye in eyes.items():
        title = f"{EYES[side].capitalize()} eye:"
        if not eye["assessable"]:
            paragraphs.append(f"{title} not assessable.")
            continue
        sentences = [
            f"{title} the views show {percent(eye['coverage'])} of the ring around the iris."
        ]
        sentences += [_finding(eye, name, passages) for name in classes]
        zones = next(iter(eye["zones"].values()))
        for label, chosen in (
            ("Unseen", [z for z in zones if not z["seen"]]),
            ("Only partly seen", [z for z in zones if z["seen"] and z["coverage"] < _LOW_COVERAGE]),
        ):
            if chosen:
                sentences.append(f"{label}: {', '.join(zone['name'] for zone in chosen)}.")
        paragraphs.append(" ".join(sentences))
    return paragraphs


def _finding(eye: Json, name: str, passages: Sequence[Json]) -> str:
    title = f"{spoken(name).capitalize()}{_citation(name, passages)}:"
    if not eye["scores"][name]:
        return f"{title} none marked."
    places = " and ".join(
        f"{zone['name']} ({percent(zone['scores'][name])})" for _, zone in leading_zones(eye, name)
    )
    highest = f"; highest at {places}" if places else ""
    return f"{title} {percent(eye['scores'][name])} of the visible sclera{highest}."


def _citation(class_name: str, passages: Sequence[Json]) -> str:
    """The first passage with the class's name as its heading, or else in its text."""
    for part in ("heading", "text"):
        for passage in passages:
            text = passage[part].casefold().replace("yellow and black", "yellow black")
            if any(n in text for n in (spoken(class_name), *_CHINESE.get(class_name, "").split())):
                return f" [{passage['number']}]"
    return ""


def generated(writer: Writer, picture: np.ndarray, report: Json) -> Json:
    """What the model wrote that passes the guard, and how many sentences did not."""
    facts = [*report["summary"], f"Stated symptoms: {report['symptoms'][: 2 * _EXCERPT] or 'none'}"]
    facts += [f"[{p['number']}] {_excerpt(p['text'])}" for p in report["passages"]]
    inputs = "\n".join(facts)
    try:
        written = writer(picture, f"{inputs}\n\n{_INSTRUCTION}")
    except InputError as error:
        return {"text": "", "removed_sentences": 0, "fault": str(error)}
    text, removed = guard(written, inputs, [p["number"] for p in report["passages"]])
    return {"text": text, "removed_sentences": removed, "fault": None}


def _excerpt(text: str) -> str:
    """Never with half a number at its end."""
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rstrip("0123456789.,")
