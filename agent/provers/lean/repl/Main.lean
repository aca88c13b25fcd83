import Repl.Audit.Questions
import Repl.Automation.Export
import Repl.Automation.Matching
import Repl.Automation.NearestNames
import Repl.Automation.Search
import Repl.Checking.File
import Repl.Checking.Support

/-!
`repl SYSROOT STOP_FILE` answers requests: one line of JSON each way, then a blank line.

A request stops at its `limit`, or when STOP_FILE appears. Files and states are known by number,
and live until a request lists them under `close` or `forget`.
-/

open Lean Repl

structure Store where
  /-- Each file at its start, and after each request that has moved it on. -/
  files : Std.HashMap Nat (Array File) := {}
  /-- A state has several captures where `<;>` or the like runs one text on several goals. -/
  states : Std.HashMap Nat (Array Capture) := {}
  count : Nat := 0

abbrev ServeM := StateRefT Store IO

def field [FromJson α] (request : Json) (name : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α name)

def lookUp (items : Std.HashMap Nat α) (request : Json) (name : String) : IO α := do
  let some item := items[(← field request name : Nat)]? | throw (.userError s!"unknown {name}")
  return item

def keep (captures : Array Capture) : ServeM Json := do
  let handle ← modifyGet fun store => (store.count,
    { store with states := store.states.insert store.count captures, count := store.count + 1 })
  return json% { handle: $handle, goals: $(captures.map (·.goals.length)) }

def keepHoles (count : Nat) (visits : Array Visit) : ServeM Json := do
  toJson <$> (Array.range count).mapM fun index => do
    let here := visits.filter (·.hole == index)
    return (← keep (here.filterMap (·.capture))).mergeObj <|
      json% { data: $(here.any (·.data)), inlined: $(here.any (·.capture.isNone)) }

/-- The file as it was `after` so many moves, or else as it is now, and all that led there. -/
def fileAt (request : Json) : ServeM (File × Array File) := do
  let history ← lookUp (← get).files request "file"
  let count := (← field request "after" : Option Nat).getD (history.size - 1)
  let some file := history[count]? | throw (.userError "the file has not come so far")
  return (file, history.extract 0 (count + 1))

def setFile (request : Json) (history : Array File) : ServeM Unit := do
  let number ← field request "file"
  modify fun store => { store with files := store.files.insert number history }

/-- With `from`, it takes over so many moves of another file, whose text starts as this one does. -/
def begin (request : Json) : ServeM Json := do
  let text := Text.of (← field request "text") (← field request "path")
  let (replay, asyncReplay) := (← field request "replay", ← field request "asyncReplay")
  let (file, axioms) ← File.begin text (← field request "setup") replay asyncReplay
  let mut history := #[file]
  if let some (other, count) := (← field request "from" : Option (Nat × Nat)) then
    let (_, shared) ← fileAt (json% { file: $other, after: $count })
    history := shared.map fun earlier => { earlier with text, asyncReplay }
  setFile request history
  return json% { axioms: $axioms }

/-- The file's next command, or the one at `offset`. -/
def next (request : Json) (stop : IO.CancelToken) : ServeM Json := do
  let (file, history) ← fileAt request
  let offset : Option Nat ← field request "offset"
  let parser := (offset.map fun offset => { pos := file.text.pos offset }).getD file.parser
  let options := {
    elaborate := ← field request "elaborate", malformed := false, report := ← field request "report" }
  let (file, parser, report, _) ← file.run file.text parser options stop
  setFile request (history.push { file with parser })
  return toJson report

/-- Other text, with holes, in place of the last command. -/
def redo (request : Json) (stop : IO.CancelToken) : ServeM Json := do
  let (file, history) ← fileAt request
  let file := { file with state := file.previous, replayed := file.previousReplayed }
  let text := Text.of (← field request "text") file.text.input.fileName
  let holes ← field request "holes"
  let (file, _, report, visits) ← file.run text {} { holes, report := ← field request "report" } stop
  setFile request (history.push file)
  return (toJson report).setObjVal! "holes" (← keepHoles holes.size visits)

def runStep (captures : Array Capture) (request : Json) (stop : IO.CancelToken) : ServeM Json := do
  let holes : Array Hole ← field request "holes"
  let (text, trusting) := (← field request "text", ← field request "trusting")
  let results ← captures.mapM fun before => step before text holes (supportOf before trusting) stop
  let visits := results.flatMap (·.visits)
  for (hole, index) in holes.zipIdx do
    unless visits.any (·.hole == index) do captures[0]?.forM (checkUnreached · hole stop)
  return json% {
    after: $(← keep (results.map (·.after))), holes: $(← keepHoles holes.size visits),
    uses: $(results.flatMap (·.uses)), notes: $(results.flatMap (·.notes)) }

