# The tuned host: no expert stream and no injection.
_base_ = "../eyexin_qwen-7b.py"

model = dict(fusion=None, injection=None)
