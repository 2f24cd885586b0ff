# The paper's recipe.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/datasets/drive.py",
    "../_base_/schedules/cosine_cycles.py",
    "../_base_/default_runtime.py",
]

model = dict(data_preprocessor=dict(mean=[0] * 3, std=[255] * 3), test_cfg=dict(tta=True))
log_processor = dict(by_epoch=True)
default_hooks = dict(
    logger=dict(log_metric_by_epoch=True),
    checkpoint=dict(by_epoch=True, interval=50, save_best="mAUC"),
)
