# Gated fusion, added again in each layer with no gate.
_base_ = "../eyexin_qwen-7b.py"

model = dict(fusion="gated", injection="direct")
