import Repl.Checking.Evidence
import Repl.Checking.Goal
import Repl.Process.Hole

/-!
Counterexamples among small values. The kernel evaluates each local fact to `true` and the goal to
`false`, and what it evaluated is audited, so one that is found is real.
A fact that cannot be decided ends the search.
-/

open Lean Meta

namespace Repl

private def combinations (limit : Nat) (rest : α → MetaM (Array β)) (firsts : Array α) :
    MetaM (Array β) :=
  firsts.foldlM (init := #[]) fun found first => do
    if found.size ≥ limit then return found
    return found ++ (← rest first)

/-- Gives each fact, and the claim, its `Decidable` instance, where one serves for all values. To
find it anew for each value would take most of the search. -/
private partial def withDeciders (statement : Expr) : MetaM Expr := do
  let attach (claim : Expr) := do
    let type := mkApp (mkConst ``Decidable) claim
    let .some decidable ← trySynthInstance type | return claim
    return .app (mkLambda `decider .default type claim) decidable
  match statement.cleanupAnnotations with
  | .letE _ _ value body _ => withDeciders (body.instantiate1 value)
  | .forallE name domain body info => withLocalDecl name info domain fun x => do
    let domain ← if ← isProp domain then attach domain else pure domain
    return .forallE name domain ((← withDeciders (body.instantiate1 x)).abstract #[x]) info
  | claim => attach claim

private def evaluated (claim decidable : Expr) : MetaM (Option (Bool × Expr)) := do
  let decision := mkApp2 (mkConst ``Decidable.decide) claim decidable
  let some (.const result _) := kernelValue? (← getEnv) decision | return none
  unless result == ``true || result == ``false do return none
  let evaluation ← mkEqRefl (mkConst ``true)
  return (result == ``true, mkApp3 (mkConst ``of_decide_eq_true) claim decidable evaluation)

/-- The truth of a closed statement, with a term that holds its instance: its proof, if it is true. -/
private def decideByKernel (claim : Expr) : MetaM (Option (Bool × Expr)) := do
  if let .app (.lam _ type inner _) decidable := claim then
    if type == mkApp (mkConst ``Decidable) inner then
      if let some result ← evaluated inner decidable then return result
  let claim ← Core.betaReduce claim
  let some decidable ← synthInstance? (mkApp (mkConst ``Decidable) claim) | return none
  evaluated claim decidable

mutual

/-- Values of a type, no deeper than `size`. -/
private partial def values (size : Nat) (type : Expr) : MetaM (Array Expr) := do
  Core.checkInterrupted
  -- Before any unfolding, which would hide a fact from its `Decidable` instance.
  if ← isProp type then
    let some (true, proof) ← decideByKernel type | return #[]
    return #[proof]
  let type ← whnf type
  if type.isConstOf ``Nat then return (Array.range (size + 1)).map mkNatLit
  if type.isConstOf ``Int then
    return (Array.range (2 * size + 1)).map fun (n : Nat) =>
      toExpr (if n % 2 == 0 then -(n / 2 : Int) else (n / 2 : Int) + 1)
  if type.isConstOf ``String then return #["", "a", "b"].map mkStrLit
  if type.isProp then return #[mkConst ``True, mkConst ``False]
  if let .sort u := type then return if u.normalize == .succ .zero then #[mkConst ``Nat] else #[]
  if (← isClass? type).isSome then return (← synthInstance? type).toArray
  if let .forallE name domain range _ := type then
    if range.hasLooseBVars then return #[]
    let constants := (← values (min size 2) range).map (mkLambda name .default domain)
    let identity := mkLambda `x .default domain (.bvar 0)
    return if domain == range then constants.push identity else constants
  let .const name levels := type.getAppFn | return #[]
  let some family ← isInductive? name | return #[]
  if family.numIndices > 0 then return #[]
  family.ctors.toArray.flatMapM fun ctor => do
    let partly := mkAppN (.const ctor levels) type.getAppArgs
    if size == 0 && family.isRec && (← inferType partly).isForall then return #[]
    applications (if family.isRec then min (size - 1) 3 else size) partly

private partial def applications (size : Nat) (partly : Expr) : MetaM (Array Expr) := do
  let .forallE _ domain _ _ ← whnf (← inferType partly) | return #[partly]
  combinations 200 (applications size <| partly.app ·) (← values size domain)

end

private structure Found where
  /-- The values to show. -/
  chosen : Array (Name × Expr) := #[]
  /-- Every value, instance and proof that the refutation rests on. -/
  evidence : Array Expr := #[]

private partial def search (size : Nat) (statement : Expr) (found : Found) :
    MetaM (Option Found) := do
  Core.checkSystem "refute"
  match statement.cleanupAnnotations with
  | .letE _ _ value body _ => search size (body.instantiate1 value) found
  | .forallE name domain body info =>
    let shown := !info.isInstImplicit && !(← isProp domain)
    (← values size domain).findSomeM? fun value =>
      search size (body.instantiate1 value) {
        chosen := if shown then found.chosen.push (name, value) else found.chosen
        evidence := found.evidence.push value }
  | claim =>
    let some (false, decided) ← decideByKernel claim | return none
    return some { found with evidence := found.evidence.push decided }

/-- Tries ever larger values, until its heartbeats are spent. -/
def refute (goal : MVarId) : MetaM (Option String) := do
  let statement ← statementOf goal
  if statement.hasMVar || statement.hasFVar || (← isData goal) then return none
  -- Each type variable becomes `Nat`, so each universe has to be the one that `Nat` lives in.
  let mut inSort : CollectLevelParams.State := {}
  let mut rest := statement
  while rest.isForall do
    if let .sort u@(.param _) := rest.bindingDomain! then inSort := inSort.collect (.sort u)
    rest := rest.bindingBody!
  let universes := (collectLevelParams {} statement).params.toList
  let statement := statement.instantiateLevelParams universes <|
    universes.map fun u => if inSort.params.contains u then .succ .zero else .zero
  -- Most goals are true, so the search gets a small part of what a proof may take.
  withLCtx {} {} <| withTheReader Core.Context ({ · with maxHeartbeats := 8000 * 1000 }) do
    let statement ← withDeciders statement
    for size in [1, 2, 3, 6, 12, 50] do
      let some found ← search size statement {} | continue
      unless ← isSoundEvidence found.evidence do return none
      let shown ← found.chosen.mapM fun (name, value) => do
        return s!"{name.eraseMacroScopes} = {(← ppExpr value).pretty 1000}"
      return if shown.isEmpty then "it evaluates to false" else ", ".intercalate shown.toList
    return none

end Repl
