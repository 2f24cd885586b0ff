# Patches of IDRiD, most of them around a lesion. Scores are taken at the photographs' own size.
prepare = dict(type="PreparePhoto", size=1280, enhance="contrast", sigma=24)
load = [dict(type="LoadPhoto"), dict(type="LoadMultiLabel"), prepare, dict(type="FindLabels")]
train_pipeline = [
    dict(type="CacheInMemory", transforms=load, max_mb=2048),
    dict(
        type="RandomWarp",
        patch_px=256,
        degrees=180,
        zoom=(0.8, 1.3),
        mirror=True,
        on_labels=0.6,
        fill=128,
    ),
    dict(type="RandomCamera", contrast=1.35, colour=0.4, blur_px=1.2, noise=5),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [
    dict(type="LoadPhoto"),
    prepare,
    dict(type="LoadMultiLabel"),
    dict(type="PackMultiLabelInputs"),
]

idrid = dict(type="IDRiDDataset", data_root="data")
train_dataloader = dict(
    batch_size=6,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(idrid, split="train", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(idrid, split="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(idrid, split="test", pipeline=test_pipeline))
