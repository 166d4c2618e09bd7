"""What the cases need of a throwaway server that holds one shape's tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from bench.peers import Reader
from bench.results import Baseline
from bench.shapes import Shape
from bench.usage import Usage

DATABASE = TASK_NAME = "bench"
WORKLOADS = Path(__file__).with_name("workloads")

# By table: the row count, then the sum of each checked column.
type Totals = dict[str, list[Decimal]]


class Backlog(ABC):
    """A stretch of the log that can be read many times. It starts when this is made."""

    # The server's own tool for reading its log, and the ratio to it that Freshet aims for.
    TOOL: ClassVar[str]
    RATIO_TO_TOOL: ClassVar[float]
    CHEAPEST_READ: ClassVar[str]

    @abstractmethod
    def end(self) -> None: ...

    @abstractmethod
    def read_with_tool(self) -> Usage: ...

    @abstractmethod
    def read_cheaply(self) -> Usage: ...

    @abstractmethod
    def read_with_debezium(self, changes: int) -> float:
        """Returns the seconds taken. Works once."""


class Source(ABC):
    SETTINGS: ClassVar[Mapping[str, object]]

    def __init__(self, shape: Shape, url: str, pid: int) -> None:
        self.shape = shape
        self.url = url
        self.pid = pid

    @staticmethod
    @abstractmethod
    def program() -> Path:
        """The server's executable."""

    @classmethod
    @abstractmethod
    def empty(cls, shape: Shape) -> AbstractContextManager["Source"]:
        """Starts a server, and runs the shape's scripts."""

    @abstractmethod
    def execute(self, *statements: str) -> None: ...

    @abstractmethod
    def rows(self, query: str) -> Sequence[tuple[Any, ...]]: ...

    @abstractmethod
    def load(self, rows: int) -> None:
        """Fills the shape's table, and does the work that would fall on the first reader."""

    @abstractmethod
    def count_changes(self, statement: str) -> int:
        """Runs the statement, and returns how many inserts, updates and deletes it logged."""

    @abstractmethod
    def read_table(self) -> Usage:
        """Reads the table in the cheapest way, and discards it."""

    @abstractmethod
    def table_read_baseline(self, seconds: float) -> Baseline:
        """Names `read_table`, and gives the ratio to it that a copy aims for."""

    @abstractmethod
    def peer_readers(self) -> dict[str, Reader]: ...

    @abstractmethod
    def sample(self, rows: int) -> pa.Table:
        """At most that many of the table's rows."""

    @abstractmethod
    def begin_backlog(self, scratch: Path) -> Backlog:
        """Needs a task that has caught up."""

    @abstractmethod
    def save_position(self, task_name: str) -> Callable[[], None]:
        """Returns a function that puts back whatever the server now knows of the task's place."""

    @abstractmethod
    def settle(self) -> None:
        """Does the work that writes have left, so that none falls into a timed run."""

    @abstractmethod
    def summand(self, column: str) -> str:
        """An expression for the column if it is a number, and else for its length."""

    def row(self, query: str) -> tuple[Any, ...]:
        return self.rows(query)[0]

    def totals(self, tables: Sequence[str] = ()) -> Totals:
        """Of all the shape's tables, unless some are named."""
        sums = ", ".join(f"coalesce(sum({self.summand(c)}), 0)" for c in self.shape.checked_columns)
        queries = (f"SELECT '{t}', count(*), {sums} FROM {t}" for t in tables or self.shape.tables)
        rows = self.rows(" UNION ALL ".join(queries))
        return {table: [Decimal(n) for n in numbers] for table, *numbers in rows}
