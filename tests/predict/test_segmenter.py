"""`ocularzoo.load` with the shipped weights."""

import dataclasses
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data
from helpers import dice, run, save, save_turned
from PIL import Image

import ocularzoo
from ocularzoo.predict.graph_cache import cached_graph, fingerprint
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.predict.torch_runtime import TorchRuntime


@pytest.fixture(scope="module", params=["vessels", "wnet-drive"])
def model(request):
    return ocularzoo.load(request.param, device="cpu")


@pytest.fixture(scope="module")
def result(model, retina):
    return model.predict(retina)


def test_the_sample_has_a_vessel_tree(result, retina):
    mask = result.masks["vessel"]
    assert (result.status, mask.shape) == ("ok", retina.shape[:2])
    assert 0.04 < mask.mean() < 0.15
    darkness = cv2.blur(retina[..., 1], (15, 15)).astype(int) - retina[..., 1]
    assert darkness[mask].mean() > 4
    assert np.array_equal(mask, result.probabilities["vessel"] > result.threshold)


def test_the_compiled_path_equals_pytorch(model, result, retina):
    reference = Segmenter(model.entry, TorchRuntime(model.entry, "cpu")).predict(retina)
    assert model.runtime.name == "OpenVINO"
    np.testing.assert_allclose(
        result.probabilities["vessel"], reference.probabilities["vessel"], atol=1e-3
    )


def test_flip_averaging_mirrors_with_the_photograph(model, result, retina):
    straight = model.predict(retina, tta=True).masks["vessel"]
    mirrored = model.predict(retina[:, ::-1], tta=True).masks["vessel"][:, ::-1]
    assert dice(straight, mirrored) > 0.99
    assert 0.9 < dice(straight, result.masks["vessel"]) < 1


def test_size_and_borders_hardly_matter(model, result, retina):
    large = np.pad(
        cv2.resize(retina, (3000, 3000), interpolation=cv2.INTER_CUBIC), ((0,), (600,), (0,))
    )
    mask = model.predict(large).masks["vessel"][2::5, 602:-600:5]
    assert dice(mask, result.masks["vessel"]) > 0.92


def test_files_and_pillow_images_are_turned_upright(model, retina, tmp_path):
    upright = retina[60:-60]
    path = save_turned(tmp_path / "x.jpg", upright)
    expected = model.predict(upright).masks["vessel"]
    for photo in (path, str(path), Image.open(path)):
        assert dice(model.predict(photo).masks["vessel"], expected) > 0.9


def outer_eye():
    picture = np.full((480, 640, 3), (205, 150, 125), np.uint8)
    cv2.ellipse(picture, (320, 240), (230, 110), 0, 0, 360, (235, 228, 222), -1)
    cv2.circle(picture, (320, 240), 95, (95, 65, 40), -1)
    return cv2.circle(picture, (320, 240), 35, (10, 10, 10), -1)


def in_a_circle(rgb):
    side = min(rgb.shape[:2])
    y, x = np.mgrid[:side, :side] - side / 2
    return rgb[:side, :side] * (np.hypot(x, y) < 0.48 * side)[..., None]


def test_what_is_no_colour_fundus_is_never_ok(model, retina):
    speckle = np.random.default_rng(0).random((400, 700))
    layers = speckle * 255 * np.exp(-(((np.arange(400) - 200) / 50) ** 2))[:, None]
    pictures = {
        "cat": skimage.data.chelsea(),
        "cat in a circle": in_a_circle(skimage.data.chelsea()),
        "coffee": skimage.data.coffee(),
        "black": np.zeros((300, 300, 3), np.uint8),
        "orange": np.full((300, 300, 3), (200, 90, 40), np.uint8),
        "orange disc": in_a_circle(np.full((300, 300, 3), (200, 90, 40), np.uint8)),
        "OCT": layers.astype(np.uint8),
        "outer eye": outer_eye(),
        "grey": retina[..., 1],
        "BGR": retina[..., ::-1],
    }
    assert [name for name, rgb in pictures.items() if model.predict(rgb).status == "ok"] == []


