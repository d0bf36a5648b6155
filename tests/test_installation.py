"""The package, installed outside the checkout, brings its word lists and templates with it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_deduplicates_the_example(source, tmp_path):
    site = tmp_path / "site"
    install = [UV, "pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", site]
    subprocess.run([*install, source(tmp_path)], check=True)
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}, "check": True, "text": True}

    where = [sys.executable, "-c", "import clinsts; print(clinsts.__file__)"]
    imported = subprocess.run(where, capture_output=True, **outside).stdout
    subprocess.run([site / "bin/clinsts", "dedup", CHECKOUT / "examples/notes.jsonl", "--out", "out"], **outside)

    assert imported.startswith(str(site))
    assert json.loads((tmp_path / "out/summary.json").read_text())["settings"]["level"] == "semantic"
    assert "<html" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
