"""One request to a model, through the `openai` SDK or LiteLLM. Retrying is the caller's job."""

import os
import re
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from openkbd.errors import Blocked, missing_extra
from openkbd.llm.address import Address

Request = dict[str, Any]  # the body of a chat completion, less the model
_Post = Callable[[Request], Coroutine[Any, Any, bytes | str]]

_NO_COMPLETION = "its answer is not a chat completion"
_QUOTED = 200  # characters of a server's message
_MESSAGE = re.compile(r'"message": ?"((?:[^"\\]|\\.)+)"')  # LiteLLM quotes the whole body


class Fault(Exception):
    """The request got no completion. With no status, it got no answer at all."""

    def __init__(self, text: str, status: int | None, retry_after: float | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after = retry_after


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Error(Struct):
    message: str | None = None
    code: int | str | None = None


class Choice(Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None
    error: _Error | str | None = None


class Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class Completion(Struct):
    choices: list[Choice] | None = None
    usage: Usage | None = None
    error: _Error | str | None = None


def connect(address: Address, timeout: float) -> Callable[[Request], Completion]:
    """The libraries' own timeouts are for each read, so a call is cancelled from outside."""
    import asyncio  # slow to load, and most runs need no model

    import openai

    from openkbd.loops import shared_loop

    post = (_litellm if address.needs_litellm else _openai)(address, timeout)
    loop = shared_loop("model")

    def send(request: Request) -> Completion:
        call = asyncio.run_coroutine_threadsafe(post(request), loop)
        try:
            return _checked(address, msgspec.json.decode(call.result(timeout), type=Completion))
        except msgspec.DecodeError:
            raise Fault(_NO_COMPLETION, 502) from None
        except (TimeoutError, openai.APITimeoutError):  # LiteLLM's errors derive from these too
            call.cancel()  # which closes the connection, so that the server stops too
            raise Fault(f"it gave no answer within {timeout:g} s", 408) from None
        except openai.APIConnectionError as error:
            raise Fault(_quoted(address, _network_cause(error) or error), None) from None
        except openai.APIError as error:
            if isinstance(error, openai.InternalServerError) and (cause := _network_cause(error)):
                raise Fault(_quoted(address, cause), None) from None
            raise _status_fault(address, error) from None

    return send


def _checked(address: Address, completion: Completion) -> Completion:
    """OpenRouter says 200 before its provider has answered, and then puts any error in the body."""
    choice = completion.choices[0] if completion.choices else Choice()
    error = completion.error or choice.error
    if not error and choice.finish_reason != "error":
        if completion.choices is None:
            raise Fault(_NO_COMPLETION, 502)
        return completion
    error = error if isinstance(error, _Error) else _Error(error)
    status = int(code) if re.fullmatch("[45][0-9][0-9]", code := str(error.code)) else 502
    said = _quoted(address, error.message or "it broke off its reply")
    raise _blockage(address, status, said, code) or Fault(f"status {status}: {said}", status)


def _openai(address: Address, timeout: float) -> _Post:
    import openai

    client = openai.AsyncOpenAI(
        base_url=address.url,
        api_key=address.key or "none",
        timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
        max_retries=0,
    )

    async def post(request: Request) -> bytes:
        # The typed method would spend more on its models than we spend on a document.
        body = {"model": address.model, **request}
        return await client.post("/chat/completions", body=body, cast_to=bytes)

    return post


def _litellm(address: Address, timeout: float) -> _Post:
    # Without these, importing it contacts GitHub and loads any .env that it can find.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    otherwise = f"name a model on an OpenAI-compatible server as openai/{address.model}"
    try:
        import litellm
    except ImportError:
        raise Blocked(f"{missing_extra(address.model, 'litellm')}, or {otherwise}") from None
    litellm.suppress_debug_info = True  # it would print to stdout
    litellm.disable_aiohttp_transport = True  # its sessions complain of being open at exit
    try:
        litellm.get_llm_provider(address.model)
    except litellm.BadRequestError:
        provider = address.model.partition("/")[0]
        raise Blocked(f"there is no provider {provider}; correct it, or {otherwise}") from None
    options = {"api_key": address.key, "api_base": address.url, "timeout": timeout}

    async def post(request: Request) -> str:
        reply = await litellm.acompletion(model=address.model, max_retries=0, **options, **request)
        return str(reply.model_dump_json(warnings=False))

    return post


def _network_cause(error: BaseException | None) -> OSError | None:
    """The innermost one says most. LiteLLM reports a failed connection as the server's error."""
    found = None
    while error is not None:
        found = error if isinstance(error, OSError) else found
        error = error.__cause__ or error.__context__
    return found


def _status_fault(address: Address, error: Any) -> Exception:
    status = getattr(error, "status_code", 500)
    said = _quoted(address, (isinstance(error.body, dict) and error.body.get("message")) or error)
    if blockage := _blockage(address, status, said, error.code, error.type):
        return blockage
    headers = getattr(error, "litellm_response_headers", None)
    headers = headers or getattr(getattr(error, "response", None), "headers", {})
    return Fault(f"status {status}: {said}", status, _retry_after(headers))


def _blockage(address: Address, status: int, said: str, *codes: object) -> Blocked | None:
    if status == 401:  # the message may quote a part of the key
        problem = "refused the key" if address.key else "needs a key"
        return Blocked(
            f"{address.server} {problem}; set {address.key_variable} here or in the base's .env"
        )
    if status == 402 or "insufficient_quota" in codes:
        return Blocked(f"the account at {address.server} is out of credit ({said}); top it up")
    if status == 404:
        return Blocked(
            f"{address.server} has no model {address.model} ({said}); check the name and the URL"
        )
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return seconds. The header holds either those or a date."""
    import urllib3

    try:
        return urllib3.Retry().parse_retry_after(headers.get("retry-after", ""))
    except (urllib3.exceptions.InvalidHeader, ValueError):  # or more digits than int() takes
        return None


def _quoted(address: Address, said: object) -> str:
    text = address.scrub(str(said))
    message = found[1] if (found := _MESSAGE.search(text)) else text
    return " ".join(message.split())[:_QUOTED].rstrip(".")
