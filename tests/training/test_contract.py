"""Every config, shrunk: train a step, predict, save, and reload into the zoo."""

import numpy as np
import pytest
import torch
from helpers import ROOT, save
from mmengine.dataset import pseudo_collate
from tiny_models import ARCHITECTURE, CONVNEXT, WIDTH
from tiny_vlms import QWEN, write_smolvlm

import ocularzoo
from ocularzoo.eyexin.decoding import option_probabilities
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.preprocess import Preprocessing
from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.imaging.windows import Windows
from ocularzoo.predict.diagnosis import Diagnoser
from ocularzoo.predict.eye_reading import pinned, segmenter_entries
from ocularzoo.predict.loading import make_predictor
from ocularzoo.predict.runtimes import load_runtime
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.workflows.adding import add_run
from ocularzoo.workflows.config_parts import parts, steps_of
from ocularzoo.workflows.converting import write_question_files
from ocularzoo.workflows.run_description import preprocessing_of
from ocularzoo.workflows.training import evaluate, load_config, train
from ocularzoo.zoo.index import list_entries
from ocularzoo.zoo.options import with_options

CONFIGS = sorted(ROOT.glob("configs/[!_]*/**/*.py"))
TWO_EYE = [path for path in CONFIGS if "binext" in path.parts]
ASKING = [path for path in CONFIGS if "eyexin" in path.parts]
SHIPPED = [entry for entry in list_entries() if entry.origin == "ocularzoo"]
STOCK_PARTS = {
    "UNet": {"base_channels": 4},
    "FCNHead": {"in_channels": 4, "channels": 4},
    "TimmMobileNet": {"pretrained": False},
    "MSCAN": {"init_cfg": None, "depths": [1] * 4},
}


def cases(paths):
    """The variants of a method, in its subfolders, are many."""
    return [
        pytest.param(
            path, id=path.stem, marks=() if path.parents[1].name == "configs" else pytest.mark.slow
        )
        for path in sorted(paths)
    ]


def compiled(entry):
    return load_runtime(entry, "cpu", 1)


def shrink(node, data_root):
    if isinstance(node, list | tuple):
        for child in node:
            shrink(child, data_root)
    elif isinstance(node, dict):
        tiny = {"patch_px": 32, "batch_size": 2, "count": 2, "data_root": str(data_root)}
        tiny |= {"num_workers": 0, "persistent_workers": False, "max_iters": 2, "max_epochs": 1}
        node.update({key: value for key, value in tiny.items() if key in node})
        if node.get("type") == "FolderDataset" and "data_root" not in node:
            masks = "train/masks" if node["classes"] == ["vessel"] else "train/av"
            node.update(images=str(data_root / "train/images"), masks=str(data_root / masks))
        if node.get("type") == "LandmarkDataset":
            node["table"] = str(data_root / "IDRiD-centres/centres.csv")
        if node.get("type") == "PreparePhoto":
            node["size"] = 96 if node.get("disc_window") else 64  # unlike the photographs
        if node.get("type") in ("DINOv3", "TimmViT"):
            node.update(pretrained=False, architecture=ARCHITECTURE, out_indices=None, img_size=32)
        if node.get("type") in ("CSMEDHead", "SegDINOHead"):
            node.update(in_channels=[WIDTH] * 4, channels=8)
        if node.get("type") == "TimmConvNeXt":
            node.update(CONVNEXT)
        if node.get("type") == "GeneratedPatientDataset":
            node["count"] = 12
        if node.get("mode") == "slide":
            node.update(crop_size=(32, 32), stride=(24, 24))
        if node.get("type") in STOCK_PARTS:
            node.update(STOCK_PARTS[node["type"]])
        shrink(list(node.values()), data_root)


@pytest.mark.parametrize("path", cases({*CONFIGS} - {*TWO_EYE, *ASKING}))
def test_a_config_trains_predicts_and_reloads(path, public_sets, tmp_path, empty_zoo):
    config = load_config(str(path), work_dir=tmp_path / "run")
    shrink(list(config.values()), public_sets)
    for step in steps_of(config.train_dataloader, "MixTeacher"):
        step["teacher"] = "lesions-fast"  # needs no download
    if config.load_from not in [entry.name for entry in SHIPPED]:
        config.load_from = None  # an earlier stage, which the user trains first
    runner = train(config)
    assert np.isfinite(runner.message_hub.get_scalar("train/loss").current())

    dataset = runner.test_dataloader.dataset
    packed = dataset[0]
    torch.manual_seed(0)  # SegNeXt's head draws random numbers even to predict
    with torch.no_grad():
        batch = {key: [value] for key, value in packed.items()}
        (expected,) = runner.model.eval().test_step(batch)

    entry = add_run(tmp_path / "run", "reloaded")
    runtime = TorchRuntime(entry, "cpu")
    rgb = read_photo(expected.img_path).rgb
    base = entry.builds_on and ocularzoo.load(entry.builds_on)
    model = make_predictor(entry, lambda _: runtime, base)
    assert set(model.columns) >= {f"mask_{name}" for name in model.predict(rgb).masks}

    disc = Circle.of(expected.gt_sem_seg.data[0].numpy() == 1)
    canvas, placement = model.preprocessing(rgb, disc=disc)
    torch.manual_seed(0)
    (reading,) = model.run_network([(canvas, placement)], runner.model.test_cfg.tta)
    restore = np.asarray if expected.labels_on_canvas else placement.restore
    probabilities = np.stack([restore(channel) for channel in reading.probabilities.values()])
    assert probabilities.std() > 0
    np.testing.assert_allclose(probabilities, expected.seg_probs.data, atol=1e-5)


