import Repl.Automation.Library
import Repl.Syntax.Text

/-! Finds theorems by the words of their names or by a pattern, and prints declarations. -/

open Lean Meta Elab

namespace Repl

private def premisesAndConclusion : Expr → List Expr
  | e@(.forallE _ premise rest _) =>
    if rest.hasLooseBVars then [e] else premise :: premisesAndConclusion rest
  | e => [e]

/-- Each part of `a → b` is a pattern of its own. A variable stands for any term. -/
private def patternsIn (text : String) : TermElabM (List AbstractMVarsResult) := do
  if text.isEmpty then return []
  let stx ← parseWhole Parser.termParser.fn (Text.of text "<pattern>").input
  refuseComputedOptions stx
  let stx ← stx.replaceM fun part => do
    if part.isOfKind ``Parser.Term.syntheticHole then return some (mkHole part)
    let isVariable := part.isIdent && part.getId.isAtomic && !part.getId.isAnonymous
    unless isVariable && part.getId.toString.length ≤ 2 do return none
    return if (← resolveGlobalName part.getId).isEmpty then some (mkHole part) else none
  withLCtx {} #[] <| withoutModifyingState <| Term.withoutErrToSorry do
    let term ← Term.elabTerm stx none
    Term.synthesizeSyntheticMVars (postpone := .no) (ignoreStuckTC := true)
    (premisesAndConclusion (← instantiateMVars term)).mapM (abstractMVars ·)

private def occursIn (statement : Expr) (pattern : AbstractMVarsResult) : MetaM Bool :=
  forallTelescope statement fun binders conclusion => do
    (#[conclusion] ++ (← binders.mapM inferType)).anyM fun part => withNewMCtxDepth do
      let (_, _, term) ← openAbstractMVarsResult pattern
      return (← kabstract part term).hasLooseBVars

private def headOf : Expr → Expr
  | .lam _ _ body _ => headOf body
  | e => e

def signatureOf (name : Name) : MetaM String :=
  return (← PrettyPrinter.ppSignature name).fmt.pretty 100

/-- The shortest come first, since they are the most basic. -/
def search (words : Array String) (pattern : String) (most : Nat) : TermElabM (Array String) := do
  let words := words.map (·.toLower)
  let (env, patterns) := (← getEnv, ← patternsIn pattern)
  let needed ← (patterns.toArray.flatMap (headOf ·.expr |>.getUsedConstants)).filterM
    fun name => return !(← isInstance name)
  let own := env.constants.map₂.foldl (init := #[]) fun found name info =>
    if isWritten env name then found.push (name, info.type.getUsedConstants) else found
  let fitting := (own ++ (← index).theorems).filterMap fun (name, constants) => do
    guard (needed.all constants.contains)
    let text := name.toString.toLower
    guard (words.all (mentions text))
    return (text.length + if patterns.isEmpty then 0 else 4 * constants.size, name)
  let mut found := #[]
  for (_, name) in fitting.qsort (·.1 < ·.1) do
    if found.size == most then break
    Core.checkInterrupted
    if ← patterns.allM (occursIn (← getConstInfo name).type ·) then
      found := found.push (← signatureOf name)
  return found

/-- Empty if the name stands for no constant. -/
def declaration (text : String) : MetaM String := do
  let some name ← observing? (realizeGlobalConstNoOverloadCore text.toName) | return ""
  let signature ← signatureOf name
  match ← getConstInfo name with
  | .inductInfo info => return "\n| ".intercalate (signature :: (← info.ctors.mapM signatureOf))
  | .defnInfo _ =>
    let equations := (← observing? (getEqnsFor? name)).join.getD #[]
    let bodies ← equations.toList.mapM fun equation => do
      forallTelescope (← getConstInfo equation).type fun _ body => return toString (← ppExpr body)
    return "\n| ".intercalate (signature :: bodies)
  | _ => return signature

end Repl
