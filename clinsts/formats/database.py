"""The rows of a query, from any database that SQLAlchemy has a driver for. No message shows a password or a row."""

import re
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.streams import STREAM_ROWS
from clinsts.formats.tables import table_of_values

if TYPE_CHECKING:
    from sqlalchemy import URL

_DATABASE_URL = re.compile(r"(\w+\+\w+|sqlite|postgres(ql)?|mysql|mariadb|mssql|oracle):/|jdbc:", re.IGNORECASE)
_PASSWORD_SETTING = re.compile(r"(^|[\s;&])(password|pwd)\s*=", re.IGNORECASE)  # as libpq, ODBC and JDBC write it
_SECRET_KEY = re.compile("pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
_WROTE = "25006"  # the SQLSTATE of a write in a read-only transaction
_READ_ONLY = {"sqlite": "PRAGMA query_only = ON", "postgresql": "SET TRANSACTION READ ONLY"}


def is_database_url(input: object) -> bool:
    """Or what was meant as one. Taken for a path, it would be quoted with its password."""
    return isinstance(input, str) and bool(_DATABASE_URL.match(input) or _PASSWORD_SETTING.search(input))


@dataclass(frozen=True)
class Database:
    url: "URL" = field(repr=False)

    @classmethod
    def parse(cls, input: object) -> "Database":
        from sqlalchemy import exc, make_url

        try:
            url = make_url(re.sub(r"^postgres://", "postgresql://", input if isinstance(input, str) else ""))
            if url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}{''.join(url.query)}":
                raise ValueError  # the rest of a password was taken for the host
            if _PASSWORD_SETTING.search(f"{url.username} {url.host} {url.database}"):
                raise ValueError
        except (exc.ArgumentError, ValueError):
            raise ClinstsError(
                "With --query, INPUT is a database's URL, such as sqlite:///notes.db or postgresql://user@host/name. "
                "In a password, write @ as %40."
            ) from None
        return cls(url)

    @property
    def name(self) -> str:
        url = self.url
        return f"{url.drivername}://{url.host or ''}{f':{url.port}' if url.port else ''}/{url.database or ''}"

    @property
    def file(self) -> Path | None:
        """Where the database is one."""
        name = self.url.database if self.url.get_backend_name() == "sqlite" else None
        return Path(name.removeprefix("file:") if "uri" in self.url.query else name) if name else None

    def tables(self, query: str) -> Generator[pa.Table, None, None]:
        """A few rows at a time, from a cursor on the server. Nothing is committed."""
        from sqlalchemy import NullPool, create_engine, exc

        if self.file and not self.file.is_file():  # SQLite would create it
            raise ClinstsError(
                f"{self.file} does not exist. An absolute path takes four slashes: sqlite:////data/a.db."
            )
        try:
            engine = create_engine(self.url, poolclass=NullPool, hide_parameters=True)
        except (ImportError, exc.ArgumentError) as error:
            raise ClinstsError(
                f"Cannot open {self.name}: {self._cause(error)}. Install SQLAlchemy's driver for that database."
            ) from None
        try:
            with engine.connect() as connection:
                if engine.name in _READ_ONLY:
                    connection.exec_driver_sql(_READ_ONLY[engine.name])
                # With no parameters, the driver leaves % and :name in the query as they are.
                options = {"stream_results": True, "yield_per": STREAM_ROWS, "no_parameters": True}
                result = connection.exec_driver_sql(query, execution_options=options)
                if not result.returns_rows:
                    raise ClinstsError("--query gives no rows. It must be one SELECT statement.")
                names = list(result.keys())
                yield table_of_values(names, [[] for _ in names])
                for rows in result.partitions(STREAM_ROWS):
                    yield table_of_values(names, zip(*rows, strict=True))
        except (exc.SQLAlchemyError, UnicodeError) as error:
            raise ClinstsError(f"Cannot read {self.name}: {self._cause(error)}.") from None

    def _cause(self, error: Exception) -> str:
        """Only errors of the connection and of the statement are quoted: those of the data quote the data."""
        from sqlalchemy import exc

        original = getattr(error, "orig", error)
        if isinstance(error, UnicodeError) or "decode" in str(original)[:40]:
            return "some text is not UTF-8"
        state = getattr(original, "sqlstate", None) or ""
        is_of_data = isinstance(error, exc.DataError | exc.InternalError | exc.IntegrityError)
        if state.startswith("P0") or (is_of_data and state != _WROTE):
            return f"the query failed with {type(original).__name__}. Run it in your own client to see the value"
        cause = re.split(r"[\r\n]|(?<=JSON path)", str(original).strip())[0].rstrip(".")
        secrets = [
            value for key, values in self.url.normalized_query.items() if _SECRET_KEY.search(key) for value in values
        ]
        for secret in filter(None, (self.url.password, *secrets)):
            cause = cause.replace(secret, "***")
        return cause
