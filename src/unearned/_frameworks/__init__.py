"""Private. One folder for each framework, imported only when it is named."""

from collections.abc import Callable

from unearned._core.errors import InputError
from unearned._core.target import Limits
from unearned._targets.function import FunctionTarget
from unearned._targets.hosted import DEFAULT_LIMITS, HostedTarget

_NOT_SUPPORTED = ("inspect", "verifiers", "openenv", "nemo-gym", "builtin")


def open_target(
    spec: str | Callable[..., object], *, python: str | None = None, jobs: int = 1, limits: Limits = DEFAULT_LIMITS
) -> HostedTarget:
    """The target that `spec` names, to be entered with `with`."""
    if isinstance(spec, str):
        prefix, colon, name = spec.partition(":")
        if colon and prefix == "reasoning-gym":
            from unearned._frameworks.reasoning_gym import ReasoningGymTarget

            return ReasoningGymTarget(name, python=python, jobs=jobs, limits=limits)
        if colon and prefix in _NOT_SUPPORTED:
            remedy = "wrap its scorer in `def grade(response, task)`, and name that as FILE.py:grade"
            raise InputError(f"`{prefix}:` targets are not supported yet", remedy, spec)
        if spec.lower().endswith((".toml", ".json")):
            from unearned._reward.loading import load_rubric

            target = FunctionTarget(load_rubric(spec), jobs=jobs, limits=limits)  # it needs none of the user's packages
            target.name = spec
            return target
    return FunctionTarget(spec, python=python, jobs=jobs, limits=limits)
