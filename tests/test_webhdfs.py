"""What is particular to a lake in HDFS. test_remote_storage.py has the rest."""

import getpass

import pytest

from tests.harness.change_log import assert_logs, write_logs
from tests.harness.hdfs import USER, Hdfs, HdfsLake
from tests.harness.http_relay import Answer
from tests.harness.kerberos import Kerberos
from tests.harness.lake import all_files
from tests.harness.remote import fetch, write_to
from tests.harness.server import free_port
from tests.marks import with_items

pytestmark = with_items


@pytest.fixture
def lake(webhdfs, task, monkeypatch):
    write_to(webhdfs, task, monkeypatch)
    return webhdfs


@pytest.fixture(scope="module")
def realm():
    with Kerberos() as kerberos:
        yield kerberos


@pytest.fixture(scope="module")
def secure_cluster(realm):
    with Hdfs(realm) as cluster:
        yield cluster


@pytest.fixture
def log_in(monkeypatch):
    def set_variables(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_variables


@pytest.fixture
def secure_lake(secure_cluster, realm, task, monkeypatch, log_in):
    with HdfsLake(secure_cluster) as lake:
        ports = (secure_cluster.standby_port, secure_cluster.active_port)
        lake.url = lake.url_at(*ports, scheme="swebhdfs", host="localhost")
        write_to(lake, task, monkeypatch)
        # Only the ticket may decide who we are.
        monkeypatch.setenv("HADOOP_USER_NAME", "someone_else")
        monkeypatch.setenv("SSL_CERT_FILE", str(secure_cluster.certificate))
        log_in(realm.with_keytab(USER))
        yield lake


def assert_follows_a_change(db, task, lake):
    task.sync()
    db.execute("UPDATE items SET stock = stock + 1 WHERE id < 50")
    task.sync()
    fetch(lake, task).assert_mirrors("items")


def test_the_user_is_the_urls_or_else_the_variables_or_else_the_login_name(
    db, task, lake, monkeypatch
):
    monkeypatch.setenv("HADOOP_USER_NAME", "bob")
    failure = task.failed_sync()
    assert "Permission denied: user=bob" in failure.cause
    assert "?user=NAME" in failure.remedy
    assert any("user=bob" in each.cause for each in task.failed_checks())

    task.configure(target={"path": f"{lake.url}?user={USER}"})
    assert_follows_a_change(db, task, lake)

    monkeypatch.delenv("HADOOP_USER_NAME")
    task.configure(target={"path": lake.url})
    task.report("status")
    assert lake.relay.requests[-1].target.endswith(f"user.name={getpass.getuser()}")


def test_a_full_quota_stops_the_task_until_it_is_raised(db, task, lake):
    task.sync()
    lake.server.set_quota(lake.root, 1000)
    db.execute("DELETE FROM items WHERE id > 90")
    assert "raise its quota" in task.failed_sync().remedy
    assert not [file for file in all_files(fetch(lake, task).lake) if file.suffix == ".tmp"]

    lake.server.set_quota(lake.root, 1 << 40)
    assert_follows_a_change(db, task, lake)


def test_names_that_need_escaping_are_kept_and_listed_in_pages(db, task, hdfs, monkeypatch):
    with HdfsLake(hdfs, "a b+c;d=e%2Ff&湖") as lake:
        write_to(lake, task, monkeypatch)
        write_logs(task, "hive")
        partition = {"interval": "hour", "column": "at", "layout": "slot=%Y%m%d:%H"}
        task.configure(tables={"public.events": {"partition": partition}})
        db.execute("""
            CREATE TABLE events (id int PRIMARY KEY, at timestamp, n int, body text);
            ALTER TABLE events ALTER body SET STORAGE EXTERNAL;
            INSERT INTO events
            SELECT n, timestamp '2027-01-02' + n * interval '1 hour', 0, repeat(md5(n::text), 500)
            FROM generate_series(1, 12) n""")
        task.sync()
        # The bodies are not sent, so each has to be found in its partition.
        db.execute("UPDATE events SET n = 1")
        task.sync()
        assert_logs(fetch(lake, task), "events")
        assert any("startafter=slot%3D20270102%253A" in r.target for r in lake.relay.requests)


def test_a_run_follows_the_active_name_node(db, task, lake, hdfs):
    task.configure(target={"path": lake.url_at(free_port(), hdfs.standby_port, hdfs.active_port)})
    with task.running() as run:
        for _ in range(2):
            run.catch_up()
            db.execute("UPDATE items SET stock = stock + 1")
            hdfs.fail_over()
        run.catch_up()
    fetch(lake, task).assert_mirrors("items")


def test_a_standby_alone_asks_for_the_other_name_nodes(task, lake, hdfs):
    task.configure(target={"path": lake.url_at(hdfs.standby_port)})
    assert "List every name node" in task.failed_sync().remedy


def test_a_run_waits_out_safe_mode_and_a_restart(db, task, lake, hdfs):
    with task.running() as run:
        run.catch_up()
        with hdfs.safe_mode():
            db.execute("UPDATE items SET stock = 0")
            run.wait_until(lambda: "safe mode" in run.log(), "the warning")
        run.catch_up()
        db.execute("DELETE FROM items WHERE id > 50")
        hdfs.restart_name_node()
        db.execute("UPDATE items SET stock = 1")
        run.catch_up()
    fetch(lake, task).assert_mirrors("items")


def test_another_kind_of_server_is_not_taken_for_an_empty_lake(task, lake):
    with lake.relay.following(lambda _: Answer(404, "<title>Not Found</title>")):
        assert "web port" in task.failed_sync().remedy
    with lake.relay.following(lambda _: Answer(200, "<p>Welcome")):
        assert "not a name node's" in task.failed_sync().cause


def test_a_data_node_out_of_reach_is_named_but_not_the_token_for_it(db, task, lake):
    data_node = f"127.0.0.1:{free_port()}"
    redirect = Answer(307, headers=(f"Location: http://{data_node}/f?delegation=SECRET",))
    with task.running() as run:
        run.catch_up()
        with lake.relay.following(lambda r: redirect if "op=CREATE" in r.target else None):
            db.execute("UPDATE items SET stock = 0")
            run.wait_until(lambda: data_node in run.log(), "the warning")
        run.catch_up()
    assert "SECRET" not in run.log()
    fetch(lake, task).assert_mirrors("items")


@pytest.mark.parametrize("credentials", [Kerberos.with_keytab, Kerberos.with_ticket])
def test_spnego_logs_in(db, task, secure_lake, realm, log_in, credentials):
    log_in(credentials(realm, USER))
    assert_follows_a_change(db, task, secure_lake)


def test_a_run_does_not_take_a_delegation_token_for_each_file(
    db, task, secure_lake, secure_cluster
):
    for number in range(5):
        db.execute(
            f"CREATE TABLE t{number} AS TABLE items; ALTER TABLE t{number} ADD PRIMARY KEY (id)"
        )
    before = secure_cluster.count_delegation_tokens()
    task.sync()
    assert 1 <= secure_cluster.count_delegation_tokens() - before <= 3


def test_a_kerberised_run_follows_the_active_name_node(db, task, secure_lake, secure_cluster):
    with task.running() as run:
        run.catch_up()
        secure_cluster.fail_over()
        db.execute("UPDATE items SET stock = 0")
        run.catch_up()
    fetch(secure_lake, task).assert_mirrors("items")


def test_kerberos_failures_name_their_remedies(task, secure_lake, realm, log_in, monkeypatch):
    log_in(realm.with_no_ticket())
    assert "kinit" in task.failed_sync().remedy

    log_in(realm.with_ticket("bob"))
    assert "Permission denied: user=bob" in task.failed_sync().cause

    task.configure(target={"path": secure_lake.url.replace("localhost", "127.0.0.1")})
    assert "HTTP/HOST" in task.failed_sync().remedy

    monkeypatch.delenv("SSL_CERT_FILE")
    assert "SSL_CERT_FILE" in task.failed_sync().remedy
