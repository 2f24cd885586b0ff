# The expert's tokens are added to the host's.
_base_ = "../eyexin_qwen-7b.py"

model = dict(fusion="add", injection=None)
