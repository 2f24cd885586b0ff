# The paper's +MSMVL: four scales and SE, but no structure branch.
_base_ = "full.py"

model = dict(masks=False, biomarkers=False)
