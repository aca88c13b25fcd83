import pytest

from agent.errors import Unavailable
from agent.models.address import address_of
from agent.settings import Settings
from tests.scripted import Raw, refusal, scripted

pytestmark = pytest.mark.anyio

ACCOUNT = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gate: secret-gate",
}


@pytest.fixture(autouse=True)
def account(monkeypatch, no_real_server):
    for name, value in ACCOUNT.items():
        monkeypatch.setenv(name, value)


async def sent(sampling, server, **options):
    async with sampling(model="scripted", **options) as run:
        assert await run.texts(1) == ["ok"]
    return server.requests[-1]


@pytest.mark.parametrize("headers", ["X-Gate: secret-gate", "authorization: Bearer secret-other"])
async def test_a_server_named_by_its_url_gets_nothing_of_the_openai_account(
    sampling, monkeypatch, headers
):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)
    monkeypatch.setenv("MINE", "my-own-key")
    with scripted(lambda *_: "ok") as server:
        bare = await sent(sampling, server, base_url=server.url)
        named = await sent(sampling, server, base_url=server.url, api_key_env="MINE")
    assert "secret" not in str([bare.headers, named.headers])
    assert named.key == "my-own-key"


async def test_the_server_in_openai_base_url_gets_the_account(sampling, monkeypatch):
    with scripted(lambda *_: "ok") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        request = await sent(sampling, server)
    assert request.key == "secret-key"
    assert "secret-organisation" in request.headers.values()


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, "secret-key"),
        ("https://api.openai.com/v1/", "secret-key"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
    ],
)
def test_only_openai_itself_gets_the_key_by_its_address(url, key):
    assert address_of("m", Settings(base_url=url)).key == key


def test_a_named_variable_must_be_set_and_a_key_is_no_name():
    with pytest.raises(Unavailable, match="ABSENT_KEY"):
        address_of("m", Settings(api_key_env="ABSENT_KEY"))
    with pytest.raises(ValueError, match="name of the variable"):
        Settings(api_key_env="gsk_0123abcd")


async def test_a_server_that_wants_a_key_says_how_to_give_one(sampling):
    with (
        scripted(lambda *_: "ok", listing=refusal(401, "no key")) as server,
        pytest.raises(Unavailable, match="--api-key-env"),
    ):
        await sent(sampling, server, base_url=server.url)


async def test_a_key_that_may_not_list_models_is_still_used(sampling):
    def needs_a_message(request):
        return None if request.prompt else refusal(400, "messages: at least one is required")

    with scripted(lambda *_: "ok", listing=Raw(401, {}), quirk=needs_a_message) as server:
        await sent(sampling, server, base_url=server.url, api_key_env="OPENAI_API_KEY")
    assert server.calls == 1


async def test_an_api_version_in_the_address_goes_with_each_request(sampling):
    with scripted(lambda *_: "ok") as server:
        request = await sent(sampling, server, base_url=f"{server.url}?api-version=2024-10-21")
    assert request.path == "/v1/chat/completions?api-version=2024-10-21"
