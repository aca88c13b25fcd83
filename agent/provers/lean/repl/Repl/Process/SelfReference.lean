import Repl.Compatibility

/-!
A declaration is in scope in its own proof. Applied to its own variables it proves nothing, and
Lean would say so only at the end of the declaration.
-/

open Lean Meta

namespace Repl

private def isSelf (declaration : Option Name) (candidate : FVarId) : MetaM Bool :=
  return declaration.isSome && declarationOf? (← getLCtx) candidate == declaration

/-- The variables of a goal that is still the whole declaration. A pattern's are not among them. -/
def ownVariables? (declaration : Option Name) (goal : MVarId) : MetaM (Option (Array Expr)) :=
  goal.withContext do
    let context := (← getLCtx).decls.toList.filterMap id
    let some self ← context.findM? (isSelf declaration ·.fvarId) | return none
    let variables := context.filter (fun x => x.index > self.index && !x.isAuxDecl) |>.map (·.toExpr)
    let mut type ← instantiateMVars self.type
    for x in variables do
      let .forallE _ _ body _ := type.consumeMData | return none
      type := body.instantiate1 x
    let same := type.consumeMData == (← instantiateMVars (← goal.getType)).consumeMData
    return if same then some variables.toArray else none

def argumentsOf : Expr → Array Expr
  | .app f a => (argumentsOf f).push a
  | .mdata _ inner => argumentsOf inner
  | _ => #[]

def isCircular (declaration : Option Name) (own : Array Expr) (head : FVarId)
    (arguments : Array Expr) : MetaM Bool := do
  unless ← isSelf declaration head do return false
  forallBoundedTelescope (← head.getType) arguments.size fun parameters _ =>
    (parameters.zip arguments).zipIdx.allM fun ((parameter, argument), index) => do
      pure (own[index]? == some (← instantiateMVars argument).consumeMData) <||> isProof parameter

end Repl
