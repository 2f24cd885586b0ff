# An unseen camera: trains on DRIVE and CHASE-DB1, and tests on HRF.
_base_ = ["wnet-wide_patches_without-drive-1024.py"]

train_dataloader = dict(dataset=dict(datasets=[_base_.train_sets[0], _base_.train_sets[1]]))
val_dataloader = dict(dataset=dict(datasets=[_base_.val_sets[0], _base_.val_sets[1]]))
test_dataloader = dict(dataset=dict(datasets=[_base_.test_sets[2]]))
