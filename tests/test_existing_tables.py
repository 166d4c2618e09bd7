"""A folder that already holds a table is matched by column name, and its rows are left alone."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ddl import assert_refused, current, mirrored
from tests.harness.change_log import read_hive, write_logs
from tests.harness.lake import READERS, all_files
from tests.harness.task import Task
from tests.marks import both_log_formats
from tests.test_samples import SAMPLES, unpack

with_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"{SAMPLES} is absent")
FOREIGN = pa.table(
    {"Qty": pa.array([99], pa.int64()), "id": pa.array([9], pa.int32()), "spare": ["x"]}
)
REGION = {"name": "region", "type": "string", "value": "eu"}


@pytest.fixture(autouse=True)
def people(db):
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, name text, qty int);
        INSERT INTO t VALUES (1, 'one', 10), (7, 'seven', 70)""")


def contents(folder):
    return {file: file.read_bytes() for file in all_files(folder)}


def lay_parquet(task, rows, folder="dt=20200101"):
    """Makes `t` a Hive table with one file of someone else's, named as Hive names its own."""
    write_logs(task, "hive")
    task.configure(target={"partition": {"layout": "dt=%Y%m%d"}})
    (task.path("t") / folder).mkdir(parents=True)
    pq.write_table(rows, task.path("t") / folder / "000000_0")
    (task.path("t") / "_SUCCESS").touch()
    return contents(task.path("t"))


def logged(task, *columns):
    """The rows that Freshet wrote, in order."""
    rows = read_hive(task.path("t")).sort_by([("_sequence_id_", "ascending")]).to_pylist()
    return [
        tuple(row[name] for name in columns) for row in rows if row["_sequence_id_"] is not None
    ]


def test_a_hive_log_appends_beside_foreign_rows_in_their_columns(db, task):
    foreign = lay_parquet(task, FOREIGN)
    task.configure(target={"fields": [REGION]})
    planned = task.table_plan("t", "--ddl")
    assert (planned["creation"], planned["status"]) == ("existing", "alert")
    pairs = {(c["source"], c["target"], c["type"]) for c in planned["columns"]}
    assert pairs >= {("qty", "qty", "bigint"), (None, "spare", "string")}
    assert ("name", None) in {pair[:2] for pair in pairs}
    assert "ADD COLUMNS" in planned["ddl"]
    assert "_sequence_id_" in planned["ddl"]
    assert "CREATE TABLE" not in planned["ddl"]

    with mirrored(task, "stopped"):
        db.execute("UPDATE t SET qty = 11 WHERE id = 1", "TRUNCATE t")
    assert logged(task, "_operation_type_", "id", "qty", "spare")[2:] == [
        *(("U", 1, 11, None), ("T", None, None, None))
    ]
    assert not {"name", "region"} & set(read_hive(task.path("t")).column_names)
    assert task.table_plan("t")["creation"] == "existing"
    assert contents(task.path("t")).items() > foreign.items()


def test_only_columns_that_the_source_gains_later_are_added(db, task):
    lay_parquet(task, FOREIGN)
    with mirrored(task, "stopped"):
        db.execute("ALTER TABLE t ADD size int", "INSERT INTO t VALUES (2, 'two', 20, 5)")
    task.command("resync", "t")
    assert logged(task, "id", "size").count((2, 5)) == 2
    assert "name" not in read_hive(task.path("t")).column_names


def test_no_command_or_ddl_removes_a_foreign_file(db, task):
    foreign = lay_parquet(task, FOREIGN, folder="")
    task.configure(target={"partition": "none", "retention": "10ms"}, ddl={"drop_table": "apply"})
    with mirrored(task, "stopped"):
        db.execute("ALTER TABLE t DROP COLUMN qty")
    task.command("compact")
    db.execute("DROP TABLE t")
    task.sync()
    task.command("drop")
    assert contents(task.path("t")).items() > foreign.items()


def test_a_value_too_wide_for_the_existing_column_is_never_cut(db, task):
    """With no metastore the files alone declare the table, so it gains `_original_values_`."""
    lay_parquet(task, pa.table({"id": pa.array([9], pa.int32()), "qty": pa.array([9], pa.int16())}))
    assert "qty" in task.table_plan("t")["reason"]
    task.sync()
    before = all_files(task.path("t"))
    db.execute("UPDATE t SET qty = 70000 WHERE id = 7")
    task.sync()
    (newest,) = all_files(task.path("t")) - before
    (row,) = pq.ParquetFile(newest).read().to_pylist()
    assert (row["qty"], json.loads(row["_original_values_"])) == (None, {"qty": "70000"})


