# A tiny BiNeXt learns haze and exudates in drawings. It needs no data and no download.
_base_ = "binext_lora_odir-256.py"

patients = dict(type="GeneratedPatientDataset", count=90)
splitting = dict(folds=6, val_every=4)
preprocessing = dict(size=128, jpeg_quality=None)
segmenters = {"vessels": dict(size=256), "artery-vein": dict(size=128)}
model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmConvNeXt",
        pretrained=False,
        frozen_stages=0,
        architecture=dict(depths=(1, 1, 1, 1), dims=(16, 32, 48, 64), ls_init_value=0.5),
    ),
    adapter_channels=(8, 8, 16, 16),
    attention_heads=2,
)
train_dataloader = dict(batch_size=4)
train_cfg = dict(max_epochs=24, val_interval=8)
optim_wrapper = dict(optimizer=dict(lr=4e-3))
default_hooks = dict(checkpoint=dict(interval=8))
