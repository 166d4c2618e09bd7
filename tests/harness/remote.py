"""What the tests ask of a lake in remote storage, whichever storage it is."""

import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

import pytest

from tests.harness.http_relay import HttpRelay
from tests.harness.task import Task


class Remote(Protocol):
    """One test's own lake on a shared server. Freshet reaches it through a relay."""

    @property
    def url(self) -> str:
        """For `target.path`."""

    @property
    def environment(self) -> Mapping[str, str]:
        """The variables that the binary needs, beside those that it inherits."""

    @property
    def relay(self) -> HttpRelay:
        """Sees every request that changes which files exist."""

    def download(self, folder: Path) -> None:
        """Copies all of the lake, hidden files too, into the empty `folder`, even in an outage."""

    def outage(self) -> AbstractContextManager[object]:
        """Meanwhile every request of Freshet's fails at once, on open connections too."""


def write_to(remote: Remote, task: Task, monkeypatch: pytest.MonkeyPatch) -> None:
    """Points the task at the remote lake, and gives its processes a TMPDIR of their own."""
    task.configure(target={"path": remote.url})
    for name, value in remote.environment.items():
        monkeypatch.setenv(name, value)
    move_to_machine("first", task, monkeypatch)


def move_to_machine(name: str, task: Task, monkeypatch: pytest.MonkeyPatch) -> None:
    """Processes started from now on share no local file with those of other machines."""
    folder = task.file.parent / f"{name}-machine"
    folder.mkdir(exist_ok=True)
    monkeypatch.setenv("TMPDIR", str(folder))


def fetch(remote: Remote, task: Task) -> Task:
    """Makes `task.lake` a copy of the remote lake, so that the task's readers see that."""
    shutil.rmtree(task.lake, ignore_errors=True)
    task.lake.mkdir()
    remote.download(task.lake)
    return task
