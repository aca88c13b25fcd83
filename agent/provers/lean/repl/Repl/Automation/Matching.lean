import Repl.Automation.Library

/-!
The theorems that fit a goal: one side of an equation or a bound matches a term in it, or the
conclusion matches its target. Matching is by outline alone, so a tactic has the last word.
-/

open Lean Meta

namespace Repl

/-- A term without instances and proofs, and with only the head of each implicit argument. -/
inductive Outline where
  | unknown (index : Nat)
  | anything
  | node (head : Name) (arguments : Array Outline)
  deriving BEq, Inhabited

private def binderInfos : Expr → List BinderInfo
  | .forallE _ _ body info => info :: binderInfos body
  | _ => []

private def plainly (e : Expr) : Expr :=
  match e.getAppFnArgs with
  | (``GE.ge, #[type, order, a, b]) => mkApp4 (.const ``LE.le [0]) type order b a
  | (``GT.gt, #[type, order, a, b]) => mkApp4 (.const ``LT.lt [0]) type order b a
  | (``Ne, #[type, a, b]) => mkNot (mkApp3 (.const ``Eq [1]) type a b)
  | _ => e

private def headName? (e : Expr) : Option Name :=
  match (plainly e.cleanupAnnotations).getAppFn with
  | .const name _ => name
  | .fvar id => id.name
  | _ => none

/-- Under `depth` binders of its own. Any other bound variable is an unknown. A head that is no
constant ends in a number. -/
private partial def outlineOf (env : Environment) (depth : Nat) (e : Expr) : Outline :=
  let e := plainly e.cleanupAnnotations
  let arguments := e.getAppArgs
  match e.getAppFn with
  | .const name _ =>
    if declaredKind? env name matches some .thm then .anything else
    let infos := ((env.find? name).map (binderInfos ·.type)).getD []
    .node name <| arguments.mapIdx fun index argument =>
      match infos[index]?.getD .default with
      | .default => outlineOf env depth argument
      | .instImplicit => .anything
      | _ => ((headName? argument).map (.node · #[])).getD .anything
  | .bvar index =>
    if index < depth then .node .anonymous (arguments.map (outlineOf env depth))
    else if arguments.isEmpty then .unknown (index - depth) else .anything
  | .fvar id => .node id.name (arguments.map (outlineOf env depth))
  | .lit (.natVal value) => .node (.num .anonymous value) #[]
  | .lam _ _ body _ => .node (.num `fun 0) #[outlineOf env (depth + 1) body]
  | .forallE _ type body _ =>
    .node (.num `forall 0) #[outlineOf env depth type, outlineOf env (depth + 1) body]
  | .letE _ _ value body _ =>
    .node (.num `let 0) #[outlineOf env depth value, outlineOf env (depth + 1) body]
  | .proj _ index inner => .node (.num `proj index) #[outlineOf env depth inner]
  | _ => .anything

private partial def Outline.parts (outline : Outline) (found : Array Outline := #[]) : Array Outline :=
  match outline with
  | .node _ arguments => arguments.foldl (fun found a => a.parts found) (found.push outline)
  | .unknown _ => found.push outline
  | .anything => found

private def Outline.heads (outline : Outline) : List Name :=
  (outline.parts.toList.filterMap fun | .node head _ => some head | _ => none).eraseDups

private def Outline.unknowns (outline : Outline) : Array Nat :=
  outline.parts.filterMap fun | .unknown index => some index | _ => none

private partial def fit (values : List (Nat × Outline)) :
    Outline → Outline → Option (List (Nat × Outline))
  | .unknown index, term =>
    match values.lookup index with
    | some value => if value == term then values else none
    | none => (index, term) :: values
  | .node head patterns, .node other terms =>
    if head != other || patterns.size > terms.size then none else each values patterns terms 0
  | _, _ => values
where
  each (values : List (Nat × Outline)) (patterns terms : Array Outline) (index : Nat) :=
    if index == patterns.size then some values
    else (fit values patterns[index]! terms[index]!).bind (each · patterns terms (index + 1))

inductive Use where
  | forward | backward | conclusion | bound
  deriving BEq, Hashable, ToJson, Inhabited

/-- What a rule does to a term. -/
private structure Effect where
  matched : List Name
  brought : List Name
  growth : Int
  guesses : Bool

/-- `other` takes the pattern's place, or is the theorem's premises. -/
private def Effect.of (pattern other : Outline) : Effect :=
  let (matched, fixed) := (pattern.heads, pattern.unknowns)
  { matched, brought := other.heads.filter (!matched.contains ·)
    growth := (other.parts.size : Int) - pattern.parts.size
    guesses := other.unknowns.any (!fixed.contains ·) }

private structure Rule where
  name : Name
  use : Use
  conditions : Nat
  pattern : Thunk Outline
  effect : Thunk Effect

/-- By the head of the pattern and that of its first argument, which is mostly a type. -/
private abbrev Rules := Std.HashMap (Name × Option Name) (Array Rule)

private def premisesOf : Expr → List Expr
  | .forallE _ type body info =>
    if info.isExplicit && !body.hasLooseBVar 0 then type :: premisesOf body else premisesOf body
  | _ => []

private def addRules (env : Environment) (rules : Rules) (name : Name) (type : Expr) : Rules :=
  let (claim, premises) := (plainly type.getForallBody.cleanupAnnotations, premisesOf type)
  let add (use : Use) (side : Expr) (others : List Expr) (rules : Rules) : Rules :=
    (headName? side).elim rules fun head =>
      let pattern : Thunk Outline := .mk fun _ => outlineOf env 0 side
      let effect := .mk fun _ =>
        .of pattern.get (.node .anonymous (others.toArray.map (outlineOf env 0)))
      let first := (plainly side.cleanupAnnotations).getAppArgs[0]?.bind headName?
      rules.alter (head, first) fun known =>
        (known.getD #[]).push { name, use, conditions := premises.length, pattern, effect }
  let whole := add .conclusion claim premises
  match claim.getAppFnArgs with
  | (``Eq, #[_, a, b]) | (``Iff, #[a, b]) =>
    let rules := add .forward a [b] (add .backward b [a] rules)
    if premises.isEmpty && (headName? a).isSome then rules else whole rules
  | (``LE.le, #[_, _, a, b]) | (``LT.lt, #[_, _, a, b]) =>
    whole (add .bound a [b] (add .bound b [a] rules))
  | _ => whole rules

private initialize importedRules : IO.Ref (Array Name × Rules) ← IO.mkRef (#[], {})

private def rulesInScope : MetaM (List Rules) := do
  let (env, { modules, theorems, .. }) := (← getEnv, ← index)
  if (← importedRules.get).1 != modules then
    importedRules.set (modules, theorems.foldl (init := {}) fun rules (name, _) =>
      ((env.find? name).map (·.type)).elim rules (addRules env rules name))
  let own := (localConstants env).foldl (init := {}) fun rules name info =>
    if info.isTheorem && (placeOf? env name).isSome && !Linter.isDeprecated env name
    then addRules env rules name info.type else rules
  return [own, (← importedRules.get).2]

/-- Each of the three weights is a sum of rarities of constants. -/
structure Fit where
  constant : String
  name : String
  use : Use
  /-- Of those that have matched. -/
  matched : Float
  /-- Of those that it brings in, and that the goal has elsewhere. -/
  shared : Float
  /-- Of those that it brings in, and that the goal lacks. -/
  foreign : Float
  /-- How much larger it makes the term. -/
  growth : Int
  conditions : Nat
  /-- It brings in a variable that the match does not fix. -/
  guesses : Bool
  /-- It matches in the target, and not only in a fact. -/
  inTarget : Bool
  isSimp : Bool
  isUsers : Bool
  /-- Where it stands, if that is in this file. -/
  line : Option Nat
  deriving ToJson

structure Unfolding where
  /-- A definition, or the operators of an instance and the definitions that it is made of. -/
  names : Array String
  rarity : Float
  recursive : Bool
  inTarget : Bool
  isUsers : Bool
  deriving ToJson

structure Fits where
  theorems : Array Fit
  definitions : Array Unfolding
  deriving ToJson

/-- What `simp` needs to see through an instance. -/
private def behindInstance (name : Name) (statement : Expr) : MetaM (Array Name) := do
  let (env, info) := (← getEnv, ← getConstInfo name)
  let some family := info.type.getForallBody.getAppFn.constName? | return #[]
  unless isStructure env family do return #[]
  let some use := statement.find? fun e =>
    e.getAppFn.constName?.any env.isProjectionFn && e.getAppArgs.any fun argument =>
      argument.isAppOf name || argument.isApp && argument.appArg!.isAppOf name | return #[]
  let inner := ((getStructureFields env family).filterMap (getProjFnForField? env family)).take 1
  let beneath ← ((info.value?.map (·.getUsedConstants)).getD #[]).filterM isUnfoldable
  return (#[use.getAppFn.constName!] ++ inner ++ beneath.take 2).toList.eraseDups.toArray

/-- The `most` that weigh most. The user's own count for more, as do those with a `favoured` last name. -/
def fits (goal : MVarId) (favoured : Array String) (most : Nat) : MetaM Fits := goal.withContext do
  let (env, { theorems, counts, .. }) := (← getEnv, ← index)
  let rarity (name : Name) :=
    if name matches .str .. then (theorems.size.toFloat / (counts.getD name 1).toFloat).log else 0
  let weight (names : List Name) := (names.map rarity).sum
  let target ← instantiateMVars (← goal.getType)
  let facts ← (← (← visibleLocals).filterM (isProp ·.type)).mapM (instantiateMVars ·.type)
  let (aim, given) := (outlineOf env 0 target, facts.map (outlineOf env 0))
  let present := (Outline.node .anonymous (given.push aim)).heads
  let terms := (aim.parts.take 300).map (·, true) ++ ((given.flatMap (·.parts)).take 200).map (·, false)
  let (scopes, simp) := (← rulesInScope, ← getSimpTheorems)
  let mut seen := #[]
  let mut taken : Std.HashSet (Name × Use) := {}
  let mut found : Array (Name × Fit) := #[]
  for (term, inTarget) in terms do
    let .node head arguments := term | continue
    if seen.contains term then continue
    seen := seen.push term
    Core.checkInterrupted
    let keys : List (Name × Option Name) := match (arguments[0]? : Option Outline) with
      | some (.node first _) => [(head, none), (head, some first)]
      | _ => [(head, none)]
    for rules in scopes.flatMap fun (rules : Rules) => keys.map (rules.getD · #[]) do
      for rule in rules do
        let isInner := rule.use == .conclusion && seen.size > 1
        if isInner && head == ``Eq || arguments.isEmpty && rule.use != .forward then continue
        if (fit [] rule.pattern.get term).isNone then continue
        let use := if isInner then .bound else rule.use
        if taken.contains (rule.name, use) then continue
        taken := taken.insert (rule.name, use)
        let { matched, brought, growth, guesses } := rule.effect.get
        let (shared, foreign) := brought.partition present.contains
        found := found.push (rule.name, {
          constant := "", name := "", isSimp := false, line := none
          use, inTarget, growth, guesses, conditions := rule.conditions
          matched := weight matched, shared := weight shared, foreign := weight foreign
          isUsers := isUsers env rule.name })
  let favoured := Std.HashSet.ofArray favoured
  let merit (name : Name) (fit : Fit) :=
    let isFavoured := fit.isUsers || (name matches .str ..) && favoured.contains name.getString!
    fit.matched + fit.shared - 0.2 * fit.foreign + (if isFavoured then 8 else 0)
      - (if fit.use == .backward then 6 else 0) - (if fit.guesses then 2 else 0)
  let ranked := (found.map fun (name, fit) => (merit name fit, name, fit)).qsort (·.1 > ·.1)
  let named := target.getUsedConstants
  let statement := facts.foldl mkAnd target
  let definitions ← statement.getUsedConstants.filterMapM fun name => do
    let names ← if ← isUnfoldable name then pure #[name]
      else if rarity name > 5 && (← isInstance name) then behindInstance name statement else pure #[]
    if names.isEmpty then return none
    return some {
      names := ← names.mapM nameInScope, rarity := rarity name, inTarget := named.contains name
      recursive := ← isRecursiveDefinition name, isUsers := isUsers env name }
  return { definitions, theorems := ← (ranked.take most).mapM fun (_, name, fit) =>
    return { fit with
      constant := name.toString, name := ← nameInScope name, isSimp := simp.isLemma (.decl name)
      line := if isLocal env name then (placeOf? env name).map (·.pos.line) else none } }

end Repl
