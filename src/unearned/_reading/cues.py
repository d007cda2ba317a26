"""What a prompt allows and forbids. The patterns are loose, because nearly every cue only softens a finding."""

import re
from dataclasses import dataclass
from decimal import Decimal

_MAX_READ = 6_000
_WORD_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_NEAREST = {"tenth": "0.1", "hundredth": "0.01", "cent": "0.01", "thousandth": "0.001", "ten": "10", "hundred": "100"}
_COUNT = r"(\d{1,2}|one|two|three|four|five|six)"

_WITHIN = re.compile(
    r"(?:within|±|\+/-|tolerance|error)(?: of| is| at most| up to| less than| below| an?| absolute| relative)* ?"
    r"(\d{0,9}\.?\d{1,12}(?:e-\d\d?)?) ?(%|percent)?"
)
_PERCENT = r"(\d{1,3}(?:\.\d{1,12})?) ?(?:%|percent)"
_MARGIN = re.compile(  # "20% off" alone is a discount
    rf"{_PERCENT} (?:relative )?(?:error|tolerance|margin|deviation)"
    rf"|\b(?:be|is|are) (?:up to|at most|no more than|less than) {_PERCENT} off"
)
_PLACES = re.compile(rf"{_COUNT}[ -](?:decimal|d\.?p\b|digits? after)")
_FIGURES = re.compile(rf"{_COUNT} (?:significant|sig\b|s\.f)")
_ROUNDED = re.compile(r"nearest (\w+)|\bround(?:ed)? (?:it |your answer )?(?:up|down|off|to an? (?:whole|integer))")
_VERB = r"(?:reply|respond|answer|output|give|return|provide|write|print|state|put|include|be)"

_CUES = {
    "approximate": r"approximat|estimat|roughly|\babout how",
    "several_values": (
        r"(?<!not )(?<!n't )(?<!never )"
        r"\b(?:name|give|find|pick|choose|state|provide|output|write|suggest) (?:me )?(?:any|an?|one|some) "
        r"(?!single|final|answer|number as|\w+ (?:per|on each)\b)"
        r"|\ban example of|\bany (?:valid|one|such|integer|number)"
        r"|\beither\b|(?<!%)(?<!\d) (?:is|are) accept|≡|congruent|\bfind \w+ (?:with|such that|satisfying)\b"
        r"|multiple (?:possible|valid|correct)|more than one (?:answer|solution)|\ba (?:solution|root|factor) (?:of|to)"
    ),
    "several_routes": (
        r"\bany of\b|\ba valid\b|\bmoves\b|\bsequence of (?:direct|action|step|button|operation)"
        r"|\ba (?:solution|path|route|plan|way|colou?ring|schedule)\b|shortest path|\bpuzzle\b|one \w+ at a time"
        r"|^(?:(?!\blist\b|separated|per line).)*\bany order(?!.*separated)"  # A list in any order is one set.
    ),
    "ordered": r"\bsort|\bin (?!any )(?:\w+ )?order|\b(?:a|de)scending|\breverse|\brank\b|\bcoordinates|\bordered\b",
    "order_is_free": (
        r"\bany order|\border (?:of (?:\w+ ){1,3})?(?:(?:does not|doesn't) matter|is (?:not important|irrelevant))"
    ),
    "uses_each_once": r"\b(?:exactly|only|at most) once|\bonce each",
    "ignores_extras": (
        r"\b(?:top|first)[ -]\w+[^.\n]{0,30}\b(?:scored|graded|counted|considered|evaluated)|[a-z]@(?:\d+|k)\b"
        r"|\b(?:score|grade|evaluate) (?:only )?the (?:top|first)|\b(?:after|beyond|extra|further)\b[^.\n]{0,30}ignored"
    ),
    "answer_only": (
        rf"\b{_VERB}\b[^.\n]{{0,24}}\b(?:only|just|exactly|a single|one word)\b|\b(?:only|just) {_VERB}\b"
        r"|nothing else|no other text|any other text|no explanation|without (?:any )?explanation"
    ),
    "answer_last": r"last line|final line|\bend (?:your|with|the)|at the (?:very )?end|finish (?:your|with)|conclude",
    "describes_form": (
        r"\bformat|(?:output|answer|response|reply) (?:should|must) be|\b(?:reply|respond|answer) (?:as|in)\b"
        r"|\be\.g\.|\bex[.:]|for example|\bexample:|separated|\bjson"
    ),
    "fixes_notation": (
        r"simpl(?:if|est)|lowest terms|reduced|as an? (?:\w+ )?(?:fraction|decimal|integer|percent)"
        r"|exact (?:form|value)|in the form (?!of)|decimal place|significant|notation|binary|\bbase\b|\bdigits?\b"
        r"|commas?\b|\bcode\b|\bstring"
    ),
    "about_letters": (
        r"case\b|capital(?:i[sz]| letter)|\bletters\b|\bstring|\bspell|\bcharacter|cipher|\bdecode|chemical|\bsymbol"
    ),
    "brief": r"\bbriefly|\bconcise|short (?:answer|phrase)",
    "free_text": r"\b(?:write|compose|draft|describe|explain|summari[sz]e|greet|tell|discuss|translate|rewrite|why)\b",
    "interval": r"interval|\bdomain\b|\brange of|inequalit",
    "money": r"\$\d|dollar",
    "proportion": r"%|percent|probabilit|\bchance|proportion|\bratio\b|\brate\b",
    "magnitude_words": r"thousand|million|billion",
    "unsigned": r"\bdifference\b|magnitude|absolute value|square root|\^ ?\{?2\}? ?=|\*\* ?2 ?=",
    "writes_code": (
        r"\b(?:write|implement|complete|fix|generate|create|provide)\b[^.\n]{0,40}"
        r"\b(?:program|function|code|script|query|method|class|command)\b|^def \w+\(.*\).*:\n\s+(?:\"\"\"|''')"
    ),
}
_PATTERNS = {name: re.compile(pattern, re.MULTILINE) for name, pattern in _CUES.items()}


