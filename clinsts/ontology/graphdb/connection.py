"""A connection to Neo4j that fails at once, and says why."""

import os
import weakref
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

import neo4j
from neo4j import exceptions

from clinsts.errors import ClinstsError

_CONNECT_SECONDS = 4


class Connection:
    def __init__(self, uri: str) -> None:
        if "@" in uri:
            raise ClinstsError("Take the credentials out of the Neo4j URI; set NEO4J_USERNAME and NEO4J_PASSWORD.")
        self.uri = uri
        self._user = os.environ.get("NEO4J_USERNAME") or "neo4j"
        self._database = os.environ.get("NEO4J_DATABASE") or None
        password = os.environ.get("NEO4J_PASSWORD")
        try:
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(self._user, password) if password else None,
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=_CONNECT_SECONDS,
                liveness_check_timeout=_CONNECT_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise ClinstsError(f"{uri} is not a Neo4j URI like bolt://localhost:7687: {error}") from None
        weakref.finalize(self, self._driver.close)
        self.run("RETURN 1")

    def run(self, query: str, **parameters: Any) -> list[list[Any]]:
        """The rows of one query, in a transaction of its own. Managed transactions would retry for 30 s instead."""
        try:
            rows: Future[list[list[Any]]] = Future()
            Thread(target=self._fetch, args=(rows, query, parameters), daemon=True).start()
            # The driver's limits cover connecting only. A query may be long, so a second connection asks for life.
            while not wait([rows], _CONNECT_SECONDS / 4).done:
                self._driver.verify_connectivity()
            return rows.result()
        except exceptions.AuthError:
            raise ClinstsError(
                f"Neo4j at {self.uri} refused the password for user {self._user!r}. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except exceptions.Neo4jError as error:
            raise ClinstsError(f"Neo4j at {self.uri} answered: {error.message}") from None
        except (exceptions.DriverError, OSError, ValueError) as error:
            raise ClinstsError(
                f"Cannot reach Neo4j at {self.uri}. Check that it is running and that this is its Bolt port. "
                f"({str(error).partition(chr(10))[0]})"
            ) from None

    def _fetch(self, rows: Future[list[list[Any]]], query: str, parameters: dict[str, Any]) -> None:
        try:
            with self._driver.session(database=self._database, fetch_size=-1) as session:
                values = session.run(query, parameters).values()
        except Exception as error:
            rows.set_exception(error)
        else:
            rows.set_result(values)
