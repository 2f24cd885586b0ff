# Ablation: CS-MED + CA-ASW.
_base_ = ["../baselines/segdino-sat.py"]

model = dict(decode_head=dict(type="CSMEDHead", loss_decode=dict(type="CAASWLoss")))
