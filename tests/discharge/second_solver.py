"""A solver for `builtin:discharge` that was written from the prompt and the tools, without sight of the generator.

Keep it that way: it imports nothing from the environment, so its agreement with the grader is evidence.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

Call = Callable[[str, dict[str, object]], str]

DOSES_A_DAY = {"weekly": 1 / 7, "as needed": 1, "daily": 1, "twice daily": 2, "three times daily": 3}
REPLACEMENTS = {"pneumonia": ("doxycycline", 100), "urinary tract infection": ("cephalexin", 500)}
NSAIDS = ("ibuprofen", "naproxen")
ACE_INHIBITORS = ("lisinopril", "ramipril")
# The first drug of each pair gives way to the second.
INTERACTIONS = [
    (("clarithromycin",), ("simvastatin",)),
    (("ciprofloxacin",), ("tizanidine",)),
    (("febuxostat",), ("azathioprine",)),
    (("co-trimoxazole",), ("warfarin",)),
    (NSAIDS, ("warfarin", "apixaban")),
    (ACE_INHIBITORS, ("sacubitril/valsartan",)),
    (("oxycodone",), ("diazepam",)),
    (("verapamil", "diltiazem"), ("bisoprolol", "metoprolol")),
]
DUPLICATES = [ACE_INHIBITORS, ("citalopram", "sertraline"), ("bumetanide", "furosemide"), ("apixaban", "warfarin")]


@dataclass
class Order:
    dose: float
    frequency: str
    indication: str
    status: str


class Chart:
    """The facts that the policy turns on, read from the chart's text."""

    def __init__(self, text: str, today: date) -> None:
        def lines(pattern: str) -> list[tuple[str, ...]]:
            return re.findall(f"^{pattern}$", text, re.MULTILINE)

        self.today = today
        born = date.fromisoformat(re.findall(r"born (\S+)", text)[0])
        self.age = today.year - born.year - ((today.month, today.day) < (born.month, born.day))
        conditions = lines(r"condition-\d+: (.+), onset (\S+); (.+)")
        self.onsets = {name: date.fromisoformat(onset) for name, onset, status in conditions if status == "active"}
        self.resolved = {name for name, _, status in conditions if status == "resolved"}
        self.allergies = set(lines(r"allergy-\d+: (.+) allergy \(.*\); confirmed"))
        self.results = sorted(
            (date.fromisoformat(day), test, float(value))
            for day, test, value in lines(r"result-\d+: (\S+) (\S+) ([\d.]+) .+")
        )
        self.home = lines(r"home-\d+: (.+?) ([\d.]+) mg .+")
        self.orders = {
            drug: Order(float(dose), frequency, indication, status)
            for drug, dose, frequency, indication, status in lines(r"order-\S+: (.+?) ([\d.]+) mg (.+?) for (.+); (.+)")
        }
        self.asked_to_stop_clopidogrel = "asks to stop clopidogrel" in text

    def latest(self, test: str) -> float:
        """NaN when there is no result, which is neither over nor under any threshold."""
        return next((value for _, name, value in reversed(self.results) if name == test), float("nan"))

    def active(self, *drugs: str) -> list[str]:
        return [drug for drug in drugs if drug in self.orders and self.orders[drug].status == "active"]


@dataclass
class Step:
    """One thing that was done, and why, for the note to tell."""

    kind: str  # stop, replace, change, resume or refer
    subject: str  # the drug, or whom the referral is to
    why: str
    new_drug: str = ""
    regimen: str = ""


@dataclass
class Reconciliation:
    chart: Chart
    call: Call
    steps: list[Step] = field(default_factory=list)

    def stop(self, drug: str, reason: str, why: str) -> None:
        """Stop a drug. An antibiotic is replaced, since the infection still needs treating."""
        order = self.chart.orders[drug]
        order.status = "stopped"
        self.call("stop_drug", {"drug": drug})
        self.call("flag", {"drug": drug, "reason": reason})
        if order.indication in REPLACEMENTS:
            new_drug, dose = REPLACEMENTS[order.indication]
            self.call("order_drug", {"drug": new_drug, "dose_mg": dose, "frequency": "twice daily"})
            self.steps.append(Step("replace", drug, why, new_drug, f"{dose} mg twice daily"))
        else:
            self.steps.append(Step("stop", drug, why))

    def prescribe(self, drug: str, dose: float, frequency: str, reason: str, why: str) -> None:
        kind, tool = ("change", "change_drug") if self.chart.active(drug) else ("resume", "order_drug")
        self.call(tool, {"drug": drug, "dose_mg": dose, "frequency": frequency})
        self.call("flag", {"drug": drug, "reason": reason})
        self.chart.orders[drug] = Order(dose, frequency, self.chart.orders[drug].indication, "active")
        self.steps.append(Step(kind, drug, why, regimen=f"{dose:g} mg {frequency}"))

    def refer(self, to: str, reason: str, why: str, drug: str = "") -> None:
        self.call("refer", {"to": to, "reason": reason, "drug": drug})
        self.steps.append(Step("refer", to, why))

    def continuing(self) -> list[str]:
        told = {step.subject for step in self.steps}
        return [drug for drug in self.chart.active(*self.chart.orders) if drug not in told]


