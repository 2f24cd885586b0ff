# SegDINO on the web-image backbone.
_base_ = ["segdino-sat.py"]

model = dict(backbone=dict(pretraining="lvd"))
