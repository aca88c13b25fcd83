import re

from agent.provers.interface import Language
from agent.provers.notation import Notation
from agent.provers.outline import Block, Rest, Step
from agent.source import Edit

LANGUAGE = Language(
    name="toy",
    title="Toy",
    suffix=".toy",
    trusts_compiler=False,
    proof_in=lambda code, statement: code.rpartition(":=")[2].strip(),
    block_tags=("toy",),
    holes=("sorry",),
    theorem_words=("theorem",),
    filler_words=frozenset(),
    identifier=re.compile(r"\w+"),
    claim=re.compile(r"(?P<label>(?!))"),
)


def outline(draft):
    def block():
        goals, slots = [], []
        while words and (word := words.pop()) != ")":
            if word != "(":
                goals.append(word)
                slots.append(Block(rest=Rest()))
            elif slots:
                slots[-1] = block()
        if goals in ([], ["sorry"]):
            return Block(rest=Rest())
        if len(goals) == 1 and re.fullmatch(r"auto|use_\w+", goals[0]):
            return Block((Step((goals[0],)),))
        return Block((Step((*goals, ""), tuple(slots)),))

    words = re.findall(r"\w+|[()]", draft)[::-1]
    return block()


class ToySyntax:
    async def outline(self, draft):
        return outline(draft)

    def render(self, block):
        if block.rest:
            return block.rest.proof or "sorry"
        (step,) = block.steps
        premises = zip(step.parts, step.slots, strict=False)
        return " ".join(f"{goal} ({self.render(slot)})" for goal, slot in premises) or step.text

    def place(self, site, proof):
        return Edit(site.start, site.end, proof or "sorry")


class ToyNotation(Notation):
    whole_file_column = "toy_statement"
    _command = re.compile(r"^(?:fact|false|slow|rule|theorem) ", re.MULTILINE)
    _theorem = re.compile(r"theorem (?P<name>\w+)")
    _hole = re.compile(r"\bsorry\b")
    _header_word = "fact"
    _imports = re.compile(r"(?!)")

    def likeness(self, header, statement):
        return bool(self._command.match(header))

    def _opaque(self, text):
        return []

    def _proof_start(self, code):
        return code.index(":=") + 2 if ":=" in code else len(code)

    def with_answer(self, text):
        return text

    def draft(self, proof, stub):
        return proof.strip()

    def file(self, header, statement, proof):
        return f"{header.rstrip()}\n{statement.removesuffix(' :=')} := {proof or 'sorry'}\n"
