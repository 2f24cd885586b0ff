# What the HD-DinoMoE paper's runs share: all but the network.
_base_ = ["datasets/ml_sasd.py", "default_runtime.py"]

model = dict(
    type="MultiLabelSegmentor",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        size_divisor=1,
    ),
    # PCP with lam=1 is the paper's base loss.
    decode_head=dict(num_classes=3, loss_decode=dict(type="PCPLoss", lam=1)),
    test_cfg=dict(mode="whole", threshold=0.5),
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=50, val_interval=1)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4))
val_evaluator = test_evaluator = dict(_delete_=True, type="PerImageMetric")
log_processor = dict(by_epoch=True)
default_hooks = dict(
    logger=dict(log_metric_by_epoch=True),
    checkpoint=dict(by_epoch=True, interval=1, max_keep_ckpts=1),
)
