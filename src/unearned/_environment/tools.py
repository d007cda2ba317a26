"""Methods as tools: their schemas, and calls whose arguments come from an agent."""

import inspect
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import msgspec

from unearned._core.errors import InputError
from unearned._core.play import Tool

_Method = TypeVar("_Method", bound=Callable[..., Any])
_MARK = "_unearned_tool"


def tool(method: _Method) -> _Method:
    """Offer a method of an `Environment` to the agent. Its docstring and annotations describe it."""
    setattr(method, _MARK, True)
    return method


@dataclass(frozen=True, slots=True)
class ToolSpec:
    tool: Tool
    arguments: type[msgspec.Struct]

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Validate an agent's arguments, or raise ValueError. Text such as "2.5" is converted where that is safe."""
        try:
            return msgspec.structs.asdict(msgspec.convert(given, self.arguments, strict=False))
        except (msgspec.ValidationError, UnicodeError) as error:
            properties = self.tool.parameters["properties"]
            choices = {name: f" ({', '.join(map(str, p['enum']))})" for name, p in properties.items() if "enum" in p}
            wrong = str(error).rpartition("`$.")[2].rstrip("`")
            names = ", ".join(name + choices.get(name, "") * (name == wrong) for name in properties) or "no arguments"
            raise ValueError(f"{str(error).replace('`$.', '`')}; {self.tool.name} takes {names}") from None


@cache
def tools_of(environment: type) -> dict[str, ToolSpec]:
    """The tools of an environment class, in the order of definition. A method that overrides a tool is one too."""
    members = (item for base in reversed(environment.__mro__) for item in vars(base).items())
    names = dict.fromkeys(name for name, member in members if getattr(member, _MARK, False) is True)
    return {name: _spec_of(name, method) for name in names if (method := getattr(environment, name)) is not None}


def _spec_of(name: str, method: Callable[..., Any]) -> ToolSpec:
    _, *parameters = inspect.signature(method).parameters.values()
    try:
        if inspect.iscoroutinefunction(method) or any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters):
            raise TypeError("it is async, or takes * or **")
        hints = typing.get_type_hints(method, include_extras=True)
        fields: list[Any] = [
            (each.name, hints.get(each.name, str), *([] if each.default is each.empty else [each.default]))
            for each in parameters
        ]
        arguments = msgspec.defstruct(name, fields, forbid_unknown_fields=True, kw_only=True)
        definitions = msgspec.json.schema(arguments)["$defs"]
    except (TypeError, NameError) as error:
        remedy = "write a plain method whose parameters are annotated with str, int, float, bool, Literal, list or dict"
        raise InputError(f"this cannot be a tool: {error}", remedy, method.__qualname__) from None
    schema = {key: value for key, value in definitions.pop(name).items() if key != "title"}
    return ToolSpec(
        Tool(name, inspect.getdoc(method) or "", schema | ({"$defs": definitions} if definitions else {})), arguments
    )
