"""What can be checked of the cluster's files with no cloud, Docker or Kubernetes."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
import ray
import typer
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.dashboard.modules.job.cli import submit
from ray.scripts.scripts import start
from ray.serve.schema import ServeDeploySchema

from clinsts.cli.main import app
from clinsts.training.ablation.design import Design
from clinsts.training.verifier.job import read_job
from tests.deploy.documented import ROOT, submissions


def read(name):
    return yaml.safe_load((ROOT / name).read_text())


def launcher_config(name):
    """With Ray's defaults filled in, as `ray up` sees it."""
    return prepare_config(read(name))


def parse(command, arguments):
    """A command line's values. Nothing runs, and an unknown flag raises."""
    return command.make_context(command.name, list(arguments)).params


def parse_clinsts(words):
    program, name, *arguments = words
    assert program == "clinsts"
    return parse(typer.main.get_command(app).commands[name], arguments)


@pytest.mark.parametrize("name", ["cluster.yaml", "deploy/on_premises.yaml"])
def test_a_cluster_fits_rays_schema_needs_the_token_and_reports_nothing(name):
    config = launcher_config(name)
    validate_config(config)

    assert config["auth_mode"] == "token"
    assert not config["head_setup_commands"] and not config["worker_setup_commands"]
    variables, _, flags = config["head_start_ray_commands"][-1].partition("ray start")
    head = parse(start, shlex.split(flags))
    assert head["disable_usage_stats"] and head["dashboard_host"] == "127.0.0.1"
    assert "RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:" in variables
    assert parse(start, shlex.split(config["worker_start_ray_commands"][-1])[2:])["address"].endswith(
        f":{head['port']}"
    )


@pytest.mark.parametrize(
    ("name", "images"),
    [("cluster.yaml", ["cpu", "cpu", "cuda"]), ("deploy/on_premises.yaml", ["cuda"])],
)
def test_the_autoscaler_finds_each_kind_of_node_its_image(name, images):
    config = AutoscalingConfig(read(name), skip_content_hash=True)
    kinds = config.get_config("available_node_types")
    assert [config.get_docker_config(kind)["image"].rpartition(":")[2] for kind in kinds] == images


def test_cloud_nodes_are_private_and_gpus_start_on_demand():
    config = launcher_config("cluster.yaml")
    kinds = config["available_node_types"]

    assert config["provider"]["use_internal_ips"]
    for kind in kinds.values():
        [interface], [disk] = kind["node_config"]["NetworkInterfaces"], kind["node_config"]["BlockDeviceMappings"]
        assert interface["Groups"], "Ray would make a security group with SSH open to the world"
        assert interface["AssociatePublicIpAddress"] is False and disk["Ebs"]["Encrypted"]
    assert "GPU" not in kinds[config["head_node_type"]]["resources"]
    assert kinds["gpu"]["resources"]["GPU"] and kinds["gpu"]["min_workers"] == 0 < kinds["gpu"]["max_workers"]


@pytest.mark.parametrize("name", ["dedup", "extract", "augment", "train", "ablate"])
def test_a_documented_submission_is_a_valid_command(name, monkeypatch):
    options = parse(submit, submissions()[name][3:])
    if options["runtime_env"]:
        monkeypatch.chdir(ROOT / read(options["runtime_env"])["working_dir"])
        for variable, value in read(options["runtime_env"])["env_vars"].items():
            monkeypatch.setenv(variable, value)
        path = Path(options["entrypoint"][2])
        job = Design.read(path).base.job() if name == "ablate" else read_job(path)
        assert all(file.pairs.startswith("s3://") for file in job.data.train + job.data.dev + job.data.unlabelled)
    assert parse_clinsts(options["entrypoint"])["out"].startswith("s3://")


@pytest.mark.parametrize(("name", "key"), [("rayjob", "rayClusterSpec"), ("rayservice", "rayClusterConfig")])
def test_a_kubernetes_cluster_needs_the_token_and_opens_no_port(name, key):
    cluster = read(f"deploy/kuberay/{name}.yaml")["spec"][key]
    head = cluster["headGroupSpec"]

    assert cluster["rayVersion"] == ray.__version__ and cluster["authOptions"] == {"mode": "token"}
    assert head["serviceType"] == "ClusterIP"
    flags = [f"--{flag}" if value == "true" else f"--{flag}={value}" for flag, value in head["rayStartParams"].items()]
    assert parse(start, flags)["disable_usage_stats"]


def test_the_rayjob_waits_for_as_many_gpus_as_its_cluster_can_have():
    spec = read("deploy/kuberay/rayjob.yaml")["spec"]
    [gpus] = (group for group in spec["rayClusterSpec"]["workerGroupSpecs"] if group["groupName"] == "gpu")
    assert parse_clinsts(shlex.split(spec["entrypoint"]))["model_workers"] == gpus["maxReplicas"]


def test_the_rayservice_runs_the_application_of_the_serve_config():
    config = yaml.safe_load(read("deploy/kuberay/rayservice.yaml")["spec"]["serveConfigV2"])
    [ours], [tested] = (ServeDeploySchema.model_validate(c).applications for c in (config, read("deploy/serve.yaml")))

    assert ours.import_path == tested.import_path
    assert [deployment.name for deployment in ours.deployments] == [each.name for each in tested.deployments]


def test_the_nightly_ray_job_is_a_valid_update(tmp_path):
    (tmp_path / "ray").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "ray").chmod(0o755)
    command = [ROOT / "jobs/ray/nightly.sh", "s3://hospital", "2024-03-01"]
    words = subprocess.check_output(command, env={"PATH": f"{tmp_path}:{os.defpath}"}, text=True).splitlines()

    assert words[:2] == ["job", "submit"]
    update = parse_clinsts(parse(submit, words[2:])["entrypoint"])
    assert (update["folder"], update["input"]) == ("s3://hospital/runs/dedup", "s3://hospital/nights/2024-03-01")


def test_the_cronjob_runs_one_update_at_a_time_and_repeats_it_after_a_failure():
    spec = read("deploy/nightly.yaml")["spec"]
    job = spec["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]

    assert spec["concurrencyPolicy"] == "Forbid" and job["podReplacementPolicy"] == "Failed" and job["backoffLimit"]
    assert parse_clinsts(container["command"])["query"].startswith("SELECT")


def test_the_image_copies_files_that_exist():
    lines = (ROOT / "deploy/Dockerfile").read_text().splitlines()
    sources = [source for line in lines if line.startswith("COPY") for source in line.split()[1:-1]]
    assert sources and [source for source in sources if not (ROOT / source).exists()] == []
