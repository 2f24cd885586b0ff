# Adapts `vessels` to your camera. --data-root holds train/, val/ and test/, each with images/
# and masks/.
_base_ = ["wnet-wide_self-trained_five-sets-1280.py"]

load_from = "vessels"

train_set, val_set, test_set = [
    dict(
        type="FolderDataset",
        data_root="data",
        classes=["vessel"],
        images=f"{split}/images",
        masks=f"{split}/masks",
        pipeline=_base_.train_pipeline if split == "train" else _base_.test_pipeline,
    )
    for split in ("train", "val", "test")
]
train_dataloader = dict(dataset=dict(train_set, _delete_=True))
val_dataloader = dict(_base_.test_dataloader, dataset=val_set, _delete_=True)
test_dataloader = dict(dataset=dict(test_set, _delete_=True))
val_cfg = dict(_delete_=True, type="ValLoop")
val_evaluator = dict(_delete_=True, type="MultiLabelMetric", suggest_threshold=True)

train_cfg = dict(max_iters=1000, val_interval=100)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
default_hooks = dict(checkpoint=dict(interval=100, save_best="mDice"))
