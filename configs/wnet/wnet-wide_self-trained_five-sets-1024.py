# The `vessels` checkpoint. It continues the first stage, whose validation split chose the
# threshold, on all labelled training images and those that tools/label_vessels.py labels.
_base_ = ["wnet-wide_patches_three-sets-1024.py"]

load_from = "vessels-stage1"

# The border counts as background here, so that the rim of an unseen camera is no vessel.
load = [dict(type="LoadPhoto"), dict(type="LoadMultiLabel", only_fov=False), _base_.prepare]
train_pipeline = [dict(type="CacheInMemory", transforms=load), *_base_.train_pipeline[1:]]

repeats = dict(DriveVesselDataset=6, ChaseVesselDataset=10, HRFVesselDataset=9)
train_sets = [
    dict(
        type="RepeatDataset",
        times=times,
        dataset=dict(type=name, data_root="data", split="trainval", pipeline=train_pipeline),
    )
    for name, times in repeats.items()
]
# Paths that do not depend on --data-root.
model_labelled = dict(
    type="FolderDataset",
    images="work_dirs/model_labelled/images",
    masks="work_dirs/model_labelled/masks",
    classes=["vessel"],
    pipeline=train_pipeline,
)
train_dataloader = dict(dataset=dict(datasets=[*train_sets, model_labelled]))

val_dataloader = val_cfg = val_evaluator = None
train_cfg = dict(max_iters=20000)
optim_wrapper = dict(optimizer=dict(lr=3e-3))
default_hooks = dict(checkpoint=dict(save_best=None))
