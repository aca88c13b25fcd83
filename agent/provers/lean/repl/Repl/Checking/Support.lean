import Repl.Checking.Constant
import Repl.Process.Step

/-! Reads the term that a step built, and refuses one that is circular or hides a hole. -/

open Lean Meta

namespace Repl

private structure Walk extends Support where
  seen : Std.HashSet Expr := {}

private partial def inspect (before : Capture) (trusting : Bool) (e : Expr) :
    StateRefT Walk MetaM Unit := do
  if (← get).seen.contains e then return
  modify fun support => { support with seen := support.seen.insert e }
  let go := inspect before trusting
  -- `simp` applies a lemma through a function of its own.
  let context ← getLCtx
  if e.isHeadBetaTarget && e.getAppFn.hasAnyFVar (declarationOf? context · |>.isSome) then
    return ← (e.getAppArgs.push e.headBeta).forM go
  if let .fvar head := e.getAppFn' then
    if ← isCircular before.termContext.declName? before.own head (argumentsOf e) then
      throwError "the step uses the theorem to prove itself"
    return ← (argumentsOf e).forM go
  match e with
  | .app f a => unless a == holeTag && f.isAppOf ``sorryAx do go f; go a
  | .lam _ type body _ | .forallE _ type body _ => go type; go body
  | .letE _ type value body _ => go type; go value; go body
  | .mdata _ inner | .proj _ _ inner => go inner
  | .mvar id =>
    if let some value ← getExprMVarAssignment? id then go (← instantiateMVars value)
    else if let some delayed ← getDelayedMVarAssignment? id then go (.mvar delayed.mvarIdPending)
    else unless before.metaState.mctx.decls.contains id do modify ({ · with unassigned := true })
  | .const name _ =>
    -- `stop`, and an `apply?` that finds nothing, leave one with no error.
    if name == ``sorryAx then throwError "the step leaves a `sorry`"
    if !trusting && (compiledBy? name).isSome then
      throwError "the step trusts compiled code, which needs --trust-compiler"
    if !isLocal (← getEnv) name then
      let holes ← importedHolesUnder name
      modify fun support => { support with uses := support.uses ++ holes }
    else if before.coreState.env.contains name then
      modify fun support => { support with uses := support.uses.push name.toString }
    else if let some value := (← getConstInfo name).value? (allowOpaque := true) then go value
  | _ => pure ()

def supportOf (before : Capture) (trusting : Bool) : MetaM Support := do
  let all : StateRefT Walk MetaM Unit := before.goals.forM fun goal =>
    goal.withContext (inspect before trusting (.mvar goal))
  return (← all.run {}).2.toSupport

end Repl
