# The whole network without the bilateral penalty.
_base_ = "full.py"

model = dict(penalty_weight=0)
