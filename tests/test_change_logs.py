"""Change logs, in Hive and Hudi, hold every change once and never lose a row."""

import random
import time
from collections import Counter
from zoneinfo import ZoneInfo

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from tests import every_type
from tests.ddl import assert_refused, mirrored, modify_column, running_and_stopped, two_sources
from tests.harness.change_log import (
    IMAGE_FIELDS,
    assert_logs,
    changes,
    current_rows,
    data_columns,
    kinds,
    partition_columns,
    read_log,
    visible_files,
    write_logs,
)
from tests.harness.lake import instants, live_logs, live_slices
from tests.harness.oracle import ADDED_FIELDS
from tests.harness.workload import Bank
from tests.marks import both_log_formats, on, with_items
from tests.mysql import every_type as every_mysql_type
from tests.mysql.test_cascades import create_family

only_hudi = pytest.mark.parametrize("log_format", ["hudi"])
STOCK = "CREATE TABLE t (id int PRIMARY KEY, qty int); INSERT INTO t VALUES (1, 10)"
COPIED = ("INY", 1, 10)
TRUNCATED = ("TNN", None, None)


@pytest.fixture
def log_format():
    """Overridden by `both_log_formats`."""
    return "hive"


@pytest.fixture(autouse=True)
def logging_task(task, log_format):
    write_logs(task, log_format)


@both_log_formats
@pytest.mark.parametrize(
    ("flavour", "identity", "old_rows"),
    [
        ("postgres", "DEFAULT", {"key change": None, "delete": None}),
        ("postgres", "FULL", {"update": 20, "key change": 21, "delete": 10}),
        ("mysql-8.4", None, {"update": 20, "key change": 21, "delete": 10}),
    ],
    ids=["postgres", "identity full", "mysql"],
)
def test_each_kind_of_change_has_its_rows(db, task, identity, old_rows):
    db.execute(STOCK, *([f"ALTER TABLE t REPLICA IDENTITY {identity}"] if identity else []))
    task.sync()
    before = db.now()
    db.execute(
        "INSERT INTO t VALUES (2, 20); UPDATE t SET qty = 21 WHERE id = 2",
        "UPDATE t SET id = 3 WHERE id = 2",
        "DELETE FROM t WHERE id = 1",
        "TRUNCATE t",
        "INSERT INTO t VALUES (1, 11)",
    )
    after = db.now()
    task.sync()

    assert changes(task.path("t"), "id", "qty") == [
        COPIED,
        ("INY", 2, 20),
        *([("UYN", 2, old_rows["update"])] if "update" in old_rows else []),
        ("UNY", 2, 21),
        ("UYN", 2, old_rows["key change"]),
        ("UNY", 3, 21),
        ("DYN", 1, old_rows["delete"]),
        TRUNCATED,
        ("INY", 1, 11),
    ]
    log = read_log(task.path("t"))
    assert [name for name in log.column_names if not name.startswith("_hoodie_")] == [
        *("id", "qty", *ADDED_FIELDS, *IMAGE_FIELDS, "yyyy", "mm", "dd", "hh")
    ]
    assert all(before <= moment <= after for moment in log["_execute_time_"].to_pylist()[1:])
    assert_logs(task, "t")


@both_log_formats
@pytest.mark.parametrize(
    "types", [every_type.COMMON, every_type.COMMON | every_type.RARE], ids=["binary", "text"]
)
def test_every_postgresql_type_is_copied_and_streamed(db, task, types):
    """LK6."""
    db.execute(
        every_type.DEFINITIONS, every_type.create("t", types), every_type.insert("t", types, 100)
    )
    with mirrored(task, "stopped"):
        db.execute(every_type.insert("t", types, 200), "UPDATE t SET id = -id WHERE id % 2 = 0")
    assert_logs(task, "t")


@on("mysql-8.4", long=["mariadb"])
@both_log_formats
def test_every_mysql_type_is_copied_and_streamed(db, task):
    types = every_mysql_type.types_of(db)
    db.execute(every_mysql_type.create(types), every_mysql_type.insert(types, 100))
    with mirrored(task, "stopped"):
        db.execute(every_mysql_type.insert(types, 200), "UPDATE t SET id = -id WHERE id % 2 = 0")
    assert_logs(task, "t")


