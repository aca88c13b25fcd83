import Lean

/-! The final check's second pass through the kernel, as a chain of tasks. -/

open Lean

namespace Repl

structure Replay where
  /-- The imports, and what the kernel has accepted a second time. -/
  env : Environment
  /-- Why it has refused the last command. -/
  refusal : Option String := none
  acceptedAll : Bool := true

/-- Queues the constants of one command. Those of an example are checked, and not `kept`. -/
def Replay.extend (before : Task Replay) (added : Array ConstantInfo) (kept : Bool) :
    BaseIO (Task Replay) :=
  BaseIO.mapTask (t := before) fun replay => do
    match ← (replay.env.replay (.ofArray (added.map fun info => (info.name, info)))).toBaseIO with
    | .ok env => return { replay with env := if kept then env else replay.env, refusal := none }
    | .error error => return { replay with refusal := toString error, acceptedAll := false }

end Repl
