"""What is particular to S3: its settings, its keys and the ways in which it fails."""

import socket
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from hudi import HudiReadOptions, HudiTableBuilder

from tests.harness.change_log import assert_logs, visible_files, write_logs
from tests.harness.http_relay import Answer
from tests.harness.lake import all_files
from tests.harness.remote import fetch, write_to
from tests.harness.s3 import (
    ACCESS_KEY,
    READ_ONLY_ACCESS_KEY,
    REGION,
    SECRET_KEY,
    S3Lake,
    SeaweedFs,
)
from tests.harness.server import free_port
from tests.harness.task import Failure
from tests.marks import with_items

pytestmark = with_items
KEYS_A_PAGE = 1000
CONFLICT = "ConditionalRequestConflict"


@pytest.fixture(autouse=True)
def task_in_s3(s3, task, monkeypatch):
    write_to(s3, task, monkeypatch)


def refusal(status, code, *headers):
    return Answer(status, f"<Error><Code>{code}</Code><Message>No.</Message></Error>", headers)


def is_copy(request):
    return "x-amz-copy-source" in request.headers


def assert_follows_a_change(lake, task):
    task.sync()
    task.database.execute("UPDATE items SET stock = stock + 1 WHERE id < 10")
    task.sync()
    fetch(lake, task).assert_mirrors("items")


def test_hudi_rs_reads_the_table_in_place(db, task, s3):
    assert_follows_a_change(s3, task)
    options = {
        "aws_endpoint_url": s3.server.endpoint,
        "aws_allow_http": "true",
        "aws_region": REGION,
        "aws_access_key_id": ACCESS_KEY,
        "aws_secret_access_key": SECRET_KEY,
    }
    builder = HudiTableBuilder.from_base_uri(f"s3://{s3.root}/{db.name}/items")
    batches = builder.with_options(options).build().read(HudiReadOptions())
    stocks = [stock for batch in batches for stock in batch["stock"].to_pylist()]
    assert sorted(stocks) == [n for (n,) in db.rows("SELECT stock FROM items ORDER BY 1")]


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"])
def test_the_endpoint_may_come_from_the_environment(task, s3, monkeypatch, variable):
    monkeypatch.setenv(variable, s3.server.endpoint)
    task.configure(target={"path": f"s3a://{s3.root}/"})
    assert_follows_a_change(s3, task)


def test_a_profile_may_give_credentials_region_and_endpoint(task, s3, monkeypatch, tmp_path):
    (tmp_path / "config").write_text(
        f"[profile lake]\nregion = eu-west-3\nendpoint_url = http://127.0.0.1:{s3.relay.port}\n"
        f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
    )
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "lake")
    task.configure(target={"path": f"s3://{s3.root}"})
    assert_follows_a_change(s3, task)
    assert "/eu-west-3/s3/" in s3.relay.requests[-1].headers["Authorization"]

    task.configure(target={"path": f"s3://{s3.root}?region=ap-south-1"})
    task.report("status")
    assert "/ap-south-1/s3/" in s3.relay.requests[-1].headers["Authorization"]


def test_tls_needs_a_trusted_certificate(task, s3, monkeypatch):
    task.configure(target={"path": s3.url_at(s3.server.tls_endpoint)})
    assert "AWS_CA_BUNDLE" in task.failed_sync().remedy
    monkeypatch.setenv("AWS_CA_BUNDLE", str(s3.server.certificate))
    assert_follows_a_change(s3, task)


@pytest.mark.parametrize("prefix", ["", "a b+c/湖=1&<x>/50%3A"])
def test_the_lake_may_be_a_whole_bucket_or_have_any_name(task, seaweedfs, prefix):
    with S3Lake(seaweedfs, prefix) as lake:
        task.configure(target={"path": lake.url})
        assert task.report("check")["ok"]
        assert_follows_a_change(lake, task)


def test_a_partition_name_keeps_its_escapes(db, task, s3):
    write_logs(task, "hive")
    db.execute("ALTER TABLE items ADD made timestamp DEFAULT '2027-01-02 08:30'")
    task.configure(target={"partition": {"column": "made", "layout": "at=%Y-%m-%d %H:00"}})
    task.sync()
    (file,) = visible_files(fetch(s3, task).path("items"))
    assert file.parent.name == "at=2027-01-02 08%3A00"
    assert_logs(task, "items")


def test_a_policy_may_confine_the_task_to_its_prefix(task, s3):
    def confine(request):
        prefix = parse_qs(urlsplit(request.target).query).get("prefix", [""])[0]
        is_inside = request.path.startswith(f"/{s3.root}/") or prefix.startswith("lake/")
        return None if is_inside or request.method == "POST" else refusal(403, "AccessDenied")

    with s3.relay.following(confine):
        assert task.report("check")["ok"]
        assert_follows_a_change(s3, task)


def test_folders_of_more_than_one_page_are_listed_and_removed(db, task, s3):
    task.configure(ddl={"drop_table": "apply"})
    db.execute("CREATE TABLE other (id int PRIMARY KEY)")
    task.sync()
    # These come before the timeline's own files.
    s3.put_empty_files(f"{db.name}/items/.hoodie/.litter{n}" for n in range(KEYS_A_PAGE))
    db.execute("UPDATE items SET stock = 0")
    task.sync()
    fetch(s3, task).assert_mirrors("items")
    assert task.table_status("items")["copied"] == 100, "it was copied again"
    assert any("continuation-token" in request.target for request in s3.relay.requests)

    db.execute("DROP TABLE items")
    task.sync()
    assert not all_files(fetch(s3, task).path("items"))


