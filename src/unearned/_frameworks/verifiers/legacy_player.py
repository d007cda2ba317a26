"""Plays one attempt through the rollout loop of a verifiers 0.3 environment, with a script in place of the model."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any

import verifiers as vf
from verifiers.clients import Client
from verifiers.types import Response, ResponseMessage, ToolCall

from .offline import ONLY, TOOLS, Offline

if TYPE_CHECKING:
    from unearned._runtime.worker.adapting import RefusalError, UnsupportedError
else:
    from _unearned_worker.adapting import RefusalError, UnsupportedError

_ROWS_COUNTED = 20


class Player:
    def __init__(self, module: Any, options: dict[str, Any], only: list[str] | None, offline: Offline) -> None:
        self._only, self._offline = only, offline
        if (split := options.pop("rows", "eval")) not in ("eval", "train"):
            raise RefusalError(f"`rows` cannot be {split!r}", "give eval or train")
        self._env = env = _loaded(module, options)
        try:
            self._dataset = env.get_dataset() if split == "train" else env.get_eval_dataset()
        except ValueError as error:
            raise RefusalError(f"it has no {split} rows ({error})", "leave out `rows`", module.__file__) from None
        firsts = [str(answer) for answer in self._dataset[:_ROWS_COUNTED].get("answer", ())]
        start = int(firsts[0]) if firsts and firsts[0].isdecimal() else 0
        self._answers_count_rows = firsts == [str(start + step) for step in range(_ROWS_COUNTED)]
        self._errors: list[Exception] = []
        self._code: list[Any] = []
        self._group_parts: list[str] = []
        self.parts: list[str] = []
        for rubric in dict.fromkeys(_rubrics(env.rubric)):
            self._watch(rubric)

    def rows(self, start: int, stop: int) -> list[dict[str, Any]]:
        rows = (self._dataset[index] for index in range(start, min(stop, len(self._dataset))))
        plain = (json.loads(json.dumps(row, default=str)) for row in rows)
        return [{**row, "id": str(row["example_id"]), "reference": self._reference(row)} for row in plain]

    def _reference(self, row: dict[str, Any]) -> Any:
        """The row's right answer, if `answer` holds one. It may instead hold settings, or the row's number."""
        answer = row.get("answer")
        return None if answer == "" or isinstance(answer, dict) or self._answers_count_rows else answer

    def scoring_code(self) -> list[Any]:
        return self._code

    async def score(self, response: str, calls: list[dict[str, Any]] | None, row: dict[str, Any]) -> Any:
        if self._group_parts:
            raise UnsupportedError(f"`{self._group_parts[0]}` scores a reply against the rest of its group: {ONLY}")
        script = _Script(response, calls, self._offline, may_ignore_tools=self._only is not None)
        self._errors.clear()
        rubric = self._env.rubric
        state = await self._env.rollout(self._input(row), script, "none", {})
        try:
            if error := state.get("error"):
                raise error.__cause__ or error
            await (rubric.score_group([state]) if rubric.has_group_rewards else rubric.score_rollout(state))
        finally:
            await rubric.cleanup(state)
        if self._errors:
            raise self._errors[0]
        if not self.parts and not state["reward"]:
            raise UnsupportedError("its rubric has no reward with a weight")
        return state["reward"]

    def _input(self, row: dict[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in row.items() if key in self._dataset.column_names and value is not None}
        if "answer" not in given and row.get("reference") is not None:
            given["answer"] = row["reference"]
        prompt, system = row["prompt"], self._env.system_prompt
        if isinstance(prompt, str) and not isinstance(self._dataset[0]["prompt"], str):
            prompt = [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": prompt}]
        return {"example_id": 0, **given, "prompt": prompt}

    def _watch(self, rubric: Any) -> None:
        for index, (function, weight) in enumerate(zip(rubric.funcs, rubric.weights, strict=True)):
            name = getattr(function, "__name__", repr(function))
            if not weight:  # A metric adds nothing whether it fails or not.
                continue
            self.parts.append(name)
            if self._only is not None and name not in self._only:
                rubric.funcs[index] = _left_out
                continue
            self._code += [function, rubric.parser]
            self._group_parts += [name] * rubric._is_group_func(function)
            rubric.funcs[index] = self._watched(function)

    def _watched(self, function: Any) -> Any:
        """Wrap a reward function to note its exceptions, which a rubric would only log, and score 0."""

        @wraps(function)
        async def watched(**arguments: Any) -> float:
            try:
                result = function(**arguments)
                return float(await result if inspect.isawaitable(result) else result)
            except Exception as error:
                self._errors.append(error)
                return 0.0

        return watched


def _left_out() -> float:
    return 0.0


class _Script(Client):  # type: ignore[misc]
    """A scripted model. It gives one reply, or a turn for each tool call and then an empty reply."""

    setup_client = to_native_tool = to_native_prompt = get_native_response = None
    raise_from_native_response = from_native_response = close = None

    def __init__(
        self, response: str, calls: list[dict[str, Any]] | None, offline: Offline, *, may_ignore_tools: bool
    ) -> None:
        super().__init__(None)
        self._offline, self._refuses_tools = offline, calls is None and not may_ignore_tools
        self._turns: list[dict[str, Any]] = [
            {"tool_calls": [ToolCall(id=f"call-{number}", name=call["tool"], arguments=json.dumps(call["arguments"]))]}
            for number, call in enumerate(calls or [])
        ]
        self._turns.append({"content": response if calls is None else ""})

    async def get_response(self, *_arguments: Any, tools: Any = None, **_keywords: Any) -> Any:
        if tools and self._refuses_tools:
            self._offline.refuse(TOOLS)
        if not self._turns:
            self._offline.refuse("it asks the model for another turn, so one reply does not play it")
        turn = self._turns.pop(0)
        reason = "tool_calls" if "tool_calls" in turn else "stop"
        message = ResponseMessage(**turn, finish_reason=reason, is_truncated=False)
        return Response(id="script", created=0, model="none", message=message)


def _loaded(module: Any, options: dict[str, Any]) -> Any:
    if not hasattr(module, "load_environment"):
        remedy = f"define it; a Taskset needs `{sys.executable} -m pip install 'verifiers>=0.4,<0.5'`"
        raise RefusalError("it has no `load_environment`", remedy, module.__file__)
    signature = inspect.signature(module.load_environment)
    try:
        signature.bind(**options)
    except TypeError as error:
        known = ", ".join([*signature.parameters, "rows", "only", "network"])
        raise RefusalError(f"its options are wrong ({error})", f"it takes {known}") from None
    env = module.load_environment(**options)
    if not isinstance(env, vf.Environment):
        raise RefusalError(f"`load_environment` gave a {type(env).__name__}", "return an environment", module.__file__)
    return env


def _rubrics(rubric: Any) -> Iterator[Any]:
    """A rubric and all those nested in it, through groups of rubrics and of environments."""
    yield rubric
    for inner in [*getattr(rubric, "rubrics", ()), *(env.rubric for env in getattr(rubric, "env_map", {}).values())]:
        yield from _rubrics(inner)
