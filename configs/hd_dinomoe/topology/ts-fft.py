# Row A with the backbones also trained in stage 3, at a tenth of the learning rate.
_base_ = ["../ablation/a.py"]

model = dict(backbone=dict(frozen=False))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))))
stream_stages = dict(optim_wrapper=dict(paramwise_cfg=None))
