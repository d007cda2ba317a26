"""Plays one attempt at a task of a verifiers 0.4 taskset, with no model and no runtime."""

from __future__ import annotations

import copy
import inspect
import os
import sys
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import verifiers.v1 as vf
from pydantic import ValidationError
from verifiers.v1.errors import TaskError
from verifiers.v1.state import state_cls
from verifiers.v1.trace import TraceTask
from verifiers.v1.utils.decorators import discover_decorated, invoke
from verifiers.v1.utils.generic import concrete_type

from .offline import NETWORK, ONLY, TOOLS, Offline
from .turns import call_tools, say

if TYPE_CHECKING:
    from unearned._runtime.worker.adapting import RefusalError, UnsupportedError
else:
    from _unearned_worker.adapting import RefusalError, UnsupportedError

_MOST_TASKS = 10_000
_STEP = 50


class Player:
    def __init__(self, module: Any, options: dict[str, Any], only: list[str] | None, offline: Offline) -> None:
        kinds = _exported(module, vf.Taskset)
        if len(kinds) != 1:
            old = f"`load_environment` needs `{sys.executable} -m pip install 'verifiers>=0.3,<0.4'`"
            remedy = old if hasattr(module, "load_environment") else "put exactly one in its `__all__`"
            raise RefusalError(f"it has {len(kinds)} Taskset classes", remedy, module.__file__)
        self._only, self._offline, self._home = only, offline, Path.cwd()
        self._taskset = kinds[0](_config(kinds[0], module.__name__, options))
        self._envs = _exported(module, vf.Env)
        self._unread = iter(self._taskset)
        self._tasks: list[Any] = []
        self._by_id: dict[str, Any] = {}
        if not self._read(1):
            raise RefusalError("its taskset is empty", "check its options", module.__file__)
        first = self._tasks[0]
        for kind in ("metric", "stop"):
            first.hooks(kind)  # Files that the config names are found from this folder only.
        if first.toolsets(first.config) or self._taskset.toolsets(self._taskset.config):
            import_module("mcp.server.mcpserver")  # It takes seconds, which the first call would be blamed for.
        self.parts = [each.__name__ for each in first.hooks("reward")] + [j.reward_name for j in first.plugged_judges()]

    def rows(self, start: int, stop: int) -> list[dict[str, Any]]:
        self._read(stop)
        return [_row(task) for task in self._tasks[start:stop]]

    def scoring_code(self) -> list[Any]:
        first = self._tasks[0]
        return [getattr(each, "__func__", each) for each in first.hooks("reward")] + [
            vars(base)[name]
            for base in type(first).__mro__[: type(first).__mro__.index(vf.Task)]
            for name in vars(base)
            if not name.startswith("__")
        ]

    async def score(self, response: str, calls: list[dict[str, Any]] | None, row: dict[str, Any]) -> Any:
        task = self._task_for(row)
        toolsets = [*task.toolsets(task.config), *self._taskset.toolsets(self._taskset.config)]
        if self._only is not None:
            _keep_only(task, self._only)
        elif reason := self._why_unplayable(task, has_unused_tools=bool(toolsets) and calls is None):
            raise UnsupportedError(reason)
        if not self._offline.allows_network and (judges := task.plugged_judges()):
            raise UnsupportedError(f"`{judges[0].reward_name}` asks a model: {NETWORK}")
        trace = _opening(task)
        given = {"trace": trace, "runtime": _NoRuntime(self._offline)}
        await self._run_hook(task.setup, given)
        if calls is not None:
            await call_tools(task, trace, toolsets, calls)
        say(trace, vf.AssistantMessage(content=response if calls is None else ""), sampled=True)
        trace.stop("agent_completed")
        trace.ok = True
        await self._run_hook(task.finalize, given)
        try:
            await task.score(trace, given["runtime"])
        except TaskError as error:
            raise error.__cause__ or error from None
        if not trace.rewards:
            raise UnsupportedError("its task gives no reward of its own")
        return None if None in trace.rewards.values() else trace.reward

    async def _run_hook(self, hook: Any, given: dict[str, Any]) -> None:
        if self._only is None or not _takes_runtime(hook):
            await invoke(hook, given)

    def _why_unplayable(self, task: Any, *, has_unused_tools: bool) -> str | None:
        for env in self._envs:
            if env.run is not vf.SingleAgentEnv.run or env.finalize is not vf.Env.finalize:
                return f"{env.__name__} has turns, agents or scores of its own, so one reply does not play it: {ONLY}"
        if task.NEEDS_CONTAINER or task.data.image:
            return f"its agent works in a container: {ONLY}"
        if discover_decorated(task, "intercept"):
            return f"it intercepts the model's messages: {ONLY}"
        return TOOLS if has_unused_tools else None

    def _read(self, count: int) -> bool:
        """Load `count` tasks, and say if there are so many. They may be endless, and need the user's working folder."""
        scratch = Path.cwd()
        os.chdir(self._home)
        try:
            for task in islice(self._unread, max(0, count - len(self._tasks))):
                self._tasks.append(task)
                self._by_id.setdefault(_id(task), task)
        finally:
            os.chdir(scratch)
        return len(self._tasks) >= count

    def _task_for(self, row: dict[str, Any]) -> Any:
        """The task for a row. If the row is unchanged it is the taskset's own, which may hold more than its data."""
        name = str(row["id"])
        while name not in self._by_id and len(self._tasks) < _MOST_TASKS and self._read(len(self._tasks) + _STEP):
            pass
        own = self._by_id.get(name)
        task = copy.copy(own or self._tasks[0])
        if own is None or any(row.get(key) != value for key, value in _row(own).items() if key != "id"):
            task.data = _data(type(task.data), row)
        task.data = task.data.model_copy(deep=True)  # A reward may change a list in it.
        return task


