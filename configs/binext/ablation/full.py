# Every row has this budget: the paper's network at 256 px, on cached frozen features.
_base_ = "../binext_frozen_odir-480.py"

preprocessing = dict(size=256, jpeg_quality=75)
segmenters = {"vessels": dict(size=512), "artery-vein": dict(size=384)}
model = dict(backbone=dict(cache_gb=20), one_eye_weight=0.25)

train_dataloader = dict(
    batch_size=32,
    dataset=dict(
        pipeline=[dict(type="LoadEyes"), dict(type="RandomEyeSwap"), dict(type="PackEyes")]
    ),
)
train_cfg = dict(max_epochs=6, val_interval=2)
optim_wrapper = dict(optimizer=dict(lr=3e-4, fused=True))
param_scheduler = dict(_delete_=True, type="PolyLR", power=1, convert_to_iter_based=True)
custom_hooks = []
