"""Private. One folder for each framework, imported only when it is named."""

from collections.abc import Callable

from unearned._core.errors import InputError
from unearned._core.naming import FRAMEWORKS, framework_of
from unearned._core.target import Limits
from unearned._targets.function import FunctionTarget
from unearned._targets.hosted import DEFAULT_LIMITS, HostedTarget

ENVIRONMENTS = "unearned.environments"
"""The entry-point group in which `builtin:NAME` is looked up."""


def open_target(
    spec: str | Callable[..., object], *, python: str | None = None, jobs: int = 1, limits: Limits = DEFAULT_LIMITS
) -> HostedTarget:
    """The target that `spec` names, to be entered with `with`."""
    if isinstance(spec, str):
        prefix, colon, name = spec.partition(":")
        if colon and prefix == "reasoning-gym":
            from unearned._frameworks.reasoning_gym import ReasoningGymTarget

            return ReasoningGymTarget(name, python=python, jobs=jobs, limits=limits)
        if colon and prefix == "builtin":
            target = FunctionTarget(installed_environment(name), python=python, jobs=jobs, limits=limits)
            target.name = spec
            return target
        if colon and prefix == "nemo-gym":
            from unearned._frameworks.nemo_gym.target import NeMoGymTarget

            return NeMoGymTarget(spec, limits=limits)
        if framework := framework_of(spec):
            from unearned._frameworks.target import FrameworkTarget

            return FrameworkTarget(spec, FRAMEWORKS[framework], python=python, jobs=jobs, limits=limits)
        if spec.lower().endswith((".toml", ".json")):
            from unearned._reward.loading import load_rubric

            target = FunctionTarget(load_rubric(spec), jobs=jobs, limits=limits)  # it needs none of the user's packages
            target.name = spec
            return target
    return FunctionTarget(spec, python=python, jobs=jobs, limits=limits)


def installed_environment(name: str) -> str:
    """Its `module:name`."""
    from difflib import get_close_matches
    from importlib.metadata import entry_points

    known = {entry.name: entry.value for entry in entry_points(group=ENVIRONMENTS)}
    if name not in known:
        close = [f"builtin:{each}" for each in get_close_matches(name, known, n=1)]
        remedy = f"did you mean {close[0]}?" if close else f"name one of {', '.join(sorted(known))}"
        raise InputError("there is no such environment", remedy, f"builtin:{name}")
    return known[name]