def test_a_picture_too_small_to_show_a_retina_is_flagged(retina):
    landmarks = ocularzoo.load("landmarks")
    assert "under 64 pixels" in landmarks(retina[::30, ::30]).reason
    assert landmarks(retina[::5, ::5]).status == "ok"


def test_a_batch_takes_any_iterable_and_names_a_bad_file(model, tmp_path):
    (tmp_path / "bad.jpg").write_text("no picture")
    with pytest.raises(ocularzoo.InputError, match=r"bad\.jpg"):
        model.predict_batch(tmp_path.glob("*.jpg"))


def test_a_batch_keeps_its_order_and_outlives_closed_files(model, retina, tmp_path):
    def opened():
        for side in (200, 90, 150, 60, 120):
            with Image.open(save(tmp_path / f"{side}.png", retina[:side])) as image:
                yield image

    assert [len(result.rgb) for result in model.predict_batch(opened())] == [200, 90, 150, 60, 120]


def test_a_batch_outlives_a_reused_array(model, retina):
    frame, sources = retina[::6, ::6].copy(), [retina[shift::6, ::6] for shift in range(3)]

    def frames():
        for source in sources:
            frame[:] = source
            yield frame

    assert np.array_equal([result.rgb for result in model.predict_batch(frames())], sources)


def test_a_changed_base_config_changes_the_fingerprint(model, tmp_path):
    configs = shutil.copytree(model.entry.folder.parent, tmp_path / "configs")
    copy = dataclasses.replace(model.entry, folder=configs / "wnet")
    assert fingerprint(copy) == fingerprint(model.entry)
    (configs / "_base_/models/wnet.py").write_text("model = dict()")
    assert fingerprint(copy) != fingerprint(model.entry)


SIGNAL_STACK = """
import ctypes, gc, ocularzoo
def address():
    stack = (ctypes.c_ulong * 3)()
    ctypes.CDLL(None).sigaltstack(None, stack)
    return stack[0]
first = ocularzoo.load("wnet-drive", device="cpu")
before = address()
second = ocularzoo.load("wnet-drive", device="cpu")
del first
gc.collect()
print("unchanged", address() == before)
"""


def test_freeing_models_out_of_order_leaves_the_signal_stack_alone():
    assert "unchanged True" in run(sys.executable, "-c", SIGNAL_STACK)


def test_a_damaged_graph_is_rebuilt(home, retina):
    first = ocularzoo.load("wnet-drive", device="cpu")
    cached_graph(first.entry).write_bytes(b"damaged")
    again = ocularzoo.load("wnet-drive", device="cpu")
    assert np.array_equal(again(retina).masks["vessel"], first(retina).masks["vessel"])


def test_a_network_too_large_for_one_file_predicts_the_same(retina, request, monkeypatch):
    expected = ocularzoo.load("wnet-drive", device="cpu").predict(retina).masks["vessel"]
    home = request.getfixturevalue("home")
    monkeypatch.setattr("ocularzoo.predict.export._MOST_BYTES_IN_GRAPH", 0)
    found = ocularzoo.load("wnet-drive", device="cpu").predict(retina).masks["vessel"]
    assert sorted(path.suffix for path in home.glob("cache/graphs/*")) == [".data", ".onnx"]
    assert dice(found, expected) == 1


def test_threads_may_make_the_first_prediction_at_once():
    script = """if True:
        import sys, threading
        import ocularzoo

        runtime, started = ocularzoo.load("wnet-drive", device="cpu").runtime, []
        tensor = runtime._idle_requests.result().get().get_input_tensor(0)
        sys.setswitchinterval(1e-6)

        def touch():
            while not started:
                pass
            tensor.data[:] = 0

        threads = [threading.Thread(target=touch) for _ in range(4)]
        for thread in threads:
            thread.start()
        started.append(True)
        for thread in threads:
            thread.join()
        print("no deadlock")
    """
    ocularzoo.load("wnet-drive", device="cpu")  # an export would hide the fault
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert b"no deadlock" in done.stdout
