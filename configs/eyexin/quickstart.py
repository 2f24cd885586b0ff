# A toy Qwen2.5-VL learns to answer about drawn eyes. It needs no download.
model = dict(
    type="EyExIn",
    host=dict(type="TinyQwenHost", max_pixels=84**2),
    expert=dict(type="TimmExpert", model_name="test_vit", pretrained=False, size=64),
    router_width=16,
    lora_alpha=16,
)
data = dict(type="GeneratedQuestions", count=100, per_class=200)

train_cfg = dict(
    max_iters=300,
    global_batch=8,
    micro_batch=8,
    bf16=False,
    gradient_checkpointing=False,
    log_interval=50,
    checkpoint_interval=100,
    val_interval=100,
)
optimizer = dict(lr=1e-2, lr_mult=dict(expert=0.05))
evaluation = dict(max_new_tokens=32)
randomness = dict(seed=0)
