import Repl.Checking.Goal

/-! A statement's natural subtractions and integer divisions, each with the claims that test it. -/

open Lean Meta

namespace Repl

/-- `target` under `facts`, closed over the variables that occur. Each fact stands right after its
last variable, so that a search for values gives up a bad choice early. -/
def closed (facts : Array Expr) (target : Expr) : MetaM Expr := do
  let assume (facts : Array Expr) (body : Expr) := facts.foldr (mkForall `h .default) body
  let (facts, body) ← (← getLCtx).foldrM (init := (facts, target)) fun decl (facts, body) => do
    let (own, earlier) := facts.partition (·.containsFVar decl.fvarId)
    let body := assume own body
    let needed := body.containsFVar decl.fvarId
    return (earlier, ← if needed then mkForallFVars #[decl.toExpr] body else pure body)
  return assume facts body

/-- The variable that a fact such as `∀ x, f x = 2 * x` defines, and its value. -/
private def defined? (fact : Expr) : MetaM (Option (Expr × Expr)) :=
  forallTelescope fact fun xs body => do
    let some (_, lhs, rhs) := body.eq? | return none
    let head := lhs.getAppFn
    unless head.isFVar && !xs.contains head && lhs.getAppArgs == xs do return none
    if rhs.containsFVar head.fvarId! then return none
    return some (head, ← mkLambdaFVars xs rhs)

/-- Puts in each variable that a fact defines: no search would guess it. Gives their values too. -/
partial def inlined (facts : Array Expr) (target : Expr) (shown : Array String := #[]) :
    MetaM (Array Expr × Expr × Array String) := do
  for (fact, index) in facts.zipIdx do
    let some (x, value) ← defined? fact | continue
    let put (e : Expr) := Core.betaReduce (e.replaceFVar x value)
    let (others, target) := (← (facts.eraseIdx! index).mapM (put ·), ← put target)
    if ← (others.push target).allM (isTypeCorrect ·) then
      return ← inlined others target (shown.push s!"{← ppExpr x} = {(← ppExpr value).pretty 1000}")
  return (facts, target, shown)

partial def conjuncts (fact : Expr) : Array Expr :=
  match fact.cleanupAnnotations.and? with
  | some (a, b) => conjuncts a ++ conjuncts b
  | none => #[fact.cleanupAnnotations]

/-- The decidable facts that bear on `target`, directly or through each other. -/
private def testable (facts : Array Expr) (target : Expr) : MetaM (Array Expr) := do
  let facts ← facts.filterM fun fact => do
    -- Mathlib decides these classically, which does not evaluate.
    if fact.getUsedConstants.any [`Real, `Complex].contains then return false
    return (← trySynthInstance (mkApp (mkConst ``Decidable) fact)) matches .some _
  let mut reached := collectFVars {} target
  let bears (reached : CollectFVars.State) (fact : Expr) := fact.hasAnyFVar reached.fvarSet.contains
  for _ in facts do reached := (facts.filter (bears reached)).foldl collectFVars reached
  return facts.filter (bears reached)

structure Operation where
  kind : String
  text : String
  /-- That it is exact, given the other facts. -/
  exact : Expr
  /-- The same, given also the fact that it stands in. -/
  vouched : Expr
  /-- The same, given only what can be evaluated. -/
  tested : Expr

/-- What holds at a place in a statement. -/
private structure Place where
  facts : Array Expr
  /-- The hypothesis, or the body of the `∃`, that this is a part of. -/
  own : Array Expr := #[]

private def Place.given (place : Place) (fact : Expr) : Place :=
  { place with facts := place.facts ++ conjuncts fact }

private def operation (kind : String) (e exact : Expr) (place : Place) (vouched : Expr) :
    MetaM Operation := do
  let (facts, target, _) ← inlined place.facts exact
  let kept ← testable facts target
  -- A function that is chosen without the facts about it shows nothing.
  let blind ← (collectFVars {} target).fvarIds.anyM fun x =>
    return (← x.getType).isForall && facts.any fun fact => fact.containsFVar x && !kept.contains fact
  return { kind, vouched, text := (← ppExpr e).pretty 100000, exact := ← closed place.facts exact,
           tested := ← if blind then pure (mkConst ``True) else closed kept target }

private def subtraction (e a b : Expr) (place : Place) : MetaM Operation := do
  let zeroed := place.own.map (·.replace fun part => if part == e then mkNatLit 0 else none)
  let facts := (place.facts ++ zeroed).push (← mkLT a b)
  operation "subtraction" e (← mkLE b a) place (← closed facts (mkConst ``False))

private def division (e type a b : Expr) (place : Place) : MetaM Operation := do
  let zero ← mkNumeral type 0
  let exact := mkAnd (mkNot (← mkEq b zero)) (← mkEq (← mkAppM ``HMod.hMod #[a, b]) zero)
  operation "division" e exact place (← closed (place.facts ++ place.own) exact)

/-- Whether the statement takes a remainder by the same divisor, or of this quotient, as for digits.
Its author then knows that division rounds. -/
private def isRounding (statement quotient divisor : Expr) : Bool :=
  Option.isSome <| statement.find? fun e => match e.getAppFnArgs with
    | (``HMod.hMod, #[_, _, _, _, a, b]) => a == quotient || b == divisor
    | _ => false

private abbrev WalkM := StateRefT (Array Operation) MetaM

private partial def walk (whole : Expr) (place : Place) (e : Expr) : WalkM Unit := do
  Core.checkSystem "audit"
  let go := walk whole
  let under (f : Expr) (enter : Expr → Expr → MetaM Place) : WalkM Unit := do
    let .lam name type body _ := f | return
    withLocalDeclD name type fun x => do
      go (← enter x (body.instantiate1 x)) (body.instantiate1 x)
  let parts (place : Place) : WalkM Unit := do
    for argument in e.getAppArgs, info in (← getFunInfoNArgs e.getAppFn e.getAppNumArgs).paramInfo do
      if info.isExplicit && !info.isProp then go place argument
  match e with
  | .mdata _ inner | .proj _ _ inner => go place inner
  | .letE _ _ value body _ => go place (body.instantiate1 value)
  | .forallE name type body _ =>
    let isFact ← isProp type
    if isFact then go { place with own := place.own.push type } type
    withLocalDeclD name type fun x =>
      go (if isFact then place.given type else place) (body.instantiate1 x)
  | .app .. =>
    match e.getAppFnArgs with
    | (``And, #[a, b]) => go (place.given b) a; go (place.given a) b
    | (``Or, #[a, b]) => go (place.given (mkNot b)) a; go (place.given (mkNot a)) b
    | (``ite, #[_, c, _, a, b]) => go place c; go (place.given c) a; go (place.given (mkNot c)) b
    | (``dite, #[_, c, _, a, b]) =>
      go place c
      under a fun _ _ => pure (place.given c)
      under b fun _ _ => pure (place.given (mkNot c))
    | (``Exists, #[_, p]) | (`setOf, #[_, p]) =>
      under p fun _ body => pure { place with own := place.own.push body }
    | (`Finset.sum, #[_, _, _, s, f]) | (`Finset.prod, #[_, _, _, s, f]) =>
      go place s; under f fun x _ => place.given <$> mkAppM ``Membership.mem #[s, x]
    | (``HSub.hSub, #[_, _, .const ``Nat _, _, a, b]) | (``Nat.sub, #[a, b]) =>
      parts place; let found ← subtraction e a b place; modify (·.push found)
    | (``HDiv.hDiv, #[type, _, _, _, a, b]) =>
      parts place
      if (type.isConstOf ``Nat || type.isConstOf ``Int) && !isRounding whole e b then
        let found ← division e type a b place; modify (·.push found)
    | _ => parts place
  -- What any other function is applied to is unknown, so nothing in its body is judged.
  | _ => pure ()

/-- Runs an action on a goal's hypotheses and its conclusion, those under its own `∀` too. -/
def withParts (goal : MVarId) (action : Array Expr → Expr → MetaM α) : MetaM α := do
  let statement ← zetaReduce (← statementOf goal)
  withLCtx {} {} <| forallTelescope (cleanupAnnotations := true) statement fun xs target => do
    let facts ← (← xs.mapM inferType).filterM (isProp ·)
    action (facts.flatMap conjuncts) target

def operations (goal : MVarId) : MetaM (Array Operation) := withParts goal fun facts target => do
  let whole := facts.foldr mkAnd target
  let all : WalkM Unit := do
    for (fact, index) in facts.zipIdx do
      walk whole { facts := facts.eraseIdx! index, own := #[fact] } fact
    walk whole { facts } target
  return (← all.run #[]).2

end Repl
