# The whole network without masks and their attention; the biomarkers stay.
_base_ = "full.py"

model = dict(masks=False)
