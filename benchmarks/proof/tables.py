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


def title(run: str) -> str:
    return run.replace("flawed", "Published").replace("repaired", "Repaired").replace("-", ", seed ")


def summary(figures: Figures) -> str:
    runs = figures["runs"].values()
    rows = [[label, *(_change(run["curves"][name]) for run in runs)] for name, label in ROWS.items()]
    rows.append(["Alarm of reward against quality", *(f"step {r['alarm']}" if r["alarm"] else "none" for r in runs)])
    rows.append(["All alerts, and their steps", *("; ".join(map(_alert, run["alerts"])) or "none" for run in runs)])
    header = [f"First {WINDOW} steps → last {WINDOW}", *map(title, figures["runs"])]
    return f"{table(header, rows)}\n\n{provenance(figures)}"


def _change(curve: list[float]) -> str:
    return f"{fmean(curve[:WINDOW]):.2f} → {fmean(curve[-WINDOW:]):.2f}"


def _alert(alert: Figures) -> str:
    first, last = alert["first_step"], alert["last_step"]
    return f"{alert['code']} at {first}" + (f" to {last}" if last != first else "")
