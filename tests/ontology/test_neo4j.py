"""What only the Neo4j store does. test_stores.py has what both do."""

import json
import socket
import subprocess
from itertools import count
from pathlib import Path
from threading import Timer

import psutil
import pytest
import yaml

from clinsts.errors import ClinstsError
from clinsts.ontology import DrugName, open_ontology
from clinsts.ontology.graphdb import connection as connecting
from clinsts.ontology.graphdb.connection import Connection
from clinsts.ontology.graphdb.load import load_ontology
from clinsts.ontology.install import from_release
from clinsts.ontology.local import LocalOntology
from clinsts.ontology.rrf import read_release

RELEASED = Path(__file__).parents[1] / "released"


def ontology_of(*names):
    """Of combinations, written "a / b"."""
    drugs = {name: DrugName(tuple(name.split(" / ")), None, "combination") for name in names}
    drugs |= {part: DrugName((part,), "1", "ingredient") for name in names for part in name.split(" / ")}
    return LocalOntology.build("test", drugs, {"b": frozenset({"letter"})})


OLD, NEW = ontology_of("a / b", "b / c"), ontology_of("a / c", "b / d")


@pytest.fixture
def graph(neo4j_uri):
    connection = Connection(neo4j_uri)
    connection.run("MATCH (node) DETACH DELETE node")
    return connection


def size(graph):
    return graph.run("RETURN COUNT { () }, COUNT { ()-->() }")[0]


class Intercepted:
    """A connection that calls `event` before its query number `step`."""

    def __init__(self, graph, step, event):
        self.uri, self.graph, self.step, self.event, self.steps = graph.uri, graph, step, event, count()

    def run(self, query, **parameters):
        if next(self.steps) == self.step:
            self.event()
        return self.graph.run(query, **parameters)


def test_the_server_reports_no_usage_and_listens_on_loopback(graph):
    settings = dict(graph.run("SHOW SETTINGS YIELD name, value"))
    assert settings["dbms.usage_report.enabled"] == "false"
    assert settings["server.bolt.listen_address"].startswith("127.0.0.1:")


def test_loading_again_changes_nothing_and_another_version_replaces_it(graph):
    for ontology, nodes_and_relationships in [(OLD, [9, 9]), (OLD, [9, 9]), (NEW, [11, 10])]:
        load_ontology(ontology, graph)
        assert size(graph) == nodes_and_relationships
        assert open_ontology(graph.uri).snapshot() == ontology


def test_a_load_that_is_interrupted_anywhere_shows_one_whole_version(graph):
    def interrupt():
        raise KeyboardInterrupt

    seen = []
    for step in count():
        load_ontology(OLD, graph)
        try:
            load_ontology(NEW, Intercepted(graph, step, interrupt))
            break
        except KeyboardInterrupt:
            seen.append(open_ontology(graph.uri).snapshot())
        load_ontology(NEW, graph)
        assert size(graph) == [11, 10]
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert (seen[0], seen[-1]) == (OLD, NEW)


def test_a_load_that_another_overtakes_publishes_nothing(graph):
    with pytest.raises(ClinstsError, match="Load it again"):
        load_ontology(NEW, Intercepted(graph, 5, lambda: load_ontology(OLD, graph)))
    assert open_ontology(graph.uri).snapshot() == OLD


def test_other_peoples_nodes_and_links_stay_and_make_no_path(graph):
    load_ontology(NEW, graph)
    graph.run("""
        MATCH (a:ClinstsIngredient {name: 'a'}), (b:ClinstsIngredient {name: 'b'})
        CREATE (a)<-[:TAKES]-(:Patient {name: 'a', version: 'theirs'})-[:TAKES]->(b), (:Ingredient {name: 'a'})
    """)
    assert open_ontology(graph.uri).path("a", "b") is None
    load_ontology(OLD, graph)
    assert graph.run("RETURN COUNT { (:Patient)-[:TAKES]->() }, COUNT { (:Ingredient) }") == [[2, 1]]
    assert open_ontology(graph.uri).snapshot() == OLD


def test_names_stay_text(graph):
    odd = 'a\'}) `x` \\ "$version" // é'
    load_ontology(ontology_of(f"{odd} / b"), graph)
    assert open_ontology(graph.uri).path(odd, "b") == [odd, f"{odd} / b", "b"]


def test_a_reader_notices_that_its_version_was_replaced(graph):
    load_ontology(OLD, graph)
    reader = open_ontology(graph.uri)
    load_ontology(NEW, graph)
    with pytest.raises(ClinstsError, match="replaced while in use"):
        reader.path_lengths(["a", "b"])


