"""What the card of a fine-tuned model says."""

from dataclasses import asdict, dataclass

from ocularzoo.zoo.entry import Entry


@dataclass(frozen=True)
class Trial:
    """On the held-out photographs. `before` is None for new classes, which the start lacks."""

    metric: str
    before: float | None
    after: float
    improved: bool
    held_out: int
    steps: int


def card_facts(base: Entry, trial: Trial) -> dict[str, object]:
    """Fields of the metafile. Its first score is the headline, so that of the weights kept."""
    scores = {
        "fine-tuned": trial.after if trial.improved else None,
        f"{base.name}, before": trial.before,
    }
    method = [f"From `ocularzoo finetune {base.name}`, on {trial.held_out} held-out photographs."]
    if base.is_two_eye:
        method.append("The fine-tuned weights were calibrated on the same, which flatters them.")
    elif base.builds_on and not base.preprocessing.get("disc_window"):
        method.append("Only pixels that your masks mark count.")
    if trial.before is not None:
        method.append(
            f"They also chose between the starting weights and those after {trial.steps} steps."
        )
    facts = {
        "method": " ".join(method),
        "metrics": [
            {"data": "Held out", "setting": setting, "values": {trial.metric: round(score, 4)}}
            for setting, score in scores.items()
            if score is not None
        ],
    }
    sources = list(map(asdict, base.training_data))
    if not trial.improved:
        copy = {"summary": f"A copy of {base.name}", "status": base.status, "limits": base.limits}
        return {**facts, **copy, "training_data": sources}
    return {
        **facts,
        "summary": f"{base.name}, fine-tuned on your data",
        "training_data": [{"name": "Your own data"}, *sources],
        "limits": [
            "It is measured on few photographs, and may have become worse on other cameras.",
            *(f"Of {base.name}, from which it started: {limit}" for limit in base.limits),
        ],
    }