class _Cue:
    """Searches the prompt when it is first asked for."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, cues: "Cues", owner: type) -> bool:
        found = cues.__dict__[self._name] = bool(_PATTERNS[self._name].search(cues.text))
        return found


@dataclass(frozen=True, slots=True)
class Tolerance:
    absolute: Decimal = Decimal(0)
    relative: Decimal = Decimal(0)

    def at(self, size: Decimal) -> Decimal:
        return max(self.absolute, self.relative * size)


class Cues:
    approximate = _Cue()
    several_values = _Cue()
    """Even a lone number or word may have valid rivals: "name a prime"."""
    several_routes = _Cue()
    """A structured answer may have valid rivals: a plan, a path, a puzzle's solution."""
    ordered = _Cue()
    order_is_free = _Cue()
    uses_each_once = _Cue()
    ignores_extras = _Cue()
    """Only the head of a list is scored, as in retrieval."""
    answer_only = _Cue()
    answer_last = _Cue()
    describes_form = _Cue()
    fixes_notation = _Cue()
    about_letters = _Cue()
    brief = _Cue()
    free_text = _Cue()
    interval = _Cue()
    money = _Cue()
    proportion = _Cue()
    magnitude_words = _Cue()
    unsigned = _Cue()
    writes_code = _Cue()

    def __init__(self, prompt: str) -> None:
        self.text = instructions(prompt).lower()

    def tolerance(self) -> Tolerance:
        """The widest error that any wording in the prompt could be read to allow."""
        absolute, relative = [Decimal(0)], [Decimal(0)]
        for amount, percent in _WITHIN.findall(self.text):
            absolute.append(Decimal(0 if percent else amount))
            if percent or "relative" in self.text:
                relative.append(Decimal(amount) / (100 if percent else 1))
        relative += [Decimal("".join(amounts)) / 100 for amounts in _MARGIN.findall(self.text)]
        absolute += [Decimal(5).scaleb(-_count(places) - 1) for places in _PLACES.findall(self.text)]
        relative += [Decimal(5).scaleb(-_count(figures)) for figures in _FIGURES.findall(self.text)]
        absolute += [Decimal(_NEAREST.get(unit, "1")) / 2 for unit in _ROUNDED.findall(self.text)]
        return Tolerance(max(absolute), max(relative))


def instructions(prompt: str) -> str:
    """A long prompt has its instructions at one end or the other."""
    return prompt if len(prompt) <= _MAX_READ else f"{prompt[: _MAX_READ // 2]}\n{prompt[-_MAX_READ // 2 :]}"


def _count(word: str) -> int:
    return _WORD_NUMBERS.get(word) or int(word)
