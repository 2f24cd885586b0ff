# One stream, and D2S as the only decoder.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(experts=["d2s"]))
