"""The models that one run uses, and the digests that they write for its slots."""

import contextlib
import functools

from openkbd.commit.slots import Slot
from openkbd.errors import Blocked, describe
from openkbd.kb.layout import Layout
from openkbd.kb.records import Run, Spent, today
from openkbd.kb.settings import load_settings
from openkbd.kb.stored import pack_digest
from openkbd.llm.budget import Budget, TaskBudget
from openkbd.llm.digest import compile_digest
from openkbd.llm.model import Model
from openkbd.prepare.job import Result, read_prepared


class Models:
    """A resumed run may use several, since each document keeps the one it was queued for."""

    def __init__(self, layout: Layout, run: Run, budget: Budget) -> None:
        self._layout = layout
        self._run = run
        self.budget = budget
        self._models: dict[str, Model] = {}
        self.tokens = 0  # spent, as the servers count them

    def get(self, name: str) -> Model:
        if name not in self._models:
            options = self._run.options
            width = options.model_concurrency if options.model else None
            try:
                settings = load_settings(self._layout, model=name, model_concurrency=width)
                self._models[name] = Model(name, settings, self._layout, self.budget)
            except OSError as error:
                raise Blocked(f"cannot read {error.filename}: {describe(error)}") from None
        return self._models[name]

    @property
    def latest(self) -> str | None:
        return next(reversed(self._models), None)

    def cost(self, slot: Slot) -> int:
        """Estimate a prepared slot's tokens."""
        tokens = slot.result.tokens if slot.result else 0
        return (
            self.get(slot.model).prompt_settings.cost(tokens) if slot.model and tokens else tokens
        )

    def digest(self, slot: Slot) -> None:
        """Start on a slot that is prepared."""
        assert slot.model is not None
        assert slot.output is not None
        assert slot.result is not None
        model, task_budget = self.get(slot.model), TaskBudget(self.budget, slot.reserved)
        slot.digesting = model.tasks.submit(
            functools.partial(_digest, model, slot.output, slot.result, task_budget)
        )

    def take_spending(self) -> list[Spent]:
        tallies = {name: model.take_tally() for name, model in self._models.items()}
        self.tokens += sum(tally.prompt_tokens + tally.reply_tokens for tally in tallies.values())
        return [
            Spent(self._run.run, name, today(), t.calls, t.prompt_tokens, t.reply_tokens)
            for name, t in tallies.items()
            if t.calls
        ]

    def stop_caching(self) -> None:
        for model in self._models.values():
            model.stop_caching()

    def cancel(self) -> None:
        for model in self._models.values():
            model.cancel()


def _digest(model: Model, output: str, result: Result, task_budget: TaskBudget) -> bytes:
    from openkbd.prepare.embedded import with_mentions

    with contextlib.suppress(FileNotFoundError):
        converted = read_prepared(output, result).content.converted()
        digest = compile_digest(model, converted, task_budget.pay)
        return pack_digest(with_mentions(digest, converted.markdown))
    raise Blocked("a prepared document has gone from staging; run `openkbd resume`")
