"""The examples are the first wiki that a new user opens."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from tests.harness import OPENKBD, outcomes, tree

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.cold
def test_the_examples_make_a_linked_wiki_in_openkbs_layout(kb):
    originals = tree(EXAMPLES)
    assert outcomes(kb.json("add", EXAMPLES)) == dict.fromkeys(originals, "added")
    assert tree(EXAMPLES) == originals
    kb.assert_sound()

    pages = {
        f"{folder}/{path.stem}": path.read_text()
        for folder in ("summaries", "concepts", "entities")
        for path in (kb.wiki / folder).iterdir()
    }
    assert sorted(re.findall(r"^- \[\[(.+?)\]\]", kb.page("index"), re.M)) == sorted(pages)
    for page, text in pages.items():
        fields = yaml.safe_load(text.split("---\n")[1])
        assert fields["type"], page
        assert fields["description"], page
        links = set(re.findall(r"\[\[(.+?)(?:\|.*?)?\]\]", text))
        assert all(map(kb.has, links)), page
        if page.startswith("summaries/"):
            assert any(link.startswith(("concepts/", "entities/")) for link in links), page
        else:
            assert len(fields["sources"]) >= 2, page
            quoted = re.findall(r"^\*\*\[\[(.+?)\|", text, re.M)
            assert quoted, page
            assert {f"{source}.md" for source in quoted} <= set(fields["sources"]), page
            assert all(f"[[{page}|" in pages[source] for source in quoted), page

    assert "\n> Morse code is a way of writing" in pages["concepts/morse-code"]
    assert 'type: "Person"' in pages["entities/samuel-morse"]
    assert 'type: "Organization"' in pages["entities/western-union"]

    registry = json.loads((kb.root / ".openkb/hashes.json").read_text())
    assert sorted(entry["name"] for entry in registry.values()) == sorted(originals)
    assert all((kb.root / entry["source_path"]).exists() for entry in registry.values())


def test_the_readme_shows_the_answer_that_the_examples_give(kb):
    readme = (EXAMPLES.parent / "README.md").read_text()
    command, shown = re.search(r"```console\n\$ openkbd (.*?)\n(.*?)```", readme, re.S).groups()
    shutil.copytree(EXAMPLES, kb.processes.folder / "examples")
    kb.processes.start(OPENKBD, "--kb-dir", "demo", "add", "examples").wait()
    ask = kb.processes.start(OPENKBD, *shlex.split(command), env={"COLUMNS": "100"})
    assert ask.wait().stdout == shown
