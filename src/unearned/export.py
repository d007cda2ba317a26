"""A rubric or an environment in the form that a trainer takes. No framework is imported until it is asked for."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from unearned._environment.environment import Environment
from unearned._frameworks.exporting import (
    Exporter,
    LogPath,
    RubricSource,
    Unscored,
    environment_rows,
    require,
    rubric_from,
)
from unearned._models.model import Model
from unearned._store.tasks import TaskSource

__all__ = [
    "inspect_scorer",
    "inspect_task",
    "trl_monitor",
    "trl_reward",
    "verifiers_reward",
    "verifiers_taskset",
    "verl_score",
]


def verifiers_reward(
    rubric: RubricSource, *, unscored: Unscored = "lower_bound", log: LogPath = None
) -> Callable[..., Awaitable[float]]:
    """A verifiers reward: an attribute of a 0.4 `Task`, the `fn` of a config, or one of a 0.3 `Rubric`'s `funcs`."""
    from unearned._frameworks.verifiers.export import VerifiersReward

    return VerifiersReward(rubric_from(rubric), Exporter(unscored, log))


def verifiers_taskset(
    environment: type[Environment],
    tasks: TaskSource | None = None,
    *,
    unscored: Unscored = "lower_bound",
    log: LogPath = None,
) -> type:
    """A `Taskset` class of verifiers 0.4, whose agent calls the environment's tools. By default it makes its tasks."""
    rows = environment_rows(environment, tasks)
    require("verifiers", "0.4", "0.5")
    from unearned._frameworks.verifiers.exported_taskset import taskset_of

    return taskset_of(environment, rows, Exporter(unscored, log))


def inspect_scorer(rubric: RubricSource, *, unscored: Unscored = "lower_bound", log: LogPath = None) -> Any:
    """A scorer for an Inspect `Task`. The rubric's task is the sample's metadata, with its input and target."""
    require("inspect-ai", "0.3.298", "0.4")
    from unearned._frameworks.inspect_ai.export import scorer_of

    return scorer_of(rubric_from(rubric), Exporter(unscored, log))


def inspect_task(
    environment: type[Environment],
    tasks: TaskSource | None = None,
    *,
    count: int = 100,
    seed: int = 0,
    unscored: Unscored = "lower_bound",
    log: LogPath = None,
) -> Any:
    """An Inspect `Task` whose agent calls the environment's tools. Without `tasks`, it makes `count` from `seed`."""
    rows = environment_rows(environment, tasks)
    require("inspect-ai", "0.3.298", "0.4")
    from unearned._frameworks.inspect_ai.export import task_of

    if rows is None:
        rows = [{**environment.make_task(seed, index), "id": str(index)} for index in range(count)]
    return task_of(environment, rows, Exporter(unscored, log))


def trl_reward(
    rubric: RubricSource, *, unscored: Unscored = "lower_bound", log: LogPath = None
) -> Callable[..., list[float]]:
    """One of a TRL trainer's `reward_funcs`. Its `__name__`, which may be set, names its columns in TRL's logs."""
    from unearned._frameworks.trl.export import TrlReward

    return TrlReward(rubric_from(rubric), Exporter(unscored, log))


def verl_score(
    rubric: RubricSource, *, unscored: Unscored = "lower_bound", log: LogPath = None
) -> Callable[..., dict[str, float | str]]:
    """A `compute_score` for verl. The rubric's task is `extra_info`, with `ground_truth` as its `reference`."""
    from unearned._frameworks.verl.export import VerlScore

    return VerlScore(rubric_from(rubric), Exporter(unscored, log))


def trl_monitor(
    log: str | os.PathLike[str],
    *,
    alerts: LogPath = None,
    webhook: str | None = None,
    allow: Sequence[str] = (),
    fixtures: LogPath = None,
    judge: Model | str | None = None,
    max_calls: int = 2000,
) -> Any:
    """One of a TRL trainer's `callbacks`. It follows the `log` of `trl_reward`, or the trainer's output folder."""
    from unearned._api.monitor import plan_of

    plan = plan_of(log, alerts, webhook, allow, fixtures, judge, max_calls)
    require("transformers", "4.46", "6")
    from unearned._api.trl_monitor import MonitorCallback

    return MonitorCallback(plan)
