"""Mends what a theory says in passing: prose, formal comments, and commands that only print."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from agent.provers.interface import State
from agent.provers.isabelle.syntax.commands import Command
from agent.provers.isabelle.upgrading.old_syntax import with_latex
from agent.provers.isabelle.upgrading.records import Records
from agent.provers.isabelle.upgrading.steps import Step, commented_out

_ANTIQUOTATION = re.compile(
    r'@\{(?:[^}"\\]|"(?:[^"\\]|\\.)*+"|\\<open>(?>.*?\\<close>)|\\)*+\}'
    r"|\\<\^(?:term|prop|const|typ|theory|file)>\\<open>.*?\\<close>",
    re.DOTALL,
)
_OF_A_TERM = re.compile(r"(?<=\A@\{)(?:term|prop|const|typ|type|class|locale|theory)(?=[\s\"\\])")
_ONLY_PRINTS = re.compile(r"thm|term|typ|prop|find_\w+|print_\w+|\w+_deps|unused_thms")


async def mended_remark(records: Records, state: State, remark: Step) -> Step:
    """It has a `failure` if it still fails."""
    if isinstance(await records.runner.run(state, remark.text), State):
        return replace(remark, failure=None)
    if remark.command.kind.startswith("document"):
        remark = await _antiquotations(records, state, remark, or_as_text=True)
        if with_latex(remark.text) != remark.text and (said := records.news.cite("Raw LaTeX")):
            remark = remark.becoming(with_latex(remark.text), said)
        outcome = await records.runner.run(state, remark.text)
        return remark.after(outcome)
    remark, _ = await records.run(state, remark)
    if remark.failure and _ONLY_PRINTS.fullmatch(remark.name):
        error = remark.failure.message.partition("\n")[0]
        return commented_out([remark], f"{error}; the command only prints")[0]
    return remark


def with_citations_mended(remark: Step, citable: Collection[str]) -> Step:
    """A build looks each one up in the session's bibliography, and a stepper does not."""

    def mended(citation: re.Match[str]) -> str:
        names = [name.strip('"') for name in re.split(r"\s+and\s+", citation[1].strip())]
        if all(name in citable for name in names):
            return citation[0]
        names = [part.strip() for name in names for part in name.split(",")]
        if all(name in citable for name in names):
            return "@{cite " + " and ".join(f'"{name}"' for name in names) + "}"
        return f"\\cite{{{','.join(names)}}}"

    text = re.sub(r"@\{cite\s+([^\[\\}]+)\}", mended, remark.text)
    evidence = "the session's bibliography has no entry of this name"
    return remark if text == remark.text else remark.becoming(text, evidence)


def comments_of(text: str, step: Step) -> Iterator[Step]:
    """The formal ones that follow its commands, if they have an antiquotation."""
    for inner in step.walk():
        for token in inner.command.tokens:
            if token.code == "f" and token.start >= inner.command.end and "@{" in token.text:
                command = Command("document", "comment", (token,), token.start, token.end)
                yield Step(command, text[token.start : token.end], None)


async def mended_comment(records: Records, state: State, comment: Step) -> Step:
    """`state` may lack the local names that it uses, so an error is for the build to confirm."""
    return await _antiquotations(records, state, comment, or_as_text=False)


async def _antiquotations(records: Records, state: State, prose: Step, or_as_text: bool) -> Step:
    for found in reversed([*_ANTIQUOTATION.finditer(prose.text)]):
        new, outcome = await records.run(state, replace(prose, text=found[0]))
        if or_as_text and not isinstance(outcome, State) and _OF_A_TERM.search(found[0]):
            error = outcome.message.partition("\n")[0]
            evidence = f"{error}; the document still shows these words"
            printed = prose.becoming(_OF_A_TERM.sub("text", found[0]), evidence)
            new, outcome = await records.run(state, printed)
        if isinstance(outcome, State):
            text = prose.text[: found.start()] + new.text + prose.text[found.end() :]
            prose = replace(prose, text=text, evidence=new.evidence)
    return prose
