# Stretched to 1,024 px without augmentation. The masks follow, so scores are taken at that size.
pipeline = [
    dict(type="LoadPhoto"),
    dict(type="LoadMultiLabel"),
    dict(type="PreparePhoto", size=1024, fundus=False, stretch=True),
    dict(type="PackMultiLabelInputs"),
]
ml_sasd = dict(type="MLSASDDataset", data_root="data", subset="Mix", pipeline=pipeline)
train_dataloader = dict(
    batch_size=1,
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(ml_sasd, split="train"),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(ml_sasd, split="val"),
)
test_dataloader = dict(val_dataloader, dataset=dict(ml_sasd, split="test"))
