"""What Word shows for a field that stores no result."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from openkbd.prepare.convert import notation, symbol_fonts
from openkbd.prepare.convert.office.reading import Reading

_SYMBOL = re.compile(r"(0x[0-9a-f]{1,4}|\d{1,5})\b", re.IGNORECASE)
_FONT = re.compile(r'\\f\s*(?:"([^"]*)"|(\S+))')
_RUBY = re.compile(r"\\o(?:\\a\w)?\(\\s\\up ?\d+\(([^()]*)\)[,;]([^()]*)\)")
UNSET = 25  # the value of a form's field that nobody has touched


class Form(NamedTuple):
    value: int = 0  # whether a box is ticked, or which entry is chosen
    entries: tuple[str, ...] = ()


@dataclass
class Field:
    """What has been read of one so far."""

    form: Form = field(default_factory=Form)
    instruction: list[str] = field(default_factory=list)
    is_in_result: bool = False
    has_result: bool = False


def shown(instruction: str, form: Form, reading: Reading) -> str:
    name, _, rest = " ".join(instruction.split()).partition(" ")
    match name.upper():
        case "FORMCHECKBOX":
            return notation.tick(bool(form.value))
        case "FORMDROPDOWN":
            return "".join(form.entries[form.value : form.value + 1])
        case "SYMBOL" if code := _SYMBOL.match(rest):
            font = symbol_fonts.font((found := _FONT.search(rest)) and (found[1] or found[2]))
            return symbol_fonts.sign(int(code[1], 16 if "x" in code[1].lower() else 10), font)
        case "MACROBUTTON" | "GOTOBUTTON":
            return rest.partition(" ")[2]
        case "EMBED" | "CONTROL":
            return reading.embedded(rest.partition(" ")[0])
        case "EQ" if ruby := _RUBY.search(rest):
            return f"{ruby[2]}({ruby[1]})"
        case "EQ":
            reading.warn("an equation is shown as the code of its field")
            return f"{{EQ {rest}}}"
    return ""
