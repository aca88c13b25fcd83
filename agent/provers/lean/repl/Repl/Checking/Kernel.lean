import Repl.Compatibility

/-! The second pass through the kernel. That of the final check is a chain of tasks. -/

open Lean

namespace Repl

/-- The environment of a header, with its axioms. A process serves one header, so it is kept. -/
initialize imported : IO.Ref (Option (ModuleHeader × Environment × Array String)) ← IO.mkRef none

structure Replay where
  /-- The imports, and what the kernel has accepted a second time. -/
  env : Replayed
  /-- Why it has refused the last command. -/
  refusal : Option String := none
  acceptedAll : Bool := true

/-- Queues the constants of one command. Those of an example are checked, and not `kept`. -/
def Replay.extend (before : Task Replay) (added : Array ConstantInfo) (kept : Bool) :
    BaseIO (Task Replay) :=
  BaseIO.mapTask (t := before) fun replay => do
    match ← (Replayed.add replay.env added).toBaseIO with
    | .ok env => return { replay with env := if kept then env else replay.env, refusal := none }
    | .error error => return { replay with refusal := toString error, acceptedAll := false }

end Repl
