# The paper's EyExIn, on question files of your own: train.jsonl, val.jsonl and test.jsonl.
model = dict(
    type="EyExIn",
    host=dict(type="Qwen25VLHost", source="hf://Qwen/Qwen2.5-VL-7B-Instruct", max_pixels=784**2),
    expert=dict(type="RetClipExpert", pretrained="ret-clip.pt", size=448),
    fusion="gated",
    injection="adaptive",
    lora_rank=16,
    lora_alpha=32,
    max_tokens=2048,
)
# Both streams see the whole photograph.
preprocessing = dict()
data = dict(type="QuestionFile", data_root="data")

train_cfg = dict(
    max_epochs=3,
    global_batch=48,
    micro_batch=2,
    bf16=True,
    gradient_checkpointing=True,
    checkpoint_interval=200,
)
optimizer = dict(lr=2e-5, weight_decay=0.05, warmup=0.03, clip_norm=1)
evaluation = dict(bert_model="hf://FacebookAI/roberta-large", bert_layer=17)
randomness = dict(seed=0)
