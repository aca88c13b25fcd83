import Lean

/-! The final check's second pass through the kernel. It runs on a thread behind the elaborator. -/

open Lean

namespace Repl

structure Refusal where
  command : Nat
  message : String
  deriving ToJson

structure Replay where
  /-- The imports, and what the kernel has accepted a second time. -/
  env : Environment
  refusals : Array Refusal := #[]

/-- Queues the constants of one command. Those of an example are checked, and not `kept`. -/
def Replay.extend (before : Task Replay) (command : Nat) (added : Array ConstantInfo)
    (kept : Bool) : BaseIO (Task Replay) :=
  BaseIO.mapTask (t := before) fun replay => do
    match ← (replay.env.replay (.ofArray (added.map fun info => (info.name, info)))).toBaseIO with
    | .ok env => return if kept then { replay with env } else replay
    | .error error =>
      let message := s!"the kernel refuses it: {error}"
      return { replay with refusals := replay.refusals.push { command, message } }

end Repl
