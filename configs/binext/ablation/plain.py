# The paper's BiNeXt row: the last stage, and the patient's head alone.
_base_ = "mvl.py"

model = dict(eye_heads=False)
