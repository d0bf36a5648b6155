import gzip
import json
import pickle
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from clinsts.errors import ClinstsError
from clinsts.ontology import install as installer
from clinsts.ontology import open_ontology

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The URL of a loopback server of `tmp_path`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_installed_release_is_the_default_and_the_starter_stays_beside_it(clinsts, make_release, tmp_path):
    classes = tmp_path / "classes.tsv"
    classes.write_text("substance\tclass_name\nALPHAZOLIC ACID\tAzole\nASPIRIN\tSalicylate\n")
    printed = clinsts("ontology", "install", make_release("release.zip"), "--classes", classes).stdout
    assert "rxnorm-2026-03-02" in printed
    assert "FDA classes for 2 ingredients" in printed

    ontology = open_ontology()
    assert ontology.classes("alphazole") == {"azole"}
    assert ontology.classes("aspirin") == open_ontology("starter").classes("aspirin") | {"salicylate"}
    assert ontology.names()["vicodin"].in_starter
    assert not ontology.names()["alphex"].in_starter
    assert json.loads(clinsts("ontology", "path", "Alphex", "Duex", "--json").stdout) == {
        "length": 2,
        "path": ["alphazole", "alphazole / betamycin", "betamycin"],
    }


def test_the_argument_comes_before_the_environment_and_that_before_the_install(make_release, monkeypatch):
    assert open_ontology().version.startswith("starter")
    installer.install(str(make_release()))
    monkeypatch.setenv("CLINSTS_ONTOLOGY", "starter")
    assert "alphex" not in open_ontology().names()
    assert "alphex" in open_ontology(make_release("other")).names()


def test_with_no_source_the_release_is_downloaded(make_release, site, monkeypatch):
    make_release("RxNorm_full_prescribe_current.zip")
    monkeypatch.setattr(installer, "NLM_URL", f"{site}/RxNorm_full_prescribe_current.zip")
    assert installer.install().version.startswith("rxnorm-2026-03-02")
    assert "alphex" in open_ontology().names()


def test_a_failed_install_leaves_the_earlier_one(make_release, site, tmp_path, home):
    installer.install(str(make_release()))
    before = open_ontology().version
    newer = make_release("newer.zip", extra=[("93", "IN", "newdrug")])
    (tmp_path / "cut.zip").write_bytes(newer.read_bytes()[:-200])
    (tmp_path / "login.html").write_text("<html>Sign in</html>")
    for source, classes, cause in [
        (tmp_path / "cut.zip", None, "cut short"),
        (tmp_path / "absent.zip", None, "does not exist"),
        (f"{site}/cut.zip", None, "cut short"),
        (f"{site}/login.html", None, "not a zip"),
        (f"{site}/absent.zip?apiKey=secret", None, r"Could not download \S+absent\.zip: .*404"),
        (newer, tmp_path / "login.html", "does not name a substance"),
        (newer, tmp_path / "absent.txt", "does not exist"),
    ]:
        with pytest.raises(ClinstsError, match=cause):
            installer.install(str(source), classes)
    assert open_ontology().version == before
    assert [file.name for file in home.iterdir()] == ["rxnorm.json.gz"]


def test_the_version_follows_the_content(make_release):
    version = open_ontology(make_release()).version
    assert open_ontology(make_release("same.zip")).version == version
    assert open_ontology(make_release("other", extra=[("93", "IN", "newdrug")])).version != version


def test_a_snapshot_travels_unchanged(make_release, tmp_path):
    snapshot = open_ontology(make_release()).snapshot()
    snapshot.save(tmp_path / "bundle" / "ontology")
    assert open_ontology(tmp_path / "bundle" / "ontology") == snapshot
    assert pickle.loads(pickle.dumps(snapshot)) == snapshot


@pytest.mark.parametrize(
    ("content", "remedy"),
    [(gzip.compress(b'{"format_version": 2}'), "Upgrade clinsts"), (gzip.compress(b"{}")[:-4], "damaged")],
    ids=["newer", "damaged"],
)
def test_an_unreadable_install_is_an_error_and_not_the_starter(home, content, remedy):
    home.mkdir()
    installer.installed_file().write_bytes(content)
    with pytest.raises(ClinstsError, match=remedy):
        open_ontology()


def test_the_path_command_says_when_there_is_no_path_or_no_such_drug(clinsts):
    assert json.loads(clinsts("ontology", "path", "warfarin", "Advil", "--json").stdout) == {
        "length": None,
        "path": None,
    }
    assert "Did you mean lisinopril" in clinsts("ontology", "path", "lisinipril", "Advil", status=1).stderr
