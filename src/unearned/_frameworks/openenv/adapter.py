"""An OpenEnv environment as a grader, in process: each reply is a reset, and then the steps that it stands for."""

from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, get_args, get_type_hints

if TYPE_CHECKING:
    from unearned._runtime.worker.adapting import RefusalError, UnsupportedError, load_named, require
    from unearned._runtime.worker.awaiting import Awaiter
    from unearned._runtime.worker.frames import describe_error
else:
    from _unearned_worker.adapting import RefusalError, UnsupportedError, load_named, require
    from _unearned_worker.awaiting import Awaiter
    from _unearned_worker.frames import describe_error

_OPTIONS = {"action": str, "prompt": str, "reference": str, "init": dict, "reset": dict, "seeds": int}
_SEEDS = 100
_PROMPTS = ("prompt", "question", "problem", "instruction", "task")
_REFERENCES = ("correct_answer", "expected_answer", "ground_truth", "reference_answer")
_NOT_SHOWN = {"done", "reward", "metadata", "episode_id", *_REFERENCES}
_OUR_COLUMNS = ("id", "prompt", "reference")
_MAPPING = "write `def to_action(text)`, which returns an action or a list of them, and add ,action=map.py:to_action"


class Adapter:
    def __init__(self, name: str, options: dict[str, Any]) -> None:
        for key, value in options.items():
            if key not in _OPTIONS:
                raise RefusalError(f"there is no option `{key}`", f"name one of: {', '.join(_OPTIONS)}")
            if type(value) is not _OPTIONS[key] or (key == "seeds" and options[key] < 1):
                kind = {str: "a name", dict: "a JSON object", int: "a number from 1 up"}[_OPTIONS[key]]
                raise RefusalError(f"`{key}` cannot be {value!r}", f"give {kind}")
        self._version = require("openenv", "0.10", "0.11")
        _import_without_its_web_page()
        make, action_type = (load_named(name), None) if ":" in name else _served_from(Path(name).expanduser())
        self._options, self._awaiter = options, Awaiter()
        self._env = _made(make, options.get("init", {}), name)
        self._reset, self._step = _method(self._env, "reset"), _method(self._env, "step")
        self._action_type = action_type or _action_type(self._env)
        self._to_action = load_named(options["action"]) if "action" in options else _inferred(self._action_type)
        self._maps_observations = "observation" in inspect.signature(self._to_action).parameters
        self._prompt, self._reference = (_reader(options.get(key)) for key in ("prompt", "reference"))
        self._parameters = inspect.signature(self._reset).parameters
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in self._parameters.values())
        if unknown := [key for key in options.get("reset", {}) if key not in self._parameters and not self._takes_any]:
            raise RefusalError(f"reset() takes no `{unknown[0]}`", f"name one of: {', '.join(self._parameters)}")
        self._judge = _judge_of(self._env)
        self._rows: list[dict[str, Any]] | None = None

    def describe(self) -> dict[str, Any]:
        return {"signature": f"OpenEnv {self._version} ({type(self._env).__name__})"}

    def scoring_code(self) -> Any:
        return [self._step, getattr(self._env, "rubric", None)]

    def rows(self, start: int, stop: int) -> list[dict[str, Any]]:
        if self._rows is None:
            distinct: dict[str, dict[str, Any]] = {}
            for row in map(self._row, range(self._options.get("seeds", _SEEDS))):
                distinct.setdefault(repr((row["prompt"], row["reference"])), row)
            self._rows = list(distinct.values())
        return self._rows[start:stop]

    def __call__(self, response: str, task: dict[str, Any]) -> Any:
        if self._judge:
            raise UnsupportedError(f"its rubric `{self._judge}` asks a model: name a factory that leaves it out")
        try:
            arguments = self._arguments(task)
            observation = self._awaiter.resolve(self._reset(**arguments))
            prompt, reference = self._prompt_in(observation), self._reference_in(observation)
        except Exception as error:  # before the reply was seen, so it is not the reply's doing
            raise UnsupportedError(f"reset() failed: {describe_error(error)}") from None
        asked = task["prompt"]
        is_wrapped = isinstance(asked, str) and asked in arguments.values() and asked in prompt
        if str(asked).split() != prompt.split() and not is_wrapped:
            raise _another_task("prompt")
        rewards = []
        for action in self._actions(response, observation):
            observation = self._awaiter.resolve(self._step(action))
            rewards.append(observation.reward)
            if observation.done:
                break
        if task.get("reference_from") == "reset" and reference != task["reference"]:
            raise _another_task("answer")
        if task.get("reference_from") == "step" and self._revealed(observation) not in (None, task["reference"]):
            raise _another_task("answer")
        given = [reward for reward in rewards if reward is not None]
        return sum(given) if given else None

    def _row(self, seed: int) -> dict[str, Any]:
        observation = self._awaiter.resolve(self._reset(**self._arguments({"seed": seed})))
        prompt, reference, source = self._prompt_in(observation), self._reference_in(observation), "reset"
        if reference is None and not self._judge and not callable(self._reference):
            reference, source = self._revealed(self._after_a_guess(observation)), "step"
        if reference is None and isinstance(self._reference, str) and not self._judge:
            raise LookupError(f"no observation or state has a value at `{self._reference}`")
        row = {"id": str(seed), "seed": seed, "prompt": prompt, "reference": reference}
        return row if reference is None else {**row, "reference_from": source}

    def _arguments(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of reset() for a row. As on OpenEnv's server, those that it does not take are dropped."""
        own = {key: value for key, value in row.items() if key not in (*_OUR_COLUMNS, "reference_from")}
        named = {key: value for key, value in row.items() if key in self._parameters}
        return {**self._options.get("reset", {}), **(own if self._takes_any else {}), **named}

    def _actions(self, text: str, observation: Any) -> list[Any]:
        try:
            made = self._to_action(text, observation=observation) if self._maps_observations else self._to_action(text)
            actions = list(made) if isinstance(made, (list, tuple)) else [] if made is None else [made]
            kind = self._action_type
            return [kind.model_validate(each) if kind and isinstance(each, dict) else each for each in actions]
        except Exception as error:
            if "action" not in self._options:  # the action's own limits, which its server answers with a 422
                return []
            raise UnsupportedError(f"the mapping failed (return None for no action): {describe_error(error)}") from None

    def _after_a_guess(self, observation: Any) -> Any:
        try:
            return self._awaiter.resolve(self._step(self._actions("0", observation)[0]))
        except Exception:  # the audit will meet it again, and report it
            return None

    def _prompt_in(self, observation: Any) -> str:
        if self._prompt is not None:
            if (found := self._find(self._prompt, observation)) is None:
                raise LookupError(f"there is no prompt at `{self._options['prompt']}`")
            return found
        usual = (_at(observation, name) for name in _PROMPTS)
        text = next((value for value in usual if isinstance(value, str) and value.strip()), None)
        if text and isinstance(context := _at(observation, "context"), str):
            return f"{context}\n\n{text}".strip()
        return text or json.dumps(observation.model_dump(exclude=_NOT_SHOWN), default=str, ensure_ascii=False)

    def _reference_in(self, observation: Any) -> str | None:
        places = _REFERENCES if self._reference is None else [self._reference]
        return next(filter(None, (self._find(place, observation) for place in places)), None)

    def _revealed(self, observation: Any) -> str | None:
        return None if observation is None else self._reference_in(observation)

    def _find(self, place: Any, observation: Any) -> str | None:
        if callable(place):
            return _text(place(self._env, observation))
        values = (_at(observation, place), _at(self._env, f"state.{place}"), _at(self._env, place))
        return next(filter(None, map(_text, values)), None)


def _another_task(part: str) -> UnsupportedError:
    return UnsupportedError(
        f"reset() gave another {part} than the task has, so it seems to ignore its seed: "
        "add what selects a task with ,reset={...} or as columns of --tasks"
    )


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return value


def _text(value: Any) -> str | None:
    if value is None or callable(value):
        return None
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, (dict, list)) else str(value) or None


