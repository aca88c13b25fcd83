import Repl.Checking.Basis

/-!
Reads the constants of a compiled file, and sends each through the kernel again.

Plain `lean` interprets this program, on any release from 4.9 on. Nothing here imports the file, so
its macros, options and code have no say. The exception is `evaluate`, which runs in a process of
its own and only confirms compiled evaluation. It uses no `Environment.replay`, which has changed
its name and its type several times, but `addDecl`, which has not.
-/

open Lean Meta

namespace Repl

/-- A `module` has several parts, of which the last holds everything. Older releases have one. -/
def readParts (files : Array System.FilePath) : IO (Array (ModuleData × CompactedRegion)) := by
  first
  | exact readModuleDataParts files
  | exact files.mapM fun file => readModuleData file

def readModule (files : List String) : IO ModuleData := do
  let (data, _) :: _ := (← readParts (files.toArray.map System.FilePath.mk)).toList.reverse
    | throw (.userError "no compiled file")
  return data

unsafe def entriesOf {α β σ : Type} (data : ModuleData) (extension : PersistentEnvExtension α β σ) :
    Array α :=
  match data.entries.find? (·.1 == extension.name) with
  | some (_, entries) => unsafeCast entries
  | none => #[]

/-- In older releases it is a persistent extension, and in newer ones it has one. -/
unsafe def declarationRanges (data : ModuleData) : Array (Name × DeclarationRanges) := by
  first
  | exact entriesOf data declRangeExt.toPersistentEnvExtension
  | exact entriesOf data declRangeExt

def runIn {α : Type} (env : Environment) (action : MetaM α) : IO α := do
  let options : Options := (({} : Options).set `maxHeartbeats (0 : Nat)).set `maxRecDepth (100000 : Nat)
  let options : Options := options.set `Elab.async false
  let context : Core.Context :=
    { fileName := "<check>", fileMap := default, options, maxHeartbeats := 0, maxRecDepth := 100000 }
  return (← Core.CoreM.toIO action.run' context { env }).1

/-- Before 4.29, `native_decide` has the kernel run the compiled code of a definition. -/
def reduced? (e : Expr) : Option Expr := match e with
  | .app (.app (.app (.const `Lean.ofReduceBool _) term@(.const _ _)) (.const ``Bool.true _)) _ =>
    some term
  | _ => none

def isTrue (term : Expr) : Expr :=
  mkApp3 (mkConst ``Eq [.succ .zero]) (mkConst ``Bool) term (mkConst ``Bool.true)

/-- The terms that compiled code must evaluate to `true` for this constant to stand. -/
partial def claims (info : ConstantInfo) : List Expr := match info with
  | .axiomInfo _ => match compiledBy? info.name, info.type.eq? with
    | some _, some (_, term, .const ``Bool.true _) => [term]
    | _, _ => []
  | .thmInfo { value, .. } | .defnInfo { value, .. } => within value
  | _ => []
where within (e : Expr) : List Expr :=
  match (e.find? fun part => (reduced? part).isSome).bind reduced? with
  | some term => term :: within (e.replace fun part =>
      if reduced? part == some term then some (mkConst ``True.intro) else none)
  | none => []

/-- This process has no compiled code of the file, so `evaluate` has to confirm these. -/
def assumingClaims (value : Expr) : Expr := value.replace fun part => (reduced? part).map fun term =>
  mkApp2 (mkConst ``sorryAx [.zero]) (isTrue term) (mkConst ``Bool.false)

def asAxiom (info : ConstantInfo) (isUnsafe : Bool) : Declaration :=
  .axiomDecl { name := info.name, levelParams := info.levelParams, type := info.type, isUnsafe }

structure Replay where
  visited : NameSet := {}
  refusals : NameMap String := {}

abbrev ReplayM := ReaderT (NameMap ConstantInfo) (StateRefT Replay MetaM)

def family (info : InductiveVal) : ReplayM (List (InductiveVal × List ConstantInfo)) := do
  let own ← read
  info.all.mapM fun name => do
    let some (.inductInfo member) := own.find? name | throwError "{name} is no inductive type"
    return (member, member.ctors.filterMap fun name => own.find? name)

/-- The kernel derives constructors and recursors itself, and then has to agree on their types. -/
def confirm (info : ConstantInfo) : MetaM Unit := withoutModifyingEnv do
  addDecl <| .defnDecl {
    name := .num (.str info.name "_confirmed") 0, levelParams := info.levelParams, type := info.type,
    value := mkConst info.name (info.levelParams.map Level.param), hints := .opaque,
    safety := if info.isUnsafe then .«unsafe» else .safe }

