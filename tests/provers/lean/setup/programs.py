"""Scripts that stand in for the programs of releases which are not installed."""


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{text}\n")
    path.chmod(0o755)
    return path


def release(root, version):
    """Its `lean`, which can say where and what it is."""
    about = f"Lean (version {version}, x86_64-unknown-linux-gnu, commit 8f9843a4a5fe, Release)"
    text = f'if [ "$1" = --version ]; then echo "{about}"; else echo "{root}"; fi'
    return program(root / "bin" / "lean", text)


def elan(home, *versions):
    """In `~/.elan/bin`, with these releases and no network."""
    for version in versions:
        release(home / "toolchains" / version, version)
    listing = "".join(f"leanprover/lean4:v{version}\\n" for version in versions)
    program(home / ".elan/bin/elan", f'[ "$1" = toolchain ] && printf "{listing}" || echo none')
    program(
        home / ".elan/bin/lean",
        f'lean="{home}/toolchains/$(grep -so "4[.][0-9.]*" lean-toolchain)/bin/lean"\n'
        '[ -x "$lean" ] && exec "$lean" "$@"\necho "error: no such toolchain"; exit 1',
    )
