# One stream, and SAM-MLP as the only decoder.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(experts=["sam_mlp"]))
