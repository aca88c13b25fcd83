"""A model behind an OpenAI-compatible server, through any of its three APIs."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import openai
from pydantic import ValidationError

from agent.errors import Unavailable
from agent.models.address import Address, account_headers, address_of, without_key
from agent.models.dialect import NO_TOOLS, Dialect
from agent.models.interface import Announce, Answer, Failing, Lost, Prompt, Reply, TooLong
from agent.models.messages import messages
from agent.models.plain_calls import as_one_text, without_tools
from agent.models.stream import read_body
from agent.models.tokens import fewest_tokens, likely_tokens, spoken, written
from agent.models.wire import Completion, Counts, Listing
from agent.settings import Settings

_BATCH = 16
_LISTING_SECONDS = 10
_LISTS_EVERY_NAME = {"vllm", "system", "library"}
"""The owners in the listings of vLLM, OpenAI and Ollama. Others take names that they omit."""
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|too long|max_model_len|input token(s exceed| count)"
    r"|maximum prompt length|reduce the length|model token limit|range of input length"
    r"|max_new_tokens",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(r"valid api key|api key not valid|credit balance", re.IGNORECASE)
_MALFORMED_CALL = re.compile(r"pars(e|ing) tool", re.IGNORECASE)
_QUIETLY_CHANGED = ("api", "echo", "include", "limit", "n", "store", "stream", "stream_options")
_PAST_THE_WINDOW = "the prompt and answer are past the model's window: set --context-tokens"
_SMALLEST_WINDOW = 4096
_NO_SUCH_MODEL = re.compile(
    r"model.{0,120}(not (exist|found)|not_found)|(invalid|unknown|valid) model", re.IGNORECASE
)


@asynccontextmanager
async def open_server(
    name: str, settings: Settings, announce: Announce, key: str | None = None
) -> AsyncIterator["Server"]:
    address = address_of(name, settings, key)
    key = address.key or "none"
    withheld: Any = {
        header: f"Bearer {key}" if header.lower() == "authorization" else openai.Omit()
        for header in (() if address.is_openai else account_headers())
    }
    async with openai.AsyncOpenAI(
        base_url=address.url,
        api_key=key,
        default_headers=withheld,
        default_query=address.query,
        # The sampler has the clock: a client that timed out would ask, and pay, again.
        timeout=openai.Timeout(None, connect=5),
    ) as client:
        server = Server(client, address, name, settings, announce)
        await server.greet()
        yield server


class Server:
    calls_tools = True
    """In plain text, once the server has refused them."""

    def __init__(
        self,
        client: openai.AsyncOpenAI,
        address: Address,
        name: str,
        settings: Settings,
        announce: Announce,
    ) -> None:
        self.batch = 1 if settings.api == "responses" else _BATCH
        self.context_tokens: int | None = None
        self._client, self._name, self._announce = client, name, announce
        self._address, self._place = address, address.shown
        self._dialect = Dialect(settings)
        self._has_answered = False
        self.refused_options: set[str] = set()

    async def greet(self) -> None:
        """Find a wrong address, key or name without paying for a call."""
        client = self._client.with_options(max_retries=0, timeout=_LISTING_SECONDS)
        try:
            response = await client.models.with_raw_response.list()
            listed = Listing.model_validate_json(response.content).data
        except openai.APIConnectionError:
            message = f"No model server answers at {self._place}. Start it, or correct --base-url."
            raise Unavailable(message) from None
        except openai.APIStatusError as error:
            # A key may be allowed to complete, and not to list.
            refused = error.status_code == 401 and "scope" not in error.message
            if _NO_ACCESS.search(self._said(error)):
                raise self._unavailable(error) from None
            if refused and not await self._takes_key(client):
                raise self._unavailable(error) from None
            return
        except ValidationError:
            return
        owners = {model.owned_by for model in listed}
        spellings = self._name.lower(), f"{self._name.lower()}:latest"
        ours = [model for model in listed if model.id.lower() in spellings]
        if not ours and owners & _LISTS_EVERY_NAME:
            names = self._without_key(", ".join(sorted(model.id for model in listed)[:20]))
            raise Unavailable(f"{self._place} has no model '{self._name}'. It has: {names}.")
        if len(ours or listed) == 1:
            self.context_tokens = (ours or listed)[0].window
        if "llamacpp" in owners:
            self.batch = 1  # It counts the tokens of one choice only.

    async def _takes_key(self, client: openai.AsyncOpenAI) -> bool:
        """Anthropic lists no model for a bearer key. A request with no message costs nothing."""
        if not self._address.key:
            return False
        try:
            await client.chat.completions.with_raw_response.create(model=self._name, messages=[])
        except openai.APIError as error:
            return isinstance(error, openai.APIStatusError) and error.status_code != 401
        return True

    async def complete(self, prompt: Prompt, samples: Sequence[int]) -> Reply:
        while len(samples) <= self.batch:
            if prompt.tools and self._dialect.api == "completions":
                prompt = replace(without_tools(prompt), text=as_one_text(prompt))
            elif not self._dialect.calls_tools:
                prompt = without_tools(prompt)
            parameters = self._dialect.parameters(prompt, len(samples))
            try:
                completion = await self._post(prompt, parameters)
            except openai.APIStatusError as error:
                self._recover(error, parameters)
            except Lost as lost:
                if _TOO_LONG.search(str(lost)):
                    raise TooLong(_PAST_THE_WINDOW) from None
                raise type(lost)(f"{self._place}: {self._in_brief(str(lost))}") from None
            except ValidationError:
                raise Lost(f"{self._place} sent something that is no completion") from None
            except Exception as error:
                # A body that breaks off raises the HTTP library's errors, not the client's.
                reason = f"the connection to {self._place} failed ({type(error).__name__})"
                raise Failing(reason) from None
            else:
                return self._reply(prompt, len(samples), completion)
        return Reply(())

    async def _post(self, prompt: Prompt, parameters: dict[str, Any]) -> Completion:
        client, api = self._client.with_streaming_response, self._dialect.api
        said: Any = messages(prompt, api, self._dialect.echoed)
        common: Any = {"model": self._name, "extra_body": parameters}
        request: Any
        if api == "chat":
            request = client.chat.completions.create(messages=said, **common)
        elif api == "responses":
            request = client.responses.create(input=said, **common)
        else:
            request = client.completions.create(prompt=prompt.text, **common)
        async with request as response:
            streamed = "text/event-stream" in response.headers.get("content-type", "")
            return await read_body(response.iter_bytes(), api, streamed, prompt.heard)

    def _recover(self, error: openai.APIStatusError, sent: dict[str, object]) -> None:
        """Return if the request is worth sending again, with what was learnt."""
        status, said = error.status_code, self._said(error)
        refused = status in (400, 422)
        if status == 413 or (refused and _TOO_LONG.search(f"{error.code} {said}")):
            self.refused_options |= {"answer_tokens", "context_tokens"}
            raise TooLong(_PAST_THE_WINDOW)
        if _MALFORMED_CALL.search(said):
            # The rest quotes the model, and says nothing of the request.
            raise Lost(f"{self._place} could not read the model's tool call") from None
        no_model = refused and _NO_SUCH_MODEL.search(said)
        # OpenAI answers 404 where a model has only the Responses API.
        elsewhere = status == 404 and "responses" in said.lower()
        # OpenRouter answers 404 where a model has no tools, and llama.cpp 500.
        toolless = status in (404, 500) and "tools" in sent and NO_TOOLS.search(said)
        name = None
        if elsewhere or toolless or (refused and not no_model):
            name = self._dialect.learn(sent, f"{error.param or ''} {said}")
            self.refused_options |= self._dialect.refused_options(f"{error.param or ''} {said}")
        if name is None:
            for_good = status in (401, 402, 403, 404) or error.code == "insufficient_quota"
            if not self._has_answered and (for_good or no_model or _NO_ACCESS.search(said)):
                raise self._unavailable(error) from None
            raise Failing(f"{self._place} answered {status}: {said}") from None
        if name in ("n", "api"):
            self.batch = 1
        if name == "tools":
            self._announce(f"{self._name} has no tool calls here, and makes them in plain text.")
        elif name not in _QUIETLY_CHANGED:
            self._announce(f"{self._name} refuses '{name}', which is left out from now on.")

    def _reply(self, prompt: Prompt, asked: int, completion: Completion) -> Reply:
        choices = completion.choices[:asked]
        if not choices:
            raise Lost(f"{self._place} sent no choice")
        self._has_answered = True
        if len(choices) < asked:
            self.batch = min(self.batch, len(choices))

        answers = tuple(self._blanked(choice.answer) for choice in choices)
        for choice in choices:
            self._dialect.reasoning_field = (
                choice.message.reasoning_field or self._dialect.reasoning_field
            )
            if choice.message.refusal or choice.finish_reason == "content_filter":
                self._announce(f"{self._name} has refused to answer, or its answer was filtered.")
        cut_off = [choice.finish_reason == "length" for choice in choices]
        needs_room = any(
            cut and _only_thinks(a.text) and not a.calls
            for cut, a in zip(cut_off, answers, strict=True)
        )
        usage = completion.usage or Counts()
        if usage.prompt_tokens and usage.prompt_tokens < fewest_tokens("\n".join(spoken(prompt))):
            # Ollama drops the oldest messages, of which the first has the theorem.
            self.context_tokens = max(_SMALLEST_WINDOW, usage.prompt_tokens)
            self._announce(
                f"{self._place} seems to cut prompts short. "
                "Give it a larger window, or set --context-tokens to the one that it has."
            )
        texts = [*map(written, answers)]
        spent = usage.completion_tokens
        # Some servers count one choice only, and some count nothing.
        if not spent or (len(choices) > 1 and spent < sum(map(fewest_tokens, texts))):
            spent = sum(min(prompt.answer_tokens, likely_tokens(text)) for text in texts)
        read = usage.prompt_tokens or likely_tokens(as_one_text(prompt))
        return Reply(
            answers, read, spent + usage.uncounted, usage.cached, usage.reasoning, needs_room
        )

    def _blanked(self, answer: Answer) -> Answer:
        blank = self._without_key
        calls = (replace(call, arguments=blank(call.arguments)) for call in answer.calls)
        text, reasoning = blank(answer.text), blank(answer.reasoning)
        return replace(answer, text=text, reasoning=reasoning, calls=(*calls,))

    def _unavailable(self, error: openai.APIStatusError) -> Unavailable:
        if error.status_code == 401:
            # Its own words may quote a part of the key.
            return Unavailable(f"{self._place} refuses the key. {self._address.key_advice}")
        return Unavailable(
            f"{self._place} will not run '{self._name}' "
            f"({error.status_code}: {self._said(error)}). Check --model, --api and --base-url."
        )

    def _said(self, error: openai.APIStatusError) -> str:
        if error.status_code == 401:
            return "the key is refused"
        body: Any = error.body
        if isinstance(body, list) and body and isinstance(body[0], dict):  # As Gemini sends it.
            body = body[0].get("error", body[0])
        if not isinstance(body, dict):
            return self._in_brief(str(body))
        # OpenRouter passes on the words of the provider behind it.
        upstream = body["metadata"].get("raw", "") if isinstance(body.get("metadata"), dict) else ""
        return self._in_brief(f"{body.get('message', body)} {upstream}")

    def _in_brief(self, text: str) -> str:
        return " ".join(self._without_key(text)[:400].split())

    def _without_key(self, text: str) -> str:
        return without_key(text, self._client.api_key)


def _only_thinks(text: str) -> bool:
    return not text.strip() or ("<think>" in text and "</think>" not in text)
