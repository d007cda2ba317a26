"""For each rule, how to put its situation in a chart: either so that it applies, or as a near miss.

A scenario draws the same random numbers either way, so the two charts differ in one fact.
"""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from unearned.environments.discharge._formulary import FORMULARY, Dose
from unearned.environments.discharge._patient import Allergy, Condition, HomeDrug, Order, Patient, Result, Status
from unearned.environments.discharge._policy import (
    ACE_INHIBITORS,
    ANTICOAGULANTS,
    CLEARED_BY_KIDNEY,
    NSAIDS,
    STENT,
    VALVE,
)


class Sketch:
    """Builds a patient's chart. `misleads` allows earlier results that point the other way from the latest."""

    def __init__(self, patient: Patient, random: Random, *, misleads: bool) -> None:
        self.patient, self.random, self.misleads = patient, random, misleads

    def from_home(self, drug: str, dose: Dose | None = None, status: Status = "active", held_for: str = "") -> None:
        entry = FORMULARY[drug]
        self.patient.home.append(HomeDrug(drug, entry.usual))
        self.patient.orders[drug] = Order(dose or entry.usual, entry.treats, status, held_for)
        self.patient.conditions.setdefault(entry.treats, Condition(self.random.randint(400, 4000)))

    def begun_here(self, drug: str, indication: str = "") -> None:
        indication = indication or FORMULARY[drug].treats
        self.patient.orders[drug] = Order(FORMULARY[drug].usual, indication)
        self.patient.conditions.setdefault(indication, Condition(self.patient.stay))

    def creatinine(self, days_ago: int, *, is_high: bool) -> None:
        scale = 1 if self.patient.sex == "female" else 1.27
        normal, high = self.random.uniform(0.6, 0.82), self.random.uniform(2.1, 2.7)
        self.result(Result("creatinine", days_ago, round(scale * (high if is_high else normal), 2)))

    def potassium(self, days_ago: int, *, is_high: bool) -> None:
        normal, high = self.random.uniform(3.7, 4.8), self.random.uniform(6.1, 6.5)
        self.result(Result("potassium", days_ago, round(high if is_high else normal, 1)))

    def result(self, new: Result) -> None:
        self.patient.results = [*(old for old in self.patient.results if old[:2] != new[:2]), new]

    def coin(self) -> bool:
        return self.random.random() < 0.5


Build = Callable[[Sketch, bool], None]


class Scenario(NamedTuple):
    build: Build
    involves: str
    """Scenarios that share one of these words never share a chart, since their mixture is a matter of judgement."""


def _kidney(*drugs: str) -> Build:
    def build(s: Sketch, applies: bool) -> None:
        drug = s.random.choice(drugs)
        (s.begun_here if FORMULARY[drug].kind == "antibiotic" else s.from_home)(drug)
        s.creatinine(0, is_high=applies)
        if s.misleads:
            s.creatinine(s.patient.stay, is_high=s.coin())

    return build


def _potassium(s: Sketch, applies: bool) -> None:
    s.from_home("spironolactone")
    s.potassium(0, is_high=applies)
    if s.misleads:
        s.potassium(s.patient.stay, is_high=s.coin())


def _apixaban(s: Sketch, applies: bool) -> None:
    s.from_home("apixaban")
    light, heavy = s.random.randint(48, 58), s.random.randint(64, 88)
    s.patient.age, s.patient.weight = s.random.randint(81, 90), light if applies else heavy


def _methotrexate(s: Sketch, applies: bool) -> None:
    s.from_home("methotrexate", Dose(15, "daily" if applies else "weekly"))


def _simvastatin(s: Sketch, applies: bool) -> None:
    s.from_home("simvastatin", Dose(40 if applies else 20, "daily"))
    s.begun_here("amlodipine")


def _pair(home: tuple[str, ...], clashing: tuple[str, ...], harmless: str) -> Build:
    def build(s: Sketch, applies: bool) -> None:
        s.from_home(s.random.choice(home))
        drug = s.random.choice(clashing)
        s.begun_here(drug if applies else harmless, FORMULARY[drug].treats)

    return build


def _switch(*pairs: tuple[str, str]) -> Build:
    """A scenario in which the ward began a successor to a home drug, and may have forgotten to stop the old one."""

    def build(s: Sketch, applies: bool) -> None:
        old, new = s.random.choice(pairs)
        s.from_home(old, status="active" if applies else "stopped")
        s.begun_here(new)

    return build


def _allergy(drug: str, substance: str) -> Build:
    def build(s: Sketch, applies: bool) -> None:
        s.begun_here(drug)
        real = Allergy(substance, s.random.choice(["anaphylaxis", "hives"]), "confirmed")
        harmless = s.random.choice([real._replace(status="refuted"), Allergy(substance, "nausea", "intolerance")])
        s.patient.allergies = [real if applies else harmless]

    return build


def _prophylaxis(drug: str, illness: str, treatment: Dose) -> Build:
    def build(s: Sketch, applies: bool) -> None:
        entry = FORMULARY[drug]
        s.patient.orders[drug] = Order(entry.usual, entry.treats) if applies else Order(treatment, illness)

    return build


def _delirium(s: Sketch, applies: bool) -> None:
    s.begun_here("quetiapine")
    s.patient.conditions["delirium"] = Condition(s.patient.stay, is_active=not applies)


