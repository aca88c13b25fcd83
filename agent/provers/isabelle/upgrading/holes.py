"""Keeps a mended proof from resting on a hole that the author's did without."""

from collections import Counter
from collections.abc import Iterator

from agent.provers.interface import State
from agent.provers.isabelle.process.stepper import Oracle
from agent.provers.isabelle.upgrading.proofs import Block, Mender
from agent.provers.isabelle.upgrading.records import Records
from agent.provers.isabelle.upgrading.variants import cited


async def rests_on_new_hole(records: Records, stated: State, old: Block, new: Block) -> bool:
    """The old proof rested on what its steps that still run do, and on the facts that it names."""
    runner = records.runner
    assert stated.parent is not None

    async def under(proof: Block) -> set[Oracle]:
        with runner.watching_holes(stated) as holes:
            await Mender(records, Counter(), 0).block(stated, proof)
        return holes

    if not (holes := await under(new) - await under(old)):
        return False
    with runner.watching_holes(stated) as named:
        for fact in await runner.known(stated.parent, [*dict.fromkeys(_cited(old))]):
            await runner.run(
                stated.parent, f'lemma "PROP P ==> PROP P" using {fact} by - assumption'
            )
    return bool(holes - named)


def _cited(proof: Block) -> Iterator[str]:
    return (name for step in proof for inner in step.walk() for name in cited(inner.text))
