# How the recipe does on a camera that it has never seen.
_base_ = ["wnet-wide_patches_three-sets-1024.py"]

held_out = 2  # its place in the base config's lists
train_dataloader = dict(
    dataset=dict(datasets=[s for i, s in enumerate(_base_.train_sets) if i != held_out])
)
val_dataloader = dict(
    dataset=dict(datasets=[s for i, s in enumerate(_base_.val_sets) if i != held_out])
)
test_dataloader = dict(dataset=dict(datasets=[_base_.test_sets[held_out]]))
train_cfg = dict(max_iters=4000)
