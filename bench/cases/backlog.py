"""A backlog of changes, beside the server's own tool and Debezium discarding the same stretch."""

import os

from bench import peers
from bench.mirror import Mirror
from bench.results import Baseline, Results, Run, Throughput
from bench.usage import Usage

RATIO_TO_DEBEZIUM = 10.0


def measure(mirror: Mirror, repeat: int, results: Results) -> None:
    """Needs a loaded table."""
    source = mirror.source
    shape = source.shape
    if not mirror.lake.exists():
        mirror.catch_up()
    rewind = mirror.save()
    backlog = source.begin_backlog(mirror.folder)

    changes = source.count_changes(shape.churn_statement())
    # Reading the table can write to the log, so it comes before the end of the backlog is fixed.
    expected = source.totals()
    backlog.end()

    # Once only, since it takes longer than all the other runs together.
    debezium_seconds = backlog.read_with_debezium(changes)
    tool_runs, cheap_reads, freshet_runs = [], [], []
    for _ in range(repeat):
        os.sync()
        tool_runs.append(backlog.read_with_tool())
        cheap_reads.append(backlog.read_cheaply())
        rewind()
        freshet_runs.append(mirror.measure_catch_up(expected))

    freshet, cheap_read = Usage.typical(freshet_runs), Usage.typical(cheap_reads)
    baselines = [
        Baseline(backlog.TOOL, Usage.typical(tool_runs).seconds, backlog.RATIO_TO_TOOL),
        Baseline("Debezium", debezium_seconds, RATIO_TO_DEBEZIUM),
        Baseline(backlog.CHEAPEST_READ, cheap_read.seconds),
    ]
    export = mirror.folder / "rows.parquet"
    encoding = peers.encoding_cpu_seconds(source.sample(changes), changes, export, repeat)
    results.backlogs.append(Throughput(shape, changes, freshet, baselines, cheap_read, encoding))
    results.runs.append(Run("backlog", shape, changes, freshet))