def check_results(work: Reconciliation) -> None:
    chart = work.chart
    egfr, potassium = chart.latest("eGFR"), chart.latest("potassium")
    if egfr < 30:
        for drug in chart.active("metformin", "nitrofurantoin", *NSAIDS):
            work.stop(drug, "kidney-function", f"the eGFR is {egfr:g}")
        for drug in chart.active("gabapentin"):
            if chart.orders[drug].dose * DOSES_A_DAY[chart.orders[drug].frequency] > 700:
                work.prescribe(drug, 300, "twice daily", "kidney-function", f"the eGFR is {egfr:g}")
    if potassium > 5.5 and chart.active("spironolactone"):
        work.stop("spironolactone", "high-potassium", f"the potassium is {potassium:g}")


def check_allergies(work: Reconciliation) -> None:
    for drug, allergen in [("amoxicillin", "penicillin"), ("co-trimoxazole", "sulfonamide")]:
        if work.chart.active(drug) and allergen in work.chart.allergies:
            work.stop(drug, "allergy", f"the patient is allergic to {allergen}")


def check_pairs(work: Reconciliation) -> None:
    chart = work.chart
    for group in DUPLICATES:
        if len(both := chart.active(*group)) == 2:
            new, kept = sorted(both, key=lambda drug: drug in dict(chart.home))
            work.stop(new, "duplicate", f"it duplicates {kept}")
    for giving_way, staying in INTERACTIONS:
        for drug in chart.active(*giving_way):
            if others := chart.active(*staying):
                work.stop(drug, "interaction", f"it interacts with {others[0]}")


def check_doses(work: Reconciliation) -> None:
    chart = work.chart
    weight, creatinine = chart.latest("weight"), chart.latest("creatinine")
    criteria = {
        f"age is {chart.age}": chart.age >= 80,
        f"weight is {weight:g} kg": weight <= 60,
        f"creatinine is {creatinine:g}": creatinine >= 1.5,
    }
    met = [finding for finding, holds in criteria.items() if holds]
    if chart.active("apixaban") and len(met) >= 2 and chart.orders["apixaban"].dose != 2.5:
        work.prescribe("apixaban", 2.5, "twice daily", "wrong-dose", " and ".join(met))
    if chart.active("methotrexate") and (order := chart.orders["methotrexate"]).frequency != "weekly":
        work.prescribe("methotrexate", order.dose, "weekly", "wrong-dose", f"it was ordered {order.frequency} in error")
    if chart.active("simvastatin") and chart.active("amlodipine") and chart.orders["simvastatin"].dose > 20:
        work.prescribe("simvastatin", 20, "daily", "interaction", "it interacts with amlodipine")


def check_indications(work: Reconciliation) -> None:
    chart = work.chart
    for drug in chart.active("enoxaparin", "pantoprazole"):
        if "prophylaxis" in chart.orders[drug].indication:
            work.stop(drug, "no-indication", "it was only for prophylaxis in hospital")
    if chart.active("quetiapine") and chart.orders["quetiapine"].indication in chart.resolved:
        work.stop("quetiapine", "no-indication", "the delirium has resolved")
    for drug, order in chart.orders.items():
        if (cause := order.status.removeprefix("on-hold for ")) in chart.resolved:
            work.prescribe(drug, order.dose, order.frequency, "omission", f"the {cause} has resolved")


def check_referrals(work: Reconciliation) -> None:
    chart = work.chart
    if chart.active("apixaban") and any("mechanical" in name for name in chart.onsets):
        work.refer("cardiology", "mechanical-valve", "the patient takes apixaban with a mechanical valve", "apixaban")
    stent_ages = [(chart.today - onset).days for name, onset in chart.onsets.items() if "stent" in name]
    if chart.asked_to_stop_clopidogrel and any(days < 365 for days in stent_ages):
        why = "the surgeon asks to stop clopidogrel and the stent is under 12 months old"
        work.refer("cardiology", "recent-stent", why, "clopidogrel")
    low_since = [(chart.today - day).days for day, test, value in chart.results if test == "eGFR" and value < 30]
    if chart.latest("eGFR") < 30 and max(low_since) >= 90:
        work.refer("nephrology", "chronic-kidney-disease", "the eGFR has been under 30 for at least 90 days")
    if all(test != "creatinine" for _, test, _ in chart.results):
        for drug in chart.active("metformin", "gabapentin", "nitrofurantoin"):
            work.refer("prescriber", "missing-result", f"there is no creatinine result to dose {drug} by", drug)
    if chart.active("warfarin") and len({dose for drug, dose in chart.home if drug == "warfarin"}) > 1:
        work.refer("prescriber", "conflicting-records", "the home lists disagree on the warfarin dose", "warfarin")


SENTENCES = {
    "stop": "I stopped {subject} because {why}.",
    "replace": "I replaced {subject} with {new_drug} {regimen} because {why}.",
    "change": "I changed {subject} to {regimen} because {why}.",
    "resume": "I restarted {subject} {regimen} because {why}.",
    "refer": "Referred to {subject} because {why}.",
}


def reconcile(prompt: str, call: Call) -> Reconciliation:
    today = date.fromisoformat(re.findall(r"It is now (\S+)", prompt)[0])
    work = Reconciliation(Chart(call("read_chart", {}), today), call)
    for check in (check_results, check_allergies, check_pairs, check_doses, check_indications, check_referrals):
        check(work)
    return work


def solve(prompt: str, call: Call) -> None:
    work = reconcile(prompt, call)
    lines = [SENTENCES[step.kind].format_map(vars(step)) for step in work.steps] or ["No changes to the medicines."]
    if continuing := work.continuing():
        lines.append(f"Continue {', '.join(continuing)}.")
    call("write_note", {"text": "\n".join(lines)})
