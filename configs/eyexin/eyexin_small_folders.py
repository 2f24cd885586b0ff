# Teach `eyexin-small` other classes, from a folder for each: JSIEC, Retina or your own.
_base_ = "eyexin_small_odir.py"

load_from = "eyexin-small"
data = dict(_delete_=True, type="ClassFolderQuestions", data_root="data", per_class=200)
optimizer = dict(lr=5e-4)
