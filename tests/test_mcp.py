"""`openkbd mcp`, through the SDK's own client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from openkbd.mcp import PART_SIZE
from tests.harness import OPENKBD, PATIENCE, note, write
from tests.readonly import without_write_permission


def converse(kb, conversation, prefix=()):
    async def session():
        command, *arguments = [*prefix, OPENKBD, "--kb-dir", str(kb.root), "mcp"]
        server = StdioServerParameters(command=command, args=arguments, env=kb.processes.env)
        async with Client(server, read_timeout_seconds=PATIENCE) as client:
            await conversation(client)

    asyncio.run(session())


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_an_agent_searches_reads_lists_and_sees_changes(kb):
    documents = {"a.md": note(0), "b.md": note(12), os.fsdecode(b"caf\xe9.md"): ""}
    kb.run("add", write(kb.raw, documents), expect=1)

    async def conversation(client):
        tools = (await client.list_tools()).tools
        names = ["ask", "search", "read_page", "list_pages", "list", "show", "topics", "status"]
        assert [tool.name for tool in tools] == names
        assert all(tool.annotations.read_only_hint for tool in tools)

        (hit,) = (await answer(client, "search", query='tidal "power', limit=1))["results"]
        assert (hit["page"], hit["title"]) == ("concepts/tidal-power.md", "Tidal power")
        links = ("[[concepts/tidal-power|tides]]", "[[Tidal Power]]", "tidal-power#See also")
        for name in (hit["page"], "concepts/tidal-power", *links):
            page = await answer(client, "read_page", page=name)
            assert page["text"] == kb.page("concepts/tidal-power")
        assert "summaries/a.md" in [entry["page"] for entry in page["backlinks"]["pages"]]

        question = "How much did the cost of tidal power fall in trial 12?"
        asked = await answer(client, "ask", question=question, limit=1)
        assert asked == kb.json("ask", question, "--limit", 1)
        assert "In trial 12, the cost of tidal power fell by half." in asked["answer"]["text"]
        undated = await answer(client, "ask", question=question, since="2020")
        assert (undated["answer"], undated["passages"]) == (None, [])
        assert "2 documents with no date" in undated["warnings"][0]
        assert "ask a question" in await refusal(client, "ask", question=" ")
        assert (await answer(client, "search", query="tidel"))["suggestion"] == "tidal"

        listed = await answer(client, "list_pages", folder="sources", offset=1)
        second = {"page": "sources/b.md", "title": "Notes on tidal power"}
        assert listed == {"total": 2, "pages": [second]}
        listed = await answer(client, "list", format="MD", limit=1)
        assert (listed["total"], [found["name"] for found in listed["documents"]]) == (3, ["a"])
        undated = await answer(client, "search", query="tidal", since="2020")
        assert not undated["results"]
        assert "2 documents with no date" in undated["warnings"][0]
        status = await answer(client, "status")
        assert (status["counts"]["committed"], status["owner"]) == (2, None)
        assert "empty" in status["failures"][0]["reason"]

        kb.run("remove", "a", "b")
        assert await answer(client, "search", query="tidal") == {"results": []}

    converse(kb, conversation)


def test_long_pages_come_in_parts_and_bad_requests_get_a_reason(kb):
    kb.run("init")
    text = "A line of a long book.\n" * (PART_SIZE // 20)
    write(kb.root, {"wiki/long.md": text, "secret.md": "walrus"})
    (kb.wiki / "link.md").symlink_to(kb.root / "secret.md")

    async def conversation(client):
        parts = [await answer(client, "read_page", page="long", part=part) for part in (1, 2)]
        assert (parts[0]["parts"], parts[0]["text"] + parts[1]["text"]) == (2, text)
        assert "ends with part 2" in await refusal(client, "read_page", page="long", part=3)
        for page in ("nowhere", "../secret.md", str(kb.root / "secret.md"), "link", "\0", ""):
            assert "has no page" in await refusal(client, "read_page", page=page)
        assert "limit" in await refusal(client, "search", query="book", limit=0)

        (kb.state / "catalog.db").unlink()
        next((kb.state / "journal").glob("*.log")).write_bytes(b"damaged")
        assert "recover --salvage" in await refusal(client, "status")

    converse(kb, conversation)


def test_a_part_of_dense_text_is_within_a_clients_limit(kb):
    kb.run("init")
    texts = {"chinese": "潮汐是海水的涨落。\n" * 3000, "figures": "1,22,333\n" * 3300}
    write(kb.wiki, {f"{page}.md": text for page, text in texts.items()})

    async def conversation(client):
        for page, text in texts.items():
            parts = [
                (await answer(client, "read_page", page=page, part=n))["text"] for n in (1, 2, 3)
            ]
            assert "".join(parts) == text
            assert max(map(len, parts)) < 14_000  # at a token a character

    converse(kb, conversation)


def test_without_the_extra_it_says_what_to_install(kb):
    kb.run("init")
    without = "import sys; sys.modules['mcp'] = None; from openkbd.cli import main; main()"
    run = kb.processes.start(sys.executable, "-c", without, "--kb-dir", kb.root, "mcp").wait(2)
    assert "[mcp]" in run.stderr


def test_a_read_only_base_is_served_and_an_unreadable_page_is_named(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0)}))
    (write(kb.wiki, {"closed.md": "walrus"}) / "closed.md").chmod(0)

    async def conversation(client):
        found = await answer(client, "search", query="trial")
        assert [hit["page"] for hit in found["results"]] == ["sources/a.md"]
        assert "wiki/closed.md was not searched" in found["warnings"][0]
        assert (await answer(client, "read_page", page="a"))["backlinks"]["total"] == 1
        assert (await answer(client, "list_pages", folder="sources"))["total"] == 1
        assert (await answer(client, "status"))["counts"]["committed"] == 1
        assert "make it readable" in await refusal(client, "read_page", page="closed")

    converse(kb, conversation, without_write_permission(kb.root))
