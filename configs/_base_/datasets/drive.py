# Whole images, augmented as in Little W-Net.
prepare = dict(type="PreparePhoto", size=512, enhance="usm")
train_pipeline = [
    dict(type="LoadPhoto"),
    dict(type="LoadMultiLabel", only_fov=False),
    dict(type="mmpretrain.ColorJitter", brightness=0.25, contrast=0.25, saturation=0.25, hue=0.01),
    prepare,
    dict(
        type="RandomChoice",
        transforms=[
            dict(type="RandomWarp", degrees=45, fill=128),
            dict(type="RandomWarp", zoom=(0.95, 1.2), fill=128),
            dict(type="RandomWarp", shift=0.05, fill=128),
        ],
    ),
    dict(type="RandomFlip", prob=0.5, direction="horizontal"),
    dict(type="RandomFlip", prob=0.5, direction="vertical"),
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
    batch_size=4,
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(drive, split="train", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(drive, split="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(drive, split="test", pipeline=test_pipeline))
