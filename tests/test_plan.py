"""`freshet plan` says what each table will become, and how it stands."""

import re

import pytest

from tests.ddl import mirror_and_log, two_sources, write_as
from tests.harness.gate import MARK, gated
from tests.harness.lake import all_files

REGION = {"name": "region", "type": "string", "value": "eu", "description": "it's constant"}


@pytest.fixture
def shop(db, task):
    """A table that is `completed`, one that is `alert`, one `custom` and one `failed`."""
    db.execute("""
        CREATE TABLE orders (id int PRIMARY KEY, total numeric(12, 2), card text, at timestamp);
        CREATE TABLE narrowed (id int PRIMARY KEY, qty bigint);
        CREATE TABLE declared (id int PRIMARY KEY);
        CREATE TABLE unfit (id int PRIMARY KEY);
        INSERT INTO orders (id) VALUES (1)""")
    orders = {
        "target": "sales",
        "exclude_columns": ["card"],
        "rename_columns": {"total": "amount"},
        "fields": [REGION],
        "partition": {"column": "at", "layout": "dt=%Y%m%d"},
    }
    task.configure(
        tables={
            "orders": orders,
            "narrowed": {"types": {"qty": "int"}},
            "declared": {"create_sql": "CREATE TABLE declared (id int) USING hudi"},
            "unfit": {"exclude_columns": ["absent"]},
        }
    )


with_shop = pytest.mark.usefixtures("shop")


def status_of(task, table):
    return task.table_plan(table)["status"]


@with_shop
def test_each_table_has_a_row_and_nothing_changes(db, task):
    header, *lines = task.command("plan").stdout.splitlines()
    assert header.split() == ["SOURCE", "TARGET", "CREATION", "STATUS", "KEY", "REASON"]
    rows = {
        line.split()[0]: line.split(maxsplit=5)[1:] for line in lines if line.startswith("public.")
    }
    assert rows["public.orders"][0].endswith("sales")
    assert rows["public.orders"][1:] == ["automatic", "completed", "id"]
    assert rows["public.declared"][1:3] == ["custom", "completed"]
    assert (rows["public.narrowed"][2], rows["public.unfit"][2]) == ("alert", "failed")
    assert "qty" in rows["public.narrowed"][4]
    assert "absent" in rows["public.unfit"][4]
    assert not task.lake.exists()
    assert (db.slots(), db.publications()) == ([], [])


@with_shop
def test_json_has_the_columns_of_both_sides(db, task):
    orders = task.table_plan("orders")
    assert {name: orders[name] for name in ("target", "database", "path", "key", "partition")} == {
        "target": "sales",
        "database": db.name,
        "path": str(task.path("sales")),
        "key": ["id"],
        "partition": "dt=%Y%m%d",
    }
    columns = {(c["source"], c["target"]): (c["source_type"], c["type"]) for c in orders["columns"]}
    assert columns["total", "amount"] == ("numeric(12,2)", "decimal(12,2)")
    assert columns["card", None][0] == "text"
    assert columns[None, "region"][1] == "string"
    assert "ddl" not in orders
    assert task.table_plan("narrowed")["partition"] is None

    text = task.command("plan", "--columns", "--search", "orders").stdout
    assert re.search(r"total +numeric\(12,2\) +amount +decimal\(12,2\)", text)
    assert "card" in text
    assert "narrowed" not in text


@with_shop
def test_search_and_filters_narrow_the_list(task):
    for options, expected in {
        "--search ORDER": "orders",
        "--search sale": "orders",
        "--search .*": "",
        "--status failed": "unfit",
        "--status failed --status completed": "declared orders unfit",
        "--creation custom": "declared",
        "--creation existing": "",
        "--creation automatic --status alert": "narrowed",
        "--search un --status alert": "",
    }.items():
        found = sorted(name.removeprefix("public.") for name in task.planned(*options.split()))
        assert found == expected.split(), options
    assert "completed" in task.command("plan", "--status", "done", exit_code=2).stderr


@with_shop
def test_run_refuses_a_failed_table_but_not_an_alert(task):
    assert "unfit" in task.failed_sync().cause
    assert task.mirrored_tables() == []
    task.configure(source={"exclude": ["unfit"]})
    task.sync()
    assert task.mirrored_tables() == ["declared", "narrowed", "sales"]
    assert {name: (t["creation"], t["status"]) for name, t in task.planned().items()} == {
        "public.declared": ("custom", "completed"),
        "public.narrowed": ("automatic", "alert"),
        "public.orders": ("automatic", "completed"),
    }


@with_shop
def test_ddl_for_hudi_has_the_key_partitions_and_place(db, task):
    ddl = task.table_plan("orders", "--ddl")["ddl"]
    assert ddl in task.command("plan", "--ddl").stdout
    plain = " ".join(ddl.replace("`", "").lower().split())
    for part in (
        f"{db.name}.sales",
        "amount decimal(12,2)",
        r"region string comment 'it\'s constant'",
        "_sequence_id_ bigint",
        "using hudi",
        "partitioned by (dt",
        str(task.path("sales")).lower(),
    ):
        assert part in plain
    assert re.search(r"primarykey'? ?= ?'id'", plain)
    assert "card" not in plain


@pytest.mark.parametrize("kind", ["hive", "hudi"])
def test_ddl_for_a_log_has_a_view_if_the_table_has_a_key(db, task, kind):
    db.execute("CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE keyless (n int)")
    db.execute("ALTER TABLE keyless REPLICA IDENTITY FULL")
    write_as(task, kind)
    task.configure(target={"location": "hdfs://warehouse/lake"})
    keyed, keyless = (task.table_plan(name, "--ddl")["ddl"] for name in ("keyed", "keyless"))
    assert "keyed_current" in keyed
    assert "VIEW" not in keyless
    assert ("STORED AS PARQUET" in keyed) == (kind == "hive")
    for part in ("_before_image_", "yyyy", "hh", f"'hdfs://warehouse/lake/{db.name}/keyed'"):
        assert part in keyed


@two_sources
@mirror_and_log
def test_a_table_is_incomplete_from_a_change_until_the_next_run(db, task, kind):
    db.execute("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE same (id int PRIMARY KEY)")
    write_as(task, kind)
    task.sync()
    for ddl in ("ADD note text", "DROP COLUMN note"):
        db.execute("INSERT INTO same SELECT count(*) FROM same", f"ALTER TABLE t {ddl}")
        before = all_files(task.lake)
        assert (status_of(task, "t"), status_of(task, "same")) == ("incomplete", "completed")
        assert task.table_plan("t")["reason"]
        assert all_files(task.lake) == before
        task.sync()
        assert status_of(task, "t") == "completed"


@two_sources
def test_a_table_is_mapping_only_while_a_task_copies_it(db, task):
    db.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, '{MARK}')"
    )
    with gated(task) as gate:
        gate.shut = True
        with task.running() as run:
            run.wait_until(gate.reached.is_set, "the copy reached the gate")
            run.wait_until(lambda: status_of(task, "t") == "mapping", "the plan showed the copy")
            run.kill()
        assert status_of(task, "t") != "mapping"
        gate.shut = False
        task.sync()
        assert status_of(task, "t") == "completed"


def test_a_table_whose_folder_cannot_be_read_is_abnormal(db, task):
    db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY)")
    task.path("").mkdir(parents=True)
    task.path("t").symlink_to(task.path("t"))
    assert (status_of(task, "t"), status_of(task, "other")) == ("abnormal", "completed")
    assert str(task.path("t")) in task.table_plan("t")["reason"]
