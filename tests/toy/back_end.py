import re
from contextlib import asynccontextmanager
from pathlib import Path

from agent.errors import BadInput
from agent.provers.back_end import BackEnd
from agent.provers.extent import Place
from tests.toy.checking import imports_of, read
from tests.toy.document import document_of
from tests.toy.syntax import LANGUAGE, ToyNotation
from tests.toy.upgrader import ToyUpgrader


class ToyProver:
    language = LANGUAGE

    @asynccontextmanager
    async def open(self, source, named=()):
        yield document_of(source, *read(source))

    async def prepare(self, source, line):
        pass

    async def abridged(self, source, asked):
        return None

    async def shortened(self, source, asked):
        theorems = re.finditer(r"(?m)^theorem (\w+).*", source.text)
        places = [Place(*found.span(), (found[1],), True) for found in theorems]
        last = asked.last_among(source, places)
        return source if last is None else source.cut(places[last].end + 1)

    async def examine(self, source, *, foreign=False):
        return read(source)[1]

    def statements(self, source):
        raise BadInput("The toy prover has no audit.")

    async def about(self, folder=None):
        return {"version": "Toy 1"}


class ToyBackEnd(BackEnd):
    language = LANGUAGE
    notation = ToyNotation()
    file_kind = "a toy file"
    templates = Path(__file__).with_name("templates")

    @asynccontextmanager
    async def start(self, settings, announce):
        yield ToyProver()

    @asynccontextmanager
    async def upgrader(self, project, prover, settings, announce):
        yield ToyUpgrader(project)

    def find(self):
        return Path(__file__)

    async def install(self, announce):
        return self.find()

    def imported_files(self, source, among):
        return among & {*imports_of(source)}

    def sources_under(self, source, settings):
        return {*imports_of(source)}
