# An unseen camera: trains on DRIVE and HRF, and tests on CHASE-DB1.
_base_ = ["wnet-wide_patches_without-drive-1024.py"]

train_dataloader = dict(dataset=dict(datasets=[_base_.train_sets[0], _base_.train_sets[2]]))
val_dataloader = dict(dataset=dict(datasets=[_base_.val_sets[0], _base_.val_sets[2]]))
test_dataloader = dict(dataset=dict(datasets=[_base_.test_sets[1]]))
