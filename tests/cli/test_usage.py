"""Finding the knowledge base, and refusing bad usage in one line."""

import pytest

from tests.harness import OPENKBD, note, tree, write


def refusal(run):
    assert run.stdout == ""
    (line,) = run.stderr.splitlines()
    assert line.startswith("error: ")
    return line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ad", "docs"], "'add'"),
        (["add"], "PATHS"),
        (["add", "docs", "nowhere"], "nowhere"),
        (["add", "docs", "--jobs", "0"], "jobs"),
        (["add", "docs", "--timeout", "nan"], "timeout"),
        (["status"], "openkbd init"),
    ],
)
def test_bad_usage_is_one_line_and_creates_nothing(kb, docs, arguments, cause):
    assert cause in refusal(kb.run(*arguments, expect=2))
    assert not kb.root.exists()


def test_a_refused_command_changes_nothing(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0)}))
    wiki, journal = tree(kb.wiki), tree(kb.state / "journal")
    write(docs, {"b.md": note(6)})

    assert "nobody" in refusal(kb.run("remove", "a", "nobody", expect=2))
    assert "own output" in refusal(kb.run("add", kb.wiki / "sources/a.md", expect=2))
    kb.configure("jbos = 2")
    assert "jbos" in refusal(kb.run("add", docs, expect=2))
    assert (tree(kb.wiki), tree(kb.state / "journal")) == (wiki, journal)


def test_the_base_is_the_flag_else_the_variable_else_the_nearest(kb, new_base, processes):
    def found(*arguments, **options):
        return processes.start(OPENKBD, *arguments, "status", "--json", **options).wait().json()

    assert "openkbd init" in refusal(processes.start(OPENKBD, "list").wait(2))
    kb.root.mkdir()
    processes.start(OPENKBD, "init", cwd=kb.root).wait()
    (other := new_base("other")).run("init")
    variable = {"OPENKB_DIR": str(other.root)}

    assert found(cwd=kb.raw)["path"] == str(kb.root)
    assert found(cwd=kb.raw, env=variable)["path"] == str(other.root)
    assert found("--kb-dir", kb.root, env=variable)["path"] == str(kb.root)