@pytest.mark.parametrize("path", cases(TWO_EYE))
def test_a_classifiers_config_trains_predicts_and_reloads(path, public_sets, tmp_path, empty_zoo):
    config = load_config(str(path), work_dir=tmp_path / "run")
    shrink(list(config.values()), public_sets)
    config.preprocessing.size, config.load_from = 64, None
    config.segmenters = {"vessels": {"size": 256}, "artery-vein": {"size": 128}}
    if "adapter_channels" not in config.model and config.model.type == "BiNeXt":
        config.model.adapter_channels = (8, 8, 8, 8)
    runner = train(config)
    assert np.isfinite(runner.message_hub.get_scalar("train/loss").current())

    dataset = runner.val_dataloader.dataset
    with torch.no_grad():
        (expected,) = runner.model.eval().test_step(pseudo_collate([dataset[0]]))
    entry = add_run(tmp_path / "run", "reloaded")
    model = Diagnoser(entry, lambda e: TorchRuntime(e, "cpu") if e is entry else compiled(e))
    found = model.predict(*dataset.get_data_info(0)["photos"])
    assert list(found.probabilities.values()) == pytest.approx(expected.pred_score, abs=1e-4)


@pytest.fixture(scope="module")
def own_questions(public_sets, tmp_path_factory):
    """Question files, and a tiny SmolVLM."""
    folder = tmp_path_factory.mktemp("questions")
    write_question_files({"type": "ODIRQuestions", "data_root": str(public_sets)}, folder)
    return folder, write_smolvlm(folder / "host")


def tiny_classifier(data_root, folder):
    config = load_config("configs/binext/binext_lora_odir-256.py")
    shrink(list(config.values()), data_root)
    config.work_dir, config.preprocessing.size = str(folder / "expert"), 64
    config.model.update(masks=False, biomarkers=False)
    train(config)
    return add_run(folder / "expert", "expert").name


def test_patients_whom_the_expert_may_have_learnt_are_not_scored(public_sets, tmp_path, empty_zoo):
    changes = {"model.expert.name": tiny_classifier(public_sets, tmp_path), "data.per_class": 2}
    changes |= {"data.splitting.seed": 1, "train_cfg.bf16": False}
    config = load_config(
        "configs/eyexin/eyexin_small_odir.py",
        work_dir=tmp_path / "run",
        data_root=public_sets,
        overrides=changes,
    )
    config.model.host = QWEN
    assert train(config).validation == {}
    with pytest.raises(ocularzoo.OcularZooError, match="The expert was trained under another"):
        evaluate(config, str(tmp_path / "run/iter_1.pth"))


@pytest.mark.parametrize("path", cases(ASKING))
def test_an_eyexin_config_trains_answers_and_reloads(
    path, public_sets, own_questions, tmp_path, empty_zoo
):
    short = {"train_cfg.max_iters": 2, "train_cfg.global_batch": 2, "evaluation.max_new_tokens": 2}
    config = load_config(str(path), work_dir=tmp_path / "run", overrides=short)
    config.load_from, config.train_cfg.bf16, config.optimizer.lr = None, False, 0.01
    (files, smolvlm), model = own_questions, config.model
    shrink(config.data, files if config.data.type == "QuestionFile" else public_sets)
    if config.data.type == "ClassFolderQuestions":
        config.data.data_root = str(tmp_path / "classes")
        for seed in range(12):
            save(tmp_path / f"classes/{seed % 2}/{seed}.png", draw_fundus(seed, 64)[0])
    config.data.update({"count": 12} if "count" in config.data else {})
    model.host = smolvlm if model.host.type == "SmolVLMHost" else QWEN
    if model.expert.type == "RetClipExpert":
        model.expert.update(pretrained=False, width=64, depth=1, size=32)
    elif model.expert.type == "ZooExpert":
        model.expert.name = tiny_classifier(public_sets, tmp_path)
    trainer = train(config)

    question, options = trainer.held_out[0], ["a", "b"]
    view = trainer.encoder.view(read_photo(question.image).rgb)
    sample = trainer.encoder.prompt(view, [with_options("Which?", options)], options)
    (expected,) = option_probabilities(trainer.model.eval(), [sample])
    add_run(tmp_path / "run", "reloaded")
    found = ocularzoo.load("reloaded", device="cpu")(question.image, "Which?", options)
    assert list(found.probabilities.values()) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("entry", SHIPPED, ids=lambda entry: entry.name)
def test_an_entry_records_what_its_config_does(entry):
    config = load_config(entry.name)
    if entry.answers_questions:
        assert (entry.host, entry.preprocessing) == (config.model.host.source, config.preprocessing)
        assert entry.builds_on == config.model.expert.get("name")
        return
    adapted = [
        part["pretrained"] for part in parts(config.model) if part.get("lora_rank") is not None
    ]
    assert entry.backbones == adapted
    if entry.is_two_eye:
        assert EyeForm.of(entry.preprocessing) == EyeForm.of(config.preprocessing)
        if entry.weights:
            assert entry.segmenters == pinned(segmenter_entries(config.segmenters))
        return
    recorded, used = entry.preprocessing, preprocessing_of(config.to_dict())
    assert Preprocessing(**recorded) == Preprocessing(**used)
    assert entry.builds_on == config.get("builds_on")
    assert entry.threshold == config.model.test_cfg.threshold
    assert (entry.windows and Windows(**entry.windows)) == Windows.of(config.model.test_cfg)
    assert len(entry.classes) == config.model.decode_head.num_classes
