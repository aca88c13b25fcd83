import Repl.Audit.Operations
import Repl.Automation.Counterexample
import Repl.Automation.Profile

/-! The audit's questions about a theorem's statement. -/

open Lean Elab Meta Tactic

namespace Repl

/-- The named arguments that a definition's equations only hand on to itself, if at all. -/
private def ignoredBy (name : Name) : MetaM (Array String) := do
  -- Lean's own auxiliary definitions have no place, and no equations.
  if (placeOf? (← getEnv) name).isNone then return #[]
  let some equations ← getEqnsFor? name | return #[]
  let verdicts ← equations.mapM fun equation => do
    forallTelescope (← getConstInfo equation).type fun xs body => do
      let some (_, lhs, rhs) := body.eq? | return #[]
      let arguments := lhs.getAppArgs
      let conditions ← xs.mapM inferType
      let infos := (← getFunInfoNArgs lhs.getAppFn arguments.size).paramInfo
      (arguments.zip infos).mapIdxM fun index (x, info) => do
        unless x.isFVar && info.isExplicit && !info.isProp && !(← isType x) do return none
        let rest ← Core.transform rhs (pre := fun e => do
          let own := e.isAppOfArity name arguments.size && e.getArg! index == x
          return .continue (if own then mkAppN (mkConst `call) (e.getAppArgs.eraseIdx! index) else e))
        let read := (conditions.push rest).any (·.containsFVar x.fvarId!)
        if read then return none else return some (← x.fvarId!.getUserName)
  let arity := (verdicts[0]?.map (·.size)).getD 0
  return (Array.range arity).filterMap fun index => do
    let names ← verdicts.mapM (·[index]?.join)
    let named ← names.find? fun n => !n.hasMacroScopes && !n.toString.startsWith "_"
    return named.toString

private def reading (goal : MVarId) : TacticM Json := goal.withContext do
  let sectionVariables := (← readThe Term.Context).sectionVars
  let statement ← statementOf goal
  let variables ← (← visibleLocals).filterMapM fun decl => do
    let skipped := decl.userName.hasMacroScopes || decl.binderInfo.isInstImplicit
      || sectionVariables.contains decl.userName
    if skipped || (← isProp decl.type) then return none
    return some (json% {
      name: $(decl.userName.toString), type: $((← ppExpr decl.type).pretty 1000),
      implicit: $(decl.binderInfo.isImplicit), sort: $((← instantiateMVars decl.type).isSort) })
  let ignored ← (← reachedDefinitions statement.getUsedConstants).flatMapM fun name => do
    return (← ignoredBy name).map ((privateToUserName name).toString, ·)
  let mayBeVacuous ← withParts goal fun facts target =>
    return !facts.isEmpty && !target.isFalse && !target.isFVar
  return json% {
    variables: $variables, ignored: $ignored, mayBeVacuous: $mayBeVacuous,
    operations: $((← operations goal).map fun found => (found.kind, found.text)) }

private def proves (claim : Expr) (tactic : String) : TacticM Bool := withLCtx {} {} do
  let (_, goal) ← (← mkFreshExprMVar claim).mvarId!.intros
  let tactic ← (Text.of tactic "<audit>").parseTactics
  tryCatchRuntimeEx (List.isEmpty <$> Tactic.run goal (withoutRecover (evalTactic tactic)))
    fun _ => pure false

private def falsify (claim : Expr) : MetaM (Option String) := withLCtx {} {} do
  refute (← mkFreshExprMVar claim).mvarId!

def audit (question : String) (number : Nat) : TacticM Json := do
  let goal ← getMainGoal
  let operation : TacticM Operation := do
    let some found := (← operations goal)[number]? | throwError "unknown operation"
    return found
  match question with
  | "read" => reading goal
  | "safe" =>
    let { exact, vouched, .. } ← operation
    let safe ← proves vouched "omega" <||> proves vouched "simp_all" <||> proves exact "grind"
    return json% { safe: $safe }
  | "inexact" => return json% { values: $(← falsify (← operation).tested) }
  | "refute" =>
    let (claim, given) ← withParts goal fun facts target => do
      let (facts, target, given) ← inlined facts target
      -- A variable that no longer occurs may be of an empty type, which makes the theorem true.
      let inhabited ← (← visibleLocals).allM fun decl => isProp decl.type <||> do
        let .some witness ← trySynthInstance (← mkAppM ``Nonempty #[decl.type]) | return false
        isSoundEvidence #[witness]
      return (← closed facts target, if inhabited then given else #[])
    if given.isEmpty then return json% { values: $(← refute goal) }
    let values := (← falsify claim).map fun found =>
      ", ".intercalate (given.toList ++ if found.contains '=' then [found] else [])
    return json% { values: $values }
  | _ => throwError "unknown question {question}"

end Repl
