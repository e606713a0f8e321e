"""Letters, e-mails and memos."""

import re
from itertools import islice

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.business.amounts import MONEY, find_total
from openkbd.prepare.embedded.business.rows import MOST_CHARS, Row, read_rows, words_of
from openkbd.prepare.embedded.business.wording import (
    COMPANY,
    Wording,
    composed,
    first_party,
    heading,
    party,
    stopped,
    wording,
)
from openkbd.prepare.embedded.correspondence import Letter, recipients_of, sender_of
from openkbd.prepare.embedded.document import Document, Sentence
from openkbd.prepare.embedded.evidence import MAX_DESCRIPTION_CHARS, as_description, is_notice
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.prepare.metadata import fields

_SUBJECT_CHARS = 70
_MOST_SENTENCES = 30
_THANKS = re.compile(
    r"(?:Many t|T)hank|(?:Vielen|Herzlichen|Besten) Dank|Danke|Merci|Gracias|Sorry"
)
_PURPOSE = re.compile(
    r"(?i)\b(?:writ(?:e|ing) to|pleased to|regret to|hereby|confirm|inform you|hiermit|teilen wir"
    r"|bestätige|kündige|leider)"
)
_IN_ALL = re.compile(r"(?i)\b(?:total|altogether|in all|gesamt|insgesamt)")


def describe_letter(converted: Converted, document: Document, opening: list[Row]) -> str:
    if (letter := document.letter) is None:
        return ""
    language, words = document.language.code, wording(document.language.code)
    sender, recipients = sender_of(converted), recipients_of(converted)
    is_memo = any(words_of(row.text) in (["memo"], ["memorandum"]) for row in opening[:5])
    is_mail = "@" in sender or "message-id" in converted.properties
    kind = "Memo" if is_memo else words.mail if is_mail else words.letter
    top = opening[0].text if opening and not sender else ""

    authors = [*converted.authors, sender] if sender else [letter.signed, *converted.authors]
    author = first_party(authors) or party(sender.partition("<")[2])
    if COMPANY.match(top) and (company := party(top)) != author:  # a letterhead
        author = f"{author} ({company})" if author else company
    head = heading(kind, author, _recipient(recipients, letter, words), converted.date, language)

    subject = fields.subject(converted.properties) or converted.title
    if top and (not subject or subject.startswith(top)):  # its first line is only its title
        headings = [row.text for row in read_rows(letter.parts[0][0])[1:] if row.kind == "Heading"]
        subject = "".join(headings[-1:])
    subject = as_description(subject, _SUBJECT_CHARS)
    prose = (s for s in document.sentences if s.kind is Kind.PROSE and len(s.words) > 3)
    own = [s for s in islice(prose, _MOST_SENTENCES) if not is_notice(s)]
    point = _point(own)
    body = "\n\n".join(text for text, is_own in letter.parts if is_own)
    if len(body) <= MOST_CHARS and (total := find_total(read_rows(body))):
        return composed(head, subject or point, total)
    room = max(MAX_DESCRIPTION_CHARS - len(head) - len(subject) - 6, _SUBJECT_CHARS)
    if about_money := _about_money(own, room):
        matter = subject or ("" if about_money.strip("…") in point else point)
        return composed(head, matter, about_money) if matter else composed(head, about_money)
    return composed(head, f"{stopped(subject)} {point}".strip() if subject else point)


def _recipient(listed: tuple[str, ...], letter: Letter, words: Wording) -> str:
    if name := first_party(listed[:1]):
        is_one = len(listed) == 1 and listed[0].count("@") < 2
        return name if is_one else f"{name} {words.others}"
    is_named = DOCUMENTS["anybody"].isdisjoint(words_of(letter.greeted))
    return party(re.sub(r"^Herr\b", "Herrn", letter.greeted)) if is_named else ""


def _point(sentences: list[Sentence]) -> str:
    """Return the sentence that says why it was written, or else the first that says anything."""

    def faults(sentence: Sentence) -> tuple[bool, ...]:
        text = sentence.text
        is_slight = bool(_THANKS.match(text)) or len(text) < 25
        return not _PURPOSE.search(text), not sentence.is_whole, is_slight

    standing = [sentence for sentence in sentences[:6] if not sentence.leans]
    return min(standing, key=faults).text if standing else ""


def _about_money(sentences: list[Sentence], room: int) -> str:
    """An amount stays in its sentence, since only that says what it is."""
    texts = [s.text for s in sentences if s.is_whole and MONEY.search(s.text)]
    if not texts:
        return ""
    text = next(filter(_IN_ALL.search, texts), texts[0])
    amounts = list(MONEY.finditer(text))
    end = amounts[-1].end()
    ending = text[max(0, end - room + 2) : end].partition(" ")[2] + "…" * (end < len(text) - 1)
    cuts = (as_description(text, room), f"…{ending}")
    return next((cut for cut in cuts if MONEY.findall(cut) == [a[0] for a in amounts]), "")
