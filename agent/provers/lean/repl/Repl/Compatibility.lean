import Lean

/-!
The REPL's uses of Lean's frontend, environment and kernel, which change between releases. The other
modules keep to the interface that tactics are written in.

Where releases differ, `first` takes the form that compiles, the newest first. Nothing here reads a
version number.
-/

open Lean Elab Meta

namespace Repl

/-! ## Text -/

/-- A byte offset: `String.Pos.Raw` from 4.25, and `String.Pos` before. -/
abbrev BytePos : Type := by first | exact String.Pos.Raw | exact String.Pos

/-- Line ends are normalised already, and doing it twice would move offsets after `\r\r\n`. -/
def inputOf (text fileName : String) : Parser.InputContext :=
  Parser.mkInputContext text fileName (normalizeLineEndings := false)

def endOf (input : Parser.InputContext) : BytePos := ⟨input.fileMap.source.utf8ByteSize⟩

def mentions (text part : String) : Bool := by
  first | exact text.contains part | exact (text.splitOn part).length != 1

/-- Runs a parser on all of the input, in the syntax that is in scope. -/
def parseWhole (parser : Parser.ParserFn) (input : Parser.InputContext) : CoreM Syntax := do
  let env ← getEnv
  let scope := { env, options := ← getOptions, currNamespace := ← getCurrNamespace,
                 openDecls := ← getOpenDecls }
  let state := (Parser.andthenFn Parser.whitespace parser).run input scope
    (Parser.getTokenTable env) (Parser.mkParserState input.fileMap.source)
  let state := if state.allErrors.isEmpty && state.pos < endOf input
    then state.mkError "end of the tactic" else state
  if let some (_, _, error) := state.allErrors[0]? then
    throwError "syntax error: {toString error}"
  return state.stxStack.back

/-! ## Files and commands -/

def importFor (header : ModuleHeader) (setup : ModuleSetup) : IO Environment := do
  setup.dynlibs.forM (loadDynlib ·)
  unsafe enableInitializersExecution
  importModules header.imports setup.options.toOptions (trustLevel := 1024)
    (plugins := setup.plugins) (leakEnv := true) (loadExts := true) (arts := setup.importArts)
    (level := if header.isModule then .exported else .private)

def parseHeader (input : Parser.InputContext) :
    IO (ModuleHeader × Parser.ModuleParserState × MessageLog) := do
  let (stx, parser, messages) ← Parser.parseHeader input
  return (HeaderSyntax.toModuleHeader stx, parser, messages)

private def inPackage (env : Environment) (setup : ModuleSetup) : Environment := by
  first | exact env.setModulePackage setup.package? | exact env

/-- Before a file's first command. Each command is elaborated to its end before the next. -/
def initialState (env : Environment) (setup : ModuleSetup) : IO Command.State := do
  let options ← Language.Lean.reparseOptions setup.options.toOptions
  return Command.mkState (inPackage (env.setMainModule setup.name) setup) {}
    (Elab.async.set options false)

def parseCommand (input : Parser.InputContext) (parser : Parser.ModuleParserState)
    (state : Command.State) : Syntax × Parser.ModuleParserState × MessageLog :=
  let scope := state.scopes.head!
  Parser.parseCommand input
    { env := state.env, options := scope.opts, currNamespace := scope.currNamespace,
      openDecls := scope.openDecls } parser {}

def runCommand (input : Parser.InputContext) (stop : IO.CancelToken) (pos : BytePos)
    (state : Command.State) (action : Command.CommandElabM α) : IO (α × Command.State) := do
  let context := { fileName := input.fileName, fileMap := input.fileMap, cmdPos := pos,
                   snap? := none, cancelTk? := stop }
  match ← ((action context).run state).toBaseIO with
  | .ok result => return result
  | .error error => throw (.userError (← error.toMessageData.toString))

def elaborate (command : Syntax) : Command.CommandElabM Unit :=
  withLogging (Command.elabCommandTopLevel command)

