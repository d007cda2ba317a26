"""Which probes and tasks have cost too much to be tried again."""

from collections import defaultdict
from collections.abc import Iterable

from unearned._core.task import Task
from unearned._engine.candidate import Probe

_STRIKES = 3


class Stalls:
    """A probe that stalls the first time it is sent is to blame. If it has been answered before, the task may be."""

    def __init__(self) -> None:
        self.probes = set[Probe]()
        self.tasks = set[Task]()
        self._answered = set[Probe]()
        self._by_task: defaultdict[Task, set[Probe]] = defaultdict(set)
        self._by_probe: defaultdict[Probe, set[Task]] = defaultdict(set)

    def note_answered(self, probes: Iterable[Probe]) -> None:
        self._answered.update(probes)

    def note_costly(self, task: Task, probe: Probe) -> None:
        self._by_probe[probe].add(task)
        if probe not in self._answered or len(self._by_probe[probe] - self.tasks) >= _STRIKES:
            self.probes.add(probe)
        if probe not in self.probes:
            self._by_task[task].add(probe)
            if len(self._by_task[task]) >= _STRIKES:
                self.tasks.add(task)
