# The first stage of `artery-vein`. It does not outline vessels: it tells, for each pixel of the
# mask from `vessels`, whether it is artery, vein or both. That takes context more than detail.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

builds_on = "vessels"
model = dict(
    backbone=dict(num_classes=2, widths=(16, 32, 48, 64, 96), stride=2),
    decode_head=dict(num_classes=2, loss_decode=dict(type="ForegroundBCELoss")),
    # The first U-Net also outlines the vessels, for the second one to follow.
    auxiliary_head=dict(num_classes=2, loss_decode=dict(type="MultiLabelBCELoss", loss_weight=4)),
)

prepare = dict(type="PreparePhoto", size=640, enhance="contrast")
load = [dict(type="LoadPhoto"), dict(type="LoadMultiLabel"), prepare]
train_pipeline = [
    dict(type="CacheInMemory", transforms=load, max_mb=2048),
    # A 30-degree camera magnifies by 1.5.
    dict(type="RandomWarp", patch_px=256, degrees=180, zoom=(0.75, 1.6), mirror=True, fill=128),
    dict(type="RandomSpots", prob=0.2, max_radius_px=12),
    dict(type="RandomCamera", contrast=1.5, colour=0.7, blur_px=1.3, noise=7),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [load[0], prepare, load[1], dict(type="PackMultiLabelInputs")]

sets = [dict(type=name, data_root="data") for name in ("RiteDataset", "HRFArteryVeinDataset")]
train_sets = [dict(one, split="train", pipeline=train_pipeline) for one in sets]
val_sets = [dict(one, split="val", pipeline=test_pipeline) for one in sets]
test_sets = [dict(one, split="test", pipeline=test_pipeline) for one in sets]

train_dataloader = dict(
    batch_size=4,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="ConcatDataset", datasets=train_sets),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ConcatDataset", datasets=val_sets),
)
test_dataloader = dict(val_dataloader, dataset=dict(type="ConcatDataset", datasets=test_sets))
val_evaluator = dict(foreground_only=True, suggest_threshold=False)
test_evaluator = dict(foreground_only=True)

train_cfg = dict(max_iters=9000, val_interval=1500)
optim_wrapper = dict(optimizer=dict(lr=4e-3, weight_decay=0.05))
