"""Hudi mirrors that are partitioned by time hold each row once, in its partition."""

import random
import time

import pyarrow.compute as pc
import pytest

from tests.ddl import assert_refused, current, every_situation, mirrored, two_sources
from tests.harness.lake import (
    READERS,
    all_files,
    instants,
    live_logs,
    live_slices,
    partition_fields,
    read_hudi,
)
from tests.harness.workload import TABLES, Bank
from tests.marks import both_table_types, on

BY_DAY = {"column": "day", "layout": "dt=%Y%m%d"}
NEW_YEAR = 1_577_836_800
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture
def visits(db, task):
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, day date, note text);
        INSERT INTO t VALUES (1, '2020-01-01', 'a'), (2, '2020-01-01', 'b'),
                             (3, '2020-01-02', 'c'), (4, NULL, 'd')""")
    task.configure(target={"partition": BY_DAY})


with_visits = pytest.mark.usefixtures("visits")


def folders(task):
    """Each row's partition, by id."""
    rows = read_hudi(task.path("t")).to_pylist()
    return {row["id"]: row["_hoodie_partition_path"] for row in rows}


def assert_mirrors_by_day(task):
    task.assert_mirrors("t")
    path = task.path("t")
    for row in read_hudi(path).to_pylist():
        value = row["day"].strftime("%Y%m%d") if row["day"] else None
        folder = f"dt={value or NULL_PARTITION}"
        assert (row["dt"], row["_hoodie_partition_path"]) == (value, folder)
        assert (path / folder / ".hoodie_partition_metadata").is_file()


@two_sources
@every_situation
@with_visits
def test_a_row_moves_with_its_column_and_leaves_no_copy(db, task, task_is):
    """LK4, LK5. PostgreSQL sends no old value of the column, for a delete either."""
    for transactions in (
        ["UPDATE t SET day = '2020-01-03' WHERE id = 1", "DELETE FROM t WHERE id = 3"],
        ["UPDATE t SET day = NULL WHERE id = 2; UPDATE t SET day = '1969-12-31' WHERE id = 4"],
        [
            "UPDATE t SET day = '2021-01-01'; UPDATE t SET day = '2020-01-01' WHERE id < 3",
            "UPDATE t SET id = 5, day = '2020-01-02' WHERE id = 1",
            "DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (2, '2020-01-03', 'again')",
        ],
        ["UPDATE t SET note = 'stays'"],
    ):
        with mirrored(task, task_is):
            db.execute(*transactions)
        assert_mirrors_by_day(task)
    assert task.table_status("t")["copied"] == 4
    task.command("compact")
    assert live_logs(task.path("t")) == []
    assert_mirrors_by_day(task)


@on("mariadb")
@both_table_types
def test_with_no_column_a_row_stays_where_its_key_first_arrived(db, task):
    """LK4. In MariaDB a session can choose the time of its commits."""
    db.execute("CREATE TABLE t (id int PRIMARY KEY, n int)")
    task.configure(target={"partition": "hour"})
    for hours in (
        {1: "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0)", 2: "UPDATE t SET n = 1"},
        {3: "UPDATE t SET n = 2; INSERT INTO t VALUES (5, 0); DELETE FROM t WHERE id = 2"},
        {4: "INSERT INTO t VALUES (2, 0); UPDATE t SET id = 6 WHERE id = 3"},
        {5: "UPDATE t SET n = 3"},
    ):
        with mirrored(task, "stopped"):
            db.execute(*(f"SET timestamp = {NEW_YEAR + 3600 * h}; {hours[h]}" for h in hours))
        task.assert_mirrors("t")
    arrivals = {1: 1, 4: 1, 5: 3, 2: 4, 6: 4}
    assert folders(task) == {id: f"yyyy=2020/mm=01/dd=01/hh=0{arrivals[id]}" for id in arrivals}
    assert partition_fields(task.path("t")) == ["yyyy", "mm", "dd", "hh"]


