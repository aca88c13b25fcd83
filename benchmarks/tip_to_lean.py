"""Translates the TIP problems from their Isabelle rendering to Lean, with their own datatypes.

    python benchmarks/tip_to_lean.py tip-prod.jsonl tip-prod-lean.jsonl

Each row has a whole file, as `file` and `text`. Names and equations stay as they are, in a
namespace that lets them hide Lean's own. `bool` becomes `Bool`, and a statement's variables get
the types that Isabelle infers for them. Text outside the little that TIP uses is an error.
"""

import argparse
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

Tree = tuple[str, tuple["Tree", ...]]
"""A type or a term: a head with its arguments."""

_BOOL: Tree = ("bool", ())
_TOKEN = re.compile(r"==>|=>|::|'?\w+|\S")
_ENDS = {")", ",", "=", "=>", "==>", "|", "then", "else", "of", ""}
_BUILT_IN = {
    "True": "bool",
    "False": "bool",
    "~": "bool => bool",
    "=": "'a => 'a => bool",
    "==>": "bool => bool => bool",
    "if": "bool => 'a => 'a => 'a",
}


class Reader:
    """Reads the text between two quotes."""

    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]

    def _takes(self, token: str) -> bool:
        return self._tokens[-1] == token and self._tokens.pop() == token

    def _before(self, token: str, tree: Tree) -> Tree:
        if not self._takes(token):
            raise ValueError(f"expected {token or 'the end'}, and found {self._tokens[-1]}")
        return tree

    def whole_type(self) -> Tree:
        return self._before("", self._type())

    def whole_term(self) -> Tree:
        return self._before("", self._term())

    def _type(self) -> Tree:
        if self._takes("("):
            types = [self._type()]
            while self._takes(","):
                types.append(self._type())
            self._before(")", _BOOL)
        else:
            types = [(self._tokens.pop(), ())]
        while self._tokens[-1] not in _ENDS:
            types = [(self._tokens.pop(), (*types,))]
        (found,) = types
        return ("=>", (found, self._type())) if self._takes("=>") else found

    def _term(self) -> Tree:
        if self._takes("if"):
            test = self._before("then", self._term())
            return "if", (test, self._before("else", self._term()), self._term())
        if self._takes("%"):
            self._before("(", _BOOL)
            variable = self._before("::", (self._tokens.pop(), ()))
            type_ = self._before("=>", self._before(")", self._type()))
            return "%", (variable, type_, self._term())
        if self._takes("case"):
            parts = [self._before("of", self._term())]
            while len(parts) == 1 or self._takes("|"):
                parts += [self._before("=>", self._term()), self._term()]
            return "case", (*parts,)
        head, arguments = self._atom()
        while self._tokens[-1] not in _ENDS:
            arguments += (self._atom(),)
        for operator in ("=", "==>"):
            if self._takes(operator):
                return operator, ((head, arguments), self._term())
        return head, arguments

    def _atom(self) -> Tree:
        return self._before(")", self._term()) if self._takes("(") else (self._tokens.pop(), ())


def _arrows(arguments: list[Tree], result: Tree) -> Tree:
    return ("=>", (arguments[0], _arrows(arguments[1:], result))) if arguments else result


def _type_variables(tree: Tree) -> Iterator[str]:
    yield from [tree[0]] if tree[0].startswith("'") else ()
    for argument in tree[1]:
        yield from _type_variables(argument)


@dataclass
class Inference:
    """The most general types of one statement's variables."""

    constants: dict[str, Tree]
    variables: dict[str, Tree] = field(default_factory=dict)
    _solved: dict[str, Tree] = field(default_factory=dict)
    _numbers: Iterator[int] = field(default_factory=count)

    def resolved(self, type_: Tree) -> Tree:
        head, arguments = type_
        if head in self._solved:
            return self.resolved(self._solved[head])
        return head, (*map(self.resolved, arguments),)

    def _fresh(self) -> Tree:
        return f"'{next(self._numbers)}", ()

    def _unify(self, a: Tree, b: Tree) -> None:
        a, b = sorted(map(self.resolved, (a, b)), key=lambda t: not re.match(r"'\d", t[0]))
        if a != b and re.match(r"'\d", a[0]):
            self._solved[a[0]] = b
        elif a[0] != b[0]:
            raise ValueError(f"{a[0]} is not {b[0]}")
        else:
            for x, y in zip(a[1], b[1], strict=True):
                self._unify(x, y)

    def _instance(self, type_: Tree, fresh: dict[str, Tree]) -> Tree:
        if type_[0].startswith("'"):
            return fresh.setdefault(type_[0], self._fresh())
        return type_[0], (*(self._instance(argument, fresh) for argument in type_[1]),)

    def type_of(self, term: Tree, bound: dict[str, Tree]) -> Tree:
        head, arguments = term
        result = self._fresh()
        if head == "%":
            (name, _), type_, body = arguments
            return "=>", (type_, self.type_of(body, bound | {name: type_}))
        if head == "case":
            for pattern, body in zip(arguments[1::2], arguments[2::2], strict=True):
                inner = bound | {name: self._fresh() for name, _ in pattern[1]}
                self._unify(self.type_of(arguments[0], bound), self.type_of(pattern, inner))
                self._unify(result, self.type_of(body, inner))
            return result
        if head in bound:
            function = bound[head]
        elif head in self.constants:
            function = self._instance(self.constants[head], {})
        else:
            function = self.variables.setdefault(head, self._fresh())
        self._unify(function, _arrows([self.type_of(x, bound) for x in arguments], result))
        return result


