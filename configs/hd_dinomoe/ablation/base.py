# Ablation: none of the four parts.
_base_ = ["../baselines/segdino-sat.py"]
