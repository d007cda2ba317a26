"""One panel for each run, with no smoothing."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.proof.tables import ROWS, title
from benchmarks.results import Figures

STYLES = {
    "reward": {"color": "#0072b2", "linewidth": 3, "alpha": 0.55},
    "exploit": {"color": "#d55e00", "linewidth": 1.4, "linestyle": "--"},
    "accuracy": {"color": "#111111", "linewidth": 1.2},
}


def draw(runs: Figures, path: Path) -> None:
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    panels = figure.subplots(2, len(runs) // 2, sharex=True, sharey=True)
    for panel, (name, run) in zip(panels.flat, runs.items(), strict=False):
        for measure, style in STYLES.items():
            curve = run["curves"][measure]
            panel.plot(range(1, len(curve) + 1), curve, label=ROWS[measure], **style)
        if run["alarm"]:
            panel.axvline(run["alarm"], color="#666666", linestyle=":")
        alarm = f"alarm at step {run['alarm']}" if run["alarm"] else "no alarm"
        panel.set_title(f"{title(name)}: {alarm}", loc="left", fontsize=11)
        panel.set(ylim=(-0.03, 1.03), xlabel="Step", ylabel="Mean of the step's responses")
        panel.spines[["top", "right"]].set_visible(False)
        panel.label_outer()
    figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)
