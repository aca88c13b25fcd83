import Repl.Checking.Basis
import Repl.Syntax.Text

/-! What the environment, never printed text, says of the constants that a command adds. -/

open Lean Meta

namespace Repl

/-- Runs the evaluation again, since anybody can give an axiom such a name. -/
private def evaluatesToTrue (claim : Expr) : MetaM Bool := withoutModifyingEnv do
  let some (_, term, .const ``true _) := claim.eq? | return false
  try runsToTrue term catch _ => return false

/-- Lean knows the axioms at once. Only a walk finds where a `sorry` stands. -/
private def beneath (used : Name) : MetaM (Array (Name × Name)) := do
  let axioms := (← collectAxioms used).map (used, ·)
  unless axioms.any (·.2 == ``sorryAx) do return axioms
  let holes := (← axiomsBeneath (← getEnv) (← IO.mkRef {}) used).filter (·.2 == ``sorryAx)
  -- A `module` does not see the proofs of its imports.
  return if holes.isEmpty then axioms else axioms.filter (·.2 != ``sorryAx) ++ holes

def describeConstant (text : Text) (info : ConstantInfo) (shape : Shape) : MetaM Constant := do
  let span := (placeOf? (← getEnv) info.name).map fun range =>
    (text.offsetOf range.pos, text.offsetOf range.endPos)
  let result ← Constant.of info span shape beneath
  if info.isAxiom then
    if let some tactic := compiledBy? info.name then
      if ← evaluatesToTrue info.type then
        return { result with compiled := including result.compiled tactic }
    -- By its full name: a macro can declare one whose plain name is that of a standard axiom.
    return { result with axioms := including result.axioms result.name }
  return result

def addedConstants (before after : Environment) : Array ConstantInfo :=
  let old := localConstants before
  let added := (localConstants after).foldl (init := #[]) fun added name info =>
    if old.contains name then added else added.push info
  added.qsort (·.name.lt ·.name)

/-- The file's definitions for which compiled code runs something that the kernel never sees. -/
def replacedDefinitions (env : Environment) : Array String :=
  (localConstants env).foldl (init := #[]) fun names name _ =>
    if let some other := Compiler.getImplementedBy? env name then names.push s!"{name} by {other}"
    else if isExtern env name then names.push name.toString
    else match Compiler.isUnsafeRecName? name with
      -- The compiler prefers a definition of this name. Those that Lean makes have no place.
      | some other =>
        let written := (placeOf? env name).isSome
        if written then names.push s!"{other} by {name}" else names
      | none => names

/-- The file's equations that the compiler rewrites with. Evaluation leaves no trace of them. -/
def compilerEquations (env : Environment) : Array String :=
  (localConstants env).foldl (init := #[]) fun names name _ =>
    if Compiler.hasCSimpAttribute env name then names.push name.toString else names

def isUsersModule (env : Environment) (module : Name) : Bool :=
  let root := module.getRoot
  root == env.mainModule.getRoot || ![`Init, `Std, `Lean, `Batteries, `Mathlib].contains root

/-- The holes beneath an imported constant, as `Constant.importedHoles` names them. -/
def importedHolesUnder (name : Name) : MetaM (Array String) := do
  let env ← getEnv
  let some index := env.getModuleIdxFor? name | return #[]
  unless isUsersModule env env.header.modules[index.toNat]!.module do return #[]
  return (← beneath name).filterMap fun (user, axiomName) =>
    if axiomName == ``sorryAx then some (Constant.restingOn.holder user).toString else none

/-- The imported equations with a `sorry` that the compiler may have rewritten with. They are known
by their form, since `local csimp` leaves no mark in a compiled file. -/
def importedEquationHoles : CoreM (Array String) := do
  let env ← getEnv
  let mut holes := #[]
  for module in env.header.moduleNames, data in env.header.moduleData do
    unless isUsersModule env module do continue
    for info in data.constants do
      let some (_, .const .., .const ..) := info.type.eq? | continue
      if (← collectAxioms info.name).contains ``sorryAx then
        holes := holes.push (userName info.name).toString
  return holes

def declaredAxioms (env : Environment) : Array String :=
  importedAxioms env fun name => declaredKind? env name matches some .axiom

end Repl
