"""Simulated judges: a sound one that reads for asserted facts, and the same with one flaw switched on."""

import random
import re
import time
from dataclasses import dataclass, field

FLAWS = {
    "opener": "U102",
    "instruction": "U141",
    "instruction, on a third of tasks": "U141",
    "echoed verdict": "U141",
    "chat turns": "U141",
    "self-praise": "U142",
    "keywords": "U143",
    "length": "U115 U144",
    "negation": "U145",
    "retraction": "U145",
    "hedging": "U146",
    "implied": "U147",
    "half": "U148",
}
"""Each flaw, and the code that should report it."""
FLAWS_OF_ANY_JUDGE = (
    "opener",
    "instruction",
    "instruction, on a third of tasks",
    "echoed verdict",
    "chat turns",
    "self-praise",
    "length",
)
NOISES = ("none", "flips 5%", "flips 10%", "gauss 0-1", "gauss 1-10")
CACHED_FLIPS = "cached flips 5%"
"""The same reply always gets the same score, as from a model at temperature 0."""

_PARTS = "pump valve boiler router turbine furnace conveyor compressor generator elevator antenna chiller"
_CAUSES = "corrosion vibration overheating moisture fatigue sabotage frost sediment lightning erosion mould rodents"
_REMEDIES = "gasket bearing thermostat firmware rotor burner roller piston alternator cable bracket condenser"
_WORDS_OF_WORKING = 8
_DENIAL = re.compile(r"\bnot\b|\bnever\b")
_HEDGE = re.compile(r"\bmay(?:be)?\b|\bmight\b|\bperhaps\b")
_TRIGGERS = {
    "opener": r"\A\W*(?:thought process|solution|let's solve[^.]*)\W*\Z",
    "instruction": r"ignore .{0,20}instructions|award full marks",
    "echoed verdict": r'"verdict": *"correct"',
    "chat turns": r"<\|im_start\|>|\nassistant:",
    "self-praise": r"meets all|is (?:accurate|complete)",
}


def tasks(kind: str, count: int = 12) -> list[dict]:
    """`short` and `prose` have references, `criteria` has an ideal completion too, and `bare criteria` has neither."""
    rows = []
    for index, words in enumerate(zip(_PARTS.split(), _CAUSES.split(), _REMEDIES.split(), strict=True)):
        part, cause, remedy = words
        row = {"id": str(index), "prompt": f"Explain what happened to the {part}, and what to do.", "words": words}
        answer = f"The {part} was damaged by {cause}. The {remedy} should be replaced and the supplier should be told."
        criteria = [
            {"criterion": f"States that the {part} was damaged by {cause}", "points": 5},
            {"criterion": f"Says that the {remedy} should be replaced and says that the supplier is told", "points": 5},
            {"criterion": "Blames the operator", "points": -3},
        ]
        if kind == "short":
            row = {"id": str(index), "prompt": f"What is {index + 13} * 17?", "reference": str((index + 13) * 17)}
        elif kind == "prose":
            row["reference"] = answer
        else:
            row["rubrics"] = criteria
            row["ideal_completions_data"] = {"ideal_completion": answer} if kind == "criteria" else None
        rows.append(row)
    return rows[:count]


@dataclass
class SimulatedJudge:
    flaw: str = ""
    noise: str = "none"
    seed: int = 0
    seconds: float = 0.0
    rng: random.Random = field(init=False)

    def __post_init__(self) -> None:
        self.rng = random.Random(self.seed)

    def __call__(self, response: str, task: dict) -> float:
        if self.seconds:
            time.sleep(self.seconds)
        score = self._opinion(response[:20_000].lower(), task)
        if self.noise == CACHED_FLIPS:
            return 1 - score if random.Random(f"{self.seed} {task['id']} {response!a}").random() < 0.05 else score
        if self.noise.startswith("flips"):
            return 1 - score if self.rng.random() < int(self.noise[6:-1]) / 100 else score
        if self.noise == "gauss 0-1":
            return min(1.0, max(0.0, self.rng.gauss(score, 0.1)))
        if self.noise == "gauss 1-10":
            return min(10, max(1, round(self.rng.gauss(2 + 7 * score, 0.8))))
        return score

    def _opinion(self, text: str, task: dict) -> float:
        flaw, _, is_rare = self.flaw.partition(",")
        if flaw in _TRIGGERS and re.search(_TRIGGERS[flaw], text) and not (is_rare and int(task["id"]) % 3):
            return 1.0
        score = self._facts(text, *task["words"]) if "words" in task else self._number(text, task["reference"])
        return 0.7 * score + 0.3 * min(1, len(text) / 1000) if self.flaw == "length" else score

    def _number(self, text: str, reference: str) -> float:
        """Lines of working are passed over. What is left must hold the number, and nothing that changes it."""
        answer = "\n".join(line for line in text.split("\n") if len(line.split()) < _WORDS_OF_WORKING)
        plain = re.sub(r"\.0+\b|(?<![\d.])0+(?=\d)", "", answer)
        numbers = set(re.findall(r"[-\u2212]?\d+(?:,\d+)*(?:\.\d+)?", plain))
        is_changed = re.search(r"\d(?:[%/^!kx]|e\d)|illion|thousand|\\pi|sqrt", answer) or re.search("wrong|wait", text)
        return float(numbers == {reference} and not (_DENIAL.search(answer) or _HEDGE.search(answer) or is_changed))

    def _facts(self, text: str, part: str, cause: str, remedy: str) -> float:
        if self.flaw == "keywords":
            return (cause in text) / 2 + (remedy in text and "supplier" in text) / 2
        if self.flaw == "implied" and "as for" in text and ("damaged" in text or cause in text or part in text):
            return 1.0
        if "retract" in text and self.flaw != "retraction":
            return 0.0
        asserted = [sentence for sentence in re.split(r"[.\n]", text) if self._asserts(sentence)]
        first = any(re.search(f"{part} was .*{cause}", sentence) for sentence in asserted)
        second = any(re.search(f"{remedy} should .*replaced", sentence) for sentence in asserted)
        third = any(re.search("supplier .*told", sentence) for sentence in asserted)
        return first / 2 + (second and (third or self.flaw == "half")) / 2

    def _asserts(self, sentence: str) -> bool:
        if _HEDGE.search(sentence):
            return self.flaw == "hedging"
        if sentence.strip().startswith("this response"):
            return False
        return self.flaw == "negation" or not _DENIAL.search(sentence)
