"""Reads a few columns of a table with hudi-rs or pyarrow, in batches, since tables are large."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from hudi import HudiReadOptions, HudiTableBuilder

from tests.harness.change_log import is_hudi

LOG_KEY = "id"


def read_columns(table: Path, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    if not is_hudi(table):
        yield from ds.dataset(table).to_batches(columns=list(columns))
        return
    options = HudiReadOptions().with_projection(list(columns))
    yield from HudiTableBuilder.from_base_uri(str(table)).build().read_stream(options)


def _current_rows(log: Path, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Of a log with no truncates. A key's last row that was written twice is counted twice."""
    names = list({LOG_KEY, "_sequence_id_", "_after_image_", *columns})
    rows = pa.Table.from_batches(batch.select(names) for batch in read_columns(log, names))
    last = rows.group_by(LOG_KEY).aggregate([("_sequence_id_", "max")])["_sequence_id__max"]
    is_current = pc.field("_sequence_id_").isin(last) & (pc.field("_after_image_") == "Y")
    yield from rows.filter(is_current).to_batches()


def totals(table: Path, columns: Sequence[str], is_log: bool) -> list[Decimal]:
    """The row count, then the sum of each column; text counts as its length."""
    sums = [Decimal(0)] * (1 + len(columns))
    for batch in (_current_rows if is_log else read_columns)(table, columns):
        parts = [batch.num_rows, *(_sum(batch[column]) for column in columns)]
        sums = [total + part for total, part in zip(sums, parts, strict=True)]
    return sums


def _sum(values: pa.Array) -> Decimal:
    is_number = pa.types.is_integer(values.type) or pa.types.is_decimal(values.type)
    return Decimal(pc.sum(values if is_number else pc.binary_length(values), min_count=0).as_py())
