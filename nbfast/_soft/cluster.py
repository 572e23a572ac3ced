"""Spreads the blocks over the workers of a Dask cluster."""

from collections.abc import Sequence
from typing import Any

from nbfast._base.cluster import Cluster
from nbfast._base.progress import SILENT
from nbfast._base.threads import Workers
from nbfast._soft.engine import LocalBackend, Task


def _on_block(local: LocalBackend, task: Task, index: int, *arguments: Any) -> list[Any]:
    return local.map(task, [index], *arguments)


class ClusterBackend(Cluster):
    def __init__(self, client: Any, local: LocalBackend) -> None:
        super().__init__(client, LocalBackend(local.blocks, Workers(1)), SILENT)

    def map(self, task: Task, indices: Sequence[int], *arguments: Any) -> list[Any]:
        return self.collect([self.submit(0, _on_block, task, i, *arguments) for i in indices])
