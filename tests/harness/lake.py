"""Reads Hudi tables and their folders from the outside."""

import re
import subprocess
from pathlib import Path

import pyarrow as pa
from hudi import HudiReadOptions, HudiTableBuilder

from tests.harness.environments import BUILD

COMPLETED_WRITE = re.compile(r"(\d{17})\.(commit|deltacommit|replacecommit)")


def read_hudi(path: str | Path, columns: list[str] | None = None) -> pa.Table:
    """The table's latest snapshot, read with hudi-rs."""
    table = HudiTableBuilder.from_base_uri(str(path)).build()
    options = HudiReadOptions()
    batches = table.read(options if columns is None else options.with_projection(columns))
    if not batches:
        return table.get_schema_with_meta_fields().empty_table()
    tables = [pa.Table.from_batches([batch]) for batch in batches]
    return pa.concat_tables(tables, promote_options="default")


def read_with_freshet(path: str | Path) -> pa.Table:
    """The table's latest snapshot, read with Freshet's own Hudi reader."""
    stream = subprocess.check_output([BUILD / "freshet_read_table", path], timeout=300)
    return pa.ipc.open_stream(stream).read_all()


READERS = (read_hudi, read_with_freshet)


def partition_fields(path: Path) -> list[str]:
    properties = (path / ".hoodie/hoodie.properties").read_text()
    fields = re.search(r"^hoodie\.table\.partition\.fields=(.+)", properties, re.MULTILINE)
    return fields[1].split(",") if fields else []


def live_slices(path: Path) -> dict[Path, list[Path]]:
    """Each base file of the latest snapshot with its log files, as hudi-rs sees them."""
    slices = HudiTableBuilder.from_base_uri(str(path)).build().get_file_slices(HudiReadOptions())
    return {
        path / each.base_file_relative_path(): [path / n for n in each.log_files_relative_paths()]
        for each in slices
    }


def live_logs(path: Path) -> list[Path]:
    return [log for logs in live_slices(path).values() for log in logs]


def instants(path: Path) -> list[str]:
    """The completed writes on the active timeline, oldest first."""
    matches = (COMPLETED_WRITE.fullmatch(file.name) for file in path.glob(".hoodie/*"))
    return sorted(match[1] for match in matches if match)


def data_files(path: Path) -> set[Path]:
    """The base and log files of an unpartitioned table, live or not."""
    return {*path.glob("*.parquet"), *path.glob(".*.log.*")}


def all_files(folder: Path) -> set[Path]:
    return {parent / name for parent, _, names in folder.walk() for name in names}
