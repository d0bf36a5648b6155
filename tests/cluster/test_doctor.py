import re

from typer.testing import CliRunner

from clinsts.cli.main import app
from clinsts.cluster import nodes


def test_each_node_is_examined_and_its_unusable_gpu_fails_the_command(ray_cluster, tmp_path):
    (tmp_path / "theirs").write_text("")
    result = CliRunner().invoke(app, ["doctor", "--address", ray_cluster, "--storage", str(tmp_path)])

    assert str(result.exception) == "1 check(s) failed.", result.stdout
    title, *lines = result.stdout.splitlines()
    assert re.fullmatch(r"Node 127.0.0.1 \(\w{6}\), with 4 CPU\(s\) and 1 GPU\(s\)", title)
    states = {check: state for state, check, *_ in map(str.split, lines)}
    assert states.pop("disks") in ("ok", "warning")
    passed = ["versions", "storage", "models", "scores", "verdicts", "speed", "training"]
    assert states == {"device": "FAILED", **dict.fromkeys(passed, "ok")}
    assert re.search(r"are the CPU's, and [1-8] of them fold", result.stdout)
    assert re.search(r"[1-9][\d,.]* pairs a second", result.stdout)
    assert [path.name for path in tmp_path.iterdir()] == ["theirs"]


def test_a_node_that_breaks_gives_its_error_and_one_with_no_room_gives_nothing(ray_cluster):
    (node,) = nodes.live_nodes()
    ((_, error),) = nodes.answers({node: nodes.start_on(node, lambda: __import__("absent"), cpus=0, gpus=0)}, 120)
    assert nodes.last_line(error) == "ModuleNotFoundError: No module named 'absent'"
    assert (
        list(nodes.answers({node: nodes.start_on(node, lambda: __import__("time").sleep(60), cpus=0, gpus=0)}, 0.1))
        == []
    )
