import pytest
import yaml

from clinsts.training.ablation.design import Design


@pytest.fixture(scope="session")
def write_study(write_job):
    """Writes a study beside a job with every stage switched on. `job` replaces sections of that job."""

    def write(job=None, **keys):
        path = write_job(**job or {}).with_name("study.yaml")
        path.write_text(yaml.safe_dump({"job": "job.yaml", **keys}, sort_keys=False))
        return path

    return write


@pytest.fixture(scope="session")
def make_design(write_study):
    return lambda **keys: Design.read(write_study(**keys))
