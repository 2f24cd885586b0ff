_base_ = "default_runtime.py"

default_scope = "mmpretrain"
log_processor = dict(by_epoch=True)
default_hooks = dict(
    logger=dict(log_metric_by_epoch=True),
    checkpoint=dict(by_epoch=True, interval=1, save_best="kappa", rule="greater"),
    visualization=dict(_delete_=True, type="VisualizationHook", enable=False),
)

val_cfg = dict(type="CalibratingValLoop")
val_evaluator = dict(_delete_=True, type="PatientMetric")
test_evaluator = dict(type="PatientMetric", per_class=True, resamples=1000)
