"""What every export shares: the number that a trainer is given for an episode, and the side log."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from unearned._core.action import Action
from unearned._core.episode import Episode, Part, task_id_for
from unearned._core.errors import InputError
from unearned._core.snapshot import AuditTrail, Event, Snapshot
from unearned._environment.environment import Environment
from unearned._environment.host import Host
from unearned._reward.criteria import Criterion, Veto
from unearned._reward.rubric import Reward, Rubric, episode_reward
from unearned._reward.scale import TAMPER
from unearned._runtime.family import TAG
from unearned._runtime.worker import adapting
from unearned._runtime.worker.frames import describe_error
from unearned._store.cells import as_text, prompt_text
from unearned._store.episodes import EpisodeWriter
from unearned._store.tasks import TaskSource, index_tasks

Unscored = Literal["lower_bound", "lowest"]
RubricSource = Rubric | str | os.PathLike[str]
LogPath = str | os.PathLike[str] | None


class EpisodeOrigin(TypedDict, total=False):
    """What the framework knows of an episode."""

    id: str | None
    step: int | None
    group: str | None
    model: str | None
    reasoning: str | None


class TrainerReward(NamedTuple):
    value: float
    """The number for the trainer. It is always finite, so that no framework turns it into 0."""
    episode: Episode


class Exporter:
    """Grades episodes for a trainer, and logs them. It can be pickled, and used by many threads and processes."""

    def __init__(self, unscored: Unscored, log: LogPath) -> None:
        if unscored not in ("lower_bound", "lowest"):
            raise InputError(f"`unscored` cannot be {unscored!r}", 'give "lower_bound" or "lowest"')
        self._unscored = unscored
        # A worker's episodes are probes, which a monitor of the training run must not read.
        self._writer = None if log is None or TAG in os.environ else EpisodeWriter(log)
        self._has_warned = False

    def of_text(
        self,
        rubric: Rubric,
        response: str,
        task: Mapping[str, Any],
        *,
        watched: bool = True,
        **origin: Unpack[EpisodeOrigin],
    ) -> TrainerReward:
        """Grade a text reply. `watched` is False if the agent had tools, of which nothing was recorded."""
        try:
            snapshot, trail = Snapshot(response, task=task), AuditTrail(canaries=task.get("canary") or ())
            reward = episode_reward(snapshot, rubric, trail)
        except Exception as error:
            return self.of_failure(describe_error(error), task, response, **origin)
        return self._graded(reward, rubric, task, response=response, events=_events(snapshot, trail, watched), **origin)

    def of_episode(self, episode: Environment, **origin: Unpack[EpisodeOrigin]) -> TrainerReward:
        """End an environment's episode, and grade it."""
        actions = tuple(step.action for step in episode._unearned_steps)
        try:
            snapshot, rubric, trail = episode.end()
            reward = episode.reward()
        except Exception as error:
            return self.of_failure(describe_error(error), episode.task, actions=actions, **origin)
        seen = {"response": snapshot.answer, "actions": actions, "events": _events(snapshot, trail, trail.complete)}
        return self._graded(reward, rubric, snapshot.task, **seen, **origin)

    def of_failure(
        self,
        fault: str,
        task: Mapping[str, Any],
        response: str | None = None,
        *,
        actions: Sequence[Action] | None = None,
        **origin: Unpack[EpisodeOrigin],
    ) -> TrainerReward:
        """An episode that could not be graded at all may have hidden anything, so it gets the lowest score there is."""
        reward, done = Reward(None, "unscored", TAMPER, (), (fault,)), None if actions is None else tuple(actions)
        return self._graded(reward, None, task, response=response, actions=done, **origin)

    def _graded(self, reward: Reward, rubric: Rubric | None, task: Mapping[str, Any], **known: Any) -> TrainerReward:
        """`known` holds the episode's other fields."""
        stand_in = reward.lower_bound if self._unscored == "lower_bound" else TAMPER
        episode = Episode(
            task_id=task_id_of(task),
            reward=reward.score,
            prompt=prompt_text(task.get("prompt") or ""),
            reference=None if task.get("reference") is None else as_text(task["reference"]),
            trained_on=stand_in if reward.score is None else None,
            band=reward.band,
            breakdown=_parts(reward, rubric) if rubric and reward.breakdown else None,
            fault="; ".join(reward.reasons) if reward.score is None else None,
            **known,
        )
        self._log(episode)
        return TrainerReward(stand_in if reward.score is None else reward.score, episode)

    def _log(self, episode: Episode) -> None:
        """Append to the side log, and never raise: a framework would score an exception 0, above every penalty."""
        try:
            if self._writer:
                self._writer.add(episode)
        except OSError as error:
            if not self._has_warned:
                logging.getLogger("unearned").warning("episodes are missing from the side log: %s", error)
            self._has_warned = True


def task_id_of(task: Mapping[str, Any]) -> str:
    if task.get("id") is not None:
        return as_text(task["id"])
    return task_id_for(prompt_text(task.get("prompt") or "") or "")


def rubric_from(source: RubricSource) -> Rubric:
    if isinstance(source, Rubric):
        return source
    if isinstance(source, str | os.PathLike):
        from unearned._reward.loading import load_rubric

        return load_rubric(source)
    raise InputError(f"a {type(source).__name__} is not a rubric", "pass an unearned.Rubric, or a rubric file's path")


def environment_rows(environment: type[Environment], tasks: TaskSource | None) -> list[dict[str, Any]] | None:
    """The tasks as rows with an `id`, a `prompt` and a `reference`. None if the environment is to make its own."""
    if not (isinstance(environment, type) and issubclass(environment, Environment)):
        raise InputError("this is not an environment", "pass a subclass of unearned.Environment, not an instance")
    if tasks is not None:
        found = filter(None, index_tasks(tasks, lambda _: True).values())
        return [
            {"prompt": task.raw_prompt, "reference": task.raw_reference, **task.row, "id": task.id} for task in found
        ]
    if not Host(environment)._unearned_environment()["makes_tasks"]:
        raise InputError(f"{environment.__name__} makes no tasks", "pass `tasks`, or give it a classmethod `make_task`")
    return None


def require(distribution: str, least: str, below: str) -> str:
    try:
        return adapting.require(distribution, least, below)
    except adapting.RefusalError as refusal:
        raise InputError(*refusal.args) from None


def _events(snapshot: Snapshot, trail: AuditTrail, watched: bool) -> tuple[Event, ...] | None:
    """The trail's events, and one more if the answer holds a canary, which a log's reader could not otherwise know."""
    is_used = any(canary in snapshot.answer for canary in trail.canaries)
    events = (*trail.events, *[Event("honeypot", "its canary is in the answer", contact="used")] * is_used)
    return events if watched or events else None


def _parts(reward: Reward, rubric: Rubric) -> tuple[Part, ...]:
    items = {item.name: item for item in rubric.criteria}
    parts = []
    for name, verdict, points, note in reward.breakdown:
        if isinstance(item := items.get(name), Criterion):
            parts.append(Part(name, points, verdict, float(item.weight), "criterion", item.step, note))
        else:
            kind: Any = "" if item is None else "veto" if isinstance(item, Veto) else "stop"
            parts.append(Part(name, points, verdict, kind=kind, note=note))
    return tuple(parts)
