"""The samples and their verdicts, under `review/` in the output folder: one file a sample, replaced whole."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from filelock import FileLock

from clinsts.errors import ClinstsError
from clinsts.storage.location import Location
from clinsts.web.review.records import FORMAT_VERSION, Item, Sample, Verdict

REVIEW = "review"
_SAMPLE = re.compile(r"sample-(\d+)\.json")
_LOCK, _UNFINISHED = "lock", "unfinished"
_THREADS = Lock()


class NotFound(ClinstsError):
    """No such sample, item, patient or note."""


class Store:
    def __init__(self, output_folder: Location) -> None:
        self._folder = output_folder / REVIEW

    def numbers(self) -> list[int]:
        return sorted(int(match[1]) for match in map(_SAMPLE.fullmatch, self._folder.children()) if match)

    def samples(self) -> list[Sample]:
        return list(map(self.read, self.numbers()))

    def read(self, number: int) -> Sample:
        file = self._file(number)
        try:
            content = json.loads(file.read_text())
            if (version := content["format_version"]) > FORMAT_VERSION:
                raise ClinstsError(
                    f"{file} has format {version}; this clinsts reads up to {FORMAT_VERSION}. Upgrade clinsts."
                )
            return Sample.model_validate(content)
        except FileNotFoundError:
            raise NotFound(f"There is no sample {number}.") from None
        except (ValueError, KeyError, TypeError):
            raise ClinstsError(f"{file} is damaged. Restore it from a backup, or delete it.") from None

    def add(self, sample: Sample, is_current: Callable[[], bool] = lambda: True) -> int:
        """`is_current` tells whether the output is still the one drawn from, or a patient may be erased by now."""
        with self._locked():
            if not is_current():
                raise ClinstsError("The output changed while the sample was drawn. Draw it again.")
            sample.number = max(self.numbers(), default=0) + 1
            self._write(sample)
        return sample.number

    def record(self, number: int, item_number: int, reviewer: str, verdict: Verdict) -> Sample:
        """Replaces the reviewer's earlier verdict. It is on disk when this returns."""
        with self._locked():
            sample = self.read(number)
            find_item(sample, item_number).verdicts[reviewer] = verdict
            self._write(sample)
        return sample

    def rewrite(self, change: Callable[[list[Item]], list[Item]]) -> None:
        """Changes the items of every sample."""
        if not self._folder.exists():
            return
        with self._locked():
            (self._folder / _UNFINISHED).remove()  # A write that was killed may have left anyone's text.
            for sample in map(self.read, self.numbers()):
                if (items := change(sample.items)) != sample.items:
                    self._write(sample.model_copy(update={"items": items}))

    def _file(self, number: int) -> Location:
        return self._folder / f"sample-{number}.json"

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Without it, a verdict that is saved during an erasure could write the patient back."""
        if self._folder.is_local:
            folder = Path(self._folder.path)
            folder.mkdir(mode=0o700, exist_ok=True)
            with FileLock(folder / _LOCK, mode=0o600):
                yield
        else:
            with _THREADS:
                yield

    def _write(self, sample: Sample) -> None:
        file, text = self._file(sample.number), sample.model_dump_json()
        if not file.is_local:
            file.write_text(text)
            return
        # Unlike a result, a verdict cannot be computed again, so it must outlast a power cut.
        unfinished = Path(self._folder.path, _UNFINISHED)
        with open(unfinished, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(text.encode())
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(file.path)


def find_item(sample: Sample, number: int) -> Item:
    for item in sample.items:
        if item.number == number:
            return item
    raise NotFound(f"Sample {sample.number} has no item {number}. Its patient may have been erased.")


def erase_patients(folder: Location, patient_ids: Collection[str]) -> None:
    """Leaves nothing of these patients under `review/` of an output folder. After a kill, call it again."""
    erased = frozenset(patient_ids)
    Store(folder).rewrite(lambda items: [item for item in items if erased.isdisjoint(item.patients)])


def merge_patients(folder: Location, renamed: Mapping[str, str]) -> None:
    """Files the items of each old id under its new one. A chain is followed to its end, so it can be called again."""

    def last_id(patient_id: str) -> str:
        passed = set()
        while patient_id in renamed and patient_id not in passed:
            passed.add(patient_id)
            patient_id = renamed[patient_id]
        return patient_id

    def moved(item: Item) -> Item:
        ids = {"patient_id": last_id(item.patient_id), "earlier_patient_id": last_id(item.earlier_patient_id)}
        return item.model_copy(update=ids)

    Store(folder).rewrite(lambda items: list(map(moved, items)))
