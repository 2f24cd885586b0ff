import pytest
from tiny_vlms import QWEN, write_smolvlm


@pytest.fixture(scope="session")
def smolvlm(tmp_path_factory):
    return write_smolvlm(tmp_path_factory.mktemp("smolvlm"))


@pytest.fixture(params=["qwen", "smolvlm"])
def host(request):
    return QWEN if request.param == "qwen" else request.getfixturevalue("smolvlm")
