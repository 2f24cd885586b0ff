# The first stage of `landmarks`. IDRiD gives the centres; Drishti-GS and REFUGE add larger discs.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

classes = ("disc", "fovea", "temporal")
model = dict(
    backbone=dict(num_classes=3, widths=(16, 32, 48, 64, 64), stride=4),
    decode_head=dict(num_classes=3),
    auxiliary_head=dict(num_classes=3),
)

prepare = dict(type="PreparePhoto", size=256, enhance="contrast", sigma=40)
appearance = [
    dict(type="RandomFlip", prob=0.5, direction="vertical"),
    dict(type="RandomSpots", prob=0.4, max_radius_px=24),
    dict(type="RandomCamera", contrast=1.8, colour=1.0, blur_px=2.5, noise=8),
    dict(type="PackMultiLabelInputs"),
]
warp = dict(type="RandomWarp", patch_px=256, degrees=20, mirror=True, fill=128)
# The cached picture is 1.5 times as large, so that a close view stays sharp.
views = [
    dict(warp, centre_on="image", zoom=(0.5, 0.85), shift=0.2),
    dict(warp, centre_on="disc", zoom=(0.55, 1.3), shift=0.2),
]
centres_pipeline = [
    dict(
        type="CacheInMemory",
        transforms=[dict(type="LoadPhoto"), dict(type="DrawLandmarks"), dict(prepare, size=384)],
        max_mb=3072,
    ),
    dict(type="RandomChoice", transforms=views),
    dict(type="RandomAperture", prob=0.7, fill=128),
    *appearance,
]
drishti_pipeline, refuge_pipeline = [
    [
        dict(
            type="CacheInMemory",
            transforms=[
                dict(type="LoadPhoto"),
                dict(type="LoadMultiLabel"),
                dict(type="SelectClasses", classes=("disc", "fovea", "temporal"), absent=absent),
                dict(type="PreparePhoto", size=256, enhance="contrast", sigma=40),
            ],
        ),
        dict(type="RandomWarp", degrees=20, zoom=zoom, shift=0.1, mirror=True, fill=128),
    ]
    for absent, zoom in (((), (0.7, 1.5)), (["fovea"], (0.55, 1.25)))
]
test_pipeline = [
    dict(type="LoadPhoto"),
    prepare,
    dict(type="DrawLandmarks"),
    dict(type="PackMultiLabelInputs"),
]

idrid = dict(type="LandmarkDataset", data_root="data", table="IDRiD-centres/centres.csv")
drishti = dict(type="DrishtiDataset", data_root="data", split="trainval")
refuge = dict(type="RefugeDataset", data_root="data", split="train")
train_sets = [
    dict(
        type="RepeatDataset",
        times=12,
        dataset=dict(idrid, split="train", pipeline=centres_pipeline),
    ),
    dict(
        type="RepeatDataset", times=8, dataset=dict(drishti, pipeline=drishti_pipeline + appearance)
    ),
    dict(refuge, pipeline=refuge_pipeline + appearance),
]
train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="ConcatDataset", datasets=train_sets, ignore_keys=["classes"]),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(idrid, split="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(idrid, split="test", pipeline=test_pipeline))

train_cfg = dict(max_iters=4000, val_interval=1000)
optim_wrapper = dict(optimizer=dict(lr=4e-3, weight_decay=0.05))
