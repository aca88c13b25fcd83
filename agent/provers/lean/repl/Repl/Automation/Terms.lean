import Repl.Automation.Profile

/-! Lean's types and terms in the term language, as the JSON that `provers/exported.py` reads. -/

open Lean Meta

namespace Repl.Terms

structure Met where
  /-- The constants that are neither built in nor constructors. -/
  functions : Array Name := #[]
  types : Array Name := #[]
  /-- The variables of the statement at hand, each with a name of its own. -/
  names : Array (FVarId × String) := #[]

abbrev ExportM := StateRefT Met MetaM

def nameOf (x : FVarId) : ExportM String := do
  let names := (← get).names
  if let some (_, name) := names.find? (·.1 == x) then return name
  let mut name := (← x.getUserName).eraseMacroScopes.toString
  while names.any (·.2 == name) do name := name ++ "'"
  modify ({ · with names := names.push (x, name) })
  return name

/-- Its values are types, or functions that give types. A proposition counts as a value. -/
def isKind (type : Expr) : Bool := type.getForallBody.isSort && !type.getForallBody.isProp

/-- A value, and no type, proof or instance. -/
def isData (e : Expr) : MetaM Bool := do
  let type ← instantiateMVars (← inferType e)
  return !isKind type && !(← isProp type) && (← isClass? type).isNone

