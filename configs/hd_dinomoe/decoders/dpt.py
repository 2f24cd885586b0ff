# One stream, and DPT as the only decoder.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(experts=["dpt"]))
