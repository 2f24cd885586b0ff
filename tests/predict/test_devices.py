"""Every predictor takes a GPU by itself, and gives there what it gives on a CPU."""

import numpy as np
import pytest
import torch
from helpers import dice, read_results, save, skip_without_downloads

import ocularzoo
from ocularzoo.zoo.index import list_entries

PER_PHOTOGRAPH = [
    entry.name
    for entry in list_entries()
    if entry.weights and entry.origin != "user" and entry.task in ("segmentation", "landmarks")
]


def on_both(name):
    skip_without_downloads(name)
    return ocularzoo.load(name), ocularzoo.load(name, device="cpu")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_a_missing_gpu_is_named_when_it_is_asked_for(cli, retina, tmp_path):
    photo = save(tmp_path / "a.png", retina)
    for command in (["predict", "vessels"], ["analyze"]):
        status, output = cli(*command, photo, "--out", tmp_path / "out", "--device", "cuda")
        assert (status, "no CUDA device" in output) == (2, True)


@pytest.mark.cuda
@pytest.mark.parametrize("name", PER_PHOTOGRAPH)
def test_batches_in_half_precision(name, retina):
    gpu, cpu = on_both(name)
    assert "GPU" in gpu.runtime.name
    expected = cpu(retina)
    for found in gpu.predict_batch([retina] * 3):
        assert found.values == pytest.approx(expected.values, rel=0.02, nan_ok=True)
        for label, mask in expected.masks.items():
            differing = np.count_nonzero(found.masks[label] != mask)
            assert differing < 50 or dice(found.masks[label], mask) > 0.98


@pytest.mark.cuda
def test_a_network_that_overflows_half_precision_runs_in_full(retina):
    model = ocularzoo.load("wnet-drive")
    expected = model(retina).masks["vessel"]
    # The same function, by way of values that float16 cannot hold.
    first = next(m for m in model.runtime._network.modules() if isinstance(m, torch.nn.Conv2d))
    first.register_forward_hook(lambda _layer, _inputs, output: output * 2.0**20 / 2.0**20)
    assert dice(model(retina).masks["vessel"], expected) > 0.99


@pytest.mark.cuda
def test_diagnoses(retina):
    gpu, cpu = on_both("binext")
    assert "GPU" in gpu.runtime.name
    eyes = (retina, retina[:, ::-1])
    assert gpu(*eyes).values == pytest.approx(cpu(*eyes).values, abs=0.02)


@pytest.mark.cuda
def test_answers(retina):
    gpu, cpu = on_both("eyexin-small")
    assert gpu.model.device.type == "cuda"
    found, expected = (model(retina, options=["normal", "myopia"]) for model in (gpu, cpu))
    assert found.probabilities == pytest.approx(expected.probabilities, abs=0.05)


@pytest.mark.cuda
def test_analysis(retina, tmp_path):
    photo = save(tmp_path / "a.png", retina)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    (found,), (expected,) = (ocularzoo.analyze(photo, device=device) for device in ("auto", "cpu"))
    assert torch.cuda.max_memory_allocated() > before
    for column in ("cdr_vertical", "vessel_density", "avr"):
        assert found[column] == pytest.approx(expected[column], rel=0.05)


@pytest.mark.cuda
def test_tao(cli, tmp_path):
    torch.cuda.reset_peak_memory_stats()
    before, radii = torch.cuda.memory_allocated(), []
    for device in ("auto", "cpu"):
        assert cli("tao", "--example", "--out", tmp_path / device, "--device", device)[0] == 0
        radii.append([float(row["iris_radius_px"]) for row in read_results(tmp_path / device)])
    assert torch.cuda.max_memory_allocated() > before
    assert radii[0] == pytest.approx(radii[1], rel=0.02)