@with_items
def test_hive_files_have_the_timestamps_that_every_hive_reads(task):
    """LK6."""
    task.sync()
    (file,) = visible_files(task.path("items"))
    types = {column.name: column.physical_type for column in pq.ParquetFile(file).schema}
    assert types["_execute_time_"] == "INT96"
    assert "yyyy" not in types


@both_log_formats
@running_and_stopped
def test_unsent_large_values_come_from_the_log(db, task, task_is):
    """The value is in the copy, in an earlier commit, in the same one, or in another partition."""
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, day date, n int, body text);
        ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t SELECT n, '2020-01-01', 0, repeat(md5(n::text), 200)
        FROM generate_series(1, 6) n""")
    task.configure(target={"partition": {"interval": "day", "column": "day"}})
    for transactions in (
        [
            "UPDATE t SET n = 1",
            "UPDATE t SET body = repeat('newer', 999), day = '2019-01-01' WHERE id = 2",
            "UPDATE t SET day = day + 1",
        ],
        [
            "UPDATE t SET id = 30 WHERE id = 3; UPDATE t SET id = 3 WHERE id = 4",
            "DELETE FROM t WHERE id = 5; INSERT INTO t VALUES (5, NULL, 0, repeat('again', 999))",
            "UPDATE t SET n = 2",
        ],
        ["UPDATE t SET n = 3, id = id + 100"],
    ):
        with mirrored(task, task_is):
            db.execute(*transactions)
        assert_logs(task, "t")
    rows = changes(task.path("t"), "body")
    assert all(body for kind, body in rows if kind.endswith("NY"))
    assert ("TNN", None) not in rows


@two_sources
@both_log_formats
def test_a_table_with_no_key_logs_whole_old_rows(db, task):
    db.execute("CREATE TABLE t (n int, note text); INSERT INTO t VALUES (1, 'a'), (1, 'a')")
    if db.is_postgres:
        db.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    with mirrored(task, "stopped"):
        db.execute(
            "INSERT INTO t VALUES (2, NULL)",
            "UPDATE t SET n = 3 WHERE n = 2",
            "DELETE FROM t WHERE n = 1",
        )
    assert changes(task.path("t"), "n", "note") == [
        *[("INY", 1, "a")] * 2,
        *[("INY", 2, None), ("UYN", 2, None), ("UNY", 3, None)],
        *[("DYN", 1, "a")] * 2,
    ]
    assert_logs(task, "t", key=())


@on("mysql-8.4", long=["mariadb"])
@both_log_formats
def test_cascades_are_logged_as_changes_of_the_children(db, task):
    """MY12."""
    create_family(db)
    keys = {"shops": ["id"], "orders": ["id"], "parts": ["ord", "id"], "notes": ["id"]}
    for transactions in (
        ["DELETE FROM shops WHERE id = 1", "UPDATE shops SET id = 20 WHERE id = 2"],
        [
            "UPDATE orders SET id = id + 100 WHERE shop IN (3, 20)",
            "INSERT INTO orders VALUES (99, 20); INSERT INTO parts VALUES (99, 1)",
            "DELETE FROM shops WHERE id = 20",
        ],
    ):
        with mirrored(task, "stopped"):
            db.execute(*transactions)
        for table, key in keys.items():
            assert_logs(task, table, key, has_cascades=True)
    logged = Counter(kinds(read_log(task.path("parts"))))
    assert logged == {"INY": 61, "DYN": 13, "UYN": 12, "UNY": 12}


@on("mysql-8.4", long=["mariadb"])
@both_log_formats
def test_minimal_row_images_give_whole_new_rows(db, task):
    """MY11."""
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, n int, body text);
        INSERT INTO t VALUES (1, 1, 'one'), (2, 2, 'two'), (3, 3, 'three')""")
    with mirrored(task, "stopped"):
        db.execute(
            "SET binlog_row_image = MINIMAL",
            "UPDATE t SET n = 10 WHERE id = 1; UPDATE t SET body = NULL WHERE id = 1",
            "UPDATE t SET id = 4 WHERE id = 3; DELETE FROM t WHERE id = 2",
        )
    rows = changes(task.path("t"), "id", "n", "body")[3:]
    assert [row[1:] for row in rows if row[0] == "UNY"] == [
        *((1, 10, "one"), (1, 10, None), (4, 3, "three"))
    ]
    assert_logs(task, "t")


