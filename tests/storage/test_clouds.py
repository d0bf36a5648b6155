"""Google Cloud Storage and Azure Blob Storage, on emulators. The credentials are stated, so no client looks for any."""

import base64
import hmac
import os
import shutil
import sys
from pathlib import Path
from urllib.parse import urlencode

import pyarrow as pa
import pytest

from clinsts import deduplicate, restore, update
from clinsts.storage.location import Location, without_tokens
from tests.corpora import COUGH, KNEE, chart
from tests.servers import free_port, listens, running

BIN = Path(sys.executable).parent
PART = "part-00000.parquet"


@pytest.fixture
def google(tmp_path):
    port = free_port()
    command = [BIN / "gcp-storage-emulator", "start", "-H", "127.0.0.1", "--port", port, "--quiet", "--in-memory"]
    with running(command, lambda: listens(port), cwd=tmp_path):
        query = f"scheme=http&endpoint_override=127.0.0.1:{port}&retry_limit_seconds=5&project_id=test"
        yield f"gs://anonymous@notes/{{}}?{query}".format


@pytest.fixture
def azure(tmp_path):
    """Azurite has no hierarchical namespace."""
    if not (azurite := shutil.which("azurite-blob", path=f"{os.environ['PATH']}:{BIN.parent}/node_modules/.bin")):
        pytest.skip("install Azurite: npm install --prefix .venv azurite")
    port, key = free_port(), b"made up"
    token = {
        "sp": "rwdlac",
        "ss": "b",
        "srt": "sco",
        "st": "",
        "se": "2999-01-01",
        "sip": "",
        "spr": "",
        "sv": "2019-12-12",
    }
    signature = hmac.digest(key, "\n".join(["hospital", *token.values(), ""]).encode(), "sha256")
    query = urlencode({name: value for name, value in token.items() if value} | {"sig": base64.b64encode(signature)})
    command = [azurite, "--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry"]
    environment = os.environ | {"AZURITE_ACCOUNTS": f"hospital:{base64.b64encode(key).decode()}"}
    with running([*command, "--skipApiVersionCheck"], lambda: listens(port), env=environment, cwd=tmp_path):
        yield f"abfs://hospital@127.0.0.1:{port}/notes/{{}}?enable_tls=false&{query}".format


@pytest.mark.parametrize("cloud", ["google", pytest.param("azure", marks=pytest.mark.slow)])
def test_dedup_overwrite_update_and_restore(cloud, request):
    """Slow on Azurite, which answers a batch with errors that the client retries."""
    uri = request.getfixturevalue(cloud)
    rows = chart("p", [COUGH, f"{COUGH} {KNEE}"])
    source, out = Location.parse(uri("in/2024/notes.parquet")), Location.parse(uri("out"))
    source.filesystem.create_dir("notes")
    source.write_table(pa.Table.from_pylist(rows))

    for overwrite in (False, True):
        summary = deduplicate(uri("in"), uri("out"), level="exact", overwrite=overwrite)
    restore(uri("out"), uri("back.parquet"))

    shown = [name for name in out.files() if not name.startswith("_state/")]
    assert shown == ["_clinsts.json", f"notes/{PART}", "report.html", f"spans/{PART}", "summary.json"]
    assert (out / "notes" / PART).read_table()["text"].to_pylist() == [COUGH, KNEE]
    assert Location.parse(uri("back.parquet")).read_table().to_pylist() == rows
    assert "?" not in summary["input"]

    update(uri("out"), pa.Table.from_pylist(chart("q", [COUGH])), erase_patients=["p"])
    restore(uri("out"), uri("back.parquet"), overwrite=True)
    assert Location.parse(uri("back.parquet")).read_table().to_pylist() == chart("q", [COUGH])
    assert not (out / "notes" / PART).exists()


def test_an_error_does_not_show_azures_signature(azure):
    out = Location.parse(azure("out/a"))
    with pytest.raises(OSError, match="sig=") as error:
        out.filesystem.open_output_stream(out.path)  # its container does not exist
    assert "127.0.0.1" in without_tokens(error.value) and "sig=" not in without_tokens(error.value)
