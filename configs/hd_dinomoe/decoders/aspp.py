# One stream, and ASPP as the only decoder.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(experts=["aspp"]))
