"""Spark with Hudi's own Java reader, in one local JVM."""

import os
import tempfile
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from tests.harness.environments import environment
from tests.harness.maven import class_path

BUNDLE = "org.apache.hudi:hudi-spark3.5-bundle_2.12:1.0.2"

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # For the files that carry results back to us. Reading needs no such setting.
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
}


class Spark:
    def __enter__(self) -> Self:
        java = environment("java")
        os.environ.update(JAVA_HOME=str(java / "lib/jvm"), SPARK_LOCAL_IP="127.0.0.1")
        builder = SparkSession.Builder().master("local[2]")
        builder.config("spark.driver.extraClassPath", class_path([BUNDLE], exclusions=["*:*"]))
        builder.config("spark.sql.warehouse.dir", str(java / "warehouse"))
        self._session = builder.config(map={**SETTINGS}).getOrCreate()
        self._session.sparkContext.setLogLevel("ERROR")
        return self

    def __exit__(self, *_: object) -> None:
        self._session.stop()

    def read(self, path: Path, as_of: str | None = None) -> pa.Table:
        """The table's snapshot: the latest, or the one at an instant."""
        reader = self._session.read.format("hudi")
        if as_of is not None:
            reader = reader.option("as.of.instant", as_of)
        # Through Parquet, because Python's dates cannot hold all that Spark's can.
        with tempfile.TemporaryDirectory() as folder:
            reader.load(str(path)).coalesce(1).write.parquet(folder, mode="overwrite")
            return pq.read_table(folder)
