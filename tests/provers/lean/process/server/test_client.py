import pytest

from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.server.client import open_server
from agent.provers.lean.process.server.messages import Positions, Severity
from agent.provers.lean.setup.project import Projects
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

TEXT = "theorem t (𝓤 : Nat) : 𝓤 = 2 := by sorry\nexample : False := 𝓥\n"


def test_positions_count_a_character_outside_the_basic_plane_twice():
    positions = Positions("a\n𝓤 b\n")
    assert positions.position(4) == {"line": 1, "character": 3}
    assert [positions.offset(positions.position(n)) for n in range(7)] == [*range(7)]
    assert positions.offset({"line": 0, "character": 9}) == 1


async def test_the_server_answers_by_offset_and_outlives_new_imports_and_a_kill(tmp_path):
    need(".lean")
    context = await Projects(print).context(Source(tmp_path / "T.lean", TEXT))
    async with open_server(sandboxed=False) as server:
        await server.edit(context, TEXT)
        errors = [d for d in await server.checked() if d.severity is Severity.ERROR]
        assert [TEXT[slice(*d.span)] for d in errors] == ["𝓥"]
        assert "𝓤 : Nat" in await server.hover(TEXT.rindex("𝓤"))
        assert not server.pending

        await server.edit(context, "import Init.Data.List\n#check 1")
        assert [d.message for d in await server.checked()] == ["1 : Nat"]

        server.processes()[-1].kill()
        with pytest.raises(Died):
            await server.checked()
        await server.edit(context, "#check 2")
        assert [d.message for d in await server.checked()] == ["2 : Nat"]
