"""Model cards and tables in Markdown, written from the metafiles."""

import re
from collections.abc import Iterable, Sequence

from ocularzoo.zoo.entry import Entry, Score

_HEADLINE = re.compile("Dice|within|error|^(?:kappa|ODIR AUC|balanced F1)$")
_STATUS_MEANINGS = {
    "trained": "weights trained on real data",
    "synthetic": "weights fit only to try a pipeline; every result is flagged",
    "recipe": "a config without weights",
}


def model_card(entry: Entry) -> str:
    facts = [
        ("Task", entry.task),
        ("Status", f"`{entry.status}`: {_STATUS_MEANINGS[entry.status]}"),
        ("Classes", ", ".join(f"`{name}`" for name in entry.classes)),
        ("Config", f"`{config_label(entry)}`"),
        (
            "Preprocessing",
            ", ".join(f"`{key}={value}`" for key, value in entry.preprocessing.items()),
        ),
    ]
    if entry.windows:
        facts.append(("Windows", ", ".join(f"`{k}={v}`" for k, v in entry.windows.items())))
    if entry.backbones:
        facts.append(("Backbones, fetched once", ", ".join(f"`{b}`" for b in entry.backbones)))
    if entry.host:
        facts.append(("Host", f"`{entry.host}`"))
    if entry.builds_on:
        facts.append(("Builds on", f"`{entry.builds_on}`"))
    for role, pin in (entry.segmenters or {}).items():
        settings = ", ".join(f"`{key}={value}`" for key, value in pin.items())
        facts.append((f"Segmenter for {role}", settings))
    if entry.weights:
        facts += [
            ("Output", _output(entry)),
            ("Weights", f"`{entry.weights.source}`"),
            ("SHA-256", f"`{entry.weights.sha256}`"),
        ]
    facts = [(name, fact) for name, fact in facts if fact]
    parts = [
        f"# {entry.name}",
        entry.summary,
        f"```sh\n{usage(entry)}\n```",
        table(("", ""), facts),
    ]
    if entry.metrics or entry.method:
        parts += ["## Results", score_table(entry.metrics), entry.method]
    if entry.training_data:
        sources = [(source.name, source.credit, source.terms) for source in entry.training_data]
        parts += ["## Training data", table(("Data", "Credit", "Terms"), sources)]
    limits = ["For research use. Not a medical device.", *entry.limits]
    parts += ["## Limits", "\n".join(f"- {limit}" for limit in limits)]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def usage(entry: Entry) -> str:
    if entry.weights:
        return f"ocularzoo predict {entry.name} PHOTOS --out results"
    return f"ocularzoo train {entry.name} --data-root DIR"


def headline_figures(entry: Entry) -> str:
    """The main measured figures, in the first setting that the entry lists."""
    measured = [score for score in entry.metrics if not score.reported]
    first = (score for score in measured if score.setting == measured[0].setting)
    return "; ".join(filter(None, map(_figures, first)))


def _figures(score: Score) -> str:
    named = [
        f"{name} {value:.4f}" for name, value in score.values.items() if _HEADLINE.search(name)
    ]
    return f"{score.data}: {', '.join(named)}" if named else ""


def _output(entry: Entry) -> str:
    if entry.is_two_eye:
        return "a calibrated probability per class, for the patient and for each eye"
    if entry.answers_questions:
        return "a probability per `--option`, or else generated text, which is always flagged"
    kept = "a landmark needs a peak" if entry.task == "landmarks" else "masks keep those"
    return f"a probability per class and pixel; {kept} above {entry.threshold}"


def config_label(entry: Entry) -> str:
    if entry.origin == "ocularzoo":
        return f"configs/{entry.folder.name}/{entry.config}"
    return entry.config


def score_table(scores: Sequence[Score]) -> str:
    names = list(dict.fromkeys(name for score in scores for name in score.values))
    rows = [
        (
            score.data,
            score.setting,
            *(f"{score.values[name]:.4f}" if name in score.values else "" for name in names),
            f"reported by {score.reported}" if score.reported else "measured",
        )
        for score in scores
    ]
    return table(("Data", "Setting", *names, "Source"), rows) if rows else ""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines
    )
