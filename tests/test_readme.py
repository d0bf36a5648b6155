"""The README's examples, run as they stand, and the links of all the pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
USE = (CHECKOUT / "README.md").read_text(encoding="utf-8").partition("## Use")[2]


@pytest.mark.parametrize(("language", "runner"), [("sh", ["bash", "-e", "-c"]), ("python", [sys.executable, "-c"])])
def test_the_examples_run(language, runner, tmp_path):
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (code,) = re.findall(rf"```{language}\n(.*?)```", USE, re.DOTALL)
    result = subprocess.run([*runner, code], cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_every_link_leads_to_a_file():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("[!.]*/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
