# The paper's +MVL: three heads and the penalty, on the last stage.
_base_ = "msmvl.py"

model = dict(adapter_channels=(576,), se_channels=0)
