import Repl.Compatibility
import Repl.Syntax.Fence

/-! Text with offsets in characters, which is how the Python side counts. Lean counts bytes. -/

open Lean

namespace Repl

structure Text where
  input : Parser.InputContext
  /-- The characters before each line. -/
  lineStarts : Array Nat

def Text.of (text fileName : String) : Text :=
  let (starts, _) := text.foldl (init := (#[0], 0)) fun (starts, n) c =>
    (if c == '\n' then starts.push (n + 1) else starts, n + 1)
  { input := inputOf text fileName, lineStarts := starts }

def Text.offsetOf (text : Text) (position : Position) : Nat :=
  text.lineStarts.getD (position.line - 1) 0 + position.column

def Text.offset (text : Text) (pos : BytePos) : Nat :=
  text.offsetOf (text.input.fileMap.toPosition pos)

def Text.pos (text : Text) (offset : Nat) : BytePos :=
  let line := (text.lineStarts.findIdx? (offset < ·)).getD text.lineStarts.size
  text.input.fileMap.ofPosition ⟨line, offset - text.lineStarts[line - 1]!⟩

abbrev Span := Nat × Nat

def Text.span? (text : Text) (stx : Syntax) : Option Span :=
  stx.getRange?.map fun range => (text.offset range.start, text.offset range.stop)

/-- Parses all of the text as one tactic block, in the syntax that is in scope. -/
def Text.parseTactics (text : Text) : CoreM Syntax := do
  let tactics ← parseWhole Parser.Tactic.tacticSeq.fn text.input
  refuseComputedOptions tactics
  return tactics

end Repl
