# Ablation: PCP.
_base_ = ["../baselines/segdino-sat.py"]

model = dict(decode_head=dict(loss_decode=dict(lam=2)))
