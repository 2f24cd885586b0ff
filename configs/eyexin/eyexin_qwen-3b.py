# The paper's recipe on the smaller Qwen2.5-VL.
_base_ = "eyexin_qwen-7b.py"

model = dict(host=dict(source="hf://Qwen/Qwen2.5-VL-3B-Instruct"))