@pytest.mark.parametrize("folder", ["country=de", "dt=20200101/hh=01", ""])
def test_other_partitions_than_the_layouts_are_refused(task, folder):
    foreign = lay_parquet(task, FOREIGN, folder)
    assert_refused(task, "t", "partition", "dt")
    assert contents(task.path("t")) == foreign


def test_a_table_that_lacks_the_key_or_is_not_parquet_is_refused(task):
    (file,) = (f for f in lay_parquet(task, FOREIGN.drop_columns("id")) if f.name != "_SUCCESS")
    assert_refused(task, "t", "id")
    file.write_text("9,99\n")
    assert_refused(task, "t", "Parquet")


def test_a_mirror_is_refused_a_folder_of_plain_parquet(task):
    foreign = lay_parquet(task, FOREIGN, folder="")
    task.configure(target={"format": "hudi", "mode": "mirror", "partition": "none"})
    assert_refused(task, "t", "did not write")
    assert contents(task.path("t")) == foreign


def test_any_other_table_can_be_chosen(task):
    lay_parquet(task, FOREIGN)
    task.configure(tables={"t": {"target": "fresh"}})
    assert task.table_plan("t")["creation"] == "automatic"
    task.path("t").rename(task.path("fresh"))
    assert task.table_plan("t")["creation"] == "existing"


@both_log_formats
def test_another_tasks_log_is_refused_even_with_adopt(db, task, tmp_path, log_format):
    rival = Task(db, tmp_path, name=f"{task.name}_rival")
    for each in (task, rival):
        write_logs(each, log_format)
    task.sync()
    before = contents(task.path("t"))
    rival.configure(tables={"t": {"adopt": True}})
    assert_refused(rival, "t", task.name)
    assert contents(task.path("t")) == before


def lay_sample(task, name):
    """Makes `t` a Hudi table that Spark wrote."""
    task.path("").mkdir(parents=True)
    shutil.move(unpack(SAMPLES / f"sample_table/{name}.zip", task.lake.parent), task.path("t"))
    return contents(task.path("t"))


@with_samples
@pytest.mark.parametrize("sample", ["cow/v6_nonpartitioned", "mor/parquet/v6_nonpartitioned"])
def test_a_hudi_table_with_rows_is_replaced_only_with_adopt(db, task, sample):
    foreign = lay_sample(task, sample)
    planned = assert_refused(task, "t", "rows")
    assert "adopt" in planned["remedy"]
    assert contents(task.path("t")) == foreign

    task.configure(tables={"t": {"adopt": True}})
    planned = task.table_plan("t")
    assert (planned["creation"], planned["status"]) == ("existing", "alert")
    with mirrored(task, "stopped"):
        db.execute("UPDATE t SET name = 'uno' WHERE id = 1; INSERT INTO t VALUES (2, 'two', 0)")
    for _ in range(2):
        for read in READERS:
            rows = read(task.path("t")).sort_by("id")
            assert rows["name"].to_pylist() == ["uno", "two", "seven"]
            assert "qty" not in rows.column_names
        task.command("compact")


@with_samples
@pytest.mark.parametrize("sample", ["cow/v6_empty", "mor/parquet/v6_empty"])
def test_an_empty_hudi_table_needs_no_adopt_and_keeps_its_type(db, task, sample):
    lay_sample(task, sample)
    assert task.table_plan("t")["creation"] == "existing"
    with mirrored(task, "stopped"):
        db.execute("DELETE FROM t WHERE id = 1")
    assert current(task.path("t"), "id", "name") == [(7, "seven")]
    table_type = "COPY_ON_WRITE" if sample.startswith("cow") else "MERGE_ON_READ"
    assert table_type in (task.path("t") / ".hoodie/hoodie.properties").read_text()


@with_samples
@pytest.mark.parametrize(
    ("sample", "setting", "word"),
    [
        ("cow/v6_simplekeygen_nonhivestyle", "", "partition"),
        ("cow/v6_nonpartitioned", "hoodie.table.version=8", "version"),
        ("cow/v6_nonpartitioned", "hoodie.table.metadata.partitions=files", "metadata table"),
    ],
    ids=["partitions", "version", "metadata table"],
)
def test_a_hudi_table_that_cannot_be_written_safely_is_refused_even_with_adopt(
    task, sample, setting, word
):
    lay_sample(task, sample)
    file = task.path("t") / ".hoodie/hoodie.properties"
    key = setting.partition("=")[0]
    kept = [line for line in file.read_text().splitlines() if line.partition("=")[0] != key]
    file.write_text("\n".join([*kept, setting, ""]))
    foreign = contents(task.path("t"))
    task.configure(tables={"t": {"adopt": True}})
    assert_refused(task, "t", word)
    assert contents(task.path("t")) == foreign
