import Repl.Checking.Constant
import Repl.Checking.Goal

/-! What a goal offers to automation. -/

open Lean Elab Meta Tactic

namespace Repl

/-- A variable or a fact. -/
structure Local where
  /-- `none` if it cannot be named. -/
  name : Option String
  type : String
  /-- The constant at the head of its type. -/
  head : String
  isFact : Bool
  /-- Its type is an inductive type or predicate with this many constructors. -/
  constructors : Nat
  recursive : Bool
  inTarget : Bool
  /-- Its type's indices are not all variables, so `induction` needs them generalised. -/
  fixedIndices : Array String
  deriving ToJson

structure Call where
  function : String
  text : String
  recursive : Bool
  /-- Its value is an `Option` or a `Bool`. -/
  twoCases : Bool
  deriving ToJson

structure Premise where
  /-- Its name in the environment. -/
  constant : String
  name : String
  deriving ToJson

/-- `small ≤ large`, or `small < large`, in `Nat` or `Int`. -/
structure Inequality where
  small : String
  large : String
  strict : Bool
  type : String
  deriving ToJson

structure Profile where
  /-- The rest describes the goal after `intro` with these names. -/
  introduced : Array String
  target : String
  head : String
  locals : Array Local
  /-- The definitions that are worth unfolding, nearest first. -/
  definitions : Array String
  /-- The user's inductive predicates that it names. -/
  predicates : Array String
  calls : Array Call
  /-- The file's earlier theorems that share a constant with it, best first. -/
  premises : Array Premise
  /-- The numerals that it divides by. -/
  moduli : Array Nat
  /-- The sides of its non-linear products, and the base and exponent of its powers. -/
  products : Array (String × String)
  powers : Array (String × String)
  /-- Those among its facts, and the one that denies its target. -/
  inequalities : Array Inequality
  /-- The type of the witness that it asks for. -/
  witness : Option String
  deriving ToJson

private def print (e : Expr) : MetaM String := return (← ppExpr e).pretty 100000

private def headOf (e : Expr) : String :=
  if e.isForall then "∀" else (e.getAppFn.constName?.map toString).getD ""

def nameInScope (name : Name) : MetaM String :=
  toString <$> unresolveNameGlobalAvoidingLocals name

partial def introduce (goal : MVarId) (names : Array String) :
    MetaM (MVarId × Array String) := goal.withContext do
  let .forallE binder domain _ _ := (← instantiateMVars (← goal.getType)).cleanupAnnotations
    | return (goal, names)
  let base ← if binder.hasMacroScopes then pure (if ← isProp domain then `h else `x) else pure binder
  let context ← getLCtx
  let name := ([base, base.appendAfter "'", base.appendAfter "''"].find? (!context.usesUserName ·)).getD
    (context.getUnusedName base)
  introduce (← goal.intro name).2 (names.push name.toString)

private def describeLocal (target : Expr) (decl : LocalDecl) : MetaM Local := do
  let type ← instantiateMVars decl.type
  let reduced ← whnfR type
  let family ← reduced.getAppFn.constName?.bindM fun name => isInductive? name
  let env ← getEnv
  let family := family.filter (!isClass env ·.name)
  let indices := (family.map (reduced.getAppArgs.extract ·.numParams)).getD #[]
  let shadowed := ((← getLCtx).findFromUserName? decl.userName).any (·.fvarId != decl.fvarId)
  return {
    name := if decl.userName.hasMacroScopes || shadowed then none else decl.userName.toString
    type := ← print type
    head := headOf reduced
    isFact := ← isProp type
    constructors := (family.map (·.numCtors)).getD 0
    recursive := family.any (·.isRec)
    inTarget := target.containsFVar decl.fvarId
    fixedIndices := ← (indices.filter (!·.isFVar)).mapM print }

/-- A definition that somebody wrote, and whose body is in sight. -/
def isUnfoldable (name : Name) : MetaM Bool := do
  let env ← getEnv
  let some (.defnInfo info) := env.find? name | return false
  return !(privateToUserName name).isInternalDetail && !env.isProjectionFn name
    && !isAuxRecursor env name && !isNoConfusion env name && !(← isMatcher name)
    && !(← isInstance name) && !(← isProp info.type)
    && (info.type.getForallBody.isProp || !info.type.getForallBody.isSort)

/-- Lean's and Mathlib's own definitions come with lemmas, which serve better than unfolding. -/
def isUsers (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).all fun index => isUsersModule env env.header.modules[index.toNat]!.module

def reachedDefinitions (start : Array Name) : MetaM (Array Name) := do
  let env ← getEnv
  let mut queue := start
  let mut found := #[]
  for index in [0:400] do
    let some name := queue[index]? | break
    unless isUsers env name do continue
    if ← isUnfoldable name then found := found.push name
    if let some (.defnInfo info) := env.find? name then
      if isLocal env name then
        queue := queue ++ info.value.getUsedConstants.filter fun c => isLocal env c && !queue.contains c
  return found.take 12

