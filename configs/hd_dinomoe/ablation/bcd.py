# Ablation: CS-MED + PCP + CA-ASW.
_base_ = ["../baselines/segdino-sat.py"]

model = dict(decode_head=dict(type="CSMEDHead", loss_decode=dict(type="CAASWLoss", lam=2)))