/-- Adds a constant after those that it uses. One that is refused goes in as an axiom. -/
partial def replay (name : Name) : ReplayM Unit := do
  let some info := (← read).find? name | return
  if (← get).visited.contains name then return
  modify fun state => { state with visited := state.visited.insert name }
  let add (declaration : Declaration) : ReplayM Unit := do
    let before ← getEnv
    try addDecl declaration catch error => setEnv before; throw error
  let replayUsed (info : ConstantInfo) : ReplayM Unit := (usedBy info).forM replay
  try
    match info with
    | .inductInfo first =>
      let members ← family first
      let names := members.foldl (fun all (m, _) => m.name :: m.ctors ++ all) []
      modify fun state => { state with visited := names.foldl NameSet.insert state.visited }
      for (member, constructors) in members do
        (.inductInfo member :: constructors).forM replayUsed
      let types := members.map fun (member, constructors) =>
        { name := member.name, type := member.type,
          ctors := constructors.map fun c => { name := c.name, type := c.type } : InductiveType }
      add (.inductDecl first.levelParams first.numParams types first.isUnsafe)
    | .ctorInfo _ | .recInfo _ | .quotInfo _ => replayUsed info
    | _ =>
      -- The kernel lets nothing safe use what is unsafe, so its value does not matter.
      if info.isUnsafe || info.isPartial then
        info.type.getUsedConstants.forM replay
        return ← add (asAxiom info true)
      replayUsed info
      match info with
      | .thmInfo theorem_ =>
        -- Lean derives a definition's equations in each file that needs them.
        let repeated := match (← getEnv).find? name with
          | some (.thmInfo same) => same.type == info.type && same.levelParams == info.levelParams
          | _ => false
        let name := if repeated then .num (.str name "_repeated") 0 else name
        add (.thmDecl { theorem_ with name, value := assumingClaims theorem_.value })
      | .defnInfo definition =>
        add (.defnDecl { definition with value := assumingClaims definition.value })
      | .opaqueInfo constant => add (.opaqueDecl constant)
      | _ => add (asAxiom info false)
  catch error =>
    let message ← error.toMessageData.toString
    modify fun state => { state with refusals := state.refusals.insert name message }
    try add (asAxiom info (info.isUnsafe || info.isPartial)) catch _ => pure ()

/-- The `roots`, and those of the `constants` that they rest on. -/
def replayAll (constants roots : Array ConstantInfo) : MetaM Replay := do
  let own := constants.foldl (fun own info => own.insert info.name info) ({} : NameMap ConstantInfo)
  let (_, state) ← ((roots.forM fun info => replay info.name).run own).run {}
  let mut refusals := state.refusals
  for info in constants.filter (state.visited.contains ·.name) do
    match info with
    | .inductInfo _ | .ctorInfo _ | .recInfo _ | .quotInfo _ =>
      try confirm info
      catch error => refusals := refusals.insert info.name (← error.toMessageData.toString)
    | _ => pure ()
  return { state with refusals }

/--
An example takes the section variables that its proof uses, and its meaning takes all of them: that
is the type of its `_statement`, if the example proves it.
-/
def exampleShape (info : ConstantInfo) : MetaM Shape := do
  unless ← isProp info.type do return ← shapeOfConstant info
  let some full := (← getEnv).find? (.str info.name.getPrefix "_statement")
    | shapeOf "example" [info.type]
  let proves ← forallTelescope full.type fun variables claim => do
    let mut type := info.type
    for x in variables do
      let .forallE name domain body _ := type | break
      if name.eraseMacroScopes == (← x.fvarId!.getUserName).eraseMacroScopes then
        if ← isDefEq domain (← inferType x) then type := body.instantiate1 x
    isDefEq type claim
  shapeOf "example" [if proves then full.type else info.type]

/--
Before 4.22, the compiler kept its intermediate code among the constants. It left out their universe
parameters, so the kernel would refuse many of them.
-/
def isCompilerStage : Name → Bool
  | .str parent last =>
    last.startsWith "_cstage" || last.startsWith "_spec" || last.startsWith "_elambda"
      || isCompilerStage parent
  | .num parent _ => isCompilerStage parent
  | .anonymous => false

structure Imported where
  modules : Array Name
  env : Environment
  axioms : Thunk (Array String)
  clean : IO.Ref (PersistentHashSet Name)

