"""Having a model answer a question, within the budgets, and accounting for what it used."""

import logging

from openkbd.catalog import snapshot
from openkbd.errors import describe
from openkbd.kb.layout import Layout
from openkbd.kb.records import Spent, today
from openkbd.kb.settings import Settings
from openkbd.llm.answer import Evidence, Prose, answer_question
from openkbd.llm.budget import Budget, OverBudget
from openkbd.llm.model import Model
from openkbd.protocol.requests import Request, SentRequest, left_requests

log = logging.getLogger(__name__)


def write_answer(
    layout: Layout, settings: Settings, question: str, evidence: list[Evidence], limit: int | None
) -> Prose:
    assert settings.model is not None
    budgets = {
        "--token-budget": Budget(limit),
        "`daily_token_budget`": Budget(settings.daily_token_budget, _spent_today(layout)),
    }
    name, budget = min(budgets.items(), key=lambda item: item[1].limit - item[1].spent)
    before = budget.spent
    model = Model(settings.model, settings, layout, budget)
    try:
        asked = answer_question(model.prompt_settings, question, evidence)
        return model.ask(asked, budget.overdraw)
    except OverBudget:
        left = max(0, budget.limit - before)
        raise OverBudget(
            f"this answer needs more than {name} leaves ({left:,} tokens); "
            "raise that, or lower --limit"
        ) from None
    finally:
        if (used := model.take_tally()).calls:
            counts = (used.calls, used.prompt_tokens, used.reply_tokens)
            _leave_for_the_owner(layout, settings, Spent(0, settings.model, today(), *counts))


def _spent_today(layout: Layout) -> int:
    left = [r.spent for r in left_requests(layout) if r.spent and r.spent.day == today()]
    journaled = snapshot.read(layout, lambda view: sum(view.catalog.runs.spent(today())[1:]))
    return journaled + sum(spent.prompt_tokens + spent.reply_tokens for spent in left)


def _leave_for_the_owner(layout: Layout, settings: Settings, spent: Spent) -> None:
    """An answer waits for no owner, and a base that is read-only still gives one."""
    try:
        SentRequest(layout, Request("ask", [], settings.run_options(), spent=spent)).leave()
    except OSError as error:
        log.warning("the tokens of this answer are not counted: %s", describe(error))
