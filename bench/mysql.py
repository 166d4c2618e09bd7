"""MySQL as the source, with its own ways of reading a table and the binlog."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from bench import peers
from bench.debezium import Debezium
from bench.errors import BenchError
from bench.results import Baseline
from bench.shapes import Shape
from bench.source import DATABASE, WORKLOADS, Backlog, Source
from bench.usage import CORES, Command, Usage, measure
from tests.harness.environments import environment
from tests.harness.mysql import MySql

FLAVOUR = "mysql-8.4"
# Has no password, so that every reader can log in with no TLS.
USER = "bench"
ROW_CHANGES = (b"### INSERT ", b"### UPDATE ", b"### DELETE ")


class MySqlSource(Source):
    SETTINGS: ClassVar[Mapping[str, object]] = {
        "innodb_buffer_pool_size": "2G",
        "innodb_flush_log_at_trx_commit": 0,
        "innodb_redo_log_capacity": "2G",
        "sync_binlog": 0,
    }

    def __init__(self, server: MySql, shape: Shape) -> None:
        ((pid_file,),) = server.execute("SELECT @@pid_file")
        self._peer_url = server.url(DATABASE, USER, password=None)
        super().__init__(
            shape, f"{self._peer_url}?ssl-mode=DISABLED", int(Path(pid_file).read_text())
        )
        self.server = server

    @staticmethod
    def program() -> Path:
        return environment(FLAVOUR) / "bin" / "mysqld"

    @classmethod
    @contextlib.contextmanager
    def empty(cls, shape: Shape) -> Iterator[Source]:
        with MySql(FLAVOUR, cls.SETTINGS) as server:
            server.create_database(DATABASE)
            server.execute(f"CREATE USER {USER}; GRANT ALL ON *.* TO {USER}")
            source = cls(server, shape)
            for script in shape.scripts:
                # Only the client knows DELIMITER.
                sql = (WORKLOADS / script).read_bytes()
                subprocess.run(source.client("mysql", DATABASE), input=sql, check=True)
            yield source

    def execute(self, *statements: str) -> None:
        with self.server.connect(DATABASE) as session:
            for statement in statements:
                session.execute(statement)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self.server.connect(DATABASE) as session:
            return session.execute(query)

    def load(self, rows: int) -> None:
        tables = ", ".join(self.shape.tables)
        self.execute(
            "SET sql_log_bin = 0",
            f"CALL fill(1, {rows})",
            f"ANALYZE TABLE {tables}",
        )
        self.settle()

    def settle(self) -> None:
        """Purges, and writes dirty pages."""
        self.execute(f"FLUSH TABLES {', '.join(self.shape.tables)} FOR EXPORT", "UNLOCK TABLES")

    def count_changes(self, statement: str) -> int:
        first = self.start_binlog_file()
        self.execute(statement)
        command = self.mysqlbinlog(self.binlog_files(first), "-v")
        with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
            changes = sum(line.startswith(ROW_CHANGES) for line in reader.stdout or ())
        if reader.returncode != 0:
            raise BenchError(f"mysqlbinlog ended with status {reader.returncode}.")
        return changes

    def read_table(self) -> Usage:
        query = f"SELECT * FROM {self.shape.table}"
        return self.measure_server(self.client("mysql", "--quick", "--raw", "-e", query, DATABASE))

    def table_read_baseline(self, seconds: float) -> Baseline:
        return Baseline("mysql --quick", seconds)

    def peer_readers(self) -> dict[str, peers.Reader]:
        query = f"SELECT * FROM {self.shape.table}"
        readers = {"ConnectorX": peers.connectorx_reader(self._peer_url, query)}
        for parts in (CORES, 2 * CORES):
            readers[f"ConnectorX, {parts} partitions"] = peers.connectorx_reader(
                self._peer_url, query, partition_on=self.shape.partition_column, partition_num=parts
            )
        return readers

    def sample(self, rows: int) -> pa.Table:
        query = f"SELECT * FROM {self.shape.table} LIMIT {rows}"
        return peers.connectorx_reader(self._peer_url, query)()

    def begin_backlog(self, scratch: Path) -> Backlog:
        return BinlogBacklog(self, scratch)

    def save_position(self, task_name: str) -> Callable[[], None]:
        """The server keeps nothing for a reader of its binlog."""
        return lambda: None

    def summand(self, column: str) -> str:
        (precision,) = self.row(
            "SELECT numeric_precision FROM information_schema.columns"
            f" WHERE table_schema = '{DATABASE}' AND table_name = '{self.shape.table}'"
            f" AND column_name = '{column}'"
        )
        return column if precision else f"octet_length({column})"

    def start_binlog_file(self) -> str:
        self.execute("FLUSH BINARY LOGS")
        return self.server.binlog_position()[0]

    def binlog_files(self, first: str) -> list[str]:
        return [name for name, *_ in self.rows("SHOW BINARY LOGS") if name >= first]

    def mysqlbinlog(self, files: list[str], *options: str) -> Command:
        return self.client("mysqlbinlog", "-R", *options, *files)

    def client(self, program: str, *arguments: str) -> Command:
        login = ["--host=127.0.0.1", f"--port={self.server.port}", f"--user={USER}"]
        path = self.server.bin / program
        return [path, "--no-defaults", *login, "--ssl-mode=DISABLED", *arguments]

    def measure_server(self, command: Command) -> Usage:
        """Leaves out the client's CPU time: it goes into output, and would lower the limit."""
        return replace(measure(command, self.pid), cpu_seconds=0)


class BinlogBacklog(Backlog):
    TOOL = "mysqlbinlog -R -v"
    RATIO_TO_TOOL = 3.0
    CHEAPEST_READ = "mysqlbinlog -R --raw"

    def __init__(self, source: MySqlSource, scratch: Path) -> None:
        self._source = source
        self._scratch = scratch
        connector = {
            "connector.class": "io.debezium.connector.mysql.MySqlConnector",
            "database.port": source.server.port,
            "database.user": USER,
            "database.server.id": 5400,
            "database.ssl.mode": "disabled",
            "database.include.list": DATABASE,
            "include.schema.changes": "false",
            "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
            "schema.history.internal.file.filename": "debezium.history",
        }
        self._debezium = Debezium(connector, scratch)
        self._debezium.save_position()
        self._files = [source.start_binlog_file()]

    def end(self) -> None:
        self._source.settle()
        self._files = self._source.binlog_files(self._files[0])

    def read_with_tool(self) -> Usage:
        return measure(self._source.mysqlbinlog(self._files, "-v"), self._source.pid)

    def read_cheaply(self) -> Usage:
        for name in self._files:
            with contextlib.suppress(FileExistsError):
                (self._scratch / name).symlink_to(os.devnull)
        command = self._source.mysqlbinlog(self._files, "--raw", f"--result-file={self._scratch}/")
        return self._source.measure_server(command)

    def read_with_debezium(self, changes: int) -> float:
        return self._debezium.discard(changes)
