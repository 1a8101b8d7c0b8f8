import pytest

pytest.register_assert_rewrite("cli", "guide")


@pytest.fixture(params=["smpi", "flow"])
def run(request):
    """The start of a `run` command, once for each engine."""
    return ("run", "--engine", request.param)


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "with a space"
    path.mkdir()
    return path
