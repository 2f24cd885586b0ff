# The `wnet-drive` checkpoint: the paper's network, trained on patches.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

prepare = dict(type="PreparePhoto", size=768, enhance="contrast")
train_pipeline = [
    dict(
        type="CacheInMemory",
        transforms=[dict(type="LoadPhoto"), dict(type="LoadMultiLabel"), prepare],
    ),
    dict(type="RandomWarp", patch_px=80, degrees=180, zoom=(0.87, 1.15), mirror=True, fill=128),
    dict(type="RandomCamera", contrast=1.3, colour=0.2),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [
    dict(type="LoadPhoto"),
    prepare,
    dict(type="LoadMultiLabel"),
    dict(type="PackMultiLabelInputs"),
]

drive = dict(type="DriveVesselDataset", data_root="data")
train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(drive, split="trainval", pipeline=train_pipeline),
)
test_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(drive, split="test", pipeline=test_pipeline),
)

# The recipe was chosen in short runs on DRIVE's `val` split. This run learns from all 20 training
# images, so its last weights are the result. Threshold and sharpening are fixed on training images.
model = dict(test_cfg=dict(threshold=0.4, sharpen=2))
val_cfg = val_evaluator = None
train_cfg = dict(max_iters=36000)
default_hooks = dict(checkpoint=dict(save_best=None))
