"""What training and testing share: the ranks, the log, the data, the model and its caches."""

import difflib
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from mmengine.logging import MMLogger
from mmpretrain.registry import DATASETS

from ocularzoo.allocator import keep_freed_memory
from ocularzoo.datasets.patients.odir import CLASSES as ODIR_LETTERS
from ocularzoo.engine.amp import cpu_has_bfloat16
from ocularzoo.engine.building import build_part
from ocularzoo.engine.feature_cache import FOLDER, feature_caches
from ocularzoo.engine.run_record import is_headline
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.building import Learnt, build_eyexin
from ocularzoo.eyexin.data.checking import check_lengths, check_photographs
from ocularzoo.eyexin.data.labelled import ODIRQuestions
from ocularzoo.eyexin.data.questions import Question, QuestionSource
from ocularzoo.eyexin.experts import ZooExpert
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.eyexin.scoring.evaluating import Examiner
from ocularzoo.eyexin.settings import Evaluation, Optimiser, Schedule
from ocularzoo.eyexin.training.ranks import start_accelerator
from ocularzoo.storage import exclusive_folder

_KEYS = {
    *("model", "preprocessing", "data", "train_cfg", "optimizer", "evaluation", "randomness"),
    *("work_dir", "launcher", "resume", "load_from", "custom_imports"),
}
_OF_THE_RUNNER = ("_dataloader", "_hooks", "_evaluator", "optim_wrapper", "param_scheduler")


class Run:
    """All ranks make one together."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        for key in config.keys() - _KEYS:  # others may be the config's own variables
            if key.endswith(_OF_THE_RUNNER) or difflib.get_close_matches(key, _KEYS, cutoff=0.85):
                raise OcularZooError(f"EyExIn does not read {key}, but {', '.join(sorted(_KEYS))}")
        self.config, self.work_dir = config, Path(config["work_dir"])
        self.schedule = Schedule.of(config, "train_cfg")
        self.optimiser = Optimiser.of(config, "optimizer")
        self.evaluation = Evaluation.of(config, "evaluation")
        self.seed: int = (config.get("randomness") or {}).get("seed") or 0
        if type(self.seed) is not int or self.seed < 0:
            raise OcularZooError(f"randomness.seed is {self.seed!r}; give a whole number from 0")
        self.accelerator = start_accelerator(config.get("launcher", "none"))
        self.source: QuestionSource = build_part(DATASETS, config["data"])
        # On a CPU a loading thread gains nothing, and its own OpenMP team slows the model.
        self.workers = self.schedule.num_workers * (self.accelerator.device.type != "cpu")
        keep_freed_memory()

    def build(self, questions: Sequence[Question], learnt: Learnt | None) -> Examiner:
        """The model with its encoder, once every question is known to be sound."""
        check_photographs(questions)
        on_gpu = self.accelerator.device.type == "cuda"
        has_bf16 = torch.cuda.is_bf16_supported(False) if on_gpu else cpu_has_bfloat16()
        dtype = torch.bfloat16 if self.schedule.bf16 and has_bf16 else torch.float32
        torch.manual_seed(self.seed)
        model = build_eyexin(self.config["model"], dtype, learnt).to(self.accelerator.device)
        if dtype == torch.bfloat16 and not on_gpu:  # there torch's fused kernel is the slower
            model.host.model.set_attn_implementation("eager")
        encoder = model.encoder(self.config.get("preprocessing") or {})
        check_lengths(questions, encoder)
        examiner = Examiner(model, encoder, self.evaluation, self.source.classes, self.workers)
        examiner.finder(questions)
        return examiner

    def expert_may_have_seen(self, model: EyExIn) -> bool:
        """Whether the expert learnt from ODIR under another split than that of these questions."""
        source = self.source
        if not (isinstance(model.expert, ZooExpert) and isinstance(source, ODIRQuestions)):
            return False
        digests = {model.expert.entry.split_digest, source.split_digest} - {None}
        return tuple(model.expert.entry.classes) == ODIR_LETTERS and len(digests) > 1

    @contextmanager
    def working(self, model: EyExIn, cache: str = FOLDER) -> Iterator[MMLogger]:
        """Hold the work folder, and cache the frozen streams. A killed run's cache stays."""
        accelerator, schedule = self.accelerator, self.schedule
        with ExitStack() as held:
            if accelerator.is_main_process:
                held.enter_context(exclusive_folder(self.work_dir))
            accelerator.wait_for_everyone()
            stamp = time.strftime("%Y%m%d_%H%M%S")
            log = MMLogger("eyexin", "eyexin", log_file=str(self.work_dir / f"{stamp}.log"))
            held.callback(lambda: [handler.close() for handler in log.handlers])
            streams = model.digests if schedule.cache_gb else {}
            names = [f"{digest.hex()[:32]}-{model.dtype}" for digest in streams.values()]
            caches = feature_caches(
                names, schedule.cache_gb, self.work_dir / cache, schedule.cache_dir
            )
            model.caches = dict(zip(streams, held.enter_context(caches), strict=True))
            yield log
            model.caches = {}
        accelerator.end_training()


def headline(scores: Mapping[str, float]) -> str:
    return "  ".join(f"{name}: {value:.4g}" for name, value in scores.items() if is_headline(name))