@pytest.mark.parametrize(
    ("flavour", "column_type", "value", "folder"),
    [
        ("postgres", "timestamptz", "2020-12-31 18:30:00+00", "yyyy=2021/mm=01/dd=01/hh=00"),
        ("postgres", "timestamp", "2020-12-31 18:30:00", "yyyy=2020/mm=12/dd=31/hh=18"),
        ("postgres", "timestamp", "1969-12-31 23:59:59.9", "yyyy=1969/mm=12/dd=31/hh=23"),
        ("postgres", "date", "2020-12-31", "yyyy=2020/mm=12/dd=31/hh=00"),
        ("postgres", "date", "infinity", "yyyy=9999/mm=12/dd=31/hh=00"),
        ("mysql-8.4", "timestamp", "2020-12-31 18:30:00+00:00", "yyyy=2021/mm=01/dd=01/hh=00"),
        ("mysql-8.4", "datetime", "2020-12-31 18:30:00", "yyyy=2020/mm=12/dd=31/hh=18"),
    ],
)
def test_the_zone_applies_only_to_instants(db, task, column_type, value, folder):
    db.execute(f"CREATE TABLE t (id int PRIMARY KEY, at {column_type})")
    db.execute(f"INSERT INTO t VALUES (1, '{value}')")
    partition = {"interval": "hour", "column": "at"}
    task.configure(timezone="Asia/Kolkata", tables={"t": {"partition": partition}})
    with mirrored(task, "stopped"):
        db.execute(f"INSERT INTO t VALUES (2, '{value}')")
    assert folders(task) == {1: folder, 2: folder}


@with_visits
def test_a_value_is_escaped_in_its_folder_but_not_in_its_column(task):
    """LK5."""
    task.configure(target={"partition": {"column": "day", "layout": "dt=%Y-%m-%d %H:00"}})
    task.sync()
    assert folders(task)[1] == "dt=2020-01-01 00%3A00"
    assert read_hudi(task.path("t")).sort_by("id")["dt"][0].as_py() == "2020-01-01 00:00"
    task.assert_mirrors("t")


@two_sources
@both_table_types
@with_visits
def test_truncate_and_a_new_copy_empty_every_partition(db, task):
    with mirrored(task, "stopped"):
        db.execute("TRUNCATE t", "INSERT INTO t VALUES (1, '2020-01-02', 'after')")
    assert_mirrors_by_day(task)
    with mirrored(task, "stopped"):
        db.execute("ALTER TABLE t DROP COLUMN note", "UPDATE t SET day = '2020-05-05'")
    assert_mirrors_by_day(task)
    with mirrored(task, "stopped"):
        db.execute("ALTER TABLE t ADD size int", "INSERT INTO t VALUES (2, NULL, 7)")
    assert_mirrors_by_day(task)


@every_situation
@with_visits
def test_a_moving_row_takes_its_unsent_large_value_along(db, task, task_is):
    db.execute("ALTER TABLE t ALTER note SET STORAGE EXTERNAL")
    db.execute("UPDATE t SET note = repeat(md5(id::text), 200)")
    for statements in (
        "UPDATE t SET day = '2020-02-02' WHERE id IN (1, 4)",
        "UPDATE t SET day = day + 1; UPDATE t SET day = day + 1, id = id + 10",
    ):
        with mirrored(task, task_is):
            db.execute(statements)
        assert_mirrors_by_day(task)
    assert task.table_status("t")["copied"] == 4


@two_sources
@both_table_types
@pytest.mark.parametrize("partition", [BY_DAY, "day"], ids=["column", "arrival"])
def test_a_table_with_no_key_loses_one_row_for_each_delete(db, task, partition):
    db.execute("""
        CREATE TABLE t (n int, day date);
        INSERT INTO t VALUES (1, '2020-01-01'), (1, '2020-01-01'), (1, '2020-01-02'), (2, NULL)""")
    if db.is_postgres:
        db.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    task.configure(target={"partition": partition})
    one_of_two = "WHERE ctid = '(0,1)'" if db.is_postgres else "LIMIT 1"
    with mirrored(task, "stopped"):
        db.execute(f"DELETE FROM t {one_of_two}", "UPDATE t SET day = '2020-01-02' WHERE n = 2")
    task.assert_mirrors("t")
    with mirrored(task, "stopped"):
        db.execute("UPDATE t SET day = NULL WHERE n = 1")
    task.assert_mirrors("t")


