# Ablation: CS-MED.
_base_ = ["../baselines/segdino-sat.py"]

model = dict(decode_head=dict(type="CSMEDHead"))
