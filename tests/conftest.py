import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

UNUSABLE_GPU = "GPU-00000000"


@pytest.fixture(scope="session", autouse=True)
def isolated_settings(tmp_path_factory):
    """Keeps the developer's own ontology and cluster out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLINSTS_HOME", str(tmp_path_factory.mktemp("clinsts_home")))
        for name in ("CLINSTS_ONTOLOGY", "CLINSTS_MODELS_DIR", "CLINSTS_WORD_LISTS", "RAY_ADDRESS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of evaluation data, which is not part of the repository."""
    if not os.environ.get("CLINSTS_DATA"):
        pytest.skip("set CLINSTS_DATA to the evaluation data folder")
    return Path(os.environ["CLINSTS_DATA"]).resolve()


@pytest.fixture(scope="session")
def clinsts():
    """Runs the installed command as a user would, and expects exit status `status`."""

    def run(*args, status=0, env=None):
        command = [Path(sys.executable).with_name("clinsts"), *map(str, args)]
        result = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})})
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def ray_cluster(isolated_settings):
    """The address of the one Ray that the tests share. This process is connected to it."""
    from clinsts.cluster.startup import ray_session

    # More CPUs than the machine may have, so that Train and Tune workers fit beside Data tasks.
    # It also counts a GPU that does not exist, as Ray counts one that torch cannot use.
    with ray_session("local", cpus=4, gpus=[UNUSABLE_GPU]) as address:
        yield address


@pytest.fixture(scope="session")
def worker():
    """The service's models, with no Ray."""
    from clinsts.service.worker import Settings, Worker

    return Worker(Settings(ontology="starter", device="cpu"))
