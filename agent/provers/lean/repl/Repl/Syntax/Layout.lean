import Repl.Syntax.Text

/-! Where the parser says that a command has its declarations, its proofs and its `sorry`s. -/

open Lean Parser

namespace Repl

/-- A stretch that a hole could replace. -/
structure Region where
  /-- `block` after `by` or `decreasing_by`; a `sorry` as `term` or `tactic`; any other `value`. -/
  kind : String
  /-- With its keyword, at which Lean reports unsolved goals. -/
  outer : Span
  inner : Span
  deriving ToJson

/-- A declaration as it is written. It need not have elaborated. -/
structure Written where
  span : Span
  /-- Where its modifiers start, after the doc comment. -/
  start : Nat
  keyword : String
  name : Option String
  /-- From `:=`, `where` or the first `|`. -/
  value : Option Span
  deriving ToJson

def isSorryTactic (stx : Syntax) : Bool :=
  stx.isOfKind ``Parser.Tactic.tacticSorry || stx.isOfKind ``Parser.Tactic.tacticAdmit

/-- Syntax that is stored or tested, and not run as a proof of this declaration. -/
private def isInert (stx : Syntax) : Bool :=
  stx.isQuot || stx.isOfKind ``Term.binderTactic || stx.isOfKind ``guardMsgsCmd

private def children (stx : Syntax) : Array Syntax :=
  if isInert stx then #[] else if stx.isOfKind choiceKind then #[stx[0]] else stx.getArgs

private def values (stx : Syntax) : Array Syntax :=
  match stx.getKind with
  | ``Command.declValSimple => #[stx[1]]
  | ``Term.anonymousCtor => stx[1].getSepArgs
  | ``Term.matchAlt | ``Term.structInstFieldDef | ``Term.letIdDecl => stx.getArgs.back?.toArray
  | _ => #[]

/-- Outer regions come before those inside them. -/
partial def regions (text : Text) (stx : Syntax) (found : Array Region := #[]) : Array Region :=
  Id.run do
    let some outer := text.span? stx | return found
    let mut found := found
    let kind := stx.getKind
    if kind == ``Term.byTactic || kind == ``Term.byTactic' || kind == ``Termination.decreasingBy then
      let inner := (text.span? stx[1]).getD (outer.2, outer.2)
      found := found.push { kind := "block", outer, inner }
    else if kind == ``Term.sorry then
      found := found.push { kind := "term", outer, inner := outer }
    else if isSorryTactic stx then
      found := found.push { kind := "tactic", outer, inner := outer }
    for value in values stx do
      if let some span := text.span? value then
        unless [``Term.byTactic, ``Term.sorry, ``Tactic.tacticSeq].contains value.getKind do
          found := found.push { kind := "value", outer := span, inner := span }
    return (children stx).foldl (fun found child => regions text child found) found

private def isValue (stx : Syntax) : Bool :=
  [``Command.declValSimple, ``Command.declValEqns, ``Command.whereStructInst].contains stx.getKind

/-- Any command that opens with modifiers counts, so `lemma` and users' own macros do. -/
partial def written (text : Text) (scope : Name) (stx : Syntax) : Array Written := Id.run do
  unless stx[0].isOfKind ``Command.declModifiers do
    return (children stx).flatMap (written text scope)
  let some span := text.span? stx | return #[]
  let body := mkNullNode (stx.getArgs.extract 1)
  let unlabelled := mkNullNode (stx[0].getArgs.extract 1 |>.push body)
  let name := (body.find? (·.isOfKind ``Command.declId)).map fun id =>
    let name := id[0].getId
    if rootNamespace.isPrefixOf name then name.replacePrefix rootNamespace .anonymous
    else scope ++ name
  return #[{
    span
    start := ((text.span? unlabelled).getD span).1
    keyword := ((body.find? (·.isAtom)).map (·.getAtomVal)).getD ""
    name := name.map toString
    value := (body.find? isValue).bind text.span? }]

end Repl
