# The `sclera-synthetic` checkpoint: the paper's three stages and losses, with two tiny streams
# that start from random weights, on drawn eyes.
_base_ = ["hd-dinomoe_vit-l_mix-1024.py"]

stream = dict(
    pretrained=False,
    architecture=dict(embed_dim=96, depth=4, num_heads=3, init_values=0.3),
    patch_size=8,
    with_cp=False,
)
model = dict(
    data_preprocessor=dict(mean=[150] * 3, std=[50] * 3),
    backbone=dict(first=stream, second=stream, cache_gb=2),
    # With aligned corners, logits lie up to half a token off: too far for vessels this thin.
    decode_head=dict(in_channels=[96] * 4, channels=24, align_corners=False),
)

steps = [dict(s, size=256) if s["type"] == "PreparePhoto" else s for s in _base_.pipeline]
drawn = dict(_delete_=True, type="GeneratedScleraDataset", size_px=256, pipeline=steps)
train_dataloader = dict(
    batch_size=2, num_workers=0, persistent_workers=False, dataset=dict(drawn, count=800)
)
val_dataloader = dict(dataset=dict(drawn, count=40, first_seed=10_000))
test_dataloader = dict(dataset=dict(drawn, count=200, first_seed=20_000))

train_cfg = dict(max_epochs=3)
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type="ConvMuon", lr=4e-3),
    # At the full rate the stream gate soon gives each class to one stream.
    paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=0.02))),
)
stream_stages = dict(optim_wrapper=dict(paramwise_cfg=None))
param_scheduler = dict(type="PolyLR", power=1, by_epoch=True, convert_to_iter_based=True)
