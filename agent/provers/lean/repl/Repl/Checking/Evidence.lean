import Repl.Checking.Basis
import Repl.Checking.Kernel

/-!
Audits the terms of a refutation as a proof is audited. The kernel evaluates a `Decidable` instance
without a look at the proofs inside it, so one that rests on a hole can call a true claim false.
-/

open Lean

namespace Repl

/-- The file's own constants beneath these. -/
private partial def localsBeneath (locals : PersistentHashMap Name ConstantInfo)
    (found : Std.HashMap Name ConstantInfo) (name : Name) : Std.HashMap Name ConstantInfo :=
  match found.contains name, locals.find? name with
  | false, some info =>
    let family := match info with
      | .inductInfo { all, .. } | .recInfo { all, .. } => all.toArray
      | _ => #[]
    (usedBy info ++ family).foldl (localsBeneath locals) (found.insert name info)
  | _, _ => found

/-- Whether terms rest on the logic's own axioms alone, and on nothing that skipped the kernel. -/
def isSoundEvidence (terms : Array Expr) : CoreM Bool := do
  let used := (terms.flatMap (·.getUsedConstants)).toList.eraseDups
  unless ← used.allM fun name => return (← collectAxioms name).all isStandardAxiom do return false
  let some (_, imports, _) ← imported.get | return false
  let own := used.foldl (localsBeneath (localConstants (← getEnv))) {}
  return (← (Replayed.add (Replayed.of imports) (own.toArray.map (·.2))).toBaseIO).isOk

end Repl
