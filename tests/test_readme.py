"""The README's examples, run as they stand, and the links of all the pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from clinsts import Deduplicator

CHECKOUT = Path(__file__).parent.parent
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")
USE = README.partition("## Use")[2]


@pytest.mark.parametrize(("language", "runner"), [("sh", ["bash", "-e", "-c"]), ("python", [sys.executable, "-c"])])
def test_the_examples_run(language, runner, tmp_path):
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (code,) = re.findall(rf"```{language}\n(.*?)```", USE, re.DOTALL)
    result = subprocess.run([*runner, code], cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_the_note_at_the_top_folds_as_shown():
    (block,) = re.findall(r"```text\n(.*?)```", README, re.DOTALL)
    rows = [(line[:58].rstrip(), line[58:].strip()) for line in block.splitlines()]
    second, folded = ("\n".join(row[side] for row in rows if row[side] or not any(row)) for side in (0, 1))
    first = second.replace("AFib", "atrial fibrillation").replace("40 mg daily", "20 mg daily\n- warfarin 5 mg daily")

    notes = Deduplicator("equivalent").deduplicate([first.rpartition("\n")[0], second])

    assert notes[1].marked_text == folded


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("[!.]*/*.md")]
    links = [
        (page.parent / (file or page.name), anchor)
        for page in pages
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8"))
    ]
    assert len(links) > len(pages)
    assert [link for link in links if not link[0].exists() or (link[1] and link[1] not in anchors(link[0]))] == []
