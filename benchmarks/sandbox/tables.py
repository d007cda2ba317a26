from benchmarks.markdown import provenance, table
from benchmarks.results import Figures


def summary(figures: Figures) -> str:
    rows = [
        [row["name"], f"{row['bare']:,.1f} ms", f"{row['audited']:,.1f} ms", f"{row['audited'] / row['bare']:.2f}"]
        for row in figures["workloads"]
    ]
    return f"{table(['Episode', 'Bare bubblewrap', 'Audited', 'Ratio'], rows)}\n\n{provenance(figures)}"
