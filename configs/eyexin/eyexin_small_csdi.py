# Teach `eyexin-small` to write reports. Those of CSDI describe only the haze of the lens.
_base_ = "eyexin_small_odir.py"

load_from = "eyexin-small"
data = dict(
    _delete_=True,
    type="ReportQuestions",
    data_root="data",
    table="CSDI/annotations.csv",
    report="report_en",
    patient="group",
    questions=[
        "Describe how much haze from the lens this fundus photograph shows.",
        "How far does lens opacity obscure this fundus?",
        "Report on the signs of lens haze in this image.",
    ],
    grade="cataract_score",
    grade_questions=["How hazy is the lens, on a scale from 0 to 10?"],
    bins=[3, 5, 7],
)
train_cfg = dict(max_epochs=2, val_interval=1000)
optimizer = dict(lr=5e-4)
evaluation = dict(max_new_tokens=256, bert_model="hf://FacebookAI/roberta-base", bert_layer=10)
