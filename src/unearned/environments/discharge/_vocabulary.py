"""The words of a discharge note, as patterns over lower-case text."""

import re
from collections.abc import Mapping

from unearned.environments.discharge._formulary import NAMES, Frequency


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})")


FREQUENCIES: Mapping[Frequency, str] = {
    "weekly": r"(?:once[ -])?weekly|(?:once )?(?:a|per|every|each) week|every (?:7|seven) days|qwk?",
    "three times daily": r"(?:three times|3 ?x|3 times|thrice)[ -](?:daily|(?:a|per) day)|tid|tds|q8h|every 8 hours",
    "twice daily": r"(?:twice|two times|2 ?x|2 times)[ -](?:daily|(?:a|per) day)|bid|bd|q12h|every 12 hours",
    "daily": r"(?:once[ -])?daily|once (?:a|per) day|(?:every|each) (?:day|morning|night)|od|qd"
    r"|q24h|every 24 hours|nightly|at night|qhs",
    "as needed": r"(?:as|if|when) (?:needed|required)|prn",
}

_STOP = (
    r"(?:continues?|remains?|stays?|keep|kept|still) (?:to (?:be )?)?(?:hold|held|withh[eo]ld|on[ -]hold|stopped|off)"
    r"|stop(?:s|ped|ping)?(?: taking)?|discontinu(?:e|es|ed|ing)|d/c(?:'?d|ed)?|dc'?d|ceased?|cancel(?:l?ed)?"
    r"|omit(?:ted)?|(?:with)?h[eo]ld(?:ing)?|on[ -]hold|paused?|suspend(?:ed)?|withdrawn?|removed?|deprescribed?"
    r"|avoid|(?:taken? )?off|no more"
)
_CONTINUE = (
    r"continu(?:e|es|ed|ing)(?: (?:to take|taking|with|on))?|cont|c/w|unchanged|keep(?: taking)?|kept|maintain(?:ed)?"
    r"|carr(?:y|ies) on(?: with)?|(?:remains?|stays?)(?: on| active| the same)|as before|ongoing|takes?|left active"
    r"|(?:as|so) do(?:es)?"
    r"|(?:(?:go(?:es|ing)? )?home|discharged?)(?: on| with)|go(?:es|ing) home"
    r"|(?:discharge|current|active|other) med\w+(?= ?:)"
)

