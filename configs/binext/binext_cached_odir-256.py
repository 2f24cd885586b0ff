# The narrow head of `binext` on cached features of a frozen backbone: minutes on a CPU.
_base_ = "ablation/full.py"

model = dict(adapter_channels=(16, 16, 64, 160), se_channels=16, symmetric=True)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
