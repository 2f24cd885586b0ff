# W-Net+ on drawn pictures: no download, and about a minute on two cores.
_base_ = ["../_base_/models/wnet.py", "../_base_/default_runtime.py"]

prepare = dict(type="PreparePhoto", size=256, enhance="contrast")
train_pipeline = [
    dict(
        type="CacheInMemory",
        transforms=[dict(type="LoadPhoto"), dict(type="LoadMultiLabel"), prepare],
    ),
    dict(type="RandomWarp", patch_px=64, degrees=180, mirror=True, fill=128),
    dict(type="RandomCamera"),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [
    dict(type="LoadPhoto"),
    prepare,
    dict(type="LoadMultiLabel"),
    dict(type="PackMultiLabelInputs"),
]
train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="GeneratedFundusDataset", count=16, pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="GeneratedFundusDataset", count=4, first_seed=100, pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(val_dataloader["dataset"], first_seed=200))

train_cfg = dict(type="IterBasedTrainLoop", max_iters=200, val_interval=25)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="ConvMuon", lr=1e-2))
param_scheduler = dict(type="PolyLR", power=1, eta_min=1e-3, end=200, by_epoch=False)
default_hooks = dict(logger=dict(interval=25), checkpoint=dict(interval=25))
