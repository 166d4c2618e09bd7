"""Debezium's embedded engine, discarding a backlog. Its Java side is in debezium_peer/."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bench.errors import BenchError
from tests.harness.environments import environment
from tests.harness.maven import MavenError, class_path

PEER = Path(__file__).with_name("debezium_peer")
VERSION = "3.3.1.Final"
ARTIFACTS = (
    f"io.debezium:debezium-embedded:{VERSION}",
    f"io.debezium:debezium-connector-mysql:{VERSION}",
    f"io.debezium:debezium-connector-postgres:{VERSION}",
    "org.slf4j:slf4j-simple:1.7.36",
)

# For throughput. With the defaults, the engine sleeps for 500 ms whenever its queue is empty.
JVM_OPTIONS = ("-Xms2g", "-Xmx2g", "-XX:+UseParallelGC")
TUNING = {
    "max.batch.size": 8192,
    "max.queue.size": 32768,
    "poll.interval.ms": 5,
    "tombstones.on.delete": "false",
}
ENGINE = {
    "name": "bench",
    "topic.prefix": "bench",
    "database.hostname": "127.0.0.1",
    "snapshot.mode": "no_data",
    "offset.storage": "org.apache.kafka.connect.storage.FileOffsetBackingStore",
    "offset.storage.file.filename": "debezium.offsets",
}


def version() -> str:
    return VERSION


class Debezium:
    """One connector, which keeps its files in `folder` and resumes from them."""

    def __init__(self, connector: Mapping[str, object], folder: Path) -> None:
        self._settings = {**ENGINE, **TUNING, **connector}
        self._folder = folder

    def save_position(self) -> None:
        """Reads the schema, and notes the present end of the log."""
        self._run(0, {"heartbeat.interval.ms": 100, "offset.flush.interval.ms": 0})

    def discard(self, changes: int) -> float:
        """Returns the seconds that all the changes take at the rate of a warm JVM."""
        os.sync()
        return changes / self._run(changes, {})

    def _run(self, changes: int, settings: Mapping[str, object]) -> float:
        properties = self._folder / "debezium.properties"
        properties.write_text(
            "".join(f"{k}={v}\n" for k, v in (self._settings | {**settings}).items())
        )
        java = environment("java")
        command: list[str | Path] = [java / "bin/java", *JVM_OPTIONS, "-cp", _class_path()]
        command += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        command += [PEER / "Discard.java", properties, str(changes)]
        result = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        if result.returncode != 0:
            raise BenchError(
                f"Debezium ended with status {result.returncode}:\n{result.stderr[-4000:]}"
            )
        seen, rate = result.stdout.split()
        if int(seen) != changes:
            raise BenchError(f"Debezium saw {seen} changes, and the source made {changes}.")
        return float(rate)


def _class_path() -> str:
    try:
        return class_path(ARTIFACTS)
    except MavenError as error:
        raise BenchError(str(error)) from error