private def premises (constants : Array Name) : MetaM (Array Premise) := do
  let env ← getEnv
  let weight (name : Name) := if isLocal env name then 20 else if isUsers env name then 5 else 1
  let mut scored := #[]
  for (name, info) in localConstants env do
    unless info.isTheorem && (placeOf? env name).isSome do continue
    let (shared, other) := info.type.getUsedConstants.partition constants.contains
    -- One that is all about other definitions of the file shares only the operators.
    if other.any (isLocal env) && !shared.any (isLocal env) then continue
    let (shared, other) := ((shared.map weight).sum, (other.map weight).sum)
    if shared > 0 then scored := scored.push (1000 * shared / (shared + other + 10), name)
  let best := scored.qsort fun a b => a.1 > b.1 || a.1 == b.1 && a.2.lt b.2
  (best.take 24).mapM fun (_, name) => return { constant := name.toString, name := ← nameInScope name }

/-- The applications outside binders, outermost first. -/
private partial def subterms (e : Expr) (found : Array Expr) : Array Expr :=
  if found.size > 2000 then found else match e with
  | .app .. =>
    if found.contains e then found
    else e.getAppArgs.foldl (fun found a => subterms a found)
      (if e.hasLooseBVars then found else found.push e)
  | .forallE _ a b _ | .lam _ a b _ => subterms b (subterms a found)
  | .mdata _ inner | .proj _ _ inner => subterms inner found
  | _ => found

private partial def inequalities (fact : Expr) : MetaM (Array Inequality) := do
  let one (type small large : Expr) (strict : Bool) : MetaM (Array Inequality) := do
    unless type.isConstOf ``Nat || type.isConstOf ``Int do return #[]
    return #[{ small := ← print small, large := ← print large, strict, type := ← print type }]
  match fact.cleanupAnnotations.getAppFnArgs with
  | (``And, #[a, b]) => return (← inequalities a) ++ (← inequalities b)
  | (``LE.le, #[type, _, a, b]) | (``GE.ge, #[type, _, b, a]) => one type a b false
  | (``LT.lt, #[type, _, a, b]) | (``GT.gt, #[type, _, b, a]) => one type a b true
  | (``Not, #[denied]) =>
    if denied.isAppOf ``And then return #[]
    return (← inequalities denied).map fun i =>
      { i with small := i.large, large := i.small, strict := !i.strict }
  | _ => return #[]

def profile (goal : MVarId) : MetaM Profile := do
  let (goal, introduced) ← introduce goal #[]
  goal.withContext do
  let target := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let decls ← visibleLocals
  let facts ← (← decls.filterM (isProp ·.type)).mapM (instantiateMVars ·.type)
  let statements := #[target] ++ facts
  let constants := (statements.flatMap (·.getUsedConstants)).toList.eraseDups.toArray
  let definitions ← reachedDefinitions constants
  let mut calls := #[]
  let mut moduli := #[]
  let mut products := #[]
  let mut powers := #[]
  for term in statements.foldl (fun found e => subterms e found) #[] do
    match term.getAppFnArgs with
    | (``HMod.hMod, #[_, _, _, _, _, divisor]) | (``Dvd.dvd, #[_, _, divisor, _]) =>
      moduli := moduli ++ divisor.nat?.toArray
    | (``HMul.hMul, #[_, _, _, _, a, b]) =>
      if a.hasFVar && b.hasFVar then products := products.push (← print a, ← print b)
    | (``HPow.hPow, #[_, _, _, _, a, b]) =>
      if term.hasFVar then powers := powers.push (← print a, ← print b)
    | (function, arguments) =>
      if arguments.any (·.isFVar) && (definitions.contains function
          || (← isUnfoldable function <&&> isRecursiveDefinition function)) then
        calls := calls.push {
          function := ← nameInScope function, text := ← print term
          recursive := ← isRecursiveDefinition function
          twoCases := ["Option", "Bool"].contains (headOf (← whnfR (← inferType term))) }
  let env ← getEnv
  let predicates ← (constants.filter fun c => isUsers env c && !isClass env c).filterM isInductivePredicate
  return {
    introduced, calls, moduli, products, powers
    target := ← print target
    head := headOf target
    inequalities := ← (#[mkNot target] ++ facts).flatMapM inequalities
    locals := ← decls.mapM (describeLocal target)
    definitions := ← definitions.mapM nameInScope
    predicates := ← predicates.mapM nameInScope
    premises := ← premises (constants ++ definitions)
    witness := ← if target.isAppOfArity ``Exists 2 then some <$> print target.appFn!.appArg!
      else pure none }

end Repl
