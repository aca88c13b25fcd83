import Lean.Environment
import Lean.Util.Path

/-!
`lean --run ListImports.lean MODULE...` prints each module beneath these that does not come with
Lean. It reads the compiled files, which is what an import does, and has to run on every release.
-/

open Lean

partial def visit (library : String) (seen : NameSet) (name : Name) : IO NameSet := do
  if seen.contains name then return seen
  let seen := seen.insert name
  -- Lean gives the better message for a module that is missing or damaged, when it imports it.
  let file? ← try some <$> findOLean name catch _ => pure none
  if file?.any (·.toString.startsWith library) then return seen
  IO.println s!"import {name}"
  let some file := file? | return seen
  let imports ← try (·.1.imports) <$> readModuleData file catch _ => pure #[]
  imports.foldlM (fun seen next => visit library seen next.module) seen

def main (arguments : List String) : IO Unit := do
  let root ← IO.FS.realPath ((← IO.appDir) / "..")
  initSearchPath root
  let library := (root / "lib" / "lean" / "").toString
  discard <| arguments.foldlM (fun seen name => visit library seen name.toName) {}
