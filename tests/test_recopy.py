"""A new copy is built beside the live table and swapped in, while the other tables stream."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ddl import has_passed, lake_ids, lake_rows, states, two_sources
from tests.harness.gate import MARK, gated
from tests.harness.lake import READERS, data_files, instants
from tests.marks import both_table_types, every_source, on, with_items

pytestmark = [with_items, pytest.mark.usefixtures("counter")]

# In the rows of `items` above 50, which no test changes, so that only a copy reads it.
MARK_ITEMS = f"UPDATE items SET name = '{MARK}' WHERE id > 50"
ADD_SIZE = "ALTER TABLE items ADD COLUMN size int DEFAULT 7"
DROP_STOCK = "ALTER TABLE items DROP COLUMN stock"


@pytest.fixture
def counter(db):
    db.execute("CREATE TABLE counter (id int PRIMARY KEY); INSERT INTO counter VALUES (1)")


@pytest.fixture
def gate(db, task, items):
    """Holds a copy of `items` after it has taken its snapshot."""
    db.execute(MARK_ITEMS)
    with gated(task) as gate:
        yield gate


def assert_only_items_is_held(db, task, run):
    db.execute("UPDATE counter SET id = id + 1")
    written = db.now()
    run.wait_until(lambda: has_passed(task, written, "counter"), "the other table went on")
    task.assert_mirrors("counter")
    assert states(task)["items"] in ("waiting", "copying")
    assert task.report("status")["state"] == "streaming"
    assert not has_passed(task, written)


def damage(task, table):
    for file in data_files(task.path(table)):
        file.write_bytes(b"damaged")


@two_sources
@both_table_types
def test_resync_with_no_task_running_copies_the_named_tables_and_catches_up(db, task):
    task.sync()
    damage(task, "items")
    db.execute("DELETE FROM items WHERE id > 90; INSERT INTO counter VALUES (2)")
    task.command("resync", db.source_name("items"))
    task.assert_mirrors("items")
    task.assert_mirrors("counter")
    assert task.table_status("items")["copied"] == 190
    assert task.table_status("counter")["copied"] == 1


@two_sources
def test_resync_returns_once_the_running_task_has_swapped_the_tables_in(db, task):
    task.configure(tables={db.source_name("items"): {"target": "stock"}})
    with task.running() as run:
        run.catch_up()
        damage(task, "stock")
        task.command("resync", "stock", "counter")
        task.assert_mirrors("items", "stock")
        assert task.table_status("items")["copied"] == 200
        assert task.table_status("counter")["copied"] == 2
        db.execute("UPDATE items SET stock = 0")
        run.catch_up()
    task.assert_mirrors("items", "stock")


def test_resync_of_an_unknown_table_copies_nothing(task):
    task.sync()
    assert "itmes" in task.command("resync", "items", "itmes", exit_code=2).stderr
    task.sync()
    assert task.table_status("items")["copied"] == 100


@two_sources
@both_table_types
def test_changes_during_a_slow_recopy_arrive_and_the_other_tables_go_on(db, task, gate):
    with task.running() as run:
        run.catch_up()
        old_rows = lake_rows(task, "items")
        gate.shut = True
        db.execute(DROP_STOCK)
        run.wait_until(gate.reached.is_set, "the copy reached the gate")
        db.execute(
            "INSERT INTO items VALUES (101, 'new'), (102, 'brief')",
            "UPDATE items SET name = 'changed' WHERE id < 10",
            "DELETE FROM items WHERE id IN (5, 102)",
            "UPDATE items SET id = 103 WHERE id = 20",
        )
        assert_only_items_is_held(db, task, run)
        assert lake_rows(task, "items") == old_rows
        gate.shut = False
        run.catch_up()
    task.assert_mirrors("items")
    assert task.table_status("counter")["copied"] == 1


@every_source
def test_changes_during_the_recopy_of_a_keyless_table_arrive_once(db, task, gate):
    db.execute(
        "ALTER TABLE items DROP CONSTRAINT items_pkey, REPLICA IDENTITY FULL"
        if db.is_postgres
        else "ALTER TABLE items DROP PRIMARY KEY"
    )
    with task.running() as run:
        run.catch_up()
        gate.shut = True
        db.execute("INSERT INTO items VALUES (1, 'item 1', 1)")
        with task.running("resync", "items") as resync:
            resync.wait_until(gate.reached.is_set, "the copy reached the gate")
            db.execute("INSERT INTO items VALUES (1, 'item 1', 1); DELETE FROM items WHERE id = 2")
            assert_only_items_is_held(db, task, run)
            assert resync.process.poll() is None
            gate.shut = False
            assert resync.process.wait(60) == 0
        run.catch_up()
    task.assert_mirrors("items")


@two_sources
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_recopy_that_is_cut_short_leaves_the_old_rows_and_is_done_again(db, task, gate, ending):
    with task.running() as run:
        run.catch_up()
        old_rows = lake_rows(task, "items")
        gate.shut = True
        db.execute(DROP_STOCK)
        run.wait_until(gate.reached.is_set, "the copy reached the gate")
        db.execute("DELETE FROM items WHERE id < 10")
        assert_only_items_is_held(db, task, run)
        getattr(run, ending)()
    assert lake_rows(task, "items") == old_rows
    gate.shut = False
    db.execute("DELETE FROM items WHERE id < 20")
    task.sync()
    task.assert_mirrors("items")
    assert task.table_status("counter")["copied"] == 1


@every_source
def test_a_killed_first_copy_keeps_the_tables_that_it_had_finished(db, task, gate):
    task.configure(resources={"threads": 4})
    gate.shut = True
    with task.running() as run:
        run.wait_until(gate.reached.is_set, "the copy reached the gate")
        run.wait_until(lambda: instants(task.path("counter")), "one table was copied")
        assert task.report("status")["state"] == "copying"
        run.kill()
    assert lake_ids(task, "counter") == [1]
    gate.shut = False
    db.execute("INSERT INTO counter VALUES (2); DELETE FROM items WHERE id < 10")
    task.sync()
    task.assert_mirrors("items")
    task.assert_mirrors("counter")
    status = task.table_status("counter")
    assert (status["copied"], status["inserts"]) == (1, 1)


@two_sources
@both_table_types
def test_readers_see_all_the_old_rows_or_all_the_new(db, task):
    rows = 30_000
    db.execute(f"INSERT INTO items SELECT n, md5(concat(n)), n FROM {db.series(101, rows)}")
    task.configure(target={"file_size": "128KiB"})

    def is_new(read):
        table = read(task.path("items"))
        assert table.num_rows == len(table["id"].unique()) == rows
        if "size" not in table.column_names:
            return False
        assert table["size"].unique().to_pylist() == [7]
        return True

    with task.running() as run:
        run.catch_up()
        db.execute(ADD_SIZE)
        run.wait_until(lambda: {is_new(read) for read in READERS} == {True}, "the swap")


def test_an_open_write_transaction_delays_a_recopy_but_not_the_other_tables(db, task):
    """PostgreSQL makes a snapshot for a copy only once the open writers have ended."""
    with task.running() as run:
        run.catch_up()
        writer = db.begin("INSERT INTO items VALUES (101)")
        with task.running("resync", "items") as resync:
            resync.wait_until(lambda: db.is_blocked_by(writer), "the snapshot's wait")
            assert_only_items_is_held(db, task, run)
            writer.commit()
            assert resync.process.wait(60) == 0
        run.catch_up()
    task.assert_mirrors("items")
    assert db.slots() == [task.slot]


@on("mariadb")
def test_a_copy_gives_way_to_ddl_that_waits_for_its_own_locks(db, task, gate):
    """Without BINLOG ADMIN, a session keeps its lock on each table that it has read."""
    db.execute("CREATE TABLE last (id int PRIMARY KEY)")
    task.configure(resources={"threads": 2})
    gate.shut = True
    with task.running() as run, ThreadPoolExecutor(1) as pool:
        run.wait_until(gate.reached.is_set, "the copy reached the gate")
        holder = db.begin("SELECT * FROM last")
        altered = pool.submit(db.session().execute, "ALTER TABLE last ADD COLUMN n int")
        waiting = "SELECT count(*) FROM information_schema.processlist WHERE state LIKE '%lock'"
        run.wait_until(lambda: db.value(waiting) > 0, "the DDL queued")
        gate.shut = False
        run.wait_until(lambda: "The copy of" in run.log(), "the copy gave way")
        holder.commit()
        altered.result()
        run.catch_up()
    task.assert_mirrors("last")
