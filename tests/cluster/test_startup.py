"""A Ray that we start is private, silent and tidy."""

import os
import re
import shutil
import socket
import stat
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest
import ray

from clinsts.cluster.startup import OBJECT_STORE_BYTES, _private_folder, ray_session
from tests.cluster.clusters import BIN, unshare
from tests.corpora import REWORDED, chart, read_summary, write_notes

REAL_HOME = Path.home()
ADDRESS = re.compile(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')


def test_workers_have_a_private_home_and_the_caller_keeps_its_own(ray_cluster):
    home = Path(ray.get(ray.remote(lambda: Path.home()).remote()))
    assert (home / "ray_bootstrap_config.yaml").read_text() == "{}"
    assert stat.S_IMODE(home.parent.stat().st_mode) == 0o700
    assert Path.home() == REAL_HOME != home
    assert ray_cluster.startswith("127.0.0.1:")
    assert ray.cluster_resources()["object_store_memory"] <= OBJECT_STORE_BYTES


def test_a_folder_that_a_dead_run_left_is_deleted_and_a_live_runs_is_not():
    with _private_folder() as live:
        (live / "home").mkdir()
        (abandoned := live.with_name(f"{live.name}x")).joinpath("home").mkdir(parents=True)
        with _private_folder():
            assert (live.exists(), abandoned.exists()) == (True, False)


def test_a_connection_that_is_open_is_used_and_left_open(ray_cluster):
    with ray_session(None) as address:
        assert address == ray_cluster
    assert ray.is_initialized()


def test_an_address_that_cannot_work_is_refused_with_the_remedy():
    script = """if True:
        import sys
        from clinsts import ClinstsError
        from clinsts.cluster.startup import ray_session
        for address in sys.argv[1:]:
            try:
                ray_session(address).__enter__()
            except ClinstsError as error:
                print(error)
    """
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        printed = subprocess.check_output([sys.executable, "-c", script, address, f"ray://{address}", "127.0.0.1"])
    silent, url, portless = printed.decode().splitlines()
    assert "No Ray cluster answers" in silent
    assert "ray job submit" in url
    assert "HOST:PORT" in portless


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("strace") and shutil.which("ip")), reason="needs strace and ip")
def test_a_whole_run_talks_to_this_machine_alone_and_leaves_no_files(clinsts, tmp_path):
    source, trace = write_notes(tmp_path / "notes.parquet", chart("p", REWORDED)), tmp_path / "trace"
    clinsts("dedup", source, "--out", tmp_path / "warm")  # downloads the models, which the namespace cannot
    isolated = [*unshare("--net"), "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg,mkdir"
    record = ["strace", "--follow-forks", "--seccomp-bpf", "-e", calls, "-s", "0", "-o", trace]
    run = [BIN / "clinsts", "dedup", source, "--out", tmp_path / "out", "--address", "local"]
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}

    subprocess.run([*isolated, *record, *run], check=True, timeout=450, env=environment)

    assert read_summary(tmp_path / "out")["counts"]["spans_by_kind"]["semantic"] == 1
    addresses = {ip_address(found.removeprefix("::ffff:")) for found in ADDRESS.findall(trace.read_text())}
    assert {address.is_loopback for address in addresses} == {True}, addresses
    assert "htons(9090)" not in trace.read_text()  # where Ray Data looks for a Prometheus
    assert "htons(53)" not in trace.read_text()  # a resolver on loopback would pass a look-up on
    (folder,) = set(re.findall(r'mkdir\("([^"]*/clinsts-ray-[^/"]+)"', trace.read_text()))
    assert not Path(folder).exists()