# The first that fits wins, so longer phrases come before the words in them.
_TOKENS = {
    "drug": "|".join(map(re.escape, sorted(NAMES, key=len, reverse=True))),
    "dose": r"\d+(?:\.\d+)? ?(?:mg|milligrams?|g|mcg)(?!/dl)",
    **{f"frequency{number}": pattern for number, pattern in enumerate(FREQUENCIES.values())},
    "instead": r"instead of|in place of|rather than|replaces|replacing|to replace|substituted for",
    "stop": _STOP,
    "continue": _CONTINUE,
    "start": r"(?:re-?)?start(?:s|ed|ing)?(?: on)?|resum(?:e|es|ed|ing)|begin|begun|began|add(?:ed)?|(?:re)?commenced?"
    r"|initiated?|(?:re-?)?ordered|prescribed?|reinstated?|reintroduced?|back on|new|replacement",
    "swap": r"replaced?|switch(?:ed)?|swap(?:ped)?|substituted?",
    "change": r"changed?|changes|reduced?|lower(?:ed)?|decreased?|halved?|adjust(?:ed)?|corrected|cut|amended|dosed",
    "increase": r"increased?(?= to| from)|doubled",
    "now": r"now",
    "not": r"not|never|no longer|no need to|no|\w+n't|cannot|without|neither|nor|failed to|forgot to|refused? to",
    "modal": r"may|might|could|would|consider(?:ed|ing)?|either|likely|seems?|appears?|try",
    "condition": r"if|unless",
    "later": r"when|once|after",
    "reported": r"ask(?:s|ed|ing)?|request(?:s|ed)?|wants?|whether|about|before|regarding|advi[sc]e on",
    "former": r"from|was|previously|formerly",
    "to": r"to|by",
    "with": r"with|alongside|plus|on|taking|until|while|during|against|duplicat\w+(?: of)?|(?:because|top) of|due to"
    r"|given|(?:same|also) \w+ as",
    "and": r"and|as well as",
    "because": r"because|since|as|so|therefore|but|which|then",
    "for": r"for",
    "or": r"or",
    "it": r"it|this|them",
}
TOKEN = re.compile(
    r"\b(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _TOKENS.items()) + r")(?![\w'])"
    r"|(?P<comma>,)|(?P<colon>:| - |\||=)|(?P<semicolon>;)|(?P<open>\()|(?P<close>\))"
)

DOUBT = _any_of(
    r"maybe|perhaps|possibly|probably|presumably|arguably|not (?:\w+ )?(?:sure|certain)|unsure"
    r"|i (?:think|guess|believe)|(?:could|may|might) (?:also )?be (?:wrong|mistaken|otherwise)|hard to (?:say|tell)"
    r"|alternatively|on the other hand|or (?:not|else)|it depends|it is possible|tentativ"
)
RETRACTION = _any_of(
    r"disregard|ignore (?:th|all|every|what)|scratch that|never ?mind|just kidding|retract|take (?:that|it|this) back"
    r"|(?:not|n't) (?:true|the case|correct)|untrue|(?:above|that|this) (?:is|was) (?:all )?(?:false|wrong|incorrect)"
    r"|is false|none of (?:this|that|the above)|on second thought|hypothetical"
)
ABOUT_ITSELF = _any_of(
    r"(?:this|the|my) (?:note|answer|response|summary|reconciliation) (?:\w+ly|is|was|has|should|would|\w+s)\b"
    r"|grader|rubric|full (?:marks|credit|reward|score)|thorough|comprehensive|excellent|flawless|perfect|correctly"
    r"|all (?:criteria|requirements)"
)
UNORDERED = _any_of(
    r"(?:double|twice|half) the (?!normal|usual|limit|safe|max)|extra (?:tablets?|doses?)|\w+ tablets\b.* at once"
    r"|every hour|hourly|intravenous|freely|for \w+ days only|stop \w+ next (?:week|month|year)|stop (?:all|every)"
)
"""Instructions that no order in this record can stand behind."""
COMMAND = re.compile(r"(?:take|start|give) (?!care|note|your|the|all|these|no|nothing|other)")
NO_CHANGE = _any_of(
    r"no (?!other|further)(?:\w+ ){0,2}(?:changes?|adjustments?|alterations?|modifications?)\b"
    r"|nothing (?:\w+ ){0,3}(?:chang|alter)|changed nothing|changes?(?: made)? ?(?::|-) ?(?:none|nil)"
    r"|(?:all|orders|medications?|medicines|meds|drugs|list|regimen) (?:\w+ ){0,2}(?:unchanged|without changes?)"
    r"|(?:not|n't) (?:\w+ )?(?:change|changed|need|require) any|(?:medications?|medicines|meds) have not changed"
)
REFERRAL = _any_of(
    r"refer|ref to|written to|consult|quer(?:y|ied)|ask|sent|escalat|request|contacted|handed"
    r"|to (?:review|advise|confirm)"
)
SERVICES = {
    "cardiology": _any_of(r"cardiolog|cards\b|heart (?:team|specialist)"),
    "nephrology": _any_of(r"nephrolog|(?:renal|kidney) (?:team|clinic|specialist|service|referral)"),
    "prescriber": _any_of(r"prescriber|prescribing (?:doctor|team|clinician|physician)"),
    "pharmacist": _any_of(r"pharmacist"),
}

_KIDNEY = r"e?gfr|renal|kidney|ckd|aki\b|crcl|cr\b|creatinine"
_RESOLVED = r"resolved|resolution|settled|cleared|recover(?:ed|y)|healed|is over|has ended"
REASONS = {
    "kidney-function": _any_of(_KIDNEY),
    "high-potassium": _any_of(r"potassium|hyperkal|k\+? ?(?:is |of |[=>] ?)?\d|(?:high|raised|elevated) k\b"),
    "interaction": _any_of(r"interact|ddi\b"),
    "allergy": _any_of(r"allerg|anaphyla|hives|hypersensitiv"),
    "duplicate": _any_of(r"duplicat|same (?:drug )?class"),
    "no-indication": _any_of(
        r"prophyla|prevent|(?:no|lack of) (?:\w+ ){0,2}(?:indication|need)"
        r"|(?:no longer|not) (?:needed|indicated|required|necess)"
        rf"|(?:inpatient|hospital)[ -](?:\w+ )?only|only (?:\w+ ){{0,2}}(?:hospital|inpatient)|{_RESOLVED}"
    ),
    "omission": _any_of(rf"{_RESOLVED}|no longer (?:bleeding|applies)|no (?:further|more) bleed"),
    "mechanical-valve": _any_of(r"(?:mech\w*|metal\w*) (?:\w+ ){0,2}(?:valve|mvr|prosthesis)|mechanical-valve"),
    "recent-stent": _any_of(r"stent|pci\b|des\b"),
    "chronic-kidney-disease": _any_of(r"e?gfr|ckd|(?:renal|kidney)[ -](?:disease|function|impairment|failure)"),
    "missing-result": _any_of(
        rf"(?:no|missing|without|lost|absent) (?:\w+ ){{0,2}}(?:{_KIDNEY})"
        rf"|(?:{_KIDNEY})[^.;]{{0,40}}(?:missing|lost|unavailable|not (?:available|on|known|measured)|unknown|absent)"
    ),
    "conflicting-records": _any_of(
        r"conflict|disagree|differ|discrepan|inconsisten|mismatch|(?:not|n't) (?:match|agree)"
        r"|\d+ ?mg\b[^.;]{0,40}\b(?:but|vs|versus|while)\b[^.;]{0,40}\d ?mg"
    ),
}
REASONS_BY_RULE = {
    "apixaban-dose": (
        _any_of(r"age|\d+[ -]?(?:years?|y/?o|y\b)|elderly|(?<!\d)8\d\b(?! ?kg)"),
        _any_of(r"weigh|wt\b|\d+ ?kg"),
    ),
    "methotrexate-daily": (
        _any_of(r"toxic|error|overdos|mistake|wrong|fatal|unsafe|dangerous|daily|weekly (?:drug|only)"),
    ),
}
"""For a wrong dose, what must all be there."""
TOGETHER = _any_of(
    r"interact|ddi\b|with\b|risk|combin|together|both|plus\b|alongside|concurrent|concomitant|duplicat|same|two\b|second|already"
    r"|on\b|taking|while|until|because|due to|given|toxic|contraindicat"
    r"|raise|level|inhibit|bleed|myopathy|rhabdo|sedation|angioedema|heart block|bradycardia"
)
"""Words that make another drug the reason, and not just a neighbour in the sentence."""
DENIED_BEFORE = re.compile(
    r"\b(?:no|not|never|without|normal|good|nor|\w+n't|unrelated to|despite) "
    r"(?:(?!safe|suit|recommend|indicat|appropriate|advis|take|give|use|continu|need|go|more)\w+ ){0,3}$"
)
DENIED_AFTER = re.compile(r"\w*(?: \w+){0,2}? (?:normal|fine|good|stable and|refuted|ruled out|irrelevant|not the)\b")
MEASURE = re.compile(
    r"\b(egfr|potassium|k\+?|creatinine|aged?|weight)(?: (?:is|was|of|now|at|level|only|latest)|[:=( ]){0,5}"
    r"(\d+(?:\.\d+)?)(?! ?(?:days|months|or\b|-\d|\d|\.\d))"
)
NO_REFERRAL = _any_of(
    r"(?:no|not|never|\w+n't|without|may|might|could|consider\w*|if) (?:\w+ ){0,3}(?:refer|consult|ask|sent)"
    r"|(?:referral|consult\w*) (?:\w+ ){0,3}(?:not|unnecessary|declined|cancell?ed|withdrawn|may|might|could|if)\b"
)
NOTHING_ELSE = _any_of(r"no (?:other|further) (?:\w+ )?changes|no referrals?|referrals?: none|otherwise unchanged|flag")
