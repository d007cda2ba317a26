"""The sweep's figures as Markdown."""

from collections import Counter

from benchmarks import markdown
from benchmarks.results import Figures


def summary(figures: Figures) -> str:
    datasets = figures["datasets"]
    verdicts = Counter(dataset["verdict"] for dataset in datasets)
    checks = [check for dataset in datasets for _, check in dataset["errors"]]
    held = checks.count("holds")
    rows = [
        ["Datasets", str(len(datasets)), ""],
        *([f"Verdict `{verdict}`", str(verdicts[verdict]), ""] for verdict in ("fail", "inconclusive", "pass")),
        ["Errors that hold up", f"{held} of {len(checks)}", "at least 95%"],
        ["Time for the whole audit", f"{figures['seconds']:.0f} s", "at most 600 s"],
    ]
    return f"{markdown.table(['Measure', 'Result', 'Goal'], rows)}\n\n{markdown.provenance(figures)}"


def by_dataset(figures: Figures) -> str:
    rows = []
    for dataset in figures["datasets"]:
        reward = dataset["unearned_reward"]
        errors = (code if check == "holds" else f"{code} ({check})" for code, check in dataset["errors"])
        earned = [f"{reward[key]:.2f}" if reward else "" for key in ("mean", "chance")]
        rows.append(
            [
                dataset["name"],
                dataset["verdict"],
                *earned,
                " ".join(sorted(errors)),
                " ".join(sorted(dataset["warnings"])),
            ]
        )
    return markdown.table(["Dataset", "Verdict", "Unearned", "Chance", "Errors", "Warnings"], rows)
