# Row A with one stream gate for all classes.
_base_ = ["../ablation/a.py"]

model = dict(neck=dict(_delete_=True, type="DSGFNeck"))
