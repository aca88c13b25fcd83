import Repl.Checking.Shape
import Repl.Compatibility

/-! What a goal is, for prompts and keys. -/

open Lean Meta

namespace Repl

structure Described where
  text : String
  /-- `none` if it shares an unknown with other goals. -/
  shape : Option Shape
  names : Array String
  deriving ToJson

def visibleLocals : MetaM (Array LocalDecl) :=
  return (← getLCtx).foldl (init := #[]) fun all decl =>
    if decl.isImplementationDetail then all else all.push decl

/-- The goal as one closed statement. -/
def statementOf (goal : MVarId) : MetaM Expr := goal.withContext do
  let locals := (← visibleLocals).map (·.toExpr)
  instantiateMVars (← mkForallFVars locals (← goal.getType) (usedLetOnly := false))

def describe (goal : MVarId) : MetaM Described := goal.withContext do
  let statement ← statementOf goal
  let closed := !statement.hasExprMVar && !statement.hasFVar
  return {
    text := (← ppGoal goal).pretty 100
    shape := ← if closed then some <$> shapeOf "goal" [statement] else pure none
    names := (← visibleLocals).map fun decl =>
      if decl.userName.hasMacroScopes then "_" else decl.userName.toString }

end Repl
