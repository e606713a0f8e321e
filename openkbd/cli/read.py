"""Commands for reading the wiki: ask, search, the browser view, and the server for agents."""

import importlib.util
import os
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from openkbd import defaults
from openkbd.cli.context import Context, json_option
from openkbd.cli.options import COUNT, with_filters
from openkbd.cli.output import say, short_path, show, show_json, write
from openkbd.errors import missing_extra

if TYPE_CHECKING:
    from openkbd.kb.layout import Layout

commands = click.Group()

_DASHED_WORDS = re.compile(r"-(?:[^=\s]*\s|\d)")


class _Asking(click.Command):
    """A question may start with a dash, as "--force does what?" does. A lone flag is a mistake."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # With a space before it, it is no option. `ask` drops the space.
        given = [f" {arg}" if _DASHED_WORDS.match(arg) else arg for arg in args]
        return super().parse_args(ctx, given)


@commands.command(cls=_Asking)
@click.argument("question", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=1, max=defaults.MOST_PASSAGES),
    default=defaults.ASK_LIMIT,
    metavar="N",
    help=f"Show at most N passages. Default: {defaults.ASK_LIMIT}.",
)
@click.option("--model", metavar="NAME", help="Have it write the answer. Default: none, a quote.")
@click.option("--token-budget", type=COUNT, metavar="N", help="Let the model use at most N.")
@with_filters
@json_option
@click.pass_obj
def ask(context: Context, /, question: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Answer a question from the documents, and show the passages."""
    from openkbd.catalog.metadata import Filters
    from openkbd.cli.answers import answer_text
    from openkbd.cli.messages import Messages
    from openkbd.commands.ask import ask

    Messages()
    layout = context.layout()
    options = {name: flags.pop(name) for name in ("limit", "model", "token_budget")}
    result = ask(layout, " ".join(question), filters=Filters(**flags), **options).logged()
    if as_json:
        show_json(result)
    else:
        _show_styled(answer_text(result, _wiki_path(layout)))


# A query may start with a dash, as "--force" or "-40" does.
@commands.command(
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=1, max=10**9),
    default=defaults.SEARCH_LIMIT,
    metavar="N",
    help=f"Show at most N pages. Default: {defaults.SEARCH_LIMIT}.",
)
@click.option("--rescan", is_flag=True, help="First look at every page again.")
@with_filters
@json_option
@click.pass_obj
def search(
    context: Context,
    /,
    query: tuple[str, ...],
    limit: int,
    rescan: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the pages that hold all the words. Double quotes make a phrase."""
    from msgspec.structs import replace

    from openkbd.catalog.metadata import Filters
    from openkbd.cli.answers import hit_text
    from openkbd.cli.messages import Messages
    from openkbd.commands.read import search

    if query == ("-h",):  # as an option, it would also be taken out of "-hello"
        show(*click.get_current_context().get_help().splitlines())
        return
    Messages()
    layout = context.layout()
    filters = Filters(**flags)
    found = search(layout, " ".join(query), limit=limit, rescan=rescan, filters=filters)
    hits = replace(found, suggestion=None).logged()
    if as_json:
        show_json(hits)
    elif hits:
        _show_styled("\n".join(hit_text(hit, _wiki_path(layout)) for hit in hits))
    else:
        which = "document that passes the filters" if filters else "page"
        say(f"No {which} holds all of these words: {' '.join(query)}")  # shows a mistyped flag
    if found.suggestion:
        say(f"Did you mean: {found.suggestion}")


@commands.command()
@click.option(
    "--port",
    type=click.IntRange(min=0, max=65535),
    default=defaults.PORT,
    metavar="N",
    help=f"The port on 127.0.0.1, or 0 for any free one. Default: {defaults.PORT}.",
)
@click.option("--open", "open_browser", is_flag=True, help="Also open it in your browser.")
@click.option("--allow-changes", is_flag=True, help="Let it retry, remove, correct and take files.")
@click.pass_obj
def serve(context: Context, port: int, open_browser: bool, allow_changes: bool) -> None:
    """Show the wiki and the status in a browser, until stopped."""
    from openkbd.cli.messages import Messages
    from openkbd.serve.server import serve

    def on_ready(address: str, make_single_use: Callable[[], str]) -> None:
        context.signals.on_first(sys.exit)
        show(address)
        say("Open that address in a browser, and keep it to yourself. Ctrl-C stops the server.")
        if open_browser:
            click.launch(make_single_use())

    Messages()
    serve(context.layout(), port, on_ready, allow_changes=allow_changes)


@commands.command()
@click.pass_obj
def mcp(context: Context) -> None:
    """Let an agent search and read the wiki: an MCP server on stdin and stdout."""
    layout = context.layout()
    if importlib.util.find_spec("mcp") is None:
        raise missing_extra("the server for agents", "mcp")
    from openkbd.mcp import create_server

    create_server(layout).run()


def _wiki_path(layout: "Layout") -> str:
    from openkbd.kb.layout import WIKI

    return short_path(str(layout.path(WIKI)), os.getcwd())


def _show_styled(text: str) -> None:
    is_styled = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    write(sys.stdout, text if is_styled and not os.getenv("NO_COLOR") else click.unstyle(text))
