# Adapts `vessels` to your camera. --data-root holds train/, val/ and test/, each with images/
# and masks/.
_base_ = ["wnet-wide_patches_three-sets-1024.py"]

load_from = "vessels"

folder = dict(_delete_=True, type="FolderDataset", data_root="data", classes=["vessel"])
train_dataloader = dict(
    dataset=dict(folder, images="train/images", masks="train/masks", pipeline=_base_.train_pipeline)
)
val_dataloader = dict(
    dataset=dict(folder, images="val/images", masks="val/masks", pipeline=_base_.test_pipeline)
)
test_dataloader = dict(
    dataset=dict(folder, images="test/images", masks="test/masks", pipeline=_base_.test_pipeline)
)

train_cfg = dict(max_iters=1000, val_interval=100)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
default_hooks = dict(checkpoint=dict(interval=100))