@two_sources
@both_log_formats
def test_a_transaction_larger_than_memory_is_logged_whole_with_its_commit_time(db, task):
    count = 90_000
    db.execute("CREATE TABLE t (id int PRIMARY KEY, body text)")
    task.configure(resources={"memory": "64MiB"})
    with mirrored(task, "stopped"):
        db.execute(f"""
            INSERT INTO t SELECT n, repeat(md5(concat(n)), 15) FROM {db.series(1, count)};
            DELETE FROM t WHERE id % 1000 = 0""")
    log = read_log(task.path("t"))
    assert kinds(log) == ["INY"] * count + ["DYN"] * (count // 1000)
    assert len(log["_execute_time_"].unique()) == 1
    assert_logs(task, "t")


def assert_whole_transactions(task, earlier):
    """Also that each log goes on from the `earlier` reading of it, which is then replaced."""
    for table, key in (("accounts", ["id"]), ("ledger", ["batch", "amount"])):
        path = task.path(table)
        assert all(file.suffix == ".parquet" for file in visible_files(path))
        if not instants(path) and ((path / ".hoodie").exists() or not visible_files(path)):
            continue
        log = read_log(path)
        rows = current_rows(log, key, unique=table == "accounts")
        # A kill during the first copy may leave some of its files in a Hive table.
        if task.watermark():
            assert pc.sum(rows["amount"], min_count=0).as_py() == 0, table
            history = log.select(["_sequence_id_", "_operation_type_", "amount"])
            if table in earlier:
                assert history.slice(0, earlier[table].num_rows).equals(earlier[table]), table
            earlier[table] = history


@two_sources
@both_log_formats
@pytest.mark.parametrize(
    ("seed", "kills"), [(1, 12), *(pytest.param(n, 60, marks=pytest.mark.long) for n in (2, 3))]
)
def test_kills_neither_lose_nor_repeat_a_change_and_show_no_partial_file(db, task, seed, kills):
    """LK1, LK10."""
    chance = random.Random(seed)
    bank = Bank(db, seed, accounts=4000)
    db.execute(STOCK)
    task.configure(target={"commit_interval": "50ms", "compact_within": "300ms"})
    earlier = {}
    with bank.open_for_business():
        for kill in range(kills):
            with task.running() as run:
                if kill > 3:
                    run.catch_up()
                    db.execute(*["UPDATE t SET qty = qty + 1"] * 5)
                time.sleep(chance.uniform(0.03, 0.4))
                assert run.process.poll() is None
                run.kill()
            assert_whole_transactions(task, earlier)
    task.sync()
    assert_whole_transactions(task, earlier)
    assert_logs(task, "accounts")
    assert_logs(task, "ledger", key=())
    counted = [qty for kind, qty in changes(task.path("t"), "qty") if kind.endswith("NY")]
    assert counted == list(range(10, db.value("SELECT qty FROM t") + 1))


@two_sources
@both_log_formats
def test_an_added_column_is_filled_at_once_with_no_copy(db, task):
    db.execute(STOCK)
    with mirrored(task, "running"):
        db.execute("ALTER TABLE t ADD note text", "INSERT INTO t VALUES (2, 20, 'new')")
    assert changes(task.path("t"), "id", "note") == [("INY", 1, None), ("INY", 2, "new")]
    assert_logs(task, "t")


@two_sources
@both_log_formats
@running_and_stopped
@pytest.mark.parametrize(
    ("ddl", "now_in"), [("drop", None), ("rename", "amount"), ("retype", "qty_bigint")]
)
def test_a_former_column_stays_and_no_change_around_the_ddl_is_skipped(
    db, task, task_is, ddl, now_in
):
    """LK7."""
    statement = {
        "drop": "ALTER TABLE t DROP COLUMN qty",
        "rename": "ALTER TABLE t RENAME COLUMN qty TO amount",
        "retype": modify_column(db, "t", "qty", "bigint"),
    }[ddl]
    db.execute("CREATE TABLE t (id int PRIMARY KEY, step int, qty int)")
    db.execute("INSERT INTO t VALUES (1, 0, 10)")
    step = "UPDATE t SET step = step + 1"
    with mirrored(task, task_is):
        db.execute(step, step, statement, step, step)
    with mirrored(task, "stopped"):
        db.execute(step)

    path = task.path("t")
    columns = ["id", "step", *filter(None, [now_in])]
    assert sorted(data_columns(read_log(path), path)) == sorted([*columns, "qty"])
    updates = [(step, qty) for kind, step, qty in changes(path, "step", "qty") if kind == "UNY"]
    assert [step for step, _ in updates] == [1, 2, 3, 4, 5]
    assert (updates[0], updates[-1]) == ((1, 10), (5, None))
    assert_logs(task, "t", columns=columns)


@two_sources
@both_log_formats
def test_resync_appends_a_truncate_and_a_copy_between_the_changes(db, task):
    db.execute(STOCK, "CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1)")
    task.sync()
    db.execute("UPDATE t SET qty = 11")
    task.command("resync", "t")
    db.execute("UPDATE t SET qty = 12")
    task.sync()
    rows = [row for row in changes(task.path("t"), "id", "qty") if row[0] != "UYN"]
    assert rows == [COPIED, ("UNY", 1, 11), TRUNCATED, ("INY", 1, 11), ("UNY", 1, 12)]
    assert changes(task.path("other"), "id") == [("INY", 1)]


def test_changes_just_before_a_new_copy_take_no_large_value_from_it(db, task):
    """The copy has another row under the key that the change refers to."""
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, body text);
        ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t VALUES (1, repeat('first', 999))""")
    with task.running() as run:
        run.catch_up()
        writer = db.begin("UPDATE t SET id = 2; INSERT INTO t VALUES (1, repeat('second', 999))")
        with task.running("resync", "t") as resync:
            run.wait_until(lambda: db.is_blocked_by(writer), "the snapshot waited for the writer")
            writer.commit()
            assert resync.process.wait(60) == 0
        run.catch_up()
    logged = changes(task.path("t"), "id")
    assert logged[:5] == [("INY", 1), ("UYN", 1), ("UNY", 2), ("INY", 1), ("TNN", None)]
    assert_logs(task, "t")


@two_sources
@both_log_formats
def test_resyncs_and_kills_under_load_skip_no_change(db, task):
    chance = random.Random(1)
    bank = Bank(db, seed=1, accounts=2000)
    db.execute(STOCK)
    task.sync()
    with bank.open_for_business():
        for is_awaited in (True, False, False, True):
            with task.running() as run:
                run.catch_up()
                with task.running("resync", "t", "accounts", "ledger") as resync:
                    for _ in range(chance.randint(5, 20)):
                        db.execute("UPDATE t SET qty = qty + 1")
                    assert not is_awaited or resync.process.wait(60) == 0
                    resync.kill()
                run.kill()
    task.sync()
    assert_logs(task, "accounts")
    assert_logs(task, "ledger", key=())
    counted = [qty for kind, qty in changes(task.path("t"), "qty") if kind == "UNY"]
    assert counted == list(range(11, db.value("SELECT qty FROM t") + 1))


@with_items
def test_a_table_that_fails_stops_the_task_and_loses_nothing(db, task):
    with task.running() as run:
        run.catch_up()
        db.execute("CREATE TABLE keyless (n int)", "UPDATE items SET stock = 0 WHERE id = 1")
        assert "keyless" in run.failure().cause
    db.execute("ALTER TABLE keyless REPLICA IDENTITY FULL; INSERT INTO keyless VALUES (1)")
    task.sync()
    assert changes(task.path("items"), "id")[100:] == [("UNY", 1)]
    assert_logs(task, "keyless", key=())


@two_sources
@both_log_formats
def test_dropping_a_table_and_making_it_again_removes_no_row(db, task):
    db.execute(STOCK)
    task.configure(ddl={"drop_table": "apply"})
    with mirrored(task, "stopped"):
        db.execute("DROP TABLE t")
    assert changes(task.path("t"), "id", "qty")[0] == COPIED
    db.execute(STOCK.replace("10", "77"))
    task.sync()
    rows = changes(task.path("t"), "id", "qty")
    assert (rows[0], rows[-2:]) == (COPIED, [TRUNCATED, ("INY", 1, 77)])


@both_log_formats
def test_renaming_a_table_keeps_the_old_log(db, task):
    db.execute(STOCK)
    with mirrored(task, "stopped"):
        db.execute("ALTER TABLE t RENAME TO u")
    assert changes(task.path("t"), "id", "qty")[0] == COPIED
    assert_logs(task, "u")


@both_log_formats
@pytest.mark.parametrize(
    ("partition", "zone", "layout"),
    [
        ("hour", "UTC", "yyyy=%Y/mm=%m/dd=%d/hh=%H"),
        ("hour", "Asia/Kathmandu", "yyyy=%Y/mm=%m/dd=%d/hh=%H"),
        ("day", "Pacific/Kiritimati", "yyyy=%Y/mm=%m/dd=%d"),
        ({"layout": "dt=%Y%m%d"}, "America/Adak", "dt=%Y%m%d"),
        ("none", "UTC", ""),
    ],
)
def test_rows_go_by_commit_time_in_the_tasks_zone(db, task, partition, zone, layout):
    db.execute(STOCK)
    task.configure(timezone=zone, target={"partition": partition})
    with mirrored(task, "stopped"):
        db.execute("UPDATE t SET qty = 11")
    path = task.path("t")
    rows = read_log(path).to_pylist()
    assert len(rows) == 2
    for row in rows:
        folder = "/".join(f"{name}={row[name]}" for name in partition_columns(path))
        assert folder == row["_execute_time_"].astimezone(ZoneInfo(zone)).strftime(layout)
        assert list((path / folder).glob("*.parquet"))


def test_hive_gets_one_file_for_each_partition_of_a_whole_backlog(db, task):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, day date, body text)")
    task.unset("target", "commit_interval")
    task.configure(
        target={"partition": {"interval": "day", "column": "day"}}, resources={"memory": "64MiB"}
    )
    insert = """INSERT INTO t SELECT n, date '2020-01-01' + n % 3, repeat(md5(n::text), 15)
                FROM generate_series({} + 1, {} + 2000) n"""
    with mirrored(task, "stopped"):
        db.execute(*(insert.format(n, n) for n in range(0, 80_000, 2000)))
    files = visible_files(task.path("t"))
    assert [file.parent.name for file in files] == ["dd=01", "dd=02", "dd=03"]
    task.sync()
    assert visible_files(task.path("t")) == files
    assert_logs(task, "t")


def test_hive_starts_a_new_file_past_file_size(db, task):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, body text)")
    task.configure(target={"file_size": "256KiB", "partition": "none"})
    with mirrored(task, "stopped"):
        db.execute("INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, 150000) n")
    assert len(visible_files(task.path("t"))) > 1
    assert read_log(task.path("t"))["id"].to_pylist() == list(range(1, 150_001))


@only_hudi
def test_hudi_merges_small_files_and_readers_see_each_row_once(db, task):
    """LK10."""
    db.execute(STOCK)
    task.configure(target={"commit_interval": "10ms", "partition": "none", "retention": "5s"})
    path = task.path("t")

    def assert_counts_up():
        counted = read_log(path)["qty"].to_pylist()
        assert counted == list(range(10, 10 + len(counted)))

    def update_until_merged():
        db.execute("UPDATE t SET qty = qty + 1")
        assert_counts_up()
        return len(list(path.glob(".hoodie/*.replacecommit"))) >= 2

    with task.running() as run:
        run.catch_up()
        run.wait_until(update_until_merged, "two merges")
        run.catch_up()
    assert len(live_slices(path)) < len(instants(path)) / 2
    task.command("compact")
    assert (len(live_slices(path)), live_logs(path)) == (1, [])
    assert_counts_up()
    assert_logs(task, "t")


@both_log_formats
@with_items
def test_a_log_never_becomes_a_mirror(task):
    task.sync()
    before = read_log(task.path("items"))
    task.configure(target={"format": "hudi", "mode": "mirror"})
    assert_refused(task, "items", "items")
    assert read_log(task.path("items")).equals(before)
