# ODIR-5K, split by patient: a fifth to test, and an eighth of the rest to validate.
splitting = dict(folds=5, fold=0, val_every=8, seed=0)
preprocessing = dict(size=480, jpeg_quality=None, clahe=True)
# By role of `analyze`: another model's `name`, or another `size` of its canvas.
segmenters = dict()

train_pipeline = [
    dict(type="LoadEyes"),
    dict(type="RandomEyeSwap"),
    dict(type="RandomEyeFlip"),
    dict(type="RandomEyeFlip", vertical=True),
    dict(type="RandomEyeAffine"),
    dict(type="RandomEyeColour"),
    dict(type="RandomEyeBlur"),
    dict(type="RandomEyeErasing"),
    dict(type="PackEyes"),
]
test_pipeline = [dict(type="LoadEyes"), dict(type="PackEyes")]

odir = dict(type="ODIRDataset", data_root="data")
train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(odir, split="train", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=4,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(odir, split="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(odir, split="test", pipeline=test_pipeline))
