"""What a file's new proofs have done to the rest of it, and which of them is to blame."""

from collections.abc import Collection, Sequence

from agent.final_check import Refused, Verdict, judge
from agent.provers.interface import Document, Examination, Target


def damage(
    document: Document,
    checked: Examination,
    patched: Sequence[Target],
    trust_compiler: bool,
    helped: Collection[str] = (),
) -> dict[str, Verdict]:
    """A refusal for the proof above each declaration that the final check newly objects to.

    `helped` are the ids of the targets with helpers, which answer for those too.
    """
    original = document.examination
    before, after = (judge(file, original, trust_compiler) for file in (original, checked))
    # A bad proof takes what follows with it, and is refused on its own account.
    if any(not after.get(t.id) or isinstance(after[t.id], Refused) for t in patched):
        return {}

    targets = {target.id for target in document.targets}
    old, new = ({d.id: d for d in file.declarations} for file in (original, checked))
    blamed: dict[str, Verdict] = {}
    for id, verdict in after.items():
        # A helper can change what a statement below it means, also one that was refused anyway.
        changed = bool(helped) and id in old and id in new and old[id].meaning != new[id].meaning
        was_refused = id in targets or isinstance(before.get(id), Refused)
        if isinstance(verdict, Refused) and (changed or not was_refused):
            line = (new.get(id) or old[id]).line
            above = [t for t in patched if (new[t.id].line if id in new else t.line) <= line]
            reason = f"with it, {(new.get(id) or old[id]).name} is refused: {verdict.reasons[0]}"
            culprits = [t for t in above if changed and t.id in helped] or above or patched
            if id not in old:
                below = [t for t in patched if t.id in helped and new[t.id].line >= line]
                culprits = below[:1] or culprits
            blamed.setdefault(culprits[-1].id, Refused((reason,)))
    # Lines move with a patch, so a command that it broke is blamed on the first proof.
    if not blamed and len(checked.faults) > len(original.faults):
        reason = f"with it, a later command fails: {checked.faults[-1].message}"
        blamed[patched[0].id] = Refused((reason,))
    return blamed
