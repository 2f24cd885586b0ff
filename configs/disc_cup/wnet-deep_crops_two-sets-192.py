# `disc-cup`. It sees a window around the disc, which `landmarks` places in prediction.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

builds_on = "landmarks"
model = dict(
    backbone=dict(num_classes=2, widths=(32, 48, 64, 96), stride=4),
    decode_head=dict(num_classes=2),
    auxiliary_head=dict(num_classes=2),
)

prepare = dict(type="PreparePhoto", size=192, enhance="contrast", sigma=160, disc_window=1.75)
load = [dict(type="LoadPhoto"), dict(type="LoadMultiLabel")]
train_pipeline = [
    dict(type="CacheInMemory", transforms=load),
    dict(type="RandomExposure"),
    dict(type="LocateDisc", shift=0.12, zoom=0.14),
    prepare,
    dict(type="RandomWarp", degrees=20, mirror=True, fill=128),
    dict(type="RandomFlip", prob=0.5, direction="vertical"),
    dict(type="RandomCamera", contrast=1.4, colour=0.5, blur_px=2.5, noise=4),
    dict(type="PackMultiLabelInputs"),
]
# The masks are loaded twice: to place the window, and to score at the photograph's size.
test_pipeline = [
    *load,
    dict(type="LocateDisc"),
    prepare,
    dict(type="LoadMultiLabel"),
    dict(type="PackMultiLabelInputs"),
]

refuge = dict(type="RefugeDataset", data_root="data")
drishti = dict(type="DrishtiDataset", data_root="data")
train_sets = [
    dict(refuge, split="train", pipeline=train_pipeline),
    dict(
        type="RepeatDataset", times=4, dataset=dict(drishti, split="train", pipeline=train_pipeline)
    ),
]
val_sets = [dict(one, split="val", pipeline=test_pipeline) for one in (refuge, drishti)]
test_sets = [dict(one, split="test") for one in val_sets]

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

train_cfg = dict(max_iters=10000)
optim_wrapper = dict(optimizer=dict(lr=3e-3, weight_decay=0.1))
