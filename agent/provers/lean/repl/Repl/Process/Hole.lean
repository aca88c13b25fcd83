import Repl.Process.SelfReference
import Repl.Syntax.Layout

/-!
Holes that keep the proof state which reaches them.

Chosen `sorry`s are swapped for nodes of our own after parsing, and their elaborator is built into
this program. So the user's file needs no import, and no text can spell a hole.
-/

open Lean Elab Meta Tactic

namespace Repl

/-- All that is needed to go on from one place in a proof. -/
structure Capture extends Elaborator where
  goals : List MVarId
  /-- The variables of the declaration itself, as far as they are known. -/
  own : Array Expr := #[]

def Capture.here (goals : List MVarId) : TermElabM Capture :=
  return { toElaborator := ← Elaborator.current, goals }

def Capture.run (capture : Capture) (stop : IO.CancelToken) (action : TacticM α) : IO α :=
  capture.resume capture.goals stop action

structure Hole where
  offset : Nat
  /-- It stands for the rest of a block, and not for the first goal alone. -/
  block : Bool
  /--
  What the draft has here, unless the fence refuses it. It runs in place if the goal cannot be
  solved on its own.
  -/
  draft : Option String
  deriving FromJson, Inhabited

structure Plan where
  holes : Array Hole := #[]
  /-- Holes in a file take any goal. Those in a step take only goals that stand alone. -/
  inFile : Bool := false
  deriving Inhabited

/-- One passage through a hole. -/
structure Visit where
  hole : Nat
  /-- `none` if the draft's own text ran there. -/
  capture : Option Capture
  data : Bool

initialize plan : IO.Ref Plan ← IO.mkRef {}
initialize visits : IO.Ref (Array Visit) ← IO.mkRef #[]

/-- Marks the `sorryAx` of a hole, to tell it from one that a tactic leaves. -/
def holeTag : Expr := toExpr `Repl.hole

private def admit (goal : MVarId) : MetaM Unit := goal.withContext do
  let tagged := mkForall `tag .default (mkConst ``Name) (← goal.getType)
  goal.assign (.app (← mkSorry tagged (synthetic := false)) holeTag)

def isData (goal : MVarId) : MetaM Bool := goal.withContext do
  return !(← isProp (← goal.getType))

/-- Whether solving the goal could decide something that other goals depend on. -/
def isEntangled (goal : MVarId) : MetaM Bool := goal.withContext do
  let types := (← getLCtx).foldl (·.push ·.type) #[← goal.getType]
  isData goal <||> types.anyM fun type => do (← getMVars type).anyM isData

private def record (visit : Visit) : TacticM Unit := do
  let index ← visits.modifyGet fun all => (all.size, all.push visit)
  -- A message is undone when `first` or `try` backtracks, so it tells which visits count.
  logInfo (.tagged `Repl.visit m!"{index}")

private def elabHole : Tactic := fun stx => do
  let index := stx[1].toNat
  let { holes, inFile } ← plan.get
  let hole := holes[index]!
  let all ← getUnsolvedGoals
  if all.isEmpty then throwNoGoalsToBeSolved
  let (goals, others) := if hole.block then (all, []) else all.splitAt 1
  if !inFile && (← goals.anyM (isEntangled ·)) then
    let some draft := hole.draft
      | throwError "a part of this step is not allowed"
    setGoals goals
    evalTactic (← (Text.of draft "<draft>").parseTactics)
    done
    record { hole := index, capture := none, data := false }
  else
    let own ← if inFile then ownVariables? (← Term.getDeclName?) goals.head! else pure none
    let capture : Capture := { ← Capture.here goals with own := own.getD #[] }
    record { hole := index, capture, data := ← goals.anyM (isData ·) }
    goals.forM (admit ·)
  setGoals others

initialize addBuiltinTactic `Repl.hole `Repl.elabHole elabHole

/-- Swaps the `sorry` at each hole's offset for a hole, and forgets earlier visits. -/
def withHoles (text : Text) (stx : Syntax) (next : Plan) : IO Syntax := do
  plan.set next
  visits.set #[]
  if next.holes.isEmpty then return stx
  stx.replaceM fun node => pure do
    guard (isSorryTactic node || node.isOfKind ``Parser.Term.sorry)
    let (start, _) ← text.span? node
    let index ← next.holes.findIdx? (·.offset == start)
    let hole := mkNode `Repl.hole #[node[0], Syntax.mkNumLit (toString index)]
    if isSorryTactic node then return hole
    let block := mkNode ``Parser.Tactic.tacticSeq1Indented #[mkNullNode #[hole]]
    return mkNode ``Parser.Term.byTactic
      #[mkAtomFrom node "by", mkNode ``Parser.Tactic.tacticSeq #[block]]

/-- The visits that no backtracking has undone. -/
def survivingVisits (messages : MessageLog) : IO (Array Visit) := do
  let all ← visits.get
  messages.toArray.filterMapM fun message => do
    unless message.data.hasTag (· == `Repl.visit) do return none
    return (← message.data.toString).toNat?.bind (all[·]?)

end Repl