def test_failures_that_pass_are_retried(task, s3):
    troubles = [
        (lambda _: True, refusal(503, "SlowDown")),
        (lambda r: r.method == "GET", Answer(502, "<html>Bad gateway</html>")),
        (lambda r: r.method == "PUT", Answer(429)),
        (lambda r: r.method == "PUT", refusal(400, "RequestTimeout")),
        (lambda r: "/commits/" in r.path and r.method == "PUT", refusal(409, CONFLICT)),
        (is_copy, refusal(200, "InternalError")),
        (is_copy, Answer(200, '<?xml version="1.0"?>\n')),
        (is_copy, Answer(200, "  ")),
        (lambda r: r.method == "DELETE", refusal(500, "InternalError")),
    ]

    def each_once(request):
        for trouble in list(troubles):
            if trouble[0](request):
                troubles.remove(trouble)
                return trouble[1]
        return None

    with s3.relay.following(each_once):
        assert_follows_a_change(s3, task)
    assert not troubles


@pytest.mark.parametrize(
    ("variables", "cause", "remedy"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong-" + SECRET_KEY}, "SignatureDoesNotMatch", "Correct"),
        ({"AWS_ACCESS_KEY_ID": "nobody"}, "InvalidAccessKeyId", "AWS_ACCESS_KEY_ID"),
        ({"AWS_SESSION_TOKEN": SECRET_KEY}, "HTTP 40", "credentials"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "Denied", "No credentials"),
        ({"AWS_ACCESS_KEY_ID": READ_ONLY_ACCESS_KEY}, "Denied", "s3:PutObject"),
    ],
    ids=["secret", "key", "token", "none", "read-only"],
)
def test_bad_credentials_are_explained_and_not_shown(task, monkeypatch, variables, cause, remedy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    run, check = task.sync(exit_code=1), task.command("check", exit_code=1)
    failure = Failure.parse(run.stderr)
    assert cause in failure.cause
    assert remedy in failure.remedy
    assert remedy in check.stdout + check.stderr
    assert SECRET_KEY not in run.stdout + run.stderr + check.stdout + check.stderr


def test_credentials_in_the_url_are_refused_and_not_shown(task, s3):
    login = f"{ACCESS_KEY}:{quote(SECRET_KEY, safe='')}"
    for path in (
        s3.url.replace("http://", f"http://{login}@"),
        s3.url.replace("s3://", f"s3://{login}@"),
        f"{s3.url}&secret_key={SECRET_KEY}",
    ):
        task.configure(target={"path": path})
        result = task.sync(exit_code=2)
        assert Failure.parse(result.stderr).remedy
        assert SECRET_KEY[:5] not in result.stdout + result.stderr
    assert not s3.relay.requests


def test_no_secret_reaches_the_log_or_the_lake(task, s3):
    logs = task.sync().stderr + task.command("plan", "--ddl").stdout
    assert SECRET_KEY not in logs
    for file in all_files(fetch(s3, task).lake):
        assert SECRET_KEY.encode() not in file.read_bytes()


@pytest.mark.parametrize("command", ["run", "status", "compact"])
def test_a_missing_bucket_is_not_taken_for_an_empty_lake(db, task, s3, command):
    task.configure(target={"path": s3.url.replace(s3.bucket, "absent")})
    failure = Failure.parse(task.command(command, exit_code=1).stderr)
    assert "NoSuchBucket" in failure.cause
    assert "Create the bucket absent" in failure.remedy
    assert not db.slots()


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (refusal(301, "PermanentRedirect", "x-amz-bucket-region: eu-north-1"), "region=eu-north-1"),
        (refusal(403, "RequestTimeTooSkewed"), "clock"),
        (Answer(404, "<html>Not found</html>"), "name an S3 bucket"),
        (Answer(200, "<html><body>Welcome</body></html>"), "name an S3 bucket"),
    ],
    ids=["region", "clock", "web server", "web page"],
)
def test_a_lasting_refusal_has_its_remedy(task, s3, answer, remedy):
    with s3.relay.following(lambda _: answer):
        assert remedy in task.failed_sync().remedy


def test_a_store_that_ignores_conditional_writes_is_refused(db, task, s3):
    def overwrite(request):
        return Answer(200) if "If-None-Match" in request.headers else None

    with s3.relay.following(overwrite):
        assert "If-None-Match" in task.failed_sync().cause
        assert "If-None-Match" in task.failed_checks()[0].cause
    assert not fetch(s3, task).path("items").exists()


def test_a_refused_copy_is_not_taken_for_a_finished_move(task, s3):
    with s3.relay.following(lambda r: refusal(403, "AccessDenied") if is_copy(r) else None):
        assert "Cannot copy" in task.failed_sync().cause
    assert_follows_a_change(s3, task)


def test_an_endpoint_out_of_reach_fails_a_new_run_soon(task, s3):
    endpoint = f"http://127.0.0.1:{free_port()}"
    task.configure(target={"path": s3.url_at(endpoint)})
    failure = task.failed_sync(timeout_seconds=20)
    assert endpoint in failure.cause
    assert "endpoint" in failure.remedy


@pytest.mark.long
def test_a_silent_endpoint_times_out(task, s3):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        task.configure(target={"path": s3.url_at(f"http://127.0.0.1:{silent.getsockname()[1]}")})
        assert "Timeout" in task.failed_sync(timeout_seconds=30).cause


@pytest.mark.long
def test_a_run_outlives_a_crash_of_the_store(db, task):
    with SeaweedFs() as server, S3Lake(server) as lake:
        task.configure(target={"path": lake.direct_url})
        with task.running() as run:
            run.catch_up()
            server.stop()
            db.execute("UPDATE items SET stock = 0")
            run.wait_until(lambda: "Retrying" in run.log(), "the warning")
            server.start()
            run.catch_up()
        fetch(lake, task).assert_mirrors("items")