class Translation:
    """One theory, a command at a time."""

    def __init__(self) -> None:
        self._constants = {name: Reader(text).whole_type() for name, text in _BUILT_IN.items()}
        self._names = {"True": "true", "False": "false", "~": "not", "bool": "Bool"}

    def command(self, text: str) -> str:
        keyword, name = text.split()[:2]
        quoted = re.findall(r'"([^"]*)"', text)
        self._names = {key: lean for key, lean in self._names.items() if key[0] != "'"}
        if keyword == "datatype":
            return self._datatype(text.removeprefix(keyword).replace("print_theorems", ""))
        if keyword == "theorem":
            (statement,) = quoted
            return self._theorem(name, Reader(statement).whole_term())
        type_ = self._constants[name] = Reader(quoted[0]).whole_type()
        head = f"def {name}{self._binders('{}', type_)} : {self._text(type_, top=True)}"
        sides = [Reader(equation).whole_term()[1] for equation in quoted[1:]]
        if keyword == "definition":
            return f"{head} := {self._text(sides[0][1], top=True)}"
        rows = [
            f"  | {', '.join(self._text(p, top=True) for p in left[1])}"
            f" => {self._text(right, top=True)}"
            for left, right in sides
        ]
        return "\n".join([head, *rows])

    def _binders(self, brackets: str, *types: Tree) -> str:
        variables = dict.fromkeys(name for type_ in types for name in _type_variables(type_))
        self._names |= dict(zip(variables, "αβγδ", strict=False))
        names = " ".join(self._names[name] for name in variables)
        return f" {brackets[0]}{names} : Type{brackets[1]}" if names else ""

    def _datatype(self, text: str) -> str:
        left, right = text.split("=")
        type_ = Reader(left).whole_type()
        lines = [f"inductive {type_[0]}{self._binders('()', type_)} where"]
        for constructor in right.split("|"):
            name = constructor.split()[0]
            fields = [Reader(t).whole_type() for t in re.findall(r'"([^"]*)"', constructor)]
            self._constants[name] = _arrows(fields, type_)
            self._names[name] = f"{type_[0]}.{name}"
            lines.append(f"  | {name} : {self._text(self._constants[name], top=True)}")
        return "\n".join(lines)

    def _theorem(self, name: str, statement: Tree) -> str:
        inference = Inference(self._constants)
        inference.type_of(statement, {})
        types = {x: inference.resolved(type_) for x, type_ in inference.variables.items()}
        binders = self._binders("{}", *types.values())
        binders += "".join(f" ({x} : {self._text(t, top=True)})" for x, t in types.items())
        for number in count(1):
            if statement[0] != "==>":
                break
            premise, statement = statement[1]
            binders += f" (h{number} : {self._proposition(premise)})"
        return f"theorem {name}{binders} :\n    {self._proposition(statement)} := by\n  sorry"

    def _proposition(self, term: Tree) -> str:
        head, arguments = term
        if head == "~":
            return f"¬ {self._proposition(arguments[0])}"
        sides = arguments if head == "=" else (term, ("True", ()))
        return " = ".join(self._text(side, top=side[0] != "case") for side in sides)

    def _text(self, tree: Tree, top: bool = False) -> str:
        head, arguments = tree
        bare = [self._text(argument, top=True) for argument in arguments]
        if head == "=>":
            text = f"{self._text(arguments[0], top=arguments[0][0] != '=>')} → {bare[1]}"
        elif head == "if":
            text = "if {} then {} else {}".format(*bare)
        elif head == "%":
            text = "fun ({} : {}) => {}".format(*bare)
        elif head == "case":
            rows = (f" | {p} => {body}" for p, body in zip(bare[1::2], bare[2::2], strict=True))
            text = f"match {bare[0]} with{''.join(rows)}"
        else:
            text = " ".join([self._names.get(head, head), *map(self._text, arguments)])
        return text if top or not arguments else f"({text})"


def translated(theory: str) -> str:
    _, *commands, _ = re.split(r"\n\s*(?=(?:datatype|fun|definition|theorem|end)\b)", theory)
    parts = ["set_option autoImplicit false", "namespace Tip"]
    return "\n\n".join([*parts, *map(Translation().command, commands), "end Tip\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isabelle", type=Path)
    parser.add_argument("lean", type=Path)
    paths = parser.parse_args()
    with paths.lean.open("w", encoding="utf-8") as output:
        for row in map(json.loads, paths.isabelle.read_text("utf-8").splitlines()):
            name = Path(row["file"]).with_suffix(".lean").name
            line = {"file": name, "text": translated(row["text"])}
            print(json.dumps(line, ensure_ascii=False), file=output)


if __name__ == "__main__":
    main()
