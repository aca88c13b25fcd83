import Repl.Process.Hole

/-! One step on a stored state. -/

open Lean Elab Meta Tactic

namespace Repl

/-- What a step's proof term rests on. -/
structure Support where
  /-- The file's own constants, and the holes beneath imported ones. -/
  uses : Array String := #[]
  /-- It left an unknown that it made itself. -/
  unassigned : Bool := false

structure Stepped where
  after : Capture
  visits : Array Visit
  uses : Array String
  /-- Its information messages, such as "Try this". -/
  notes : Array String

/-- Otherwise each later step would fill in the unknowns of each earlier fact again. -/
private def settleFacts (goal : MVarId) : MetaM Unit := do
  for fact in (← goal.getDecl).lctx do
    if fact.type.hasMVar then
      let type ← instantiateMVars fact.type
      goal.modifyLCtx (·.modifyLocalDecl fact.fvarId (·.setType type))

/-- `inspect` reads the proof term once the step has run, and may refuse it. -/
def step (before : Capture) (source : String) (holes : Array Hole) (inspect : MetaM Support)
    (stop : IO.CancelToken) : IO Stepped := before.run stop do
  let text := Text.of source "<step>"
  let tactics ← withHoles text (← text.parseTactics) { holes }
  if source == "exact?" then indexLibrary
  let failure ← withTheReader Core.Context ({ · with fileMap := text.input.fileMap }) <|
    -- Unlike that of `TacticM`, this handler keeps the messages, which may hold the real error.
    controlAt CoreM fun run => tryCatchRuntimeEx
      (do discard <| run (evalTactic tactics *> Term.synthesizeSyntheticMVarsNoPostponing)
          pure none)
      (pure ∘ some)
  let messages ← Core.getMessageLog
  for message in messages.toList do
    if message.severity == .error && !message.data.hasTag (· == `hasSorry) then
      throw (.error .missing message.data)
  if let some error := failure then throw error
  let goals ← getUnsolvedGoals
  let support ← inspect
  if goals.isEmpty && support.unassigned && (← getThe Term.State).letRecsToLift.isEmpty then
    throwError "the step leaves a metavariable that no goal stands for"
  goals.forM (settleFacts ·)
  let notes ← messages.toArray.filterMapM fun message => do
    if message.severity != .information || message.data.hasTag (· == `Repl.visit) then return none
    return some (← message.data.toString)
  let mut own := before.own
  -- `intro` brings more of the declaration's variables into the context.
  if let ([old], [new], true) := (before.goals, goals, holes.isEmpty) then
    let name ← Term.getDeclName?
    if (← ownVariables? name old) == some own then own := (← ownVariables? name new).getD own
  let visits := (← survivingVisits messages).map fun visit =>
    { visit with capture := visit.capture.map ({ · with own }) }
  return { after := { ← Capture.here goals with own }, visits, uses := support.uses, notes }

/-- What no goal reaches is never run, but it still has to parse when it is written. -/
def checkUnreached (before : Capture) (hole : Hole) (stop : IO.CancelToken) : IO Unit :=
  before.run stop do
    let some draft := hole.draft | throwError "a part of this step is not allowed"
    discard (Text.of draft "<draft>").parseTactics

end Repl
