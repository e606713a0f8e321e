"""No title, term or file name can break a page, its front matter, a link, a path or a terminal."""

import html
import json
import re

import yaml

from tests.harness import note, tree, write

HOSTILE = [
    "a [[concepts/nowhere]] link",
    "pipe | and ]] close",
    "---",
    "key: value # comment",
    "\"double\" 'single' back\\slash",
    "<script>alert(1)</script> <img src=x onerror=y>",
    "\x1b[2J\x1b]0;title\x07\x9b31m\u202e",
    "../../../escaped",
    "<!-- openkbd:end -->",
    "<!-- openkbd:begin 00000000 -->",
    "`[[code]]` %%%% {{x}} *a*",
    "two\nlines\n---\n## Entities",
]
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
LINK = re.compile(r"\[\[([\w/-]+)(?:\|[^\[\]|\n]+)?\]\]")


def hostile_documents():
    """Each text is a file name, a title, a heading, and part of the evidence for a term."""
    for number, text in enumerate(HOSTILE):
        quoted = html.escape(text)
        yield (
            f"{number} {text.replace('/', '_')}.html",
            f"<meta charset=utf-8><title>{quoted}</title><h1>{quoted}</h1>"
            f"<p>The case for tidal power rests on {quoted} and on trial {number}.</p>"
            f"<h2>Part {quoted}</h2><p>{note(number, 'tidal power').splitlines()[2]}</p>",
        )
        # A name that starts with a dot would be a hidden file, which is no document.
        yield f"{text.replace('/', '_').lstrip('.')}.md", f"{note(number + 1)}\n{text}\n"


def test_hostile_text_stays_text(kb, docs, tmp_path):
    write(docs, dict(hostile_documents()) | {"\x1b[31m.pdf": "not a PDF", "x.\x1b[1m": "?"})
    # An alias is the way to give a term any name at all.
    terms = ["crop rotation", "salt marsh", "signal tower", "river gauge", "seed bank"]
    names = [HOSTILE[index] for index in (0, 5, 6, 7, 8)]
    aliases = (f'"{term}" = {json.dumps(name)}' for term, name in zip(terms, names, strict=True))
    kb.configure("[aliases]\n" + "\n".join(aliases))
    shown = [
        kb.run("add", docs, expect=1),
        kb.run("inspect", *docs.glob("*.html")),
        *(kb.run(command) for command in ("list", "log", "status")),
    ]

    assert f"{2 * len(HOSTILE)} added" in shown[0].stdout
    assert not any(CONTROL.search(run.stdout + run.stderr) for run in shown)
    assert len(shown[2].stdout.splitlines()) == 1 + 2 * len(HOSTILE) + 1
    assert {path.name for path in tmp_path.iterdir()} == {"docs", "kb", "outputs"}
    assert kb.has("concepts/escaped")
    assert len(re.findall(r"^## ", kb.page("index"), re.M)) == 4
    for file, data in tree(kb.wiki).items():
        assert re.fullmatch(r"[\w-]+(/[\w-]+)?(\.md)?", file)
        if data is not None and file != "AGENTS.md":
            check_page(kb, file, data.decode())
    kb.assert_sound()

    kb.run("remove", docs)
    assert [file for file in tree(kb.wiki) if "/" in file] == []
    assert kb.rescued() == []


def check_page(kb, file, text):
    assert not CONTROL.search(text), file
    markers = re.findall(r"<!-- openkbd:(\w+)", text)
    record = ["properties"] * file.startswith("summaries/")
    assert markers == ([] if file == "log.md" else ["begin", *record, "end"]), file
    if file.startswith("sources/"):  # it quotes its original
        return
    if "/" in file:
        _, front, _ = text.split("---", 2)  # as naive readers do
        fields = yaml.safe_load(front)
        assert len(fields) == len(front.strip().splitlines()), file
        assert isinstance(fields["description"], str), file
        assert len(re.findall(r"^# ", text, re.M)) == 1, file
    assert all(map(kb.has, LINK.findall(text))), file
    outside_code = re.sub(r"(?<!\\)`[^`\n]+`", "", re.sub(r"<!-- openkbd:.*-->", "", text))
    assert "<" not in outside_code, file
    assert "[[" not in LINK.sub("", text), file