partial def exportType (type : Expr) : ExportM Json := do
  let type ← whnf type
  match type with
  | .sort _ => return json% ["bool"]
  | .fvar x => return json% [$("'" ++ (← x.getUserName).eraseMacroScopes.toString)]
  | .forallE .. => forallBoundedTelescope type (some 1) fun xs rest => do
    unless ← isData xs[0]! do return ← exportType rest
    return json% ["fun", $(← exportType (← inferType xs[0]!)), $(← exportType rest)]
  | _ =>
    let some name := type.getAppFn.constName? | throwError "no name for the type {type}"
    if let some own := [(``Bool, "bool"), (``Nat, "nat"), (``Int, "int")].lookup name then
      return json% [$own]
    unless (← get).types.contains name do modify fun met => { met with types := met.types.push name }
    let arguments ← type.getAppArgs.filterM fun a => return isKind (← inferType a)
    return .arr (#[toJson name.toString] ++ (← arguments.mapM exportType))

def call (symbol : String) (type : Json) (arguments : Array Json) : Json :=
  json% ["call", $symbol, $type, $arguments]

def test (symbol : String) (arguments : Array Json) : Json := call symbol (json% ["bool"]) arguments

private def logic : List (Name × String) := [
  (``True, "true"), (``Bool.true, "true"), (``False, "false"), (``Bool.false, "false"),
  (``Not, "not"), (``Bool.not, "not"), (``And, "and"), (``Bool.and, "and"), (``Or, "or"),
  (``Bool.or, "or"), (``Eq, "="), (``Iff, "="), (``BEq.beq, "="), (``ite, "if"), (``cond, "if"),
  (``Exists, "exists"), (``Nat.succ, "succ"), (``Int.ofNat, "to_int"), (``Int.toNat, "to_nat")]

private def arithmetic : List (Name × String) := [
  (``HAdd.hAdd, "+"), (``HSub.hSub, "-"), (``HMul.hMul, "*"), (``HDiv.hDiv, "div"),
  (``HMod.hMod, "mod"), (``HPow.hPow, "^"), (``Neg.neg, "negate"), (``Min.min, "min"),
  (``Max.max, "max"), (``LE.le, "<="), (``LT.lt, "<"), (``Nat.cast, "to_int")]

private def onNat : List (Name × String) := [
  (``Nat.min, "min"), (``Nat.max, "max"), (``Nat.add, "+"), (``Nat.mul, "*"), (``Nat.sub, "-"),
  (``Nat.ble, "<="), (``Nat.blt, "<"), (``Nat.beq, "="), (``Nat.le, "<="), (``Nat.lt, "<")]

/-- Other spellings of what is built in. -/
private def abbreviations : List Name := [``Ne, ``bne, ``GE.ge, ``GT.gt, ``id, ``Function.comp]

def isBuiltIn (name : Name) : Bool :=
  ((logic ++ arithmetic ++ onNat).lookup name).isSome || abbreviations.contains name

private def builtIn? (name : Name) (arguments : Array Expr) : MetaM (Option String) := do
  let some symbol := arithmetic.lookup name | return (logic ++ onNat).lookup name
  let some type ← arguments[0]?.mapM whnf | return none
  return if type.isFVar || type.isConstOf ``Nat || type.isConstOf ``Int then symbol else none

/-- Calls `k` on the patterns and the body of each alternative. -/
def alternatives (app : MatcherApp) (k : Array Expr → Expr → ExportM α) : ExportM (Array α) := do
  let type ← inferType (mkAppN (.const app.matcherName app.matcherLevels.toList) app.params)
  let before := 1 + app.discrs.size
  forallBoundedTelescope type (some (before + app.alts.size)) fun xs _ =>
    (app.alts.zip (xs.extract before)).mapM fun (body, alternative) => do
      forallTelescope (← inferType alternative) fun ys motive => do
        let mut (patterns, body) := (motive.getAppArgs, (body.beta ys).beta app.remaining)
        while let some named := patterns.findSome? (·.find? (·.isAppOfArity ``namedPattern 4)) do
          let pattern := named.getArg! 2
          patterns := patterns.map (·.replace fun e => if e == named then some pattern else none)
          body := body.replaceFVar (named.getArg! 1) pattern
        k patterns body

private def tuple (parts : Array Expr) : MetaM Expr :=
  parts.pop.foldrM (mkAppM ``Prod.mk #[·, ·]) parts.back!

/-- In a pattern, `n + 2` is two successors. -/
partial def withSuccessors (pattern : Expr) : Expr := pattern.replace fun e => do
  guard (e.isAppOfArity ``HAdd.hAdd 6)
  let count ← e.appArg!.nat?
  return count.repeat (mkApp (mkConst ``Nat.succ)) (withSuccessors e.appFn!.appArg!)

partial def exportTerm (e : Expr) : ExportM Json := do
  let e := e.cleanupAnnotations.headBeta
  let type : ExportM Json := do exportType (← inferType e)
  let matching (subject : Json) (branches : Array (Json × Json)) :=
    json% ["match", $subject, $branches]
  let number (value : Int) : ExportM Json := return json% ["number", $value, $(← type)]
  if let some value := e.int? <|> e.rawNatLit?.map Int.ofNat then return ← number value
  if let some app ← matchMatcherApp? e then
    return matching (← exportTerm (← tuple app.discrs)) <| ← alternatives app fun patterns body =>
      return (← exportTerm (← tuple (patterns.map withSuccessors)), ← exportTerm body)
  match e with
  | .fvar x => return json% ["variable", $(← nameOf x), $(← type)]
  | .lit (.strVal text) => return call text.quote (← type) #[]
  | .lam name domain body _ => withLocalDeclD name domain fun x => do
    unless ← isData x do return ← exportTerm (body.instantiate1 x)
    return json% ["lambda", $(← exportTerm x), $(← exportTerm (body.instantiate1 x))]
  | .forallE name domain body _ => withLocalDeclD name domain fun x => do
    let body ← exportTerm (body.instantiate1 x)
    if ← isProp domain then return test "implies" #[← exportTerm domain, body]
    return test "all" #[json% ["lambda", $(← exportTerm x), $body]]
  | .letE name domain value body _ => withLocalDeclD name domain fun x => do
    unless ← isData x do return ← exportTerm (body.instantiate1 value)
    return matching (← exportTerm value) #[(← exportTerm x, ← exportTerm (body.instantiate1 x))]
  | .proj family index subject =>
    exportTerm (← mkProjection subject (getStructureFields (← getEnv) family)[index]!)
  | _ =>
    let arguments : ExportM (Array Json) := do (← e.getAppArgs.filterM (isData ·)).mapM exportTerm
    match e.getAppFnArgs with
    | (.anonymous, _) => return call "apply" (← type) (#[← exportTerm e.getAppFn] ++ (← arguments))
    | (``Nat.zero, _) | (``Zero.zero, #[_, _]) => number 0
    | (``Decidable.decide, #[p, _]) | (``Eq, #[_, p, .const ``Bool.true _]) => exportTerm p
    | (``Eq, #[_, p, .const ``Bool.false _]) => return test "not" #[← exportTerm p]
    | (``dite, _) => return call "if" (← type) (← arguments)
    | (``Int.natAbs, #[_]) =>
      return call "to_nat" (← type) #[call "abs" (json% ["int"]) (← arguments)]
    | (name, all) =>
      if let some symbol ← builtIn? name all then return call symbol (← type) (← arguments)
      -- `grind` unfolds an `abbrev` by itself, and refuses to be given one.
      if abbreviations.contains name
          || (← pure (isUsers (← getEnv) name) <&&> isReducible name <&&> isUnfoldable name) then
        if let some unfolded ← unfoldDefinition? e then return ← exportTerm unfolded
      -- An operator stands for the function of its instance. An order is known by its results.
      if name != ``compare then
        if let some method ← unfoldProjInst? e then return ← exportTerm method
      unless (← getConstInfo name).isCtor || (← get).functions.contains name do
        modify fun met => { met with functions := met.functions.push name }
      return call name.toString (← type) (← arguments)

end Repl.Terms
