"""Numbers and their units, as text."""

import math
import re

_PREFIXES = {-4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G", 4: "T", 5: "P"}
_FACTORS = {"": 1.0, "p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "\u03bc": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3}
_FACTORS |= {"M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_QUANTITY = re.compile(
    rf"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*({'|'.join(_FACTORS)})(s|Hz|(?:B|bit|flop|)/s|B|bit|%|)\s*"
)
# The program's other common spellings. A value that is still unknown is drawn as a category.
_SPELLINGS = {r"sec(ond)?s?\b": "s", r"(?<=[Bb])ps\b": "/s", r"(?i:flops?(/s)?)\b": "flop/s", r"(?<=[KMGT])b\b": "bit"}


def parse_quantity(value: object) -> tuple[float, str] | None:
    """A value such as "4GB/s" in its base unit, and that unit; None for anything else."""
    text = str(value)
    for spelling, usual in _SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    match = _QUANTITY.fullmatch(text)
    if not match or not math.isfinite(size := float(match[1]) * _FACTORS[match[2]]):
        return None
    return (size / 8, match[3].replace("bit", "B")) if "bit" in match[3] else (size, match[3])


def number(value: float) -> str:
    """Four significant digits, or all of those before the point."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def unit_for(value: float, unit: str) -> tuple[float, str]:
    """The size and name of the multiple of `unit` that suits `value`."""
    step = math.floor(math.log10(abs(value)) / 3) if value else 0
    step = min(max(step, -4), 0) if unit == "s" else min(max(step, 0), 5)
    return 1000.0**step, _PREFIXES[step] + unit


def quantity(value: float, unit: str = "s") -> str:
    size, name = unit_for(value, unit)
    return f"{number(value / size)} {name}"


def named_quantity(name: str, value: float | None) -> str:
    """A metric or a parameter, in the unit that its name ends with."""
    if value is None:
        return "undefined"
    unit = {"_s": "s", "_Bps": "B/s"}.get(name[name.rfind("_") :])
    return quantity(value, unit) if unit else number(value)


def percent(share: float) -> str:
    if 0 < abs(share) < 0.0005:
        return "<0.1%" if share > 0 else "0%"
    return f"{100 * share:.1f}%" if 0 < abs(share) < 0.0995 else f"{100 * share:,.0f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
