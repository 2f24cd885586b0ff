# `eye-parts`: the first step of TAO. What is neither sclera nor iris is periocular.
_base_ = ["../_base_/schedules/muon_linear.py", "../_base_/default_runtime.py"]

norm = dict(type="BN")
model = dict(
    type="MultiLabelSegmentor",
    data_preprocessor=dict(
        type="SegDataPreProcessor", mean=[116] * 3, std=[58] * 3, bgr_to_rgb=True, size_divisor=1
    ),
    backbone=dict(type="TimmMobileNet"),
    neck=dict(type="FPN", in_channels=[32, 64, 96, 128], out_channels=32, num_outs=4),
    decode_head=dict(
        type="FPNHead",
        in_channels=[32] * 4,
        in_index=[0, 1, 2, 3],
        feature_strides=[4, 8, 16, 32],
        channels=32,
        num_classes=2,
        dropout_ratio=0,
        norm_cfg=norm,
        loss_decode=[dict(type="MultiLabelBCELoss"), dict(type="MultiLabelDiceLoss")],
    ),
    test_cfg=dict(mode="whole", threshold=0.5),
)

prepare = dict(type="PreparePhoto", size=256, fundus=False, enhance="levels")
load = [dict(type="LoadPhoto"), dict(type="LoadMultiLabel")]
train_pipeline = [
    dict(type="CacheInMemory", transforms=[*load, dict(prepare, size=320)]),
    # A zoom of 0.8 is the scale of prediction.
    dict(
        type="RandomWarp",
        patch_px=192,
        centre_on="iris",
        shift=0.3,
        zoom=(0.4, 1.3),
        degrees=30,
        mirror=True,
    ),
    dict(type="RandomBlemishes"),
    dict(type="RandomShade"),
    dict(type="RandomExposure", gamma=1.7, gain=1.4, balance=1.25),
    dict(type="RandomCamera", contrast=1.3, colour=0.3, blur_px=2, noise=10),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [load[0], prepare, load[1], dict(type="PackMultiLabelInputs")]

real = dict(type="EyePartsDataset", data_root="data", split="train", pipeline=train_pipeline)
train_sets = [
    dict(type="RepeatDataset", times=3, dataset=real),
    dict(real, rendered=True),
    # These add closed eyes and pictures of no eye, and let `tao --example` run.
    dict(type="GeneratedEyePartsDataset", count=100, size_px=320, pipeline=train_pipeline),
]
train_dataloader = dict(
    batch_size=16,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="ConcatDataset", datasets=train_sets, ignore_keys=["synthetic"]),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(real, split="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(val_dataloader["dataset"], split="test"))
val_evaluator = dict(_delete_=True, type="PerImageMetric")
test_evaluator = val_evaluator

train_cfg = dict(max_iters=4000, val_interval=500)
optim_wrapper = dict(optimizer=dict(lr=2e-3, weight_decay=0.05))
