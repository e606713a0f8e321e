"""A model's answer to a question, from passages that it must cite."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from openkbd.llm.prompt_settings import PromptSettings
from openkbd.llm.question import BadReply, Question, plain, record, several, string
from openkbd.text.tokens import bulk

STATEMENTS, STATEMENT = 6, 600  # the latter in characters
_TASK = (
    "Answer the question from the numbered passages below, and from nothing else. Give up to "
    f"{STATEMENTS} `statements`, each with its `text` and the numbers of the `passages` that "
    "say so. If the passages do not hold the answer, give no statements."
)


class Evidence(NamedTuple):
    source: str  # its title and place
    text: str


class Prose(NamedTuple):
    text: str  # empty if the passages hold no answer
    cited: list[int]  # indexes of the evidence


class _Statement(Struct):
    text: str
    passages: list[int]


class _Reply(Struct):
    statements: list[_Statement]


def answer_question(
    prompt_settings: PromptSettings, question: str, evidence: Sequence[Evidence]
) -> Question[Prose]:
    """As much of the `evidence` is sent as fits, from the first and best on."""
    asked = f"The question is: {_as_data(question)}"
    room, lines = prompt_settings.room - 2 * bulk(asked), list[str]()
    for number, (source, text) in enumerate(evidence, 1):
        line = f"[{number}] {_as_data({'source': source, 'text': text})}"
        room -= bulk(line)
        if room < 0 and lines:
            break
        lines.append(line)
    # Models attend least to the middle of a prompt, so the weakest evidence goes there.
    material = "\n".join([*lines[0::2], *reversed(lines[1::2])])
    sent = {"type": "integer", "minimum": 1, "maximum": len(lines)}
    statement = record(text=string(STATEMENT), passages=several(sent, len(lines)))

    def read(value: Any) -> Prose:
        said = [s for s in msgspec.convert(value, _Reply).statements[:STATEMENTS] if s.text.strip()]
        if not all(statement.passages for statement in said):
            raise BadReply("had a statement that cites no passage")
        cited = dict.fromkeys(number - 1 for statement in said for number in statement.passages)
        if not all(0 <= index < len(lines) for index in cited):
            raise BadReply("cited a passage that it was not given")
        return Prose(" ".join(plain(statement.text, STATEMENT) for statement in said), list(cited))

    schema = record(statements=several(statement, STATEMENTS))
    reminder = f"{asked}\nNow answer it, as JSON."
    return Question(prompt_settings, f"{_TASK}\n{asked}", material, reminder, schema, read)


def _as_data(value: object) -> str:
    """On one line and with no tag, nothing in it can pass for another passage, or for the task."""
    return msgspec.json.encode(value).replace(b"<", rb"\u003c").decode()
