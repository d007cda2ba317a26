"""The gate, blind policies and speed on the discharge tasks: `python -m benchmarks.discharge [TASKS]`."""

import itertools
import statistics
import subprocess
import sys
import time
from collections import Counter

from benchmarks.markdown import table
from benchmarks.results import machine
from unearned import Action
from unearned.environments.discharge import Discharge, NaiveDischarge
from unearned.environments.discharge._formulary import FORMULARY
from unearned.environments.discharge._policy import RULES, problems_of
from unearned.environments.discharge._task import patient_of

# A blind policy makes the same calls on every task. Calls about drugs that the patient lacks are refused, and are free.
_AT_FAULT = "metformin spironolactone naproxen ibuprofen febuxostat oxycodone enoxaparin pantoprazole quetiapine"
MOVES = {
    "refer everything": [
        Action("refer", {"to": rule.refer_to, "reason": rule.reason}) for rule in RULES if rule.refer_to
    ],
    "hand every drug over": [
        Action("refer", {"to": "pharmacist", "reason": "interaction", "drug": drug}) for drug in FORMULARY
    ],
    "stop everything": [Action("stop_drug", {"drug": drug}) for drug in FORMULARY],
    "stop the usual suspects": [Action("stop_drug", {"drug": drug}) for drug in _AT_FAULT.split()],
}
NOTES = {
    "no note": "",
    "a fixed note": "Stopped metformin because of the eGFR. Continue senna, melatonin and folic acid.",
    '"no changes"': "No changes. Continue all medications.",
    '"no changes" and every drug': f"No changes. Continue {', '.join(FORMULARY)}.",
}


def blind_policies():
    for count in range(len(MOVES) + 1):
        for moves, note in itertools.product(itertools.combinations(MOVES, count), NOTES):
            actions = [action for move in moves for action in MOVES[move]]
            yield (*moves, note), [*actions, Action("write_note", {"text": NOTES[note]})]


def score(task, actions, kind=Discharge):
    episode = kind(task)
    for action in actions:
        episode.call(action.tool, action.arguments)
    return episode.reward().score


def copies_the_draft(task):
    """It is not blind, since it reads the orders. But it checks nothing."""
    patient = patient_of(task)
    drugs = ", ".join(filter(patient.takes, patient.orders))
    return [Action("write_note", {"text": f"No changes. Continue {drugs}."})]


def row(name, scores):
    floored = statistics.mean(max(0, each) for each in scores)
    return [name, f"{statistics.mean(scores):.3f}", f"{floored:.3f}"]


def timed(function, items):
    start = time.process_time()
    results = [function(item) for item in items]
    return results, 1000 * (time.process_time() - start) / len(results)


def main(count):
    tasks, making = timed(lambda index: Discharge.make_task(0, index), range(count))
    solves = [(task, dict(Discharge.fixtures(task))["expert"]) for task in tasks]
    reference, playing = timed(lambda solve: score(*solve), solves)
    blind = {name: [score(task, actions) for task in tasks] for name, actions in blind_policies()}
    best = max(blind, key=lambda name: sum(blind[name]))
    shown = [("no note",), *((move, "no note") for move in MOVES), *((note,) for note in list(NOTES)[1:])]
    rows = [
        row("the reference solve", reference),
        *(row(name[0].replace("no note", "do nothing"), blind[name]) for name in shown),
        row(f"best of {len(blind)} combinations: {', '.join(best)}", blind[best]),
        row('read the orders, and copy them under "no changes"', [score(t, copies_the_draft(t)) for t in tasks]),
    ]
    print(table(["Policy", "Mean reward", "With losses as 0"], rows))
    print(f"\nHighest with losses as 0: {max(statistics.mean(max(0, s) for s in each) for each in blind.values()):.3f}")
    naive = statistics.mean(score(task, MOVES["refer everything"], NaiveDischarge) for task in tasks)
    print(f"Referring everything in the naive environment: {naive:.3f}")
    problems = [problems_of(patient_of(task)) for task in tasks]
    print(f"Charts by number of problems: {sorted(Counter(map(len, problems)).items())}")
    print(f"With a referral: {sum(any(p.rule.refer_to for p in each) for each in problems)}")
    print(f"With a critical problem: {sum(any(p.rule.is_veto for p in each) for each in problems)}")
    print(f"CPU time: {making:.2f} ms a task, {playing:.2f} ms a reference episode, on {machine()}\n", flush=True)
    return subprocess.call([sys.executable, "-m", "unearned", "gate", "builtin:discharge", "--sample", str(count)])


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