/-- On a release where `addDecl` did not raise the kernel's refusal, all else would pass. -/
def testReplay : MetaM Unit := do
  let name := Name.num `forged 0
  let forged : TheoremVal :=
    { name, levelParams := [], type := .forallE `p (.sort .zero) (.bvar 0) .default,
      value := .lam `p (.sort .zero) (.bvar 0) .default }
  unless (← replayAll #[.thmInfo forged] #[.thmInfo forged]).refusals.contains name do
    throwError "this release's kernel does not report what it refuses"

def Imported.load (imports : Array Import) : IO Imported := do
  let env ← importModules imports {}
  runIn env testReplay
  let clean ← IO.mkRef ({} : PersistentHashSet Name)
  let axioms := Thunk.mk fun _ => importedAxioms env
  return { modules := imports.map Import.module, env, axioms, clean }

/--
Offsets are left to the reader: a place here is a line and a column, twice. With names in `only`, it
leaves out the constants that those do not rest on, and the list of the imports' axioms.
-/
unsafe def describe (imported : Imported) (data : ModuleData) (only : List String) : IO Json := do
  let { modules, env, axioms, clean } := imported
  unless modules == data.imports.map Import.module do
    throw (.userError "the compiled file has other imports than its header")
  let ranges := (declarationRanges data).foldl (fun all (name, r) => all.insert name r.range)
    ({} : NameMap DeclarationRange)
  let constants := data.constants.filter fun info =>
    !(info.isUnsafe && isCompilerStage info.name) || ranges.contains info.name
  let described ← runIn env do
    let roots := constants.filter fun info => only.isEmpty || only.contains (userName info.name).toString
    let { visited, refusals } ← replayAll constants roots
    (constants.filter (visited.contains ·.name)).mapM fun info => do
      let shape ← try
          match info.name with
          | .str _ "_example" => exampleShape info
          | _ => shapeOfConstant info
        catch _ => pure { text := s!"ill-typed {info.type}" }
      let mut constant ← Constant.of info none shape fun name => axiomsBeneath env clean name
      if let .axiomInfo _ := info then
        constant := match compiledBy? info.name, claims info with
          | some tactic, [_] => { constant with compiled := including constant.compiled tactic }
          | _, _ => { constant with axioms := including constant.axioms constant.name }
      let place := (ranges.find? info.name).map fun r =>
        [r.pos.line, r.pos.column, r.endPos.line, r.endPos.column]
      return Json.mkObj [
        ("constant", toJson constant), ("place", toJson place),
        ("refusal", toJson (refusals.find? info.name)), ("claims", toJson !(claims info).isEmpty)]
  let implemented := (entriesOf data Compiler.implementedByAttr.ext).map fun (name, other) =>
    s!"{name} by {other}"
  let external := (entriesOf data externAttr.ext).map (·.1.toString)
  -- The compiler prefers a definition of this name. Those that Lean makes have no place.
  let preferred := constants.filterMap fun info => match info.name with
    | .str other "_unsafe_rec" => if ranges.contains info.name then some s!"{other} by {info.name}" else none
    | _ => none
  let axioms := if only.isEmpty then axioms.get else #[]
  return Json.mkObj [
    ("constants", toJson described), ("axioms", toJson axioms),
    ("replaced", toJson (implemented ++ external ++ preferred))]

def importWithCode (imports : Array Import) : IO Environment := by
  first
  | exact importModules imports {} (loadExts := true)
  | exact importModules imports {}

/-- Runs each compiled evaluation again, since anybody can give an axiom the name of one. -/
unsafe def evaluate (module : Name) (data : ModuleData) : IO Json := do
  enableInitializersExecution
  let env ← importWithCode #[{ module }]
  let confirmed ← runIn env <| data.constants.filterM fun info => do
    if (claims info).isEmpty then return false
    (claims info).allM fun term => do
      try evalExpr Bool (mkConst ``Bool) term catch _ => pure false
  -- The compiler rewrites with these equations, and evaluation leaves no trace of them.
  let equations := env.constants.map₁.fold (init := #[]) fun names name _ =>
    if Compiler.hasCSimpAttribute env name then names.push name else names
  let (own, imported) := equations.partition data.constNames.contains
  let clean ← IO.mkRef {}
  let mut holes := #[]
  for name in imported do
    for (user, axiomName) in ← axiomsBeneath env clean name do
      if axiomName == ``sorryAx then holes := including holes (userName user).toString
  return Json.mkObj [
    ("confirmed", toJson (confirmed.map (·.name.toString))),
    ("equations", toJson (own.map (·.toString))), ("holes", toJson holes)]

end Repl

def answer (json : Json) : IO Unit := do
  let output ← IO.getStdout
  output.putStr s!"\nanswer {json.compress}\n"
  output.flush

/--
`describe` answers each line of its input, which lists the parts of one compiled file, and then any
names to keep to. All files must have the same imports, which a first line may name by a header.
`evaluate MODULE PART…` answers once.
-/
unsafe def main (arguments : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  if let "evaluate" :: module :: parts := arguments then
    return ← answer (← Repl.evaluate (.str .anonymous module) (← Repl.readModule parts))
  let mut known : Option Repl.Imported := none
  repeat
    let line ← (← IO.getStdin).getLine
    if line.isEmpty then break
    let lists : List (List String) ← IO.ofExcept (Json.parse line >>= fromJson?)
    if let [[header]] := lists then
      known := some (← Repl.Imported.load (← Elab.parseImports header).1)
      continue
    let [parts, only] := lists | throw (.userError "a request has two lists")
    let data ← Repl.readModule parts
    let imported ← match known with
      | some imported => pure imported
      | none => Repl.Imported.load data.imports
    known := some imported
    answer (← Repl.describe imported data only)
