"""Model cards and tables in Markdown, written from the metafiles."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ocularzoo.zoo.entry import STATUS_MEANINGS, Entry, Score

_HEADLINE = re.compile("Dice|within|error|^(?:kappa|ODIR AUC|balanced F1)$")


def model_card(entry: Entry) -> str:
    facts = [
        ("Task", entry.task),
        ("Status", f"`{entry.status}`: {STATUS_MEANINGS[entry.status]}"),
        ("Classes", _as_code(*entry.classes)),
        ("Config", _as_code(_config_label(entry))),
        ("Preprocessing", _settings(entry.preprocessing)),
        ("Windows", _settings(entry.windows or {})),
        ("Backbones, fetched once", _as_code(*entry.backbones)),
        ("Host", _as_code(entry.host)),
        ("Builds on", _as_code(entry.builds_on)),
    ]
    for role, pin in (entry.segmenters or {}).items():
        facts.append((f"Segmenter for {role}", _settings(pin)))
    if entry.weights:
        facts += [
            ("Output", _output(entry)),
            ("Weights", _as_code(entry.weights.source)),
            ("SHA-256", _as_code(entry.weights.sha256)),
        ]
    facts = [(name, fact) for name, fact in facts if fact]
    parts = [
        f"# {entry.name}",
        entry.summary,
        f"```sh\n{usage(entry)}\n```",
        table(("", ""), facts),
    ]
    if entry.metrics or entry.method:
        parts += ["## Results", _score_table(entry.metrics), entry.method]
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


def _as_code(*texts: str | None) -> str:
    return ", ".join(f"`{text}`" for text in texts if text)


def _settings(values: Mapping[str, object]) -> str:
    return _as_code(*(f"{key}={value}" for key, value in values.items()))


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


def _config_label(entry: Entry) -> str:
    if entry.origin == "ocularzoo":
        return f"configs/{entry.folder.name}/{entry.config}"
    return entry.config


def _score_table(scores: Sequence[Score]) -> str:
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
