# The schedule follows `train_cfg.max_iters`: a short warm-up, then a straight line to zero.
train_cfg = dict(type="IterBasedTrainLoop", max_iters=20000, val_interval=2000)
optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="ConvMuon", lr=6e-3, weight_decay=0.02)
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=50, by_epoch=False),
    dict(type="PolyLR", power=1, by_epoch=False),
]
