# ONNX Runtime has no build for a later Python than .python-version names.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
READY := .venv/.ready
PIP := $(BIN)/python -m pip --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

.PHONY: run demo test test-all lint cards setup

run: $(READY)  ## Analyse the sample photograph, and write its report
	@mkdir -p results
	$(BIN)/python -c "from skimage import data, io; io.imsave('results/retina.png', data.retina())"
	$(BIN)/ocularzoo analyze results/retina.png --out results/sample

demo: $(READY)  ## Try the models in a browser
	$(BIN)/ocularzoo demo

test: $(READY)
	$(PYTEST) -m "not slow"

test-all: $(READY)
	$(PYTEST)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

cards: $(READY)  ## Rewrite the model cards and README tables from the metafiles
	$(BIN)/python tools/write_cards.py

setup: $(READY)

# mmcv asks for desktop OpenCV, which cannot load without libGL; the headless build always can.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) install --no-compile -c constraints.txt -e ".[dask,demo,eyexin,benchmark,dev]"
	$(BIN)/python -c "import cv2" 2>/dev/null || { \
		$(PIP) uninstall -y opencv-python opencv-python-headless && \
		$(PIP) install -c constraints.txt opencv-python-headless; }
	@# pip would compile on one core. Some libraries hold files that are no valid Python.
	@$(BIN)/python -m compileall -qq -j 0 .venv/lib ocularzoo 2>/dev/null || true
	@touch $@
