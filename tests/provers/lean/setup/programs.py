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
