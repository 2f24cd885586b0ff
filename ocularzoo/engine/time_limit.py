"""Train for a time, and not for a number of steps."""

import time
from typing import Any

from mmengine.dist import broadcast_object_list
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from mmengine.runner import Runner
from tqdm import tqdm

_WARM_UP_STEPS, _LEAST_STEPS = 20, 10


@HOOKS.register_module()
class TimeLimitHook(Hook):
    """Takes the place of a scheduler: after a warm-up, the rate falls to 0 as `seconds` run out.

    The step that is then under way is the last of an `IterBasedTrainLoop`, which saves and
    validates as usual. So the result depends on the machine's speed.
    """

    priority = "VERY_HIGH"

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def before_train(self, runner: Runner) -> None:
        self.start = time.monotonic() - runner.message_hub.get_info("seconds_trained", 0)
        layout = "{desc}: {bar} {n} of {total} s"
        self.bar = tqdm(
            desc="train", total=round(self.seconds), bar_format=layout, disable=runner.rank > 0
        )
        for group in runner.optim_wrapper.optimizer.param_groups:
            group.setdefault("initial_lr", group["lr"])

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        elapsed = [time.monotonic() - self.start]
        broadcast_object_list(elapsed)
        runner.message_hub.update_info("seconds_trained", elapsed[0])
        left = 1 - min(elapsed[0] / self.seconds, runner.iter / _LEAST_STEPS)
        share = min((runner.iter + 1) / _WARM_UP_STEPS, 1) * max(left, 0)
        for group in runner.optim_wrapper.optimizer.param_groups:
            group["lr"] = share * group["initial_lr"]
        self.bar.update(round(min(elapsed[0], self.seconds)) - self.bar.n)
        if left * runner.iter <= 1 - left and runner.iter:  # less is left than a step takes
            runner.train_loop._max_iters = runner.iter + 1

    def after_train(self, runner: Runner) -> None:
        self.bar.close()
