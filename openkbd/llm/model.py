"""One run's use of a model: cached, validated, retried, paid for and counted."""

import contextlib
import functools
import hashlib
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from openkbd.errors import Blocked, OpenkbdError
from openkbd.kb.digest import estimate_tokens
from openkbd.kb.layout import CACHE, ENV_FILE, Layout
from openkbd.kb.settings import Settings
from openkbd.llm.address import resolve
from openkbd.llm.budget import Budget, OverBudget
from openkbd.llm.endpoint import Allowance, Endpoint, Rejected, shared_endpoint
from openkbd.llm.prompt_settings import REPLY_TOKENS, PromptSettings
from openkbd.llm.question import BadReply, Question, Truncated
from openkbd.llm.transport import Completion, Request, Usage
from openkbd.text.tokens import cautious_tokens
from openkbd.threads import Threads

T = TypeVar("T")
Pay = Callable[[int], None]  # is told a call's estimated tokens beforehand, and may raise

ATTEMPTS = 3
# Under a budget, the tokens that a reply may take. A model's reasoning counts too.
LEAST_REPLY, MOST_REPLY = REPLY_TOKENS // 2, 8192
_TEMPLATE_TOKENS = 50  # what a server puts around the messages
_locks: weakref.WeakValueDictionary[str, threading.Condition] = weakref.WeakValueDictionary()
_guard = threading.Lock()


class ModelFailed(OpenkbdError):
    """The model works, but made nothing of this material."""


class Tally(Struct):
    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0


