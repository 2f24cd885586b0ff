# What wrote the files beside it.
_base_ = "../../../configs/wnet/quickstart.py"

model = dict(backbone=dict(widths=(2, 4)))
train_cfg = dict(max_iters=30, val_interval=30)
train_dataloader = dict(batch_size=2, dataset=dict(count=4))
val_dataloader = dict(dataset=dict(count=2))
