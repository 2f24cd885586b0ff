custom_imports = dict(imports=["ocularzoo.models"])
default_scope = "mmseg"
runner_type = "ZooRunner"

env_cfg = dict(
    cudnn_benchmark=True,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),
)
randomness = dict(seed=0)
visualizer = dict(
    type="Visualizer",
    vis_backends=[dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")],
)
log_processor = dict(by_epoch=False, window_size=50)
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(
        type="CheckpointHook", by_epoch=False, interval=500, max_keep_ckpts=2, save_best="mDice"
    ),
    visualization=dict(type="MultiLabelVisualizationHook", draw=False),
)

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
val_evaluator = dict(type="MultiLabelMetric", suggest_threshold=True)
test_evaluator = dict(type="MultiLabelMetric")
load_from = None
resume = False
