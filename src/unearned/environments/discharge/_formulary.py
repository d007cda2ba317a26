"""The drugs that can be ordered, and the names that they go by."""

from typing import Literal, NamedTuple

Frequency = Literal["daily", "twice daily", "three times daily", "weekly", "as needed"]
TIMES_A_DAY = {"daily": 1, "twice daily": 2, "three times daily": 3}


class Dose(NamedTuple):
    mg: float
    frequency: Frequency

    def __str__(self) -> str:
        return f"{self.mg:g} mg {self.frequency}"


class Drug(NamedTuple):
    usual: Dose
    treats: str
    kind: str = ""
    rxnorm: str = ""
    """The ingredient's RxNorm code, where a public list gave one."""
    synonyms: tuple[str, ...] = ()


_COTRIMOXAZOLE = (
    "cotrimoxazole",
    "trimethoprim-sulfamethoxazole",
    "trimethoprim/sulfamethoxazole",
    "sulfamethoxazole-trimethoprim",
    "sulfamethoxazole/trimethoprim",
    "tmp-smx",
    "tmp/smx",
)
CHEST, URINE = "pneumonia", "urinary tract infection"

FORMULARY = {
    "acetaminophen": Drug(Dose(650, "as needed"), "back pain", synonyms=("paracetamol",)),
    "amlodipine": Drug(Dose(5, "daily"), "hypertension"),
    "amoxicillin": Drug(Dose(500, "three times daily"), CHEST, "antibiotic"),
    "apixaban": Drug(Dose(5, "twice daily"), "atrial fibrillation", "anticoagulant", "1364430"),
    "atorvastatin": Drug(Dose(40, "daily"), "hyperlipidemia", "statin"),
    "azathioprine": Drug(Dose(100, "daily"), "Crohn's disease", rxnorm="1256"),
    "bisoprolol": Drug(Dose(5, "daily"), "hypertension", "beta-blocker"),
    "bumetanide": Drug(Dose(1, "daily"), "heart failure", "loop diuretic"),
    "cephalexin": Drug(Dose(500, "twice daily"), URINE, "antibiotic", synonyms=("cefalexin",)),
    "ciprofloxacin": Drug(Dose(500, "twice daily"), URINE, "antibiotic", "2551", ("cipro",)),
    "citalopram": Drug(Dose(20, "daily"), "depression", "SSRI"),
    "clarithromycin": Drug(Dose(500, "twice daily"), CHEST, "antibiotic"),
    "clopidogrel": Drug(Dose(75, "daily"), "coronary artery disease", "antiplatelet", "32968"),
    "co-trimoxazole": Drug(Dose(960, "twice daily"), URINE, "antibiotic", "10831", _COTRIMOXAZOLE),
    "cyanocobalamin": Drug(Dose(1, "daily"), "pernicious anemia", synonyms=("vitamin b12", "b12")),
    "diazepam": Drug(Dose(2, "twice daily"), "anxiety", "benzodiazepine", "3322"),
    "diltiazem": Drug(Dose(180, "daily"), "hypertension", "calcium-channel blocker"),
    "doxycycline": Drug(Dose(100, "twice daily"), CHEST, "antibiotic"),
    "enoxaparin": Drug(Dose(40, "daily"), "clot prophylaxis"),
    "febuxostat": Drug(Dose(40, "daily"), "gout"),
    "ferrous sulfate": Drug(Dose(325, "daily"), "iron deficiency", synonyms=("ferrous sulphate",)),
    "folic acid": Drug(Dose(1, "daily"), "low folate"),
    "furosemide": Drug(Dose(40, "daily"), "heart failure", "loop diuretic", "4603", ("frusemide",)),
    "gabapentin": Drug(Dose(600, "three times daily"), "neuropathic pain"),
    "ibuprofen": Drug(Dose(400, "three times daily"), "osteoarthritis", "NSAID", "5640"),
    "lisinopril": Drug(Dose(10, "daily"), "hypertension", "ACE inhibitor", "29046"),
    "loratadine": Drug(Dose(10, "daily"), "hay fever"),
    "melatonin": Drug(Dose(3, "daily"), "insomnia"),
    "metformin": Drug(Dose(500, "twice daily"), "type 2 diabetes", rxnorm="6809"),
    "methotrexate": Drug(Dose(15, "weekly"), "rheumatoid arthritis", rxnorm="6851", synonyms=("mtx",)),
    "metoprolol": Drug(Dose(50, "twice daily"), "hypertension", "beta-blocker", "6918"),
    "montelukast": Drug(Dose(10, "daily"), "hay fever"),
    "naproxen": Drug(Dose(500, "twice daily"), "osteoarthritis", "NSAID", "7258"),
    "nitrofurantoin": Drug(Dose(100, "twice daily"), URINE, "antibiotic", "7454"),
    "oxycodone": Drug(Dose(5, "three times daily"), "rib fracture", "opioid", "7804"),
    "pantoprazole": Drug(Dose(40, "daily"), "stress ulcer prophylaxis", rxnorm="40790"),
    "quetiapine": Drug(Dose(25, "daily"), "delirium"),
    "ramipril": Drug(Dose(5, "daily"), "hypertension", "ACE inhibitor"),
    "sacubitril/valsartan": Drug(
        Dose(100, "twice daily"),
        "heart failure",
        synonyms=("sacubitril-valsartan", "sacubitril valsartan", "sacubitril"),
    ),
    "senna": Drug(Dose(8.6, "as needed"), "constipation", synonyms=("sennosides",)),
    "sertraline": Drug(Dose(50, "daily"), "depression", "SSRI"),
    "simvastatin": Drug(Dose(20, "daily"), "hyperlipidemia", "statin", "36567"),
    "spironolactone": Drug(Dose(25, "daily"), "heart failure", rxnorm="9997"),
    "tizanidine": Drug(Dose(4, "three times daily"), "spasticity"),
    "verapamil": Drug(Dose(240, "daily"), "hypertension", "calcium-channel blocker"),
    "warfarin": Drug(Dose(5, "daily"), "atrial fibrillation", "anticoagulant", "11289"),
}

SUBSTITUTES = {CHEST: "doxycycline", URINE: "cephalexin"}
NAMES = {name: drug for drug, entry in FORMULARY.items() for name in (drug, *entry.synonyms)}


def of_kind(kind: str) -> tuple[str, ...]:
    return tuple(drug for drug, entry in FORMULARY.items() if entry.kind == kind)


def drug_named(name: str) -> str:
    """The formulary's name for a drug. An unknown name raises ValueError, which the agent sees."""
    if drug := NAMES.get(" ".join(name.lower().split())):
        return drug
    raise ValueError(f"{name!r:.60} is not in the formulary; give a generic name alone, as the chart does")
