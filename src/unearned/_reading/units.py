"""Units of measure: the one that a prompt asks for, and another of the same kind."""

import re

_UNITS = (
    ("seconds", "minutes", "hours", "days", "weeks", "months", "years"),
    ("ms", "s", "min", "h"),
    ("mm", "cm", "m", "km"),
    ("inches", "feet", "yards", "meters", "metres", "miles"),
    ("mcg", "mg", "g", "kg"),
    ("grams", "ounces", "pounds", "kilograms"),
    ("ml", "mL", "L"),
    ("cents", "euros", "dollars"),
    ("KB", "MB", "GB", "TB"),
    ("°C", "°F"),
    ("mph", "km/h", "m/s"),
)
OTHER_UNIT = {
    spelling: family[0] if unit == family[-1] else family[-1]
    for family in _UNITS
    for unit in family
    for spelling in (unit, unit.removesuffix("s") if len(unit) > 3 else unit)
}
_ASKED_FOR = re.compile(r"(?:[Hh]ow many|\bin) ([^\s?.,]+)")


def unit_asked_for(prompt: str) -> str | None:
    return next((unit for unit in _ASKED_FOR.findall(prompt)[::-1] if unit in OTHER_UNIT), None)
