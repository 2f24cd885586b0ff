# Ablation: CS-MED + PCP.
_base_ = ["../baselines/segdino-sat.py"]

model = dict(decode_head=dict(type="CSMEDHead", loss_decode=dict(lam=2)))
