"""Jars from Maven Central, fetched on first use and kept in the `java` environment."""

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.harness.environments import environment

# conda's Java brings its own certificates, which lack any that the machine's owner has added.
SYSTEM_TRUST_STORE = Path("/etc/ssl/certs/java/cacerts")
RESOLVE = "org.apache.maven.plugins:maven-dependency-plugin:3.7.0:build-classpath"

# For servers in tests, which start often and do little.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class MavenError(Exception):
    pass


def class_path(artifacts: Sequence[str], exclusions: Sequence[str] = ()) -> str:
    """The artifacts and what they depend on, in Maven's order.

    An artifact is GROUP:NAME:VERSION[:CLASSIFIER]. An exclusion is GROUP:NAME, where either may be
    `*`; it applies to the dependencies of every artifact.
    """
    pom = _pom(artifacts, exclusions)
    folder = environment("java") / "share/maven"
    result = folder / f"{hashlib.sha256(pom.encode()).hexdigest()[:12]}.classpath"
    if not result.exists():
        folder.mkdir(exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not result.exists():
                _resolve(pom, folder).rename(result)
    return result.read_text()


def _resolve(pom: str, folder: Path) -> Path:
    java = environment("java")
    unfinished = folder / "classpath.part"
    (folder / "pom.xml").write_text(pom)
    command: list[str | Path] = [java / "bin/mvn", "--batch-mode", "--quiet", RESOLVE]
    command += [f"-Dmaven.repo.local={folder / 'repository'}", f"-Dmdep.outputFile={unfinished}"]
    if SYSTEM_TRUST_STORE.exists():
        command.append(f"-Djavax.net.ssl.trustStore={SYSTEM_TRUST_STORE}")
    variables = {"JAVA_HOME": str(java / "lib/jvm"), "MAVEN_OPTS": " ".join(QUICK_START)}
    maven = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    if maven.returncode != 0:
        raise MavenError(f"Maven cannot fetch the jars:\n{(maven.stdout + maven.stderr)[-4000:]}")
    return unfinished


def _pom(artifacts: Sequence[str], exclusions: Sequence[str]) -> str:
    excluded = "".join(f"<exclusion>{_coordinates(each)}</exclusion>" for each in exclusions)
    dependencies = "".join(
        f"<dependency>{_coordinates(each)}<exclusions>{excluded}</exclusions></dependency>"
        for each in artifacts
    )
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{_coordinates('freshet:jars:1')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def _coordinates(name: str) -> str:
    tags = ("groupId", "artifactId", "version", "classifier")
    return "".join(
        f"<{tag}>{part}</{tag}>" for tag, part in zip(tags, name.split(":"), strict=False)
    )