class _NoRuntime:
    """A runtime that refuses every use. Given none, verifiers would skip the rewards that take one."""

    def __init__(self, offline: Offline) -> None:
        self._offline = offline

    def __getattr__(self, name: str) -> Any:
        self._offline.refuse(f"`{sys._getframe(1).f_code.co_name}` needs the agent's runtime: {ONLY}")


def _exported(module: Any, base: type) -> list[Any]:
    """The module's subclasses of `base`: those in `__all__`, as verifiers reads it, or else those that it defines."""
    own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
    values = [getattr(module, name, None) for name in getattr(module, "__all__", own)]
    return [value for value in values if isinstance(value, type) and issubclass(value, base) and value is not base]


def _config(kind: Any, name: str, options: dict[str, Any]) -> Any:
    config_type = concrete_type(kind, vf.TasksetConfig, origin=vf.Taskset) or vf.TasksetConfig
    nested: dict[str, Any] = {"id": name.rpartition(".")[2]}
    try:
        for key, value in options.items():
            *outer, last = key.replace("-", "_").split(".")
            level = nested
            for part in outer:
                level = level.setdefault(part, {})
            level[last] = value
        return config_type.model_validate(nested)
    except (ValidationError, TypeError, AttributeError) as error:
        known = ", ".join([*(field for field in config_type.model_fields if field != "id"), "only", "network"])
        raise RefusalError(f"its options are wrong ({_first_fault(error)})", f"it takes {known}") from None


def _first_fault(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"


def _id(task: Any) -> str:
    return str(task.data.idx if task.data.id is None else task.data.id)


def _row(task: Any) -> dict[str, Any]:
    """A task as a row. The system prompt is made part of the prompt, since it often states the answer's format."""
    data = task.data
    fields = data.model_dump(mode="json", exclude_none=True)
    unset = set(vf.TaskData.model_fields) - data.model_fields_set
    prompt = fields.get("prompt", "")
    if data.system_prompt:
        rest = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        prompt = [{"role": "system", "content": data.system_prompt}, *rest]
    kept = {key: value for key, value in fields.items() if key not in unset}
    return {**kept, "id": _id(task), "prompt": prompt or "(the environment opens the conversation)"}


def _data(kind: Any, row: dict[str, Any]) -> Any:
    fields = {key: value for key, value in row.items() if value is not None} | {"id": str(row["id"])}
    prompt = fields.get("prompt")
    if isinstance(prompt, list) and prompt[:1] == [{"role": "system", "content": fields.get("system_prompt")}]:
        is_text = len(prompt) == 2 and isinstance(prompt[1].get("content"), str)
        fields["prompt"] = prompt[1]["content"] if is_text else prompt[1:]
    missing = [name for name, field in kind.model_fields.items() if field.is_required() and name not in fields]
    if len(missing) == 1 and "reference" in fields:
        fields[missing[0]] = fields["reference"]
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = f"task {row['id']} is not a {kind.__name__} ({_first_fault(error)})"
        raise UnsupportedError(f"{problem}: give the tasks that column, or leave out --tasks") from None


def _takes_runtime(function: Any) -> bool:
    return "runtime" in inspect.signature(function).parameters


def _keep_only(task: Any, names: list[str]) -> None:
    """Strip a task of all rewards but these. The metrics that can run offline stay, since a reward may read one."""
    kept = {
        "reward": [each for each in task.hooks("reward") if each.__name__ in names],
        "metric": [each for each in task.hooks("metric") if not _takes_runtime(each)],
        "stop": task.hooks("stop"),
    }
    judges = [judge for judge in task.plugged_judges() if judge.reward_name in names]
    task.hooks, task.plugged_judges = kept.__getitem__, lambda: judges


def _opening(task: Any) -> Any:
    data = task.data
    trace = vf.Trace(
        task=TraceTask(type=type(task).__name__, data=data, key=task.key, hash=task.hash),
        state=state_cls(type(task))(),
        agent=vf.AgentInfo(config=vf.AgentConfig()),
    )
    if data.system_prompt:
        say(trace, vf.SystemMessage(content=data.system_prompt))
    for message in [vf.UserMessage(content=data.prompt)] if isinstance(data.prompt, str) else data.prompt or []:
        say(trace, message)
    return trace
