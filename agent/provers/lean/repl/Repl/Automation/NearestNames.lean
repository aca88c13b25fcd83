import Repl.Compatibility

/-! The theorems whose names are nearest to one that does not exist. -/

open Lean

namespace Repl

private def words (name : String) : List String :=
  ((name.toLower.replace "'" "").splitOn "_").filter (· != "")

/-- Out of 100: how many words two names share, with a little for the same first word. -/
private def likeness (wanted other : List String) : Nat :=
  let (shared, _) := wanted.foldl (init := (0, other)) fun (count, left) word =>
    if left.contains word then (count + 1, left.erase word) else (count, left)
  180 * shared / (wanted.length + other.length) + (if wanted == other then 5 else 0)
    + (if wanted.head? == other.head? then 5 else 0)

/-- `context` has namespaces that the goal makes likely, such as those of its types. -/
def nearestNames (wanted : Name) (context : Array Name) : MetaM (Array String) := do
  let .str space last := wanted | return #[]
  let sought := words last
  let some longest := sought.toArray.getMax? (·.length < ·.length) | return #[]
  let env ← getEnv
  let scored := env.constants.fold (init := #[]) fun scored full _ => Id.run do
    let name := if (env.getModuleIdxFor? full).isNone then privateToUserName full else full
    let .str parent other := name | return scored
    let bonus := if parent == space && !space.isAnonymous then 20
      else if context.contains parent then 15 else if parent.isAnonymous then 10 else 0
    if bonus == 0 && other != last then return scored
    unless mentions other.toLower longest do return scored
    let score := likeness sought (words other)
    if score < 60 || name.isInternalDetail then scored else scored.push (score + bonus, full)
  let best := scored.qsort fun a b => a.1 > b.1 || a.1 == b.1 && a.2.lt b.2
  (best.take 6).mapM fun (_, name) => toString <$> unresolveNameGlobal name

/-- What a name in a draft stands for. -/
structure Resolved where
  name : String
  /-- `theorem`, `definition`, `other`, or `unknown`. -/
  kind : String
  nearest : Array String
  deriving ToJson

def resolve (text : String) (context : Array Name) : MetaM Resolved := do
  let name := text.toName
  let known (kind : String) : Resolved := { name := text, kind, nearest := #[] }
  if (← resolveLocalName name).isSome then return known "other"
  for (constant, fields) in ← resolveGlobalName name do
    let some info := (← getEnv).find? constant | return known "theorem"
    if ← Meta.isProp info.type then return known "theorem"
    if fields.isEmpty then return known (if info.isDefinition then "definition" else "other")
  return { name := text, kind := "unknown", nearest := ← nearestNames name context }

end Repl
