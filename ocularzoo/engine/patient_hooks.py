"""What a two-eye classifier needs of a run: statistics, calibration and early stopping."""

import torch
from mmengine.dist import all_gather_object
from mmengine.hooks import Hook
from mmengine.registry import HOOKS, LOOPS
from mmengine.runner import Runner, ValLoop, autocast

from ocularzoo.engine.distributed import bare_model
from ocularzoo.errors import OcularZooError


class TrainingStatisticsHook(Hook):
    """Shows the training patients, and no others, to a model that has `fit_statistics`."""

    def before_train(self, runner: Runner) -> None:
        model = bare_model(runner)
        if hasattr(model, "fit_statistics") and runner.iter == 0:
            arrays = map(torch.from_numpy, runner.train_dataloader.dataset.overview())
            model.fit_statistics(*model.data_preprocessor.cast_data(list(arrays)))


@LOOPS.register_module()
class CalibratingValLoop(ValLoop):
    """Fits the model's probabilities to the validation patients, and then scores them."""

    def run(self) -> dict[str, float]:
        runner, model = self.runner, bare_model(self.runner)
        runner.call_hook("before_val")
        runner.call_hook("before_val_epoch")
        runner.model.eval()
        samples = []
        for index, batch in enumerate(self.dataloader):
            runner.call_hook("before_val_iter", batch_idx=index, data_batch=batch)
            with torch.no_grad(), autocast(enabled=self.fp16):
                outputs = runner.model.val_step(batch)
            runner.call_hook("after_val_iter", batch_idx=index, data_batch=batch, outputs=outputs)
            samples += outputs
        # Samplers repeat patients to give each rank as many.
        ranks = all_gather_object([sample.cpu() for sample in samples])
        once = {sample.sample_idx: sample for rank in ranks for sample in rank}
        model.calibrate([once[index] for index in sorted(once)])
        self.evaluator.process(model.score(samples))
        metrics: dict[str, float] = self.evaluator.evaluate(len(self.dataloader.dataset))
        runner.call_hook("after_val_epoch", metrics=metrics)
        runner.call_hook("after_val")
        return metrics


@HOOKS.register_module()
class PatienceHook(Hook):
    """Stops once `monitor` has not risen for `patience` validations.

    mmengine's EarlyStoppingHook starts counting again when a run is resumed.
    """

    priority = "LOWEST"

    def __init__(self, monitor: str = "kappa", patience: int = 20) -> None:
        self.monitor, self.patience = monitor, patience

    def before_train(self, runner: Runner) -> None:
        self._stop_if_stalled(runner)

    def _stop_if_stalled(self, runner: Runner) -> None:
        history = runner.message_hub.get_info("scores_by_step", {})
        scores = [values.get(self.monitor, float("-inf")) for values in history.values()]
        if scores and len(scores) - 1 - scores.index(max(scores)) >= self.patience:
            runner.logger.info(f"Stopping: no better {self.monitor} in {self.patience} validations")
            runner.train_loop.stop_training = True

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        if self.monitor not in (metrics or {}):
            raise OcularZooError(f"Validation gives no {self.monitor!r} to stop early by")
        self._stop_if_stalled(runner)
