"""A gate's incentives in words, for the terminal and the HTML page alike."""

from unearned._core.incentives import Incentives
from unearned._report.text import literal

_ESTIMATORS = {"grpo": "GRPO", "grpo-unscaled": "GRPO without scaling", "rloo": "RLOO"}


def heading(found: Incentives) -> str:
    return f"as {_ESTIMATORS[found.estimator]} sees them, in groups of {found.group_size}"


def rows(found: Incentives) -> list[tuple[str, str]]:
    """Each a label and its text."""
    kinds = ", ".join(f"{literal(kind.name, 30)} {kind.advantage:+z.2f}" for kind in found.kinds)
    said = [("advantage", f"{kinds}, among honest attempts of which half succeed")]
    if found.cheating:
        said.append(("cheating", _cheating(found)))
    for constant in found.constants:
        rate = constant.beats_trying_below
        effect = f"beats trying until {rate:.0%} of attempts succeed" if rate else "never beats trying"
        said.append(("constant", f"{constant.name}: earns {constant.reward:.2f}, and {effect}"))
    return said


def _cheating(found: Incentives) -> str:
    if all(point.detection is None for point in found.cheating):
        return "pays even if it is always caught"
    rates = ", ".join(
        f"{'never' if point.detection is None else f'{point.detection:.0%}'} at a pass rate of {point.pass_rate:.0%}"
        for point in found.cheating
    )
    return f"stops paying when it is caught this often: {rates}"
