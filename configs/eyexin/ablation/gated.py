# Gated fusion alone.
_base_ = "../eyexin_qwen-7b.py"

model = dict(fusion="gated", injection=None)
