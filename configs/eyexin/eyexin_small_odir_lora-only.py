# The control for `eyexin-small`: the same questions and steps, with no expert and no injection.
_base_ = "eyexin_small_odir.py"

model = dict(fusion=None, injection=None)
