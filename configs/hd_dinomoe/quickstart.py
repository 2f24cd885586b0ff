# All three stages on small drawn eyes, with no download.
_base_ = ["hd-dinomoe_vit-nano_drawn-256.py"]

steps = [dict(s, size=128) if s["type"] == "PreparePhoto" else s for s in _base_.steps]
small = dict(size_px=128, pipeline=steps)
train_dataloader = dict(dataset=dict(small, count=150))
val_dataloader = test_dataloader = dict(dataset=dict(small, count=16))
