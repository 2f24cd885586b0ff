# The first run of `binext`: a narrow BiNeXt on a ConvNeXt-Tiny with LoRA.
_base_ = "binext_frozen_odir-480.py"

splitting = dict(folds=10, val_every=9)
preprocessing = dict(size=256, jpeg_quality=75)
# These canvases find as much in 256 px as the segmenters' own, in a third of the time.
segmenters = {"vessels": dict(size=512), "artery-vein": dict(size=384)}

model = dict(
    backbone=dict(frozen_stages=0, lora_rank=32, drop_path_rate=0.1),
    adapter_channels=(16, 16, 64, 160),
    se_channels=16,
    symmetric=True,
    mirror_average=True,
    positive_power=0.25,
    one_eye_weight=0.25,
)

train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="LoadEyes"),
            dict(type="RandomEyeFlip"),
            dict(type="RandomEyeAffine", degrees=30, scale=(0.95, 1.15), stretch=0.06, prob=0.8),
            dict(type="RandomEyeColour"),
            dict(type="PackEyes"),
        ]
    ),
)
train_cfg = dict(max_epochs=10, val_interval=5)
optim_wrapper = dict(
    optimizer=dict(type="ConvMuon", lr=3e-3, weight_decay=0.05),
    # At the full rate the masks' large layer, and the heads, add more noise than they learn.
    paramwise_cfg=dict(
        custom_keys=dict(
            structure=dict(lr_mult=0.03),
            fusions=dict(lr_mult=0.15),
            adapters=dict(lr_mult=0.3),
            head=dict(lr_mult=0.3),
        )
    ),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=30),
    dict(type="PolyLR", power=1, by_epoch=True, convert_to_iter_based=True),
]
custom_hooks = []
# On a few hundred patients, kappa is too noisy to choose by.
default_hooks = dict(checkpoint=dict(save_best="Brier", rule="less"))
