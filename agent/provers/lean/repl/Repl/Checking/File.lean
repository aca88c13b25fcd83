import Repl.Checking.Constant
import Repl.Checking.Kernel
import Repl.Process.Hole

/-! A file, elaborated one command at a time. The last command can be run again with holes. -/

open Lean Elab Meta

namespace Repl

structure File where
  text : Text
  parser : Parser.ModuleParserState
  state : Command.State
  /-- Before the last command. -/
  previous : Command.State
  /-- For the final check. -/
  replayed : Option (Task Replay)
  previousReplayed : Option (Task Replay)
  /-- The kernel's second pass may lag, so no report has its verdict. -/
  asyncReplay : Bool

/-- Waits for the kernel's second pass. -/
def File.acceptedAll (file : File) : Bool :=
  match file.replayed with
  | some replayed => replayed.get.acceptedAll
  | none => true

structure Problem where
  offset : Nat
  message : String
  syntactic : Bool
  deriving ToJson

structure Report where
  span : Span
  /-- The end of the file, or `#exit`. -/
  last : Bool
  problems : Array Problem
  written : Array Written
  regions : Array Region
  constants : Array Constant := #[]
  timedOut : Bool := false
  deriving ToJson

private def problems (text : Text) (messages : MessageLog) (syntactic : Bool) :
    IO (Array Problem) :=
  messages.toArray.filterMapM fun message => do
    -- `warningAsError` makes an error of each hole.
    if message.severity != .error || message.data.hasTag (· == `hasSorry) then return none
    return some { offset := text.offsetOf message.pos, message := ← message.data.toString, syntactic }

private def importHeader (header : ModuleHeader) (setup : ModuleSetup) :
    IO (Environment × Array String) := do
  if let some (known, result) ← imported.get then
    if known.imports == header.imports && known.isModule == header.isModule then return result
  let env ← importFor header setup
  let result := (env, declaredAxioms env)
  imported.set (header, result)
  return result

def File.begin (text : Text) (setup : ModuleSetup) (replay asyncReplay : Bool) :
    IO (File × Array String) := do
  let (header, parser, messages) ← parseHeader text.input
  if let some problem := (← problems text messages true)[0]? then throw (.userError problem.message)
  let (env, axioms) ← importHeader { header with isModule := header.isModule || setup.isModule } setup
  let state ← initialState env setup
  let replayed := if replay then some (.pure { env := Replayed.of state.env }) else none
  let file := {
    text, parser, state, previous := state, replayed, previousReplayed := replayed, asyncReplay }
  return (file, axioms)

/-- Lean drops an `example` from the environment. Its info tree still has it. -/
private partial def exampleEnv? : InfoTree → Option Environment
  | .context (.commandCtx { env, .. }) tree =>
    if (localConstants env).toList.any (·.1 matches .str _ "_example") then env
    else exampleEnv? tree
  | .context _ tree => exampleEnv? tree
  | .node (.ofCommandInfo _) trees | .node (.ofMacroExpansionInfo _) trees =>
    trees.findSome? exampleEnv?
  | _ => none

/-- An example takes the section variables that its proof uses. Its meaning takes all of them. -/
private def exampleShape (info : ConstantInfo) (variables : Array Expr) : MetaM Shape := do
  unless ← isProp info.type do return ← shapeOfConstant info
  let mut type := info.type
  for x in variables do
    let .forallE name domain body _ := type | break
    if name.eraseMacroScopes == (← x.fvarId!.getUserName).eraseMacroScopes then
      if ← isDefEq domain (← inferType x) then type := body.instantiate1 x
  shapeOf "example" [← instantiateMVars (← mkForallFVars variables type)]

private def describeAll (text : Text) (added : Array ConstantInfo) :
    Command.CommandElabM (Array Constant) := do
  liftLimits
  added.mapM fun info => match info.name with
    | .str _ "_example" => Command.runTermElabM fun variables => do
      describeConstant text info (← exampleShape info variables)
    | _ => Command.liftTermElabM do describeConstant text info (← shapeOfConstant info)

structure Run where
  holes : Array Hole := #[]
  /-- Off for a command that hung: it is only parsed. -/
  elaborate : Bool := true
  /-- Off where a command with a syntax error is going to be run again with holes anyway. -/
  malformed : Bool := true
  /-- Off where another process has made the report. -/
  report : Bool := true

/-- Runs the command that `parser` stands before, on `file.state`. -/
def File.run (file : File) (text : Text) (parser : Parser.ModuleParserState) (options : Run)
    (stop : IO.CancelToken) : IO (File × Parser.ModuleParserState × Report × Array Visit) := do
  let before := file.state
  let file := { file with previous := before, previousReplayed := file.replayed }
  let (stx, next, syntaxErrors) := parseCommand text.input parser before
  let here := text.offset next.pos
  let mut report : Report := {
    span := (text.span? stx).getD (here, here)
    last := Parser.isTerminalCommand stx
    problems := ← problems text syntaxErrors true
    written := written text before.scopes.head!.currNamespace stx
    regions := regions text stx }
  unless options.elaborate do return (file, next, { report with timedOut := true }, #[])
  if !options.malformed && report.problems.any (·.offset ≥ report.span.1) then
    return (file, next, report, #[])
  let isExample := report.written.any (·.keyword == "example")
  -- Linters read info trees, and `#guard_msgs` may expect what they say.
  let enabled := isExample || (stx.find? (·.isOfKind ``guardMsgsCmd)).isSome
  let holed ← withHoles text stx { holes := options.holes, inFile := true }
  let run := runCommand text.input stop parser.pos { before with infoState := { enabled } }
    (elaborate holed)
  let outcome ← run.toBaseIO
  if ← stop.isSet then return (file, next, { report with timedOut := true }, #[])
  let (_, after) ← IO.ofExcept outcome
  let state := settled after
  let exampleEnv := if isExample then after.infoState.trees.findSome? exampleEnv? else none
  let env := exampleEnv.getD after.env
  let added := addedConstants before.env env
  let replayed ← file.replayed.mapM (Replay.extend · added exampleEnv.isNone)
  let file := { file with state, replayed }
  let visits ← survivingVisits after.messages
  unless options.report do return (file, next, report, visits)
  report := { report with problems := report.problems ++ (← problems text after.messages false) }
  -- A syntax error can end a command early, with the rest of its proof left over as no command.
  if (text.input.fileMap.toPosition next.pos).column > 0 && !report.last then
    let (following, _, errors) := parseCommand text.input { next with recovering := false } state
    let start := ((text.span? following).map (·.1)).getD (text.offset (endOf text.input))
    let leftOver := (← problems text errors true).filter (·.offset < start)
    report := { report with problems := report.problems ++ leftOver }
  let (constants, _) ← runCommand text.input (← IO.CancelToken.new) parser.pos
    { state with env := withPrivate env } (describeAll text added)
  -- Lean records no place for an example.
  let place := (report.written.find? (·.keyword == "example")).map (·.span)
  report := { report with constants := constants.map fun constant =>
    if constant.userName.toName matches .str _ "_example" then { constant with span := place }
    else constant }
  if let (some replayed, false) := (replayed, file.asyncReplay) then
    if let (some refusal, true) := (replayed.get.refusal, report.problems.isEmpty) then
      let message := s!"the kernel refuses it: {refusal}"
      report := { report with problems := #[{ offset := report.span.1, message, syntactic := false }] }
  return (file, next, report, visits)

end Repl
