"""Which server a run asks, and which of the user's secrets that server may have."""

import os
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from pydantic import HttpUrl, ValidationError

from agent.errors import BadInput, Unavailable
from agent.settings import Settings

_OPENAI = "https://api.openai.com/v1"
_OPENAI_KEY = "OPENAI_API_KEY"
_UNNAMED_KEY = (
    "Put its key in a variable, and name that with --api-key-env."
    f" {_OPENAI_KEY} goes only to OpenAI, or to the server in OPENAI_BASE_URL."
)


_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Address:
    url: str
    query: dict[str, str]
    """Azure's older addresses carry `api-version`."""
    key: str = field(repr=False)
    key_variable: str | None
    """Where the key comes from. None for a server that is given no key."""
    is_openai: bool
    """It is OpenAI, or the server that the user has put in its place by OPENAI_BASE_URL."""

    @property
    def shown(self) -> str:
        url = urlsplit(self.url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"

    @property
    def key_advice(self) -> str:
        return f"Set {self.key_variable} to a valid one." if self.key_variable else _UNNAMED_KEY


def address_of(model: str, settings: Settings, key: str | None = None) -> Address:
    """`key` is for a server whose key the caller has."""
    stand_in = os.environ.get("OPENAI_BASE_URL")
    named = settings.base_url or stand_in
    try:
        url, _, query = str(HttpUrl(named or _OPENAI)).partition("?")
    except ValidationError:
        raise BadInput("--base-url must be like http://localhost:8000/v1.") from None
    is_openai = not settings.base_url or any(
        (named or "").rstrip("/") == known.rstrip("/") for known in (_OPENAI, stand_in) if known
    )
    variable = settings.api_key_env or (_OPENAI_KEY if is_openai else None)
    if key is None:
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and settings.api_key_env:
            raise Unavailable(f"--api-key-env names {variable}, which is not set. Set it.")
    if not (named or key):
        raise Unavailable(f"To ask {model}, set {_OPENAI_KEY}, or give its server's --base-url.")
    if not (key.isascii() and key.isprintable()):
        raise Unavailable(f"{variable} has characters that no key has. Set it again.")
    return Address(url, dict(parse_qsl(query)), key, variable, is_openai)


def without_key(text: str, key: str, shortest: int = _SHORTEST_SECRET) -> str:
    """Local servers are given keys such as `x`, which answers hold by chance."""
    return text.replace(key, "[key]") if len(key) >= shortest else text


def account_headers() -> list[str]:
    """Those that the `openai` client fills from the environment, for any server."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = [line.partition(":")[0].strip() for line in custom if ":" in line]
    return ["OpenAI-Organization", "OpenAI-Project", *names]
