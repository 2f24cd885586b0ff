# One stream, and a projection, a gate and experts per class.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(configuration="III"))