/-- Without what the last command left for an editor. -/
def settled (state : Command.State) : Command.State :=
  { state with messages := {}, infoState := {}, traceState := {}, snapshotTasks := #[] }

def liftLimits : Command.CommandElabM Unit := do
  Command.modifyScope fun scope =>
    { scope with opts := maxRecDepth.set (maxHeartbeats.set scope.opts 0) 100000 }
  modify ({ · with maxRecDepth := 100000 })

/-! ## Tactic states -/

/-- All of the elaborator's contexts and states at one moment. -/
structure Elaborator where
  coreContext : Core.Context
  coreState : Core.State
  metaContext : Meta.Context
  metaState : Meta.State
  termContext : Term.Context
  termState : Term.State

def Elaborator.current : TermElabM Elaborator :=
  return {
    coreContext := ← readThe Core.Context
    coreState := { ← getThe Core.State with messages := {}, infoState := { enabled := false } }
    metaContext := ← readThe Meta.Context
    metaState := ← getThe Meta.State
    termContext := ← readThe Term.Context
    termState := ← getThe Term.State }

/-- Runs an action from that moment, with fresh heartbeats and no recovery from errors. -/
def Elaborator.resume (saved : Elaborator) (goals : List MVarId) (stop : IO.CancelToken)
    (action : Tactic.TacticM α) : IO α := do
  let context := { saved.coreContext with
    cancelTk? := stop, initHeartbeats := ← IO.getNumHeartbeats, suppressElabErrors := false }
  let action := action { elaborator := .anonymous, recover := false }
    |>.run' { goals }
    |>.run' { saved.termContext with errToSorry := false, tacSnap? := none } saved.termState
    |>.run' saved.metaContext saved.metaState
    |>.run' context saved.coreState
  match ← action.toBaseIO with
  | .ok result => return result
  | .error (.error _ message) => throw (.userError (← message.toString))
  | .error (.internal ..) => throw (.userError "the tactic failed")

/-- Builds the index of `exact?`, unless this process has it. Nothing can interrupt that work, and
Lean would throw its result away if the tactic were stopped meanwhile. -/
def indexLibrary : MetaM Unit := withTheReader Core.Context ({ · with cancelTk? := none }) <| by
  first
  | exact discard LibrarySearch.getStarLemmas
  | exact discard (LibrarySearch.libSearchFindDecls (mkConst ``True))
  | exact pure ()

/-- For syntax of this kind, in every environment. Only an `initialize` may call it. -/
def addBuiltinTactic (kind name : Name) (tactic : Tactic.Tactic) : IO Unit :=
  Tactic.tacticElabAttribute.addBuiltin kind name tactic

/-- The declaration that a local variable stands for, inside its own proof. -/
def declarationOf? (context : LocalContext) (x : FVarId) : Option Name := by
  first | exact context.auxDeclToFullName.get? x | exact context.auxDeclToFullName.find? x

/-! ## The environment -/

def localConstants (env : Environment) : PersistentHashMap Name ConstantInfo :=
  env.toKernelEnv.constants.map₂

/-- Where a constant is declared. Lean's own auxiliary constants have no place. -/
def placeOf? (env : Environment) (name : Name) : Option DeclarationRange := by
  first
  | exact (declRangeExt.find? (level := .server) env name).map (·.range)
  | exact (declRangeExt.find? env name).map (·.range)

/-- A `module` sees imported theorems as axioms, so their kind in the environment does not tell. -/
def declaredKind? (env : Environment) (name : Name) : Option ConstantKind :=
  getOriginalConstKind? env name

/-- With what a `module` keeps from its importers. -/
def withPrivate (env : Environment) : Environment := env.setExporting false

/-! ## The kernel and the compiler -/

/-- What declarations are replayed into: the kernel's own environment from 4.34. -/
abbrev Replayed : Type := by
  first
  | exact Function.const _ Kernel.Environment @Kernel.Environment.replay
  | exact Environment

def Replayed.of (env : Environment) : Replayed := by first | exact env | exact env.toKernelEnv

/-- Sends constants through the kernel, and fails if it refuses one. -/
def Replayed.add (env : Replayed) (constants : Array ConstantInfo) : IO Replayed := by
  let named := Std.HashMap.ofList (constants.toList.map fun info => (info.name, info))
  first | exact Kernel.Environment.replay named env | exact Environment.replay named env

def kernelValue? (env : Environment) (closed : Expr) : Option Expr :=
  (Kernel.whnf env {} closed).toOption

/-- Whether compiled code evaluates a term to `true`. Before 4.29, no axiom is made of that. -/
def runsToTrue (term : Expr) : MetaM Bool := by
  first
  | exact (· matches .success _) <$> nativeEqTrue `check term
  | exact pure false

end Repl
