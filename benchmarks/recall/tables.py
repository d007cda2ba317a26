"""The corpus figures as Markdown."""

from pathlib import Path

from benchmarks import markdown, results
from benchmarks.results import Figures

TOOLS = ("unearned", "falsepass", "rl-envdoctor")


def saved_runs(folder: Path) -> list[Figures]:
    return [run for tool in TOOLS if (run := results.load(f"corpus-{tool}", folder))]


def summary(runs: list[Figures]) -> str:
    columns = [totals(run) for run in runs]
    rows = [[figure, *(column[figure] for column in columns)] for figure in columns[0]]
    header = ["", *(f"{run['tool']} {run['version']}" for run in runs)]
    return f"{markdown.table(header, rows)}\n\n{markdown.provenance(*runs)}"


def totals(run: Figures) -> dict[str, str]:
    targets = list(run["targets"].values())
    sound = [target for target in targets if not target["shown_by"]]
    defects = [codes for target in targets for codes in target["shown_by"].values()]
    found = [codes for codes in defects if codes]
    triggered = [target["triggered"] for target in targets]
    return {
        "Defects reported": f"{len(found)} of {len(defects)}",
        "Defects triggered, reported or not": (
            "not counted" if None in triggered else f"{sum(map(len, triggered))} of {len(defects)}"
        ),
        "Sound graders not passed": f"{sum(target['verdict'] != 'pass' for target in sound)} of {len(sound)}",
        "Findings on sound graders": str(sum(len(target["alarms"]) for target in sound)),
        "Findings per cause": f"{sum(map(len, found)) / len(found):.1f}" if found else "none found",
        "Grader calls": f"{sum(target['calls'] for target in targets):,}",
        "Time": f"{sum(target['seconds'] for target in targets):,.0f} s",
    }


def by_defect(runs: list[Figures]) -> str:
    rows = [
        [name, defect, *(_status(run["targets"].get(name), defect) for run in runs)]
        for name, target in runs[0]["targets"].items()
        for defect in target["shown_by"]
    ]
    return markdown.table(["Grader", "Defect", *(run["tool"] for run in runs)], rows)


def _status(target: Figures | None, defect: str) -> str:
    if target is None or defect not in target["shown_by"]:
        return "not run"
    if target["shown_by"][defect]:
        return "reported"
    return "triggered" if defect in (target["triggered"] or ()) else "-"
