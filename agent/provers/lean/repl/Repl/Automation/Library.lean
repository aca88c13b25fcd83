import Repl.Automation.Profile

/-!
What the imports have for a goal. A theorem ranks by the rarity of the constants that it shares
with the goal, less that of its other constants.
-/

open Lean Meta

namespace Repl

structure Index where
  modules : Array Name := #[]
  theorems : Array (Name × Array Name) := #[]
  counts : Std.HashMap Name Nat := {}
  deriving Nonempty

initialize cache : IO.Ref Index ← IO.mkRef {}

def isWritten (env : Environment) (name : Name) : Bool :=
  declaredKind? env name matches some .thm && !name.isInternalDetail
    && !Linter.isDeprecated env name
    && !isReservedName env name && !(name matches .str _ "sizeOf_spec" | .str _ "injEq")

def index : MetaM Index := do
  let env ← getEnv
  let modules := env.header.moduleNames
  if (← cache.get).modules == modules then return ← cache.get
  let mut theorems := #[]
  let mut counts : Std.HashMap Name Nat := {}
  for module in modules, data in env.header.moduleData do
    -- These are about the implementation of tactics.
    if [`Lean, `Init.Grind, `Init.Omega, `Std.Tactic].any (·.isPrefixOf module) then continue
    Core.checkInterrupted
    for info in data.constants do
      unless isWritten env info.name do continue
      let constants := info.type.getUsedConstants
      theorems := theorems.push (info.name, constants)
      for constant in constants do counts := counts.alter constant fun n => some (n.getD 0 + 1)
  cache.set { modules, theorems, counts }
  cache.get

structure Library where
  /-- The imported definitions that the goal names, the rarest first. -/
  definitions : Array String
  theorems : Array String
  /-- The imported definitions and types that a reader of the goal would look up, nearest first. -/
  background : Array String
  deriving ToJson

/-- Those of the user's modules, and those of which the library says little. -/
private def background (named : Array Name) (counts : Std.HashMap Name Nat) : MetaM (Array Name) := do
  let env ← getEnv
  let mut queue := named
  let mut found := #[]
  for index in [0:400] do
    let some name := queue[index]? | break
    if !isUsers env name && counts.getD name 0 > 100 || (← isInstance name) then continue
    let beneath ← match env.find? name with
      | some (.defnInfo info) => pure [info.type, info.value]
      | some (.inductInfo info) => info.ctors.mapM fun ctor => return (← getConstInfo ctor).type
      | _ => continue
    -- A matcher or a recursor leads to how Lean builds definitions, not to what they mean.
    if isAuxRecursor env name || (← isMatcher name) || (`WellFounded).isPrefixOf name then continue
    if !isLocal env name && ((← isUnfoldable name) || (← isInductive name)) then
      found := found.push name
    for constant in beneath.toArray.flatMap (·.getUsedConstants) do
      unless queue.contains constant do queue := queue.push constant
  return found.take 12

def library (goal : MVarId) : MetaM Library := goal.withContext do
  let { theorems, counts, .. } ← index
  let env ← getEnv
  let rarity (name : Name) := (theorems.size.toFloat / (counts.getD name 1).toFloat).log
  let named := (← statementOf goal).getUsedConstants
  let own ← reachedDefinitions named
  let beneath := own.flatMap fun name =>
    ((env.find? name).bind (·.value?) |>.map (·.getUsedConstants)).getD #[]
  let (near, far) := (Std.HashSet.ofArray named, Std.HashSet.ofArray beneath)
  -- An operator is five common constants, which together must not outweigh one rare one.
  let merit (name : Name) :=
    let weight := max 0.1 (rarity name - 3)
    weight * if near.contains name then 1 else if far.contains name then 0.6 else -0.8
  let scored := theorems.filterMap fun (name, constants) =>
    let score := constants.foldl (· + merit ·) 0
    if score > 1 then some (score, name) else none
  let best := (scored.qsort fun a b => a.1 > b.1).take 16
  let foreign ← (named.filter (!own.contains ·)).filterM isUnfoldable
  return {
    definitions := ← ((foreign.qsort (rarity · > rarity ·)).take 4).mapM nameInScope
    theorems := ← best.mapM (nameInScope ·.2)
    background := ← (← background named counts).mapM nameInScope }

end Repl
