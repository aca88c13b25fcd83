"""Makes a file with errors fit to import, with all of it that Lean can elaborate."""

from agent.provers.lean.upgrading.builder import Builder
from agent.provers.lean.upgrading.places import Places
from agent.provers.text import blanked
from agent.source import Edit, Source

_SILENT = "#guard_msgs (drop error, drop warning) in"
"""Lean then keeps a declaration with a hole where each error is."""
_LENIENT = "\nset_option warningAsError false\n"
_MOST_ROUNDS = 6


async def stand_in(source: Source, builder: Builder) -> Source | None:
    """A command that fails is silenced, and left out if it fails even so, as on a syntax error."""
    for _ in range(_MOST_ROUNDS):
        places = Places(source)
        said = places.complaints(verdict := await builder.check(source))
        is_strict = any(message.of_a_hole and message.is_error for message in verdict.messages)
        if is_strict and _LENIENT not in source.text:
            source = source.patched([Edit(places.body, places.body, _LENIENT)])
            continue
        if not (broken := {complaint.place for complaint in said if complaint.breaks}):
            return source
        if places.whole in broken:
            break
        if any(complaint.breaks and not complaint.in_proof for complaint in said):
            builder.stop_precompiling()
        source = source.patched(
            Edit(start, end, blanked(source.text[start:end]))
            if source.text.startswith(_SILENT, start)
            else Edit(start, start, _SILENT + "\n")
            for start, end in broken
        )
    return None