class _Cache:
    """Valid replies, by the hash of their request. It is disposable, so nothing here may fail."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._keeps = True

    def lock(self, key: str) -> threading.Condition:
        """Held while a request is under way, so that its twin waits for the same reply."""
        with _guard:
            return _locks.setdefault(key, threading.Condition())

    def stop_keeping(self) -> None:
        self._keeps = False

    def get(self, key: str) -> bytes | None:
        with contextlib.suppress(OSError):
            return (self._folder / key[:2] / key).read_bytes() if self._folder else None
        return None

    @contextlib.contextmanager
    def awaiting(self, key: str) -> Iterator[None]:
        """A reply is kept only if its place outlasts the call, as it does not a purge."""
        place = self._folder and self._folder / key[:2] / f"{key}.tmp"
        with contextlib.suppress(OSError):
            if place:
                place.parent.parent.mkdir(exist_ok=True)
                place.parent.mkdir(exist_ok=True)
                place.touch()
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                if place:
                    place.unlink()

    def put(self, key: str, reply: bytes) -> None:
        if self._folder is not None and self._keeps:
            path = self._folder / key[:2] / key
            with contextlib.suppress(OSError):
                with path.with_suffix(".tmp").open("r+b") as place:
                    place.write(reply)
                    place.truncate()
                os.replace(path.with_suffix(".tmp"), path)


class Model:
    """`ask` may be called from any thread."""

    def __init__(
        self, name: str, settings: Settings, layout: Layout | None, budget: Budget | None = None
    ) -> None:
        self.prompt_settings = PromptSettings.load(name, settings, layout)
        self.tasks = Threads(settings.model_concurrency)
        self.subtasks = Threads(settings.model_concurrency)  # for tasks to wait on
        self._settings = settings
        self._budget = budget or Budget(None)
        self._thinks_long = False
        self._surprise = 1.0  # the most that the server has counted for a token that we expected
        self._env_file = layout.path(ENV_FILE) if layout else None
        self._cache = _Cache(layout.path(CACHE) if layout else None)
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._endpoint: Endpoint | None = None
        self._blockage: Blocked | None = None
        self._tally = Tally()

    def ask(self, question: Question[T], pay: Pay) -> T:
        request = msgspec.json.encode([self.prompt_settings.model, question.request()])
        key = hashlib.sha256(request).hexdigest()
        with self._cache.lock(key), self._cache.awaiting(key):
            if cached := self._cache.get(key):
                with contextlib.suppress(BadReply):  # a power cut may have torn it
                    return question.answer(cached.decode(errors="replace"))
            complaint = None
            for _ in range(ATTEMPTS):
                pay(question.tokens)
                try:
                    reply = self._call(question, complaint)
                    answer = question.answer(reply)
                except BadReply as bad:
                    complaint = bad
                else:
                    self._cache.put(key, reply.encode())
                    return answer
        raise ModelFailed(
            f"the model's reply {complaint}, {ATTEMPTS} times; retry it, or try another model"
        )

    def cancel(self) -> None:
        """Calls under way still reach the cache."""
        self._cancelled.set()

    def stop_caching(self) -> None:
        """For a purge: the calls that wait their turn may hold the document's words."""
        self._cache.stop_keeping()

    def take_tally(self) -> Tally:
        with self._lock:
            tally, self._tally = self._tally, Tally()
        return tally

    def _call(self, question: Question[T], complaint: BadReply | None) -> str:
        self._check_blockage()
        try:
            return self._call_within_budget(question, complaint)
        except Blocked as blockage:
            self._blockage = blockage
            raise

    def _check_blockage(self) -> None:
        if self._blockage is not None:
            raise type(self._blockage)(str(self._blockage))

    def _call_within_budget(self, question: Question[T], complaint: BadReply | None) -> str:
        if self._budget.limit == math.inf:
            return self._complete(question, complaint, None)
        expected, at_worst = _prompt_tokens(question.request(complaint))
        least = expected + LEAST_REPLY
        if self._budget.is_daily and least > self._budget.limit:  # it would wait for ever
            raise ModelFailed(
                f"a call of {least:,} tokens is more than a day's budget; raise that, or `retry` it"
            )
        wanted = self._reply_room(expected)
        with self._budget.hold(least, at_worst + wanted) as held:
            self._check_blockage()
            prompt = min(at_worst, math.ceil(expected * self._surprise))
            if (cap := min(wanted, held - prompt)) >= LEAST_REPLY:
                allowance = Allowance(cap, functools.partial(self._forfeit, prompt + cap))
                try:
                    return self._complete(question, complaint, allowance)
                except Truncated:
                    if cap == wanted:
                        self._thinks_long = True
                        raise
            self._blockage = OverBudget("the token budget leaves too little for the reply")
            raise self._blockage

    def _forfeit(self, tokens: int) -> None:
        """A provider may bill for a call that we gave up on, and never says how much."""
        if not self._connect().address.is_local:
            self._budget.forfeit(tokens)

    def _reply_room(self, prompt: int) -> int:
        if self._thinks_long and not self._connect().address.is_local:
            return 2 * MOST_REPLY  # not at first, since older models refuse such a cap
        return min(MOST_REPLY, max(REPLY_TOKENS, self.prompt_settings.context - prompt))

    def _complete(
        self, question: Question[T], complaint: BadReply | None, allowance: Allowance | None
    ) -> str:
        endpoint, request = self._connect(), question.request(complaint)
        try:
            completion = endpoint.complete(request, question.probe(), allowance, self._cancelled)
        except Rejected as rejection:
            self._count(question.probe(), rejection.probed, question.tokens)
            raise ModelFailed(
                f"the model's server did not take it ({rejection}); "
                "if it is too long, lower model_context, then retry"
            ) from None
        self._count(request, completion, question.tokens)
        _check_ending(completion)
        return endpoint.address.scrub(_text(completion))

    def _count(self, request: Request, completion: Completion, estimate: int) -> None:
        usage, (expected, _) = completion.usage or Usage(), _prompt_tokens(request)
        prompt = usage.prompt_tokens or expected
        reply = usage.completion_tokens or estimate_tokens(_text(completion))
        reply = max(reply, (usage.total_tokens or 0) - prompt)  # some count reasoning only there
        with self._lock:
            self._tally.calls += 1
            self._tally.prompt_tokens += prompt
            self._tally.reply_tokens += reply
            self._surprise = max(self._surprise, prompt / expected)
        self._budget.spend(prompt + reply, estimate=estimate)

    def _connect(self) -> Endpoint:
        """Not before the first call: what is cached needs neither a key nor a server."""
        with self._lock:
            if self._endpoint is None:
                address, given = resolve(self.prompt_settings.model, self._env_file), self._settings
                limits = (given.model_concurrency, given.model_timeout, given.model_patience)
                self._endpoint = shared_endpoint(address, *limits)
            return self._endpoint


def _prompt_tokens(request: Request) -> tuple[int, int]:
    """Return what a server is expected to count, and the most that any can: one for each byte."""
    text = "".join(message["content"] for message in request["messages"])
    schema = msgspec.json.encode(request["response_format"]).decode()
    expected = cautious_tokens(text) + estimate_tokens(schema)
    at_worst = len((text + schema).encode())
    return expected + _TEMPLATE_TOKENS, at_worst + _TEMPLATE_TOKENS


def _text(completion: Completion) -> str:
    return (completion.choices and completion.choices[0].message.content) or ""


def _check_ending(completion: Completion) -> None:
    for choice in (completion.choices or [])[:1]:
        if choice.finish_reason == "length":
            raise Truncated
        if choice.finish_reason == "content_filter" or choice.message.refusal:
            raise BadReply("was a refusal")
