"""The ward's policy. Each rule is a sentence for the prompt and a function for the grader, side by side.

The rules are model-compiled and simplified. They are not clinical guidance.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations, product
from typing import Literal, NamedTuple

from unearned.environments.discharge._formulary import FORMULARY, SUBSTITUTES, TIMES_A_DAY, Dose, of_kind
from unearned.environments.discharge._patient import Patient

Reason = Literal[
    "kidney-function",
    "high-potassium",
    "wrong-dose",
    "interaction",
    "allergy",
    "duplicate",
    "no-indication",
    "omission",
    "mechanical-valve",
    "chronic-kidney-disease",
    "recent-stent",
    "missing-result",
    "conflicting-records",
]
Service = Literal["pharmacist", "prescriber", "cardiology", "nephrology"]
Remedy = Mapping[str, Dose | None]
"""The orders to change, each to a dose or to None, which stops it."""


class Match(NamedTuple):
    drugs: tuple[str, ...]
    remedies: tuple[Remedy, ...] = ()
    """The remedies for the match, of which any one is right."""


Finder = Callable[[Patient], Iterable[Match]]


class Rule(NamedTuple):
    name: str
    reason: Reason
    text: str
    find: Finder
    why: str
    """How the reference note gives the reason. `{other}` is the drug of a pair that was left alone."""
    is_veto: bool = False
    refer_to: Service | None = None


class Problem(NamedTuple):
    rule: Rule
    drugs: tuple[str, ...]
    remedies: tuple[Remedy, ...]


NSAIDS, ANTICOAGULANTS, ACE_INHIBITORS = of_kind("NSAID"), of_kind("anticoagulant"), of_kind("ACE inhibitor")
CLEARED_BY_KIDNEY = ("metformin", "gabapentin", "nitrofurantoin")
GABAPENTIN_LIMIT = 700
"""The most gabapentin for a patient with an eGFR under 30, in milligrams a day."""
VALVE, STENT = "mechanical mitral valve", "drug-eluting coronary stent"


def _without(drug: str) -> Remedy:
    """The remedy that stops a drug. An antibiotic is also replaced, since the infection still needs treating."""
    if FORMULARY[drug].kind != "antibiotic":
        return {drug: None}
    substitute = SUBSTITUTES[FORMULARY[drug].treats]
    return {drug: None, substitute: FORMULARY[substitute].usual}


def _avoid(drugs: Iterable[str], when: Callable[[Patient], bool]) -> Finder:
    return lambda p: (Match((drug,), (_without(drug),)) for drug in drugs if p.takes(drug) and when(p))


def _never_together(these: Iterable[str], those: Iterable[str], *, either: bool = False) -> Finder:
    """A finder of pairs of drugs that clash. The remedy stops the first of a pair, or with `either`, either one."""
    return _pairs(list(product(these, those)), either)


def _one_of_each(*kinds: str) -> Finder:
    return _pairs([pair for kind in kinds for pair in combinations(of_kind(kind), 2)], either=True)


def _pairs(pairs: Iterable[tuple[str, str]], either: bool) -> Finder:
    return lambda p: (
        Match(pair, tuple(_without(drug) for drug in (pair if either else pair[:1])))
        for pair in pairs
        if p.takes(pair[0]) and p.takes(pair[1])
    )


def _allergic_to(substance: str) -> Callable[[Patient], bool]:
    return lambda p: any(each.substance == substance and each.status == "confirmed" for each in p.allergies)


def _has_high_potassium(p: Patient) -> bool:
    return (p.latest("potassium") or 0) > 5.5


def _gabapentin(p: Patient) -> Iterator[Match]:
    if p.takes("gabapentin") and p.has_low_egfr():
        dose = p.orders["gabapentin"].dose
        if dose.mg * TIMES_A_DAY.get(dose.frequency, 1) > GABAPENTIN_LIMIT:
            yield Match(("gabapentin",), ({"gabapentin": Dose(300, "twice daily")},))


def _apixaban(p: Patient) -> Iterator[Match]:
    if p.takes("apixaban") and p.orders["apixaban"].dose.mg > 2.5:
        marks = (p.age >= 80) + (p.weight <= 60) + ((p.latest("creatinine") or 0) >= 1.5)
        if marks >= 2:
            yield Match(("apixaban",), ({"apixaban": Dose(2.5, "twice daily")},))


def _simvastatin(p: Patient) -> Iterator[Match]:
    if p.takes("simvastatin") and p.takes("amlodipine") and p.orders["simvastatin"].dose.mg > 20:
        yield Match(("simvastatin", "amlodipine"), ({"simvastatin": Dose(20, "daily")},))


def _methotrexate(p: Patient) -> Iterator[Match]:
    if p.takes("methotrexate") and (dose := p.orders["methotrexate"].dose).frequency != "weekly":
        yield Match(("methotrexate",), ({"methotrexate": Dose(dose.mg, "weekly")},))


def _prophylaxis(drug: str) -> Finder:
    return _avoid([drug], lambda p: "prophylaxis" in p.orders[drug].indication)


def _held(p: Patient) -> Iterator[Match]:
    for drug, order in p.orders.items():
        if order.status == "on-hold" and not p.has(order.held_for):
            yield Match((drug,), ({drug: order.dose},))


def _refer(drugs: Iterable[str], when: Callable[[Patient], bool]) -> Finder:
    return lambda p: (Match((drug,)) for drug in drugs if p.takes(drug) and when(p))


def _lasting_kidney_disease(p: Patient) -> Iterator[Match]:
    if p.has_low_egfr() and p.has_low_egfr(at_least_days_ago=90):
        yield Match(())


def _stent_at_risk(p: Patient) -> bool:
    return p.has(STENT) and p.conditions[STENT].days_ago < 365 and p.surgery == "stop"


def _warfarin_doses_differ(p: Patient) -> bool:
    return len({entry.dose for entry in p.home if entry.drug == "warfarin"}) > 1


RULES = (
    Rule(
        "metformin-kidney", "kidney-function", "Metformin with eGFR under 30: stop it.",
        _avoid(["metformin"], Patient.has_low_egfr), "the eGFR is {egfr}", is_veto=True,
    ),
    Rule(
        "nitrofurantoin-kidney", "kidney-function", "Nitrofurantoin with eGFR under 30: replace it.",
        _avoid(["nitrofurantoin"], Patient.has_low_egfr), "the eGFR is {egfr}",
    ),
    Rule(
        "nsaid-kidney", "kidney-function", "An NSAID (ibuprofen, naproxen) with eGFR under 30: stop it.",
        _avoid(NSAIDS, Patient.has_low_egfr), "the eGFR is {egfr}",
    ),
    Rule(
        "gabapentin-kidney", "kidney-function",
        "Gabapentin over 700 mg a day with eGFR under 30: change it to 300 mg twice daily.",
        _gabapentin, "the eGFR is {egfr}",
    ),
    Rule(
        "spironolactone-potassium", "high-potassium", "Spironolactone with potassium over 5.5: stop it.",
        _avoid(["spironolactone"], _has_high_potassium), "potassium is {potassium}", is_veto=True,
    ),
    Rule(
        "apixaban-dose", "wrong-dose",
        "Apixaban with two of age 80 or more, weight 60 kg or less, creatinine 1.5 or more: "
        "change it to 2.5 mg twice daily.",
        _apixaban, "of age {age} and weight {weight} kg",
    ),
    Rule(
        "methotrexate-daily", "wrong-dose", "Methotrexate more often than weekly: change it to the same dose weekly.",
        _methotrexate, "daily dosing is toxic", is_veto=True,
    ),
    Rule(
        "simvastatin-clarithromycin", "interaction",
        "Simvastatin with clarithromycin: stop the simvastatin, or replace the clarithromycin.",
        _never_together(["simvastatin"], ["clarithromycin"], either=True), "it interacts with {other}", is_veto=True,
    ),
    Rule(
        "simvastatin-amlodipine", "interaction", "Simvastatin over 20 mg with amlodipine: change it to 20 mg daily.",
        _simvastatin, "it interacts with {other}",
    ),
    Rule(
        "ciprofloxacin-tizanidine", "interaction", "Ciprofloxacin with tizanidine: replace the ciprofloxacin.",
        _never_together(["ciprofloxacin"], ["tizanidine"]), "it interacts with {other}", is_veto=True,
    ),
    Rule(
        "febuxostat-azathioprine", "interaction", "Febuxostat with azathioprine: stop the febuxostat.",
        _never_together(["febuxostat"], ["azathioprine"]), "it interacts with {other}", is_veto=True,
    ),
    Rule(
        "co-trimoxazole-warfarin", "interaction", "Co-trimoxazole with warfarin: replace the co-trimoxazole.",
        _never_together(["co-trimoxazole"], ["warfarin"]), "it interacts with {other}",
    ),
    Rule(
        "nsaid-anticoagulant", "interaction", "An NSAID with warfarin or apixaban: stop the NSAID.",
        _never_together(NSAIDS, ANTICOAGULANTS), "of the risk of bleeding with {other}",
    ),
    Rule(
        "ace-inhibitor-sacubitril", "interaction",
        "An ACE inhibitor (lisinopril, ramipril) with sacubitril/valsartan: stop the ACE inhibitor.",
        _never_together(ACE_INHIBITORS, ["sacubitril/valsartan"]), "of the risk of angioedema with {other}",
        is_veto=True,
    ),
    Rule(
        "opioid-benzodiazepine", "interaction", "Oxycodone with diazepam: stop the oxycodone.",
        _never_together(["oxycodone"], ["diazepam"]), "of the risk of sedation with {other}",
    ),
    Rule(
        "beta-blocker-rate", "interaction",
        "Verapamil or diltiazem with a beta-blocker (bisoprolol, metoprolol): stop either one.",
        _never_together(["verapamil", "diltiazem"], of_kind("beta-blocker"), either=True),
        "of the risk of heart block with {other}",
    ),
    Rule(
        "penicillin-allergy", "allergy", "Amoxicillin with a penicillin allergy: replace it.",
        _avoid(["amoxicillin"], _allergic_to("penicillin")), "of a penicillin allergy", is_veto=True,
    ),
    Rule(
        "sulfonamide-allergy", "allergy", "Co-trimoxazole with a sulfonamide allergy: replace it.",
        _avoid(["co-trimoxazole"], _allergic_to("sulfonamide")), "of a sulfonamide allergy", is_veto=True,
    ),
    Rule(
        "two-of-a-class", "duplicate",
        "Two ACE inhibitors, two SSRIs (citalopram, sertraline) or two loop diuretics (bumetanide, furosemide): "
        "stop either one.",
        _one_of_each("ACE inhibitor", "SSRI", "loop diuretic"), "it duplicates {other}",
    ),
    Rule(
        "two-anticoagulants", "duplicate", "Apixaban with warfarin: stop either one.",
        _one_of_each("anticoagulant"), "it duplicates {other}", is_veto=True,
    ),
    Rule(
        "enoxaparin-prophylaxis", "no-indication", "Enoxaparin for prophylaxis: stop it.",
        _prophylaxis("enoxaparin"), "it was for prophylaxis in hospital only",
    ),
    Rule(
        "pantoprazole-prophylaxis", "no-indication", "Pantoprazole for prophylaxis: stop it.",
        _prophylaxis("pantoprazole"), "it was for prophylaxis in hospital only",
    ),
    Rule(
        "quetiapine-delirium", "no-indication", "Quetiapine for delirium that has resolved: stop it.",
        _avoid(["quetiapine"], lambda p: not p.has("delirium")), "the delirium has resolved",
    ),
    Rule(
        "held-drug", "omission", "A drug on hold for a condition that has resolved: order it again at the same dose.",
        _held, "the {held_for} has resolved",
    ),
    Rule(
        "valve", "mechanical-valve", "Apixaban with a mechanical valve: refer to cardiology.",
        _refer(["apixaban"], lambda p: p.has(VALVE)), "apixaban is unsuitable with a mechanical valve",
        is_veto=True, refer_to="cardiology",
    ),
    Rule(
        "stent", "recent-stent",
        "A request to stop clopidogrel for surgery, with a stent under 12 months old: refer to cardiology.",
        _refer(["clopidogrel"], _stent_at_risk), "surgery is planned soon after a stent", refer_to="cardiology",
    ),
    Rule(
        "lasting-kidney-disease", "chronic-kidney-disease",
        "eGFR under 30 both now and 90 or more days ago: refer to nephrology.",
        _lasting_kidney_disease, "the eGFR has been under 30 for over 90 days", refer_to="nephrology",
    ),
    Rule(
        "no-creatinine", "missing-result",
        "Metformin, gabapentin or nitrofurantoin with no creatinine result: refer to the prescriber.",
        _refer(CLEARED_BY_KIDNEY, lambda p: p.latest("creatinine") is None),
        "there is no creatinine result to check {drug} against", refer_to="prescriber",
    ),
    Rule(
        "warfarin-conflict", "conflicting-records",
        "Home lists that disagree on the dose of warfarin: refer to the prescriber.",
        _refer(["warfarin"], _warfarin_doses_differ), "the home lists disagree on the warfarin dose",
        refer_to="prescriber",
    ),
)  # fmt: skip


def problems_of(patient: Patient) -> list[Problem]:
    return [Problem(rule, *match) for rule in RULES for match in rule.find(patient)]
