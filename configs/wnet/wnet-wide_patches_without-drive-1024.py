# An unseen camera: trains on CHASE-DB1 and HRF, and tests on DRIVE.
_base_ = ["wnet-wide_patches_three-sets-1024.py"]

train_dataloader = dict(dataset=dict(datasets=[_base_.train_sets[1], _base_.train_sets[2]]))
val_dataloader = dict(dataset=dict(datasets=[_base_.val_sets[1], _base_.val_sets[2]]))
test_dataloader = dict(dataset=dict(datasets=[_base_.test_sets[0]]))
train_cfg = dict(max_iters=4000)
