"""Each of Ray's private APIs that clinsts uses still does what it is used for."""

import ast
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import ray
from ray import serve

import clinsts
from clinsts.cluster import private_apis

PACKAGE = Path(clinsts.__file__).parent


def test_no_other_file_uses_them_and_none_uses_mocks():
    def names(file):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (start + alias.name for alias in node.names)
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                yield ast.unparse(node)

    banned = re.compile(r"ray(\.\w+)*\._[a-z]|unittest")
    assert {file.name for file in PACKAGE.rglob("*.py") if any(map(banned.match, names(file)))} == {"private_apis.py"}


def test_cpus_and_memory_are_within_the_machines():
    assert 1 <= private_apis.count_cpus() <= os.cpu_count()
    assert 1 << 29 < private_apis.memory_bytes() <= psutil.virtual_memory().total


def test_a_stray_call_after_the_session_starts_no_other_ray(ray_cluster, monkeypatch):
    started = []
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda: started.append(True))
    ray.put(1)
    assert started == []


def test_serve_starts_no_other_ray(ray_cluster, monkeypatch):
    monkeypatch.setattr(ray, "init", ray.init)
    private_apis.forbid_start_by_serve()
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    with pytest.raises(clinsts.ClinstsError, match="The connection to Ray has ended"):
        serve.start(proxy_location="Disabled")


def test_ray_takes_the_loopback_address_only_in_the_block(monkeypatch):
    from ray._private import ray_constants, services, worker

    monkeypatch.setattr(worker, "_global_node", None)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda address: "10.0.0.1")
    with private_apis.on_loopback():
        assert services.get_node_ip_address() == "127.0.0.1"
    assert services.get_node_ip_address() == "10.0.0.1"


def test_ray_is_not_told_the_command_line_which_may_hold_a_password(ray_cluster):
    from ray._private.state import jobs

    assert min(jobs(), key=lambda job: job["JobID"])["Entrypoint"] == "clinsts"


def test_a_token_is_found_and_forgotten(tmp_path):
    script = """if True:
        import os
        from clinsts.cluster.private_apis import forget_token, has_token
        assert not has_token()
        os.environ["RAY_AUTH_TOKEN"] = "made-up"
        forget_token()
        assert has_token()
        del os.environ["RAY_AUTH_TOKEN"]
        forget_token()
        assert not has_token()
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH")}
    subprocess.run([sys.executable, "-c", script], env=environment | {"HOME": str(tmp_path)}, check=True)


def test_a_replica_opens_its_port_where_it_is_told(monkeypatch):
    from ray.serve._private import replica

    # Serve opens one port in this module, and through the name that is replaced.
    calls = re.findall(r"([\w.]*add_\w*port\w*)\((.*)\)", inspect.getsource(replica))
    assert ("add_port_to_grpc_server", 'self._server, "[::]:0"') in calls
    assert {name for name, _ in calls} == {"add_port_to_grpc_server"}
    monkeypatch.setattr(replica, "add_port_to_grpc_server", replica.add_port_to_grpc_server)
    private_apis.bind_replica_port("127.0.0.1:0")
    assert replica.add_port_to_grpc_server(SimpleNamespace(add_insecure_port=str), "[::]:0") == "127.0.0.1:0"
