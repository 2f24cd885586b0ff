# The `binext` checkpoint: a second run, from the weights of the first.
_base_ = "binext_lora_odir-256.py"

load_from = "work_dirs/binext_lora_odir-256/epoch_10.pth"
randomness = dict(seed=1)
train_cfg = dict(max_epochs=12, val_interval=4)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
