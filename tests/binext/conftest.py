import pytest
from helpers import ROOT

from ocularzoo.workflows.adding import add_run
from ocularzoo.workflows.training import load_config, train


@pytest.fixture(scope="session")
def drawn_run(tmp_path_factory, _environment):
    """The quickstart, which is also the zoo's `drawn`."""
    work_dir = tmp_path_factory.mktemp("binext")
    train(load_config(str(ROOT / "configs/binext/quickstart.py"), work_dir=work_dir))
    add_run(work_dir, "drawn")
    return work_dir