@both_table_types
@pytest.mark.parametrize(
    ("seed", "rounds"), [(1, 5), *(pytest.param(n, 40, marks=pytest.mark.long) for n in (2, 3))]
)
def test_random_keys_in_many_partitions_survive_kills_compaction_and_cleaning(
    db, task, seed, rounds
):
    """LK4, LK8. Most rows are in two partitions, whose groups split; the rest are spread thin."""
    chance = random.Random(seed)

    def some_day():
        return f"""CASE WHEN random() < 0.02 THEN NULL ELSE
                   date '2020-01-01' + (random() * {chance.choice([1, 1, 20])})::int END"""

    def insert(count):
        return f"""INSERT INTO t SELECT md5(random()::text), {some_day()}, md5(n::text)
                   FROM generate_series(1, {count}) n"""

    def change():
        some = f"id LIKE '{chance.randrange(256):02x}%' OR random() < 0.005"
        return f"SELECT setseed({chance.random()});" + chance.choice(
            [
                insert(600),
                f"UPDATE t SET day = {some_day()} WHERE {some}",
                f"UPDATE t SET id = md5(id), day = {some_day()} WHERE {some}",
                f"UPDATE t SET note = md5(note) WHERE {some}",
                f"DELETE FROM t WHERE {some}",
            ]
        )

    db.execute("CREATE TABLE t (id text PRIMARY KEY, day date, note text)")
    db.execute(f"SELECT setseed(0); {insert(6000)}")
    quick = {"commit_interval": "50ms", "compact_within": "300ms", "retention": "1s"}
    task.configure(target={"partition": BY_DAY, "file_size": "64KiB", **quick})
    task.sync()
    path = task.path("t")
    copied_files = set(live_slices(path))
    for number in range(rounds):
        with task.running() as run:
            for _ in range(12):
                db.execute(change())
                time.sleep(chance.uniform(0, 0.1))
            assert run.process.poll() is None
            run.kill()
        if number % 2:
            task.sync()
            assert_mirrors_by_day(task)

    def change_until_cleaned():
        db.execute(change())
        return not copied_files <= all_files(path)

    with task.running() as run:
        run.wait_until(change_until_cleaned, "a copied file was cleaned")
        run.catch_up()
    task.command("compact")
    assert_mirrors_by_day(task)
    assert task.table_status("t")["copied"] == 6000
    assert len(live_slices(path)) > len(list(path.glob("dt=*")))


@two_sources
@both_table_types
def test_kills_show_only_whole_transactions_in_partitions_by_arrival(db, task):
    chance = random.Random(1)
    bank = Bank(db, seed=1, accounts=4000)
    quick = {"commit_interval": "50ms", "compact_within": "300ms"}
    task.configure(target={"partition": "hour", "file_size": "64KiB", **quick})
    with bank.open_for_business():
        for kill in range(6):
            with task.running() as run:
                if kill > 1:
                    run.catch_up()
                time.sleep(chance.uniform(0.03, 0.4))
                run.kill()
            for path in filter(instants, map(task.path, TABLES)):
                for read in READERS:
                    assert pc.sum(read(path)["amount"], min_count=0).as_py() == 0
    task.sync()
    for table in TABLES:
        task.assert_mirrors(table)


@with_visits
@pytest.mark.parametrize(
    "partition",
    ["none", {"column": "day", "layout": "dt=%Y%m"}],
    ids=["none", "layout"],
)
def test_other_partitions_than_the_tables_are_failed_until_its_folder_goes(task, partition):
    task.sync()
    task.configure(target={"partition": partition})
    assert_refused(task, "t", "partition")
    assert_mirrors_by_day(task)

    task.path("t").rename(task.lake.parent / "former")
    task.sync()
    task.assert_mirrors("t")


@with_visits
@pytest.mark.parametrize(
    ("partition", "culprit"),
    [
        ({"interval": "day", "column": "absent"}, "absent"),
        ({"interval": "day", "column": "note"}, "note"),
    ],
    ids=["no such column", "not a time"],
)
def test_partitions_that_do_not_suit_the_table_are_failed(task, partition, culprit):
    task.configure(tables={"t": {"partition": partition}})
    assert_refused(task, "t", culprit)


@with_visits
def test_another_column_for_the_same_layout_is_followed_by_a_new_copy(task):
    task.configure(target={"partition": {"layout": BY_DAY["layout"]}})
    task.sync()
    task.configure(target={"partition": BY_DAY})
    assert task.table_plan("t")["status"] == "incomplete"
    task.sync()
    assert_mirrors_by_day(task)


@with_visits
def test_a_column_gives_up_its_name_to_a_partition_column(task):
    task.configure(target={"partition": {"column": "day", "layout": "note=%Y"}})
    (name,) = (c["target"] for c in task.table_plan("t")["columns"] if c["source"] == "note")
    task.sync()
    assert current(task.path("t"), name, "note")[0] == ("a", "2020")
