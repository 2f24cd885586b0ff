# Cycles of 50 epochs, each a cosine from 1e-2 to 1e-8; `max_epochs` sets how many, up to 40.
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=20 * 50, val_interval=50)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-2))
param_scheduler = dict(
    type="CosineRestartLR", periods=[50] * 40, restart_weights=[1] * 40, eta_min=1e-8
)
