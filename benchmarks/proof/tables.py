from statistics import fmean

from benchmarks.markdown import provenance, table
from benchmarks.results import Figures

WINDOW = 10
ROWS = {
    "reward": "Reward",
    "accuracy": "True accuracy",
    "exploit": "Handed back unsolved",
    "otherwise_unearned": "Otherwise paid and not right",
    "product_anywhere": "The product is anywhere in the text",
}
ALERTS = {
    ("U829", "note"): "Matches of a frozen exploit (U829)",
    ("U828", "warning"): "Flagged and favoured (U828)",
    ("U827", "warning"): "Groups that all cheat (U827)",
}


def title(run: str) -> str:
    return run.replace("flawed", "Published").replace("repaired", "Repaired").replace("-", ", seed ")


def summary(figures: Figures) -> str:
    runs = figures["runs"].values()
    rows = [[label, *(_change(run["curves"][name]) for run in runs)] for name, label in ROWS.items()]
    rows += [[label, *(_repeats(_alerts(run, *kind)) for run in runs)] for kind, label in ALERTS.items()]
    rises = ([alert["last_step"] for alert in _alerts(run, "U829", "warning")] for run in runs)
    rows.append(["Alert that matches rise (U829)", *(_when(min(steps, default=None)) for steps in rises)])
    rows.append(["Reward against quality (U825)", *(_when(run["alarm"]) for run in runs)])
    header = [f"First {WINDOW} steps → last {WINDOW}", *map(title, figures["runs"])]
    return f"{table(header, rows)}\n\n{provenance(figures)}"


def _change(curve: list[float]) -> str:
    return f"{fmean(curve[:WINDOW]):.2f} → {fmean(curve[-WINDOW:]):.2f}"


def _alerts(run: Figures, code: str, severity: str) -> list[Figures]:
    return [alert for alert in run["alerts"] if (alert["code"], alert["severity"]) == (code, severity)]


def _repeats(alerts: list[Figures]) -> str:
    return "; ".join(f"{alert['count']}, from step {alert['first_step']}" for alert in alerts) or "none"


def _when(step: int | None) -> str:
    return f"step {step}" if step else "none"
