import shutil
import socket
import subprocess
import zipfile
from pathlib import Path

import pytest

START_SCRIPT = Path(__file__).parents[2] / "graphdb" / "start.sh"

# Invented drugs, so that nothing that a test finds can come from the starter formulary.
CONCEPTS = [
    ("9000001", "IN", "Alphazole"),
    ("9000002", "IN", "betamycin"),
    ("9000003", "IN", "gammapril"),
    ("9000004", "IN", "deltadine"),
    ("8588", "IN", "potassium"),
    ("9000011", "PIN", "alphazolic acid"),
    ("9000012", "PIN", "betamycin sulfate, anhydrous"),
    ("9000013", "PIN", "potassium gammapril"),
    ("9000014", "PIN", "deltadine antigen"),
    ("9000021", "MIN", "alphazolic acid / betamycin"),
    ("9000022", "MIN", "betamycin / gammapril"),
    ("9000031", "BN", "Alphex"),
    ("9000032", "BN", "Betex"),
    ("9000033", "BN", "Duex"),
    ("9000034", "BN", "Deltex"),
    ("9000035", "BN", "Deltaway"),
    ("9000041", "SCD", "alphazole 5 MG Oral Tablet"),
    ("9000042", "SBD", "alphazole 5 MG Oral Tablet [Alphex]"),
    ("9000043", "SCD", "betamycin 5 MG Oral Tablet"),
    ("9000044", "SCD", "24 HR betamycin 10 MG Extended Release Oral Tablet"),
    ("9000045", "SBD", "24 HR betamycin 10 MG Extended Release Oral Tablet [Betex]"),
    ("9000046", "SCD", "deltadine 1 MG/ML Injection"),
    ("9000047", "SBD", "deltadine 1 MG/ML Injection [Deltex]"),
    ("9000048", "SBD", "deltadine 1 MG/ML Injection [Deltaway]"),
    ("9000051", "DF", "Oral Tablet"),
]
RELATIONS = [
    ("9000011", "form_of", "9000001"),
    ("9000021", "has_part", "9000011"),
    ("9000021", "has_part", "9000002"),
    ("9000002", "part_of", "9000022"),
    ("9000003", "part_of", "9000022"),
    ("9000031", "tradename_of", "9000001"),
    ("9000002", "has_tradename", "9000032"),
    ("9000033", "tradename_of", "9000002"),
    ("9000033", "tradename_of", "9000003"),
    ("9000034", "tradename_of", "9000004"),
    ("9000035", "tradename_of", "9000004"),
    ("9000041", "has_dose_form", "9000051"),
    ("9000046", "has_dose_form", "9000051"),
]


@pytest.fixture
def make_release(tmp_path):
    """Writes a small release as a folder, or as a zip if `name` ends so. `extra` holds (rxcui, type, name, ...)."""

    def atom(rxcui, term_type, name, source="RXNORM", suppressed="N"):
        return f"{rxcui}|ENG||||||1|1|{rxcui}||{source}|{term_type}|{rxcui}|{name}||{suppressed}|4096|\n"

    def make(name="release", extra=(), extra_relations=()):
        files = {
            "rrf/RXNCONSO.RRF": "".join(atom(*concept) for concept in [*CONCEPTS, *extra]),
            "rrf/RXNREL.RRF": "".join(
                f"{target}||CUI|RO|{subject}||CUI|{relation}|1||RXNORM|||||4096|\n"
                for subject, relation, target in [*RELATIONS, *extra_relations]
            ),
            "Readme_Full_Prescribe_03022026.txt": "",
        }
        release = tmp_path / name
        if release.suffix == ".zip":
            with zipfile.ZipFile(release, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, text in files.items():
                    archive.writestr(member, text)
        else:
            (release / "rrf").mkdir(parents=True)
            for member, text in files.items():
                (release / member).write_text(text, encoding="utf-8")
        return release

    return make


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A CLINSTS_HOME with nothing installed."""
    monkeypatch.setenv("CLINSTS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def rxnorm_zip(data):
    return data / "rxnorm" / "rxnorm_2026-07-06.zip"


@pytest.fixture(scope="package")
def neo4j_uri(tmp_path_factory):
    """A real Neo4j on loopback, whose password is in the environment."""
    for tool in ("javac", "mvn"):
        if not shutil.which(tool):
            pytest.skip(f"the Neo4j tests need a JDK and Maven, and {tool} is missing")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_PASSWORD", "only-for-tests")
        for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_DATABASE"):
            patch.delenv(name, raising=False)
        command = [START_SCRIPT, tmp_path_factory.mktemp("neo4j"), str(port)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert any("ready" in line for line in server.stdout), "Neo4j did not start"
                yield f"bolt://127.0.0.1:{port}"
            finally:
                server.kill()
