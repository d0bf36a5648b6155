import shutil

import pytest

from tests.web.review.outputs import reviewing, write_output


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review") / "out"
    write_output(folder)
    return folder


@pytest.fixture
def out(written, tmp_path):
    return shutil.copytree(written, tmp_path / "out")


@pytest.fixture
def app(out):
    with reviewing(out) as client:
        yield client
