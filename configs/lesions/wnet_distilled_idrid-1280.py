# The `lesions-fast` checkpoint: a small CNN that learns from the labels and from `lesions`.
_base_ = [
    "../_base_/models/wnet.py",
    "../_base_/datasets/idrid.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

losses = [dict(type="MultiLabelBCELoss", loss_weight=2), dict(type="MultiLabelDiceLoss")]
head = dict(num_classes=4, loss_decode=losses)
model = dict(
    backbone=dict(num_classes=4, widths=(32, 40, 56, 72), stride=4),
    decode_head=head,
    auxiliary_head=head,
    test_cfg=dict(threshold=0.3),
)

cache, *random_steps = _base_.train_pipeline
photo, labels, *others = cache["transforms"]
teacher = dict(type="MixTeacher", teacher="lesions", weight=0.5)
train_pipeline = [dict(cache, transforms=[photo, labels, teacher, *others]), *random_steps]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))

train_cfg = dict(max_iters=7000, val_interval=1000)
optim_wrapper = dict(optimizer=dict(lr=4e-3, weight_decay=0.05))
