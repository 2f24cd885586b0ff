# The first stage of `vessels`: a wider, deeper W-Net on DRIVE, CHASE-DB1 and HRF.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

model = dict(
    backbone=dict(widths=(16, 32, 48, 64), stride=2), test_cfg=dict(threshold=0.42, sharpen=1.5)
)

prepare = dict(type="PreparePhoto", size=1024, enhance="contrast")
train_pipeline = [
    dict(
        type="CacheInMemory",
        transforms=[dict(type="LoadPhoto"), dict(type="LoadMultiLabel"), prepare],
    ),
    dict(type="RandomWarp", patch_px=160, degrees=180, zoom=(0.75, 1.4), mirror=True, fill=128),
    dict(type="RandomSpots", prob=0.25),
    dict(type="RandomCamera", contrast=1.5, colour=0.9, blur_px=1.8, noise=8),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [
    dict(type="LoadPhoto"),
    prepare,
    dict(type="LoadMultiLabel"),
    dict(type="PackMultiLabelInputs"),
]

# Repeats give the three cameras about equal weight.
repeats = dict(DriveVesselDataset=2, ChaseVesselDataset=4, HRFVesselDataset=3)
train_sets = [
    dict(
        type="RepeatDataset",
        times=times,
        dataset=dict(type=name, data_root="data", split="train", pipeline=train_pipeline),
    )
    for name, times in repeats.items()
]
val_sets = [
    dict(type=name, data_root="data", split="val", pipeline=test_pipeline) for name in repeats
]
test_sets = [dict(val_set, split="test") for val_set in val_sets]

train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="ConcatDataset", datasets=train_sets),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ConcatDataset", datasets=val_sets),
)
test_dataloader = dict(val_dataloader, dataset=dict(type="ConcatDataset", datasets=test_sets))

train_cfg = dict(max_iters=12000)
optim_wrapper = dict(optimizer=dict(lr=4e-3, weight_decay=0.05))
