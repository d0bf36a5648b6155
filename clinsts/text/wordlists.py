"""Word lists are data files; a site extends one by putting a file of the same name in a folder of its own."""

from importlib.resources import files
from pathlib import Path

from clinsts.errors import ClinstsError


def read_rows(package: str, name: str, columns: int, site_folder: Path | None = None) -> list[list[str]]:
    """The rows of `package`'s `data/<name>`, then the site's. Cells are separated by "|"; "#" starts a comment line."""
    sources = [files(package) / "data" / name]
    if site_folder is not None and (site_folder / name).is_file():
        sources.append(site_folder / name)
    rows = []
    for source in sources:
        try:
            lines = source.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise ClinstsError(f"{source} is not UTF-8. Save it as UTF-8.") from None
        for number, line in enumerate(lines, start=1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            row = [cell.strip() for cell in line.split("|")]
            if len(row) != columns:
                raise ClinstsError(f"{source}, line {number}: found {len(row)} cells, need {columns} separated by '|'.")
            rows.append(row)
    return rows


def split_cell(cell: str) -> list[str]:
    """The comma-separated entries of one cell."""
    return [entry.strip() for entry in cell.split(",") if entry.strip()]
