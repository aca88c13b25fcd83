import Lean

/-!
A library's tactic may compile and run the value of an option, which can be a metaprogram. Only the
parser can tell an option from a named argument, so this part of the fence is here.
-/

open Lean

namespace Repl

/-- Literals, names, lists and records: nothing that calls a function of the writer's choice. -/
private partial def isPlain : Syntax → Bool
  | .atom _ text =>
    text.isEmpty || text.isNat || text.startsWith "\"" ||
      ["{", "}", "[", "]", "(", ")", "⟨", "⟩", ",", ":=", ".", "with", "+", "*", "^"].contains text
  | .node _ ``Parser.Term.app #[head, arguments] =>
    head.isOfKind ``Parser.Term.dotIdent && [`pos, `neg].contains head[1].getId && isPlain arguments
  | .node _ _ parts => parts.all isPlain
  | _ => true

private def isOption (stx : Syntax) : Bool :=
  stx.getKind matches .str _ "valConfigItem" ||
    (stx[1].isAtom && stx[1].getAtomVal.endsWith "config" && stx[2].isToken ":=")

def refuseComputedOptions (stx : Syntax) : CoreM Unit := do
  if (stx.find? fun node => isOption node && !isPlain node[3]).isSome then
    throwError "the value of a tactic's option may be run as code, so only a literal is allowed"

end Repl
