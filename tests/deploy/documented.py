import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]


def submissions():
    """The words of each `ray job submit` line in jobs/README.md, by the clinsts command that it runs."""
    lines = (ROOT / "jobs/README.md").read_text().splitlines()
    commands = [shlex.split(line) for line in lines if line.startswith("ray job submit")]
    return {words[words.index("clinsts") + 1]: words for words in commands}
