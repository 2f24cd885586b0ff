"""The papers' configs with random weights, on pictures that need no download."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from skimage.data import retina

from ocularzoo.engine.stages import stream_stages
from ocularzoo.workflows.training import load_config

_DRAWN_EYES, _DRAWN_PATIENTS = 32, 128
_ANSWER_TOKENS = 1150  # with the image and the question, nearly the 2,048 that the paper allows
_QWEN_7B_TEXT = {
    "vocab_size": 152064,
    "hidden_size": 3584,
    "intermediate_size": 18944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "rope_parameters": {"rope_type": "default", "mrope_section": [16, 24, 24]},
}
_QWEN_7B_VISION = {
    "depth": 32,
    "hidden_size": 1280,
    "intermediate_size": 3420,
    "num_heads": 16,
    "out_hidden_size": 3584,
}


def write_photographs(folder: Path, count: int) -> list[Path]:
    """The sample photograph of 1,411 px, turned a little further in each."""
    folder.mkdir(parents=True)
    sample, paths = Image.fromarray(retina()), [folder / f"{n}.jpg" for n in range(count)]
    for number, path in enumerate(paths):
        sample.rotate(40 * number / count - 20).save(path, quality=92)
    return paths


def hd_dinomoe(stage: int, work_dir: Path) -> Any:
    overrides = {f"model.backbone.{stream}.pretrained": False for stream in ("first", "second")}
    name = "configs/hd_dinomoe/hd-dinomoe_vit-l_mix-1024.py"
    config = load_config(name, work_dir=work_dir, overrides=overrides | {"resume": False})
    drawn = {"type": "GeneratedScleraDataset", "size_px": 1024, "count": _DRAWN_EYES}
    config.train_dataloader.dataset = drawn | {"pipeline": config.pipeline}
    return config if stage == 3 else stream_stages(config)[stage - 1].config


def binext(backbone: str, work_dir: Path) -> Any:
    """`backbone` is `frozen` or `finetuned`."""
    overrides = {
        "model.backbone.pretrained": False,
        "patients": {"type": "GeneratedPatientDataset", "count": _DRAWN_PATIENTS},
    }
    name = f"configs/binext/binext_{backbone}_odir-480.py"
    return load_config(name, work_dir=work_dir, overrides=overrides)


def write_eyexin_inputs(folder: Path) -> None:
    """A host of 17 GB, with the toy host's tokenizer, and one global batch of questions."""
    import transformers

    from ocularzoo.eyexin.tiny_host import TinyQwenHost

    toy = TinyQwenHost(most_tokens=1)
    marks = {k: v for k, v in toy.model.config.to_dict().items() if k.endswith("_token_id")}
    ends = {"bos_token_id": None, "eos_token_id": toy.chat.end_id}
    config = transformers.Qwen2_5_VLConfig(
        text_config=_QWEN_7B_TEXT | ends, vision_config=_QWEN_7B_VISION, **marks
    )
    with torch.device("cuda"):
        host = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    for part in (host, toy.processor):
        part.save_pretrained(folder / "host")
    asked = {"question": "What does this fundus show?", "answer": "x" * _ANSWER_TOKENS}
    photos = write_photographs(folder / "photos", 48)
    rows = [json.dumps({"image": str(photo), **asked}) for photo in photos]
    (folder / "train.jsonl").write_text("\n".join(rows))


def eyexin(inputs: Path, work_dir: Path) -> Any:
    """As the only rank under ZeRO-2."""
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    os.environ.update(meeting, RANK="0", LOCAL_RANK="0", WORLD_SIZE="1")
    overrides = {"model.host.source": str(inputs / "host"), "model.expert.pretrained": False}
    return load_config(
        "eyexin-7b", work_dir=work_dir, data_root=inputs, overrides=overrides, launcher="pytorch"
    )