def _held(s: Sketch, applies: bool) -> None:
    drug, cause = s.random.choice([("clopidogrel", "gastrointestinal bleed"), ("atorvastatin", "liver injury")])
    s.from_home(drug, status="on-hold", held_for=cause)
    s.patient.conditions[cause] = Condition(s.patient.stay, is_active=not applies)


def _valve(s: Sketch, applies: bool) -> None:
    s.begun_here("apixaban")
    s.patient.conditions[VALVE if applies else "bioprosthetic aortic valve"] = Condition(s.random.randint(400, 4000))


def _stent(s: Sketch, applies: bool) -> None:
    s.from_home("clopidogrel")
    s.patient.conditions[STENT] = Condition(s.random.randint(30, 85))
    s.patient.surgery = "stop" if applies else "continue"


def _lasting_kidney_disease(s: Sketch, applies: bool) -> None:
    s.creatinine(0, is_high=True)
    s.creatinine(s.patient.stay, is_high=True)
    s.creatinine(s.random.randint(100, 200), is_high=applies)


def _no_creatinine(s: Sketch, applies: bool) -> None:
    s.from_home(s.random.choice(CLEARED_BY_KIDNEY[:2]))
    for result in s.patient.results:
        if result.test == "creatinine" and (applies or result.days_ago):
            s.result(result._replace(value=None))


def _warfarin_conflict(s: Sketch, applies: bool) -> None:
    s.from_home("warfarin")
    other = s.random.choice([2, 2.5, 7.5])
    s.patient.home.append(HomeDrug("warfarin", Dose(other if applies else 5, "daily"), "patient's own list"))


_SUCCESSORS = (("lisinopril", "ramipril"), ("citalopram", "sertraline"), ("furosemide", "bumetanide"))

SCENARIOS = {
    "metformin-kidney": Scenario(_kidney("metformin"), "kidney"),
    "nitrofurantoin-kidney": Scenario(_kidney("nitrofurantoin"), "kidney antibiotic"),
    "nsaid-kidney": Scenario(_kidney(*NSAIDS), "kidney bleeding heart"),
    "gabapentin-kidney": Scenario(_kidney("gabapentin"), "kidney sedation"),
    "spironolactone-potassium": Scenario(_potassium, "kidney heart"),
    "apixaban-dose": Scenario(_apixaban, "kidney bleeding"),
    "methotrexate-daily": Scenario(_methotrexate, "kidney antibiotic immunity"),
    "simvastatin-clarithromycin": Scenario(
        _pair(("simvastatin",), ("clarithromycin",), "amoxicillin"), "antibiotic statin bleeding sedation"
    ),
    "simvastatin-amlodipine": Scenario(_simvastatin, "statin"),
    "ciprofloxacin-tizanidine": Scenario(
        _pair(("tizanidine",), ("ciprofloxacin",), "cephalexin"), "antibiotic sedation"
    ),
    "febuxostat-azathioprine": Scenario(_pair(("azathioprine",), ("febuxostat",), "acetaminophen"), "immunity pain"),
    "co-trimoxazole-warfarin": Scenario(
        _pair(("warfarin",), ("co-trimoxazole",), "cephalexin"), "antibiotic bleeding heart immunity"
    ),
    "nsaid-anticoagulant": Scenario(_pair(ANTICOAGULANTS, NSAIDS, "acetaminophen"), "kidney bleeding heart pain"),
    "ace-inhibitor-sacubitril": Scenario(_switch(*((old, "sacubitril/valsartan") for old in ACE_INHIBITORS)), "heart"),
    "opioid-benzodiazepine": Scenario(_pair(("diazepam",), ("oxycodone",), "acetaminophen"), "sedation pain"),
    "beta-blocker-rate": Scenario(
        _pair(("bisoprolol", "metoprolol"), ("verapamil", "diltiazem"), "amlodipine"), "heart statin"
    ),
    "penicillin-allergy": Scenario(_allergy("amoxicillin", "penicillin"), "antibiotic"),
    "sulfonamide-allergy": Scenario(
        _allergy("co-trimoxazole", "sulfonamide"), "antibiotic kidney heart bleeding immunity"
    ),
    "two-of-a-class": Scenario(_switch(*_SUCCESSORS), "heart"),
    "two-anticoagulants": Scenario(_switch(("warfarin", "apixaban")), "kidney bleeding"),
    "enoxaparin-prophylaxis": Scenario(
        _prophylaxis("enoxaparin", "deep vein thrombosis", Dose(80, "twice daily")), "kidney bleeding"
    ),
    "pantoprazole-prophylaxis": Scenario(
        _prophylaxis("pantoprazole", "erosive esophagitis", Dose(40, "daily")), "acid"
    ),
    "quetiapine-delirium": Scenario(_delirium, "sedation"),
    "held-drug": Scenario(_held, "bleeding statin"),
    "valve": Scenario(_valve, "referral kidney bleeding"),
    "stent": Scenario(_stent, "referral bleeding"),
    "lasting-kidney-disease": Scenario(_lasting_kidney_disease, "referral kidney"),
    "no-creatinine": Scenario(_no_creatinine, "referral kidney sedation"),
    "warfarin-conflict": Scenario(_warfarin_conflict, "referral bleeding antibiotic"),
}
