# The `artery-vein` checkpoint. It continues the first stage on all labelled training images and
# those that tools/label_artery_vein.py labels; README.md has the commands.
_base_ = ["wnet-deep_patches_two-sets-640.py"]

load_from = "artery-vein-stage1"

model = dict(decode_head=dict(loss_decode=dict(overlap_weight=3)))
train_sets = [
    dict(type="RepeatDataset", times=5, dataset=dict(one, split="trainval"))
    for one in _base_.train_sets
]
# It has no `data_root`, so --data-root leaves it alone.
model_labelled = dict(
    type="FolderDataset",
    images="work_dirs/model_labelled_av/images",
    masks="work_dirs/model_labelled_av/masks",
    classes=["artery", "vein"],
    pipeline=_base_.train_pipeline,
)
train_dataloader = dict(dataset=dict(datasets=[*train_sets, model_labelled]))

# With no validation the last weights are the result.
val_dataloader = val_cfg = val_evaluator = None
train_cfg = dict(max_iters=15000)
optim_wrapper = dict(optimizer=dict(lr=3e-3, weight_decay=0.1))
default_hooks = dict(checkpoint=dict(save_best=None))
