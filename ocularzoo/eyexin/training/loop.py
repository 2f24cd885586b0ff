"""Train an EyExIn config."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from mmengine.logging import MMLogger
from torch.utils.tensorboard import SummaryWriter

from ocularzoo.engine.resuming import require_steps_left, resume_point
from ocularzoo.engine.run_record import write_run_record
from ocularzoo.engine.work_dir import best_checkpoint, latest_checkpoint, set_aside_earlier_run
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.eyexin.building import Learnt
from ocularzoo.eyexin.data.questions import Question
from ocularzoo.eyexin.data.splits import photo_marks
from ocularzoo.eyexin.samples import Sample
from ocularzoo.eyexin.training.batches import Batches
from ocularzoo.eyexin.training.checkpoints import resumable, save_checkpoint
from ocularzoo.eyexin.training.run import Run, headline
from ocularzoo.eyexin.training.stepping import Stepper
from ocularzoo.imaging.photo import read_photo
from ocularzoo.storage import stamp_of
from ocularzoo.threads import in_threads
from ocularzoo.zoo.index import weights_path

_LIBRARIES = ("transformers", "peft", "accelerate", "deepspeed")


class Trainer(Run):
    """Reads and checks everything as it is made, so that a fault moves nothing in the folder."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config)
        schedule, ranks = self.schedule, self.accelerator.num_processes
        self.questions, self.held_out = self.source.read("train"), self.source.read("val")
        if schedule.save_best and not self.held_out:
            raise OcularZooError("train_cfg.save_best needs questions to validate on")
        self.batches = Batches(
            len(self.questions), schedule.global_batch, schedule.micro_batch, ranks, self.seed
        )
        self.steps = schedule.max_iters or schedule.max_epochs * self.batches.per_epoch
        self.layout = {
            "world_size": ranks,
            "deepspeed": self.accelerator.deepspeed_plugin is not None,
            "global_batch": schedule.global_batch,
            "split_digest": self.source.split_digest,
            "seed": self.seed,
            "questions": stamp_of(*((asked.turns, asked.options) for asked in self.questions)),
            # These sort the parameters into the groups whose moments are stored.
            "lr_mult": dict(self.optimiser.lr_mult),
            "weight_decay": self.optimiser.weight_decay,
        }
        latest, load_from = latest_checkpoint(self.work_dir), config.get("load_from")
        resume = config.get("resume")
        self.start = resume_point(latest, self.work_dir, resume, load_from) if resume else None
        weights = self.start or (weights_path(load_from) if load_from else None)
        learnt = Learnt.read(weights) if weights else None
        saved = resumable(learnt, self.layout) if learnt and self.start else {}
        self.continues = bool(self.start and latest and self.start.samefile(latest))
        if self.start and not self.continues:
            require_steps_left(self.start, saved["meta"]["iter"], self.steps)
        self.examiner = self.build(
            [*self.questions, *self.held_out, *self.source.to_check()], learnt
        )
        inherited = learnt.photographs if learnt else set()
        self.photographs = sorted(inherited.union(photo_marks(self.questions).values()))
        self.has_seen_held_out = bool(learnt and learnt.has_seen(self.held_out))
        self.model, self.encoder = self.examiner.model, self.examiner.encoder
        if schedule.gradient_checkpointing:
            self.model.host.language.activation_checkpointing_enable({"use_reentrant": False})
        self.stepper = Stepper(self.accelerator, self.model, self.optimiser, self.batches)
        self.step, self.validation = 0, dict[str, dict[str, float]]()
        if saved:
            self.stepper.load_state(saved["optimizer"])
            self.step, self.validation = saved["meta"]["iter"], saved["meta"]["validation"]

    def train(self) -> None:
        with self.working(self.model) as log:
            is_main = self.accelerator.is_main_process
            if is_main and not self.continues:
                set_aside_earlier_run(self.work_dir, log, self.start)
            if self.has_seen_held_out or self.expert_may_have_seen(self.model):
                self.held_out = []
                log.warning("No validation: held-out patients may have been learnt before.")
            self._record(finished=False)
            trained = sum(p.numel() for p in self.model.parameters() if p.requires_grad)
            log.info(
                f"Training {trained:,} parameters on {len(self.questions):,} questions, from step "
                f"{self.step} to {self.steps}, in {self.model.dtype}. Ranks: {self.batches.ranks}. "
                f"ZeRO stage: {self.stepper.zero_stage}."
            )
            self._board = SummaryWriter(str(self.work_dir / "tensorboard")) if is_main else None
            try:
                self._run_steps(log)
            finally:
                if self._board:
                    self._board.close()
            self._record(finished=True)

    def samples(self, step: int) -> list[Sample]:
        """This rank's."""
        indices = self.batches.indices(step, self.accelerator.process_index)
        return [self._sample(self.questions[index], (self.seed, step, index)) for index in indices]

    def _sample(self, question: Question, seed: Sequence[int]) -> Sample:
        try:
            view = self.encoder.view(read_photo(question.image).rgb)
            if (share := self.schedule.expert_dropout) and self.model.expert:
                kept = np.random.default_rng(seed).random(self.model.expert.width) >= share
                view = replace(view, gains=torch.from_numpy(kept) / (1 - share))
            if self.model.caches:
                view.key  # noqa: B018  (hashed here, off the thread that trains)
            return self.encoder.conversation(view, [*question.prompt, question.answer])
        except InputError as error:
            raise InputError(
                f"{question.place or question.id}: {question.image}: {error}"
            ) from error

    def _run_steps(self, log: MMLogger) -> None:
        schedule, losses, clock = self.schedule, [], time.monotonic()
        self._validate_if_due(log)  # a kill can fall between a checkpoint and its validation
        remaining = range(self.step, self.steps)
        with closing(in_threads(self.samples, remaining, self.workers)) as batches:
            for samples in batches:
                rate = self.optimiser.rate_at(self.step, self.steps)
                losses.append(self.stepper(samples, rate))
                self.step += 1
                if not math.isfinite(losses[-1]):
                    raise OcularZooError(
                        f"The loss is {losses[-1]} at step {self.step}. Lower optimizer.lr; the "
                        "checkpoints so far are kept."
                    )
                if self._is_due(schedule.log_interval):
                    self._log_step(log, losses, rate, (time.monotonic() - clock) / len(losses))
                    losses, clock = [], time.monotonic()
                if self._is_due(schedule.checkpoint_interval):
                    self._save("iter", optimizer=self.stepper.state())
                self._validate_if_due(log)

    def _is_due(self, interval: int | None) -> bool:
        return self.step % (interval or self.batches.per_epoch) == 0 or self.step == self.steps

    def _log_step(
        self, log: MMLogger, losses: Sequence[float], rate: float, seconds: float
    ) -> None:
        values = {
            "loss": sum(losses) / len(losses),
            "lr": rate * self.optimiser.lr,
            "time": seconds,
        }
        if gammas := self.model.gammas:
            values["largest tanh(gamma)"] = max(gammas.values(), key=abs)
        self._report(log, f"Step {self.step}/{self.steps}", values)

    def _validate_if_due(self, log: MMLogger) -> None:
        is_new = self.step > 0 and str(self.step) not in self.validation
        if not (self.held_out and is_new and self._is_due(self.schedule.val_interval)):
            return
        scores = self.examiner.score(self.held_out, self.examiner.answer(self.held_out))
        self._report(log, f"Validation at step {self.step}", scores)
        self.validation[str(self.step)] = scores
        if key := self.schedule.save_best:
            if key not in scores:
                raise OcularZooError(f"Validation gives no {key!r} for train_cfg.save_best")
            best = best_checkpoint(self.work_dir)
            rival = self.validation.get(best.stem.removeprefix("best_"), {}) if best else {}
            if scores[key] > rival.get(key, -math.inf):
                self._save("best")
        self._record(finished=False)

    def _report(self, log: MMLogger, title: str, values: Mapping[str, float]) -> None:
        log.info(f"{title}  {headline(values)}")
        if self._board:
            for name, value in values.items():
                self._board.add_scalar(name, value, self.step)

    def _save(self, kind: str, **content: Any) -> None:
        meta = {"iter": self.step, "layout": self.layout, "validation": self.validation}
        meta["photographs"] = self.photographs
        if self.accelerator.is_main_process:
            save_checkpoint(self.work_dir, kind, self.model, meta=meta, **content)

    def _record(self, *, finished: bool) -> None:
        write_run_record(
            self.work_dir,
            _LIBRARIES,
            finished=finished,
            iterations=self.step,
            seed=self.seed,
            world_size=self.accelerator.num_processes,
            zero_stage=self.stepper.zero_stage,
            classes=list(self.source.classes),
            split_digest=self.source.split_digest,
            synthetic_data=self.source.synthetic,
            gammas=self.model.gammas,
            validation=self.validation,
            config=self.config,
        )
