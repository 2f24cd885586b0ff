# The `eyexin-small` checkpoint: SmolVLM-256M, with the encoder of `binext` as its frozen expert.
model = dict(
    type="EyExIn",
    host=dict(
        type="SmolVLMHost",
        source="hf://HuggingFaceTB/SmolVLM-256M-Instruct@d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
        size=384,
    ),
    expert=dict(type="ZooExpert", name="binext", frozen=True),
    router_width=32,
    lora_rank=8,
    lora_alpha=16,
)
# As for `binext`, so that the expert sees what it has learnt and none of the held-out patients.
preprocessing = dict(size=256, jpeg_quality=75)
data = dict(
    type="ODIRQuestions",
    data_root="data",
    splitting=dict(folds=10, val_every=9),
    # The expert knows the few eyes of a rare class by heart, and is less sure of new ones. Asking
    # more about those classes makes up for that.
    per_class={
        "normal": 400,
        "diabetic retinopathy": 480,
        "glaucoma": 850,
        "cataract": 600,
        "age-related macular degeneration": 700,
        "hypertensive retinopathy": 1250,
        "myopia": 500,
        "other disease": 340,
    },
)

train_cfg = dict(
    max_epochs=1,
    global_batch=8,
    micro_batch=4,
    expert_dropout=0.7,
    gradient_checkpointing=False,
    log_interval=20,
    checkpoint_interval=100,
)
optimizer = dict(lr=1e-3)
evaluation = dict(max_new_tokens=24, batch_size=16)
randomness = dict(seed=0)
