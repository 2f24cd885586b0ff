# Five grades of diabetic retinopathy, as four classes "at least grade k".
_base_ = "binext_finetuned_odir-480.py"

patients = dict(type="EyePACSDataset")
val_evaluator = dict(graded=True)
test_evaluator = dict(graded=True)
default_hooks = dict(checkpoint=dict(save_best="eye_quadratic_kappa"))
custom_hooks = [dict(type="PatienceHook", monitor="eye_quadratic_kappa", patience=20)]