def _reader(option: str | None) -> Any:
    """Resolve an option that is either a dotted path, or names a function of the environment and an observation."""
    return load_named(option) if option and ":" in option else option


def _import_without_its_web_page() -> None:
    """Import OpenEnv without Gradio, which is optional and takes longer to import than all the rest."""
    os.environ.update(ENABLE_WEB_INTERFACE="false", GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1")
    if "gradio" not in sys.modules:
        sys.modules["gradio"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("openenv.core.env_server")
        finally:
            del sys.modules["gradio"]


def _served_from(folder: Path) -> tuple[Any, Any]:
    """The factory and the type of action that a packaged environment hands to its server, which is never started."""
    from unittest.mock import patch

    import yaml
    from openenv.core.env_server.http_server import HTTPEnvServer

    class Served(BaseException):
        pass

    def note(_server: Any, env: Any, action_cls: Any, *_rest: Any, **_options: Any) -> None:
        raise Served(env, action_cls)

    if not (folder / "openenv.yaml").is_file():
        remedy = "write FILE.py:CLASS or MODULE:CLASS, or name a folder that has one"
        raise RefusalError("there is no openenv.yaml here", remedy, str(folder))
    manifest = yaml.safe_load((folder / "openenv.yaml").read_text(encoding="utf-8"))
    module, folder = str(_at(manifest, "app") or "server.app").partition(":")[0], folder.resolve()
    sys.path[:0] = [str(folder)]
    sys.path.append(str(folder.parent))
    try:
        with patch.object(HTTPEnvServer, "__init__", note):
            try:
                importlib.import_module(module)
            except ImportError:  # it may import its own modules only as a package
                importlib.import_module(f"{folder.name}.{module}")
    except Served as served:
        return served.args[0], served.args[1]
    raise RefusalError(f"{module} does not call create_app()", "write FILE.py:CLASS instead", str(folder))


def _made(make: Any, arguments: dict[str, Any], name: str) -> Any:
    from openenv.core.env_server.interfaces import Environment

    try:
        env = make if isinstance(make, Environment) else make(**arguments)
    except Exception as error:
        remedy = 'give its arguments with ,init={"name":"value"}, or name a function that makes it'
        raise RefusalError(f"the environment could not be made: {describe_error(error)}", remedy, name) from None
    if not isinstance(env, Environment):
        remedy = "name the subclass of Environment in its server folder, and not its client"
        raise RefusalError(f"a {type(env).__name__} is not an OpenEnv environment", remedy, name)
    return env


def _method(env: Any, name: str) -> Any:
    """The method that OpenEnv's server would call: the async one, if the environment overrides that."""
    from openenv.core.env_server.interfaces import Environment

    twin = f"{name}_async"
    return getattr(env, name if getattr(type(env), twin) is getattr(Environment, twin) else twin)


def _action_type(env: Any) -> Any:
    from openenv.core.env_server.types import Action

    try:
        hinted = list(get_type_hints(env.step).values())[:1]
    except Exception:  # a name that is imported only for type checkers
        hinted = []
    generic = [kind for base in getattr(type(env), "__orig_bases__", ()) for kind in get_args(base)]
    kinds = (kind for kind in (*hinted, *generic) if inspect.isclass(kind) and kind is not Action)
    return next((kind for kind in kinds if issubclass(kind, Action)), None)


def _inferred(kind: Any) -> Callable[..., Any]:
    if kind is None:
        raise RefusalError("step() does not say which type of action it takes", _MAPPING)
    fields = {name: field for name, field in kind.model_fields.items() if name != "metadata"}
    texts = [name for name, field in fields.items() if field.annotation in (str, Optional[str])]
    chosen = [name for name, field in fields.items() if field.is_required()] or texts
    if len(chosen) != 1 or chosen[0] not in texts:
        raise RefusalError(f"text does not make a {kind.__name__}, whose fields are: {', '.join(fields)}", _MAPPING)
    key = fields[chosen[0]].alias or chosen[0]
    return lambda text: {key: text}


def _judge_of(env: Any) -> str | None:
    from openenv.core.rubrics import LLMJudge, Rubric

    rubric = getattr(env, "rubric", None)
    parts = [(type(rubric).__name__, rubric), *rubric.named_rubrics()] if isinstance(rubric, Rubric) else []
    return next((name for name, part in parts if isinstance(part, LLMJudge)), None)
