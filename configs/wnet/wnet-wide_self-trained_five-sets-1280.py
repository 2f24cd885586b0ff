# The `vessels` checkpoint. It continues the first stage at a finer scale, on all labelled training
# images and those that tools/label_vessels.py labels; README.md has the commands.
_base_ = ["wnet-wide_patches_three-sets-1024.py"]

load_from = "vessels-stage1"

prepare = dict(type="PreparePhoto", size=1280, enhance="contrast")
# The border counts as background here, so that the rim of an unseen camera is no vessel.
load = [dict(type="LoadPhoto"), dict(type="LoadMultiLabel", only_fov=False), prepare]
train_pipeline = [
    dict(type="CacheInMemory", transforms=load, max_mb=2048),
    dict(type="RandomWarp", patch_px=160, degrees=180, zoom=(0.75, 1.25), mirror=True, fill=128),
    dict(type="RandomSpots", prob=0.15, max_radius_px=20),
    dict(
        type="RandomChoice",
        transforms=[
            dict(type="RandomCamera", contrast=1.5, colour=0.9, blur_px=2.2, noise=8),
            dict(type="RandomCamera", contrast=1.2, colour=0.2),
        ],
    ),
    dict(type="PackMultiLabelInputs"),
]
test_pipeline = [prepare if s["type"] == "PreparePhoto" else s for s in _base_.test_pipeline]

repeats = dict(DriveVesselDataset=7, ChaseVesselDataset=10, HRFVesselDataset=13)
train_sets = [
    dict(
        type="RepeatDataset",
        times=times,
        dataset=dict(type=name, data_root="data", split="trainval", pipeline=train_pipeline),
    )
    for name, times in repeats.items()
]
# It has no `data_root`, so --data-root leaves it alone.
model_labelled = dict(
    type="FolderDataset",
    images="work_dirs/model_labelled/images",
    masks="work_dirs/model_labelled/masks",
    classes=["vessel"],
    pipeline=train_pipeline,
)
train_dataloader = dict(dataset=dict(datasets=[*train_sets, model_labelled]))
test_sets = [dict(test_set, pipeline=test_pipeline) for test_set in _base_.test_sets]
test_dataloader = dict(dataset=dict(datasets=test_sets))

# With no validation the last weights are the result. The threshold is fixed on training images.
model = dict(test_cfg=dict(threshold=0.4, sharpen=1.5))
val_dataloader = val_cfg = val_evaluator = None
train_cfg = dict(max_iters=20000)
optim_wrapper = dict(optimizer=dict(lr=3e-3))
default_hooks = dict(checkpoint=dict(save_best=None))