def eachGoal [ToJson α] (captures : Array Capture) (stop : IO.CancelToken)
    (action : MVarId → MetaM α) : IO Json := do
  let results ← captures.flatMapM fun capture => capture.run stop (capture.goals.toArray.mapM (action ·))
  return json% { goals: $results }

def ask (captures : Array Capture) (op : String) (request : Json) (stop : IO.CancelToken) :
    IO Json := do
  let some first := captures.find? (!·.goals.isEmpty) | throw (.userError "no goals")
  match op with
  | "describe" => eachGoal captures stop describe
  | "profile" =>
    let found ← first.run stop do profile (← Elab.Tactic.getMainGoal)
    return (toJson found).setObjVal! "goals" (toJson (captures.map (·.goals.length)))
  | "library" => toJson <$> first.run stop do library (← Elab.Tactic.getMainGoal)
  | "fits" =>
    let (favoured, most) := (← field request "favoured", ← field request "most")
    toJson <$> first.run stop do fits (← Elab.Tactic.getMainGoal) favoured most
  | "export" =>
    let depth ← field request "depth"
    let found ← first.run stop do Terms.exported (← Elab.Tactic.getMainGoal) depth
    return json% { problem: $found }
  | "refute" =>
    let found ← captures.findSomeM? fun capture => capture.run stop (capture.goals.findSomeM? (refute ·))
    return json% { values: $found }
  | "audit" => first.run stop (audit (← field request "question") (← field request "number"))
  | "names" =>
    let names : Array String ← field request "names"
    first.run stop <| Elab.Tactic.withMainContext do
      let context := (← statementOf (← Elab.Tactic.getMainGoal)).getUsedConstants
      let spaces := context ++ context.map (·.getPrefix)
      return json% { names: $(← names.mapM (resolve · spaces)) }
  | "search" =>
    let finding := search (← field request "words") (← field request "pattern") (← field request "most")
    return json% { texts: $(← first.run stop (Elab.Tactic.withMainContext finding)) }
  | "declarations" =>
    let names : Array String ← field request "names"
    return json% { texts: $(← first.run stop (names.mapM (declaration ·))) }
  | "parses" =>
    let texts : Array String ← field request "texts"
    let parsed ← texts.filterM fun text =>
      return (← (first.run stop (Text.of text "<probe>").parseTactics).toBaseIO).isOk
    return json% { texts: $parsed }
  | _ => throw (.userError s!"unknown request {op}")

def answer (request : Json) (stop : IO.CancelToken) : ServeM Json := do
  let (closed, forgotten) : Array Nat × Array Nat := (← field request "close", ← field request "forget")
  modify fun store => { store with
    files := closed.foldl (·.erase ·) store.files, states := forgotten.foldl (·.erase ·) store.states }
  match ← field request "op" with
  | "begin" => begin request
  | "next" => next request stop
  | "redo" => redo request stop
  | "end" =>
    let (file, _) ← fileAt request
    let env := file.state.env
    let (holes, _) ← runCommand file.text.input stop file.parser.pos file.state
      (Elab.Command.liftCoreM importedEquationHoles)
    return json% {
      replaced: $(replacedDefinitions env), equations: $(compilerEquations env),
      holes: $holes, acceptedAll: $(file.acceptedAll) }
  | "step" => runStep (← lookUp (← get).states request "state") request stop
  | op => ask (← lookUp (← get).states request "state") op request stop

/-- Sets the token of the request in progress when its time is up, or nobody waits for it. -/
def watch (current : IO.Ref (Option (Nat × IO.CancelToken))) (stopFile : System.FilePath) :
    IO Unit := do
  repeat
    IO.sleep 20
    if let some (deadline, stop) ← current.get then
      if (← IO.monoMsNow) > deadline || (← stopFile.pathExists) then stop.set

def main (arguments : List String) : IO UInt32 := do
  let [sysroot, stopFile] := arguments | throw (.userError "usage: repl SYSROOT STOP_FILE")
  initSearchPath sysroot
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  let current ← IO.mkRef none
  discard <| IO.asTask (prio := .dedicated) (watch current stopFile)
  StateRefT'.run' (s := ({} : Store)) do
    repeat
      let line ← input.getLine
      if line.isEmpty then break
      if line == "\n" then continue
      let request ← IO.ofExcept (Json.parse line)
      let stop ← IO.CancelToken.new
      current.set (some ((← IO.monoMsNow) + (← field request "limit" : Nat), stop))
      -- What the user's `#eval` prints must not pass for an answer.
      let (_, reply) ← IO.FS.withIsolatedStreams do
        try answer request stop
        catch error => return json% { error: $(toString error), stopped: $(← stop.isSet) }
      current.set none
      output.putStr (reply.compress ++ "\n\n")
      output.flush
  -- Returning would wait for the watcher.
  IO.Process.exit 0
