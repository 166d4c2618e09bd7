"""Reads a change log from the outside, and replays it with no help from Freshet's view."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from tests.harness.expectations import TIMESTAMP
from tests.harness.lake import all_files, partition_fields, read_hudi
from tests.harness.oracle import ADDED_FIELDS, SourceTable, plain_values
from tests.harness.task import Task

IMAGE_FIELDS = ("_before_image_", "_after_image_")
SHARD_FIELD = "_source_table_"
# Each operation, with the image flags that it may have.
KINDS = {"INY", "DYN", "UYN", "UNY", "TNN"}
HIVE_PARQUET = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")


def write_logs(task: Task, log_format: str) -> None:
    """Makes the task write change logs, in "hive" or "hudi"."""
    task.unset("target", "table_type")
    task.configure(target={"format": log_format, "mode": "log"})


def is_hudi(path: Path) -> bool:
    return (path / ".hoodie").is_dir()


def visible_files(path: Path) -> list[Path]:
    """All that Hive would try to read below a table's folder."""
    return sorted(
        file
        for file in all_files(path)
        if not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    )


def partition_columns(path: Path) -> list[str]:
    if is_hudi(path):
        return partition_fields(path)
    folders = {file.parent.relative_to(path) for file in visible_files(path)}
    layouts = {tuple(level.partition("=")[0] for level in folder.parts) for folder in folders}
    assert len(layouts) <= 1, f"{path} has files in several layouts: {layouts}"
    return [name for layout in layouts for name in layout]


def _in_utc(arrow_type: pa.DataType) -> pa.DataType:
    if pa.types.is_list(arrow_type):
        return pa.list_(_in_utc(arrow_type.value_type))
    return TIMESTAMP if pa.types.is_timestamp(arrow_type) else arrow_type


def read_hive(path: Path) -> pa.Table:
    """Every visible file, with columns matched by name and the partition columns as text."""
    files = [str(file) for file in visible_files(path)]
    partitions = pa.schema([(name, pa.string()) for name in partition_columns(path)])
    schemas = [ds.dataset(file, format=HIVE_PARQUET).schema for file in files]
    # Columns are only ever added, so the widest file has their order.
    schemas.sort(key=len, reverse=True)
    rows = ds.dataset(
        files,
        schema=pa.unify_schemas([*schemas, partitions]),
        format=HIVE_PARQUET,
        partitioning=ds.partitioning(partitions, flavor="hive"),
        partition_base_dir=str(path),
    ).to_table()
    return rows.cast(pa.schema([(field.name, _in_utc(field.type)) for field in rows.schema]))


def in_order(log: pa.Table) -> pa.Table:
    """The rows of one MySQL cascade share a number, and their old images come first."""
    return log.sort_by([("_sequence_id_", "ascending"), ("_after_image_", "ascending")])


def read_log(path: Path) -> pa.Table:
    """A Hive or Hudi log in source order. It has no columns if a Hive table has no files."""
    log = read_hudi(path) if is_hudi(path) else read_hive(path)
    return in_order(log) if log.num_rows else log


def kinds(log: pa.Table) -> list[str]:
    """Each row's operation and image flags, such as "UYN"."""
    columns = [log[name].to_pylist() for name in ("_operation_type_", *IMAGE_FIELDS)]
    return ["".join(row) for row in zip(*columns, strict=True)]


def changes(path: Path, *columns: str) -> list[tuple[Any, ...]]:
    """Each row of the log, in order, as its kind and these columns."""
    log = read_log(path)
    if not log.num_rows:
        return []
    return list(zip(kinds(log), *(log[name].to_pylist() for name in columns), strict=True))


def data_columns(rows: pa.Table, path: Path) -> list[str]:
    """Those that are not Hudi's, Freshet's or the partitions'."""
    others = {*ADDED_FIELDS, *IMAGE_FIELDS, SHARD_FIELD, *partition_columns(path)}
    return [n for n in rows.column_names if n not in others and not n.startswith("_hoodie_")]


def current_rows(log: pa.Table, key: Sequence[str], unique: bool = True) -> pa.Table:
    """Replays an ordered log, and fails on a change that cannot follow those before it.

    With `unique` false, rows may share the `key`, which should then be all the columns.
    """
    shards = log[SHARD_FIELD] if SHARD_FIELD in log.column_names else pa.nulls(log.num_rows)
    keys = zip(*(plain_values(log[name]) for name in key), strict=True)
    live: dict[object, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    rows = list(zip(kinds(log), shards.to_pylist(), keys, strict=True))
    last_truncates = {shard: index for index, (kind, shard, _) in enumerate(rows) if kind == "TNN"}
    # A key column that outgrew its type is NULL in the older rows, which a new copy then replaces.
    rekeyed = {shard for kind, shard, row_key in rows if kind != "TNN" and row_key == (None,)}
    for index, (kind, shard, row_key) in enumerate(rows):
        assert kind in KINDS, f"Row {index} is a {kind}."
        if unique and shard in rekeyed and index < last_truncates.get(shard, 0):
            continue
        held = live[shard][row_key]
        if kind == "TNN":
            live[shard].clear()
        elif kind.endswith("YN"):
            assert held, f"Row {index}, a {kind}, removes {row_key!r:.200}, which is not there."
            held.pop()
        elif unique:
            assert not held or kind != "INY", f"Row {index} inserts {row_key!r:.200} again."
            held[:] = [index]
        else:
            held.append(index)
    indexes = [index for shard in live.values() for held in shard.values() for index in held]
    return log.take(pa.array(indexes, pa.int64()))


def assert_log_equals(
    source: SourceTable,
    path: Path,
    key: Sequence[str] = ("id",),
    *,
    columns: Sequence[str] = (),
    has_cascades: bool = False,
) -> None:
    """Fails unless replaying the log gives exactly the source's rows. `key` is empty for none.

    `columns` are the log's names for the source's columns, if it also has former ones.
    """
    log = read_log(path)
    assert log.num_rows, f"{path} has no rows."
    numbers = log["_sequence_id_"]
    assert has_cascades or len(numbers.unique()) == len(numbers), f"{path} repeats a number."
    names = list(columns) or data_columns(log, path)
    rows = current_rows(log, key or [*names, "_original_values_"], unique=bool(key))
    rows = rows.select([*names, "_original_values_"])
    if columns:
        rows = rows.rename_columns([*(c.name.lower() for c in source.columns), "_original_values_"])
    source.assert_equals(rows, "replaying its log")


def assert_logs(task: Task, table: str, key: Sequence[str] = ("id",), **how: Any) -> None:
    """`assert_log_equals` for a table under its default name in the task's lake."""
    assert_log_equals(SourceTable(task.database, table), task.path(table), key, **how)
