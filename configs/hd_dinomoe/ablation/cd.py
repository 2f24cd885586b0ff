# Ablation: PCP + CA-ASW.
_base_ = ["../baselines/segdino-sat.py"]

model = dict(decode_head=dict(loss_decode=dict(type="CAASWLoss", lam=2)))
