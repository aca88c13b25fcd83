"""Proofs, and only proofs, kept across runs in one SQLite file that several runs may share."""

import copy
import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from agent.graph.data import Named
from agent.provers.helper import Helper
from agent.provers.terms import Claim

SCHEMA_VERSION = 1
_BUSY_SECONDS = 2
_NAMES = TypeAdapter(tuple[str, ...])
_HELPERS = TypeAdapter(tuple[Helper, ...])
_CLAIM = TypeAdapter(Claim)
_MOST_CLAIMS = "40"


@dataclass(frozen=True)
class Lemma:
    """A stored proof with what it proves, to be shown to a model."""

    statement: str
    proof: str


class Store:
    """After any trouble with its file it warns once, leaves the file alone and knows nothing."""

    def __init__(self, path: Path | None, warn: Callable[[str], None]) -> None:
        self._path, self._warn = path, warn
        self._project = ""
        self._open: list[sqlite3.Connection] = []
        """The connection while there is one, shared with the views of `of_project`."""
        if path is None:
            return
        try:
            self._open.append(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None))
            self._prepare(self._open[0])
        except sqlite3.Error as error:
            self._abandon(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._open:
            self._open.pop().close()

    def of_project(self, folder: Path) -> Self:
        """The same proofs, with the library of that project alone."""
        view = copy.copy(self)
        view._project = folder.as_uri()
        return view

    def proofs(self, key: str) -> list[Named]:
        query = (
            "SELECT proof, names, coalesce(declarations, '[]') FROM proofs"
            " LEFT JOIN helpers USING (key, proof) WHERE key = ? ORDER BY proofs.rowid"
        )
        try:
            return [
                Named(str(proof), _NAMES.validate_json(names), _HELPERS.validate_json(helpers))
                for proof, names, helpers in self._execute(query, key)
            ]
        except ValidationError:
            self._abandon(sqlite3.DatabaseError("a row is damaged"))
            return []

    def add(self, key: str, proof: Named) -> None:
        # First, so that no other run finds the proof without them.
        if proof.helpers:
            row = key, proof.text, _HELPERS.dump_json(proof.helpers).decode()
            self._execute("INSERT OR REPLACE INTO helpers VALUES (?, ?, ?)", *row)
        row = key, proof.text, json.dumps(proof.names)
        self._execute("INSERT OR IGNORE INTO proofs (key, proof, names) VALUES (?, ?, ?)", *row)

    def describe(self, key: str, language: str, lemma: Lemma) -> None:
        """Put a stored proof into the library."""
        row = self._project, language, key, lemma.statement, lemma.proof
        self._execute("INSERT OR REPLACE INTO library VALUES (?, ?, ?, ?, ?)", *row)

    def lemmas(self, language: str, most: int) -> list[Lemma]:
        """The latest of the library. They go into prompts, so none is another project's."""
        query = (
            "SELECT library.statement, proof FROM library JOIN proofs USING (key, proof)"
            " WHERE project = ? AND library.language = ? ORDER BY library.rowid DESC LIMIT ?"
        )
        rows = self._execute(query, self._project, language, str(most))
        return [Lemma(str(statement), str(proof)) for statement, proof in rows]

    def claims(self, key: str) -> list[Claim]:
        """Those that were proved of one function, the oldest first. They are only hints."""
        query = "SELECT claim FROM claims WHERE key = ? ORDER BY rowid LIMIT ?"
        try:
            return [_CLAIM.validate_json(row[0]) for row in self._execute(query, key, _MOST_CLAIMS)]
        except ValidationError:
            self._abandon(sqlite3.DatabaseError("a row is damaged"))
            return []

    def add_claim(self, key: str, claim: Claim) -> None:
        row = key, _CLAIM.dump_json(claim).decode()
        self._execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", *row)

    def drop(self, key: str, proof: str) -> None:
        self._execute("DELETE FROM proofs WHERE key = ? AND proof = ?", key, proof)
        self._execute("DELETE FROM helpers WHERE key = ? AND proof = ?", key, proof)

    @staticmethod
    def _prepare(database: sqlite3.Connection) -> None:
        # A proof lost to a power cut is found again; a flush for each would stall the search.
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("BEGIN IMMEDIATE")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version == 0 and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute(
                "CREATE TABLE proofs (key TEXT NOT NULL, proof TEXT NOT NULL, "
                "names TEXT NOT NULL, language TEXT, statement TEXT, UNIQUE (key, proof))"
            )
            database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
        elif version != SCHEMA_VERSION:
            raise sqlite3.DatabaseError(f"it has version {version}, and we read {SCHEMA_VERSION}")
        # The statements that earlier releases kept in `proofs` name no project, and are not shown.
        database.execute(
            "CREATE TABLE IF NOT EXISTS library (project TEXT NOT NULL, language TEXT NOT NULL, "
            "key TEXT NOT NULL, statement TEXT NOT NULL, proof TEXT NOT NULL, "
            "UNIQUE (project, key, proof))"
        )
        database.execute(
            "CREATE TABLE IF NOT EXISTS helpers (key TEXT NOT NULL, proof TEXT NOT NULL, "
            "declarations TEXT NOT NULL, UNIQUE (key, proof))"
        )
        database.execute(
            "CREATE TABLE IF NOT EXISTS claims (key TEXT NOT NULL, claim TEXT NOT NULL, "
            "UNIQUE (key, claim))"
        )
        database.execute("COMMIT")

    def _execute(self, statement: str, *values: str) -> list[Any]:
        try:
            return self._open[0].execute(statement, values).fetchall() if self._open else []
        except sqlite3.Error as error:
            self._abandon(error)
            return []

    def _abandon(self, error: sqlite3.Error) -> None:
        self._warn(f"Cannot use the store {self._path} ({error}). Solving without it.")
        self.__exit__()
