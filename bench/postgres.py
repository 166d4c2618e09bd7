"""PostgreSQL as the source, with its own ways of reading a table and the log."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from bench import peers
from bench.debezium import Debezium
from bench.results import Baseline
from bench.shapes import Shape
from bench.source import DATABASE, TASK_NAME, WORKLOADS, Backlog, Source
from bench.usage import CORES, Usage, measure
from tests.harness.environments import environment
from tests.harness.postgres import Postgres

SLOT = PUBLICATION = f"freshet_{TASK_NAME}"
SAVED_SLOT = "before_backlog"
BASELINE_SLOT = "baseline"
RATIO_TO_COPY = 0.7
RATIO_TO_COPY_IN_RANDOM_ORDER = 0.5


class PostgresSource(Source):
    # Vacuums and checkpoints are run by hand, so that none falls into a timed run.
    SETTINGS: ClassVar[Mapping[str, object]] = {
        "autovacuum": "off",
        "checkpoint_timeout": "1d",
        "fsync": "off",
        "maintenance_work_mem": "512MB",
        "max_replication_slots": 20,
        "max_wal_size": "16GB",
        "shared_buffers": "1GB",
    }

    def __init__(self, server: Postgres, shape: Shape) -> None:
        pid = int((server.data / "postmaster.pid").read_text().split()[0])
        super().__init__(shape, server.url(DATABASE), pid)
        self.server = server

    @staticmethod
    def program() -> Path:
        return environment("postgres-18") / "bin" / "postgres"

    @classmethod
    @contextlib.contextmanager
    def empty(cls, shape: Shape) -> Iterator[Source]:
        with Postgres(settings=cls.SETTINGS) as server:
            server.create_database(DATABASE)
            source = cls(server, shape)
            source.execute(*((WORKLOADS / script).read_text() for script in shape.scripts))
            yield source

    def execute(self, *statements: str) -> None:
        with self.server.connect(DATABASE) as connection:
            for statement in statements:
                connection.execute(statement.encode())

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self.server.connect(DATABASE) as connection:
            return connection.execute(query.encode()).fetchall()

    def load(self, rows: int) -> None:
        """Building the key afterwards is several times faster."""
        table = self.shape.table
        (key,) = self.row(
            f"SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = '{table}_pkey'"
        )
        self.execute(
            f"ALTER TABLE {table} DROP CONSTRAINT {table}_pkey",
            f"CALL fill(1, {rows})",
            f"ALTER TABLE {table} ADD {key}",
            f"VACUUM (FREEZE, ANALYZE) {table}",
            "CHECKPOINT",
        )

    def count_changes(self, statement: str) -> int:
        counter = "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables"
        (before,) = self.row(counter)
        self.execute(statement, "SELECT pg_stat_force_next_flush()")
        (after,) = self.row(counter)
        return int(after - before)

    def read_table(self) -> Usage:
        return self.copy_to_nowhere(self.shape.table)

    def table_read_baseline(self, seconds: float) -> Baseline:
        ratio = RATIO_TO_COPY_IN_RANDOM_ORDER if self.shape.random_order else RATIO_TO_COPY
        return Baseline("binary COPY", seconds, ratio)

    def peer_readers(self) -> dict[str, peers.Reader]:
        query = f"SELECT * FROM {self.shape.table}"
        return {
            "ConnectorX": peers.connectorx_reader(self.url, query),
            "ConnectorX, partitioned": peers.connectorx_reader(
                self.url, query, partition_on=self.shape.partition_column, partition_num=CORES
            ),
            "ADBC": peers.adbc_reader(self.url, query),
        }

    def sample(self, rows: int) -> pa.Table:
        return peers.adbc_reader(self.url, f"SELECT * FROM {self.shape.table} LIMIT {rows}")()

    def begin_backlog(self, scratch: Path) -> Backlog:
        return SlotBacklog(self, scratch)

    def save_position(self, task_name: str) -> Callable[[], None]:
        slot, saved = f"freshet_{task_name}", f"saved_{task_name}"
        self.copy_slot(slot, saved)
        return lambda: self.copy_slot(saved, slot)

    def settle(self) -> None:
        self.execute("CHECKPOINT")

    def summand(self, column: str) -> str:
        (category,) = self.row(
            "SELECT typcategory FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid"
            f" WHERE attrelid = '{self.shape.table}'::regclass AND attname = '{column}'"
        )
        return column if category == "N" else f"octet_length({column}::text)"

    def copy_to_nowhere(self, table_or_query: str) -> Usage:
        statement = f"COPY {table_or_query} TO STDOUT (FORMAT binary)"
        return measure([self.server.bin / "psql", "-X", "-c", statement, self.url], self.pid)

    def copy_slot(self, original: str, copy: str) -> None:
        """Makes slot `copy` equal to `original`, replacing any slot of that name."""
        self.execute(
            # A slot stays in use for a moment after its client has gone.
            "SELECT pg_terminate_backend(active_pid, 10000) FROM pg_replication_slots"
            f" WHERE slot_name = '{copy}' AND active",
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"
            f" WHERE slot_name = '{copy}'",
            f"SELECT pg_copy_logical_replication_slot('{original}', '{copy}')",
        )


class SlotBacklog(Backlog):
    TOOL = "pg_recvlogical"
    RATIO_TO_TOOL = 2.0
    CHEAPEST_READ = "one bulk call"

    def __init__(self, source: PostgresSource, scratch: Path) -> None:
        self._source = source
        self._scratch = scratch
        self._end_lsn = ""
        binary = "false" if source.shape.text_mode else "true"
        self._options = {"proto_version": "1", "publication_names": PUBLICATION, "binary": binary}
        source.copy_slot(SLOT, SAVED_SLOT)

    def end(self) -> None:
        self._source.settle()
        (self._end_lsn,) = self._source.row("SELECT pg_current_wal_flush_lsn()::text")

    def read_with_tool(self) -> Usage:
        self._source.copy_slot(SAVED_SLOT, BASELINE_SLOT)
        command = [
            str(self._source.server.bin / "pg_recvlogical"),
            f"--dbname={self._source.url}",
            f"--slot={BASELINE_SLOT}",
            f"--endpos={self._end_lsn}",
            f"--file={os.devnull}",
            "--fsync-interval=0",
            "--no-loop",
            "--start",
            *(f"--option={name}={value}" for name, value in self._options.items()),
        ]
        return measure(command, self._source.pid)

    def read_cheaply(self) -> Usage:
        options = ", ".join(f"'{name}', '{value}'" for name, value in self._options.items())
        arguments = f"'{SAVED_SLOT}', '{self._end_lsn}', NULL, {options}"
        return self._source.copy_to_nowhere(
            f"(SELECT lsn, data FROM pg_logical_slot_peek_binary_changes({arguments}))"
        )

    def read_with_debezium(self, changes: int) -> float:
        self._source.copy_slot(SAVED_SLOT, BASELINE_SLOT)
        connector = {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.port": self._source.server.port,
            "database.user": "postgres",
            "database.dbname": DATABASE,
            "plugin.name": "pgoutput",
            "slot.name": BASELINE_SLOT,
            "publication.name": PUBLICATION,
            "publication.autocreate.mode": "disabled",
        }
        return Debezium(connector, self._scratch).discard(changes)
