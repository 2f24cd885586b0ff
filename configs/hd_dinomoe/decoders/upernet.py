# One stream, and UPerNet as the only decoder.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(experts=["upernet"]))