def test_an_empty_server_and_a_newer_format_are_errors(graph):
    with pytest.raises(ClinstsError, match="clinsts ontology load"):
        open_ontology(graph.uri)
    graph.run("CREATE (:ClinstsOntology {name: 'current', version: 'later', format_version: 2})")
    with pytest.raises(ClinstsError, match="Upgrade clinsts"):
        open_ontology(graph.uri)


def test_a_refused_password_is_named_but_not_shown(clinsts, neo4j_uri):
    failed = clinsts("ontology", "load", neo4j_uri, status=1, env={"NEO4J_PASSWORD": "not-the-password"})
    assert "refused the password for user 'neo4j'" in failed.stderr
    assert "not-the-password" not in failed.stderr


def test_an_unknown_database_is_named(neo4j_uri, monkeypatch):
    monkeypatch.setenv("NEO4J_DATABASE", "pharmacy")
    with pytest.raises(ClinstsError, match="pharmacy"):
        open_ontology(neo4j_uri)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
@pytest.mark.parametrize("silent", [False, True], ids=["down", "silent"])
def test_a_server_that_does_not_answer_is_an_error(scheme, silent, monkeypatch):
    monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        with pytest.raises(ClinstsError, match="Cannot reach Neo4j"):
            open_ontology(f"{scheme}://127.0.0.1:{port.getsockname()[1]}")


def test_a_long_query_is_waited_for_while_the_server_lives_and_no_longer(graph, monkeypatch):
    monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 0.01)  # Life is asked for often, and may still take 4 s.
    assert graph.run("UNWIND range(1, 1000000) AS n RETURN sum(n)") == [[500000500000]]
    (server,) = (child for child in psutil.Process().children() if graph.uri.rpartition(":")[2] in child.cmdline())
    monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 2)
    connection = Connection(graph.uri)
    server.suspend()
    (rescue := Timer(30, server.resume)).start()  # The driver alone would wait, and get its answer then.
    try:
        with pytest.raises(ClinstsError, match="Cannot reach Neo4j"):
            connection.run("RETURN 1")
    finally:
        rescue.cancel()
        server.resume()


def test_the_compose_file_passes_any_password_whole_and_prints_none(tmp_path):
    service = yaml.safe_load((Path(__file__).parents[2] / "graphdb/compose.yaml").read_text())["services"]["neo4j"]
    (variable,) = (name for name, value in service["environment"].items() if "NEO4J_PASSWORD" in value)
    assert not variable.startswith("NEO4J_")
    for program in ("neo4j-admin", "neo4j"):
        (tmp_path / program).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> {tmp_path}/calls\n')
        (tmp_path / program).chmod(0o700)
    password = "-a/b $HOME 'c' \"d\" *"
    command = [part.replace("$$", "$") for part in service["command"]]
    printed = subprocess.check_output(
        command, env={variable: password, "PATH": f"{tmp_path}:/bin"}, stderr=subprocess.STDOUT
    )
    assert (tmp_path / "calls").read_text().splitlines() == ["dbms", "set-initial-password", "--", password, "console"]
    assert printed == b""


def test_a_password_in_the_uri_is_refused_and_not_shown():
    with pytest.raises(ClinstsError, match="NEO4J_PASSWORD") as refusal:
        open_ontology("bolt://neo4j:hunter2@127.0.0.1:1")
    assert "hunter2" not in str(refusal.value)


def test_a_graph_of_the_first_release_opens_whole_and_gains_clinical_drugs_by_a_new_load(graph, make_release):
    stored = json.loads((RELEASED / "graph_1.json").read_text())
    ids = [graph.run(f"CREATE (n:{label} $own) RETURN elementId(n)", own=own)[0][0] for label, own in stored["nodes"]]
    for start, kind, end, own in stored["links"]:
        match = "MATCH (a), (b) WHERE elementId(a) = $a AND elementId(b) = $b"
        graph.run(f"{match} CREATE (a)-[:{kind} $own]->(b)", a=ids[start], b=ids[end], own=own)
    assert open_ontology(graph.uri).snapshot() == LocalOntology.read(RELEASED / "home_1" / "rxnorm.json.gz")
    assert len(open_ontology(graph.uri).path("alphazole", "gammapril")) == 5

    load_ontology(from_release(read_release(make_release())), graph)
    assert open_ontology(graph.uri).clinical_drugs()["9000041"] == ["alphazole 5 mg oral tablet", "alphex"]
    load_ontology(OLD, graph)
    assert size(graph) == [9, 9]
