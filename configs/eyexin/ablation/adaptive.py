# The whole EyExIn.
_base_ = "../eyexin_qwen-7b.py"

model = dict(fusion="gated", injection="adaptive")
