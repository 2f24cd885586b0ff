# One stream, and a gate and experts per class. Configuration I is ablation/b.py.
_base_ = ["../ablation/b.py"]

model = dict(decode_head=dict(configuration="II"))
