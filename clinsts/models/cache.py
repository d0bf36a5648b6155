"""Where a machine keeps what it can make or fetch again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    # Unlike `Path.home`, this does not fail for a user who has no home.
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "clinsts"  # noqa: PTH111
