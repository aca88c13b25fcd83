(* What the shared ML needs from the stepper that has loaded it. A tag names one step. *)

signature AGENT_HOST =
sig
  (* Equal for equal texts alone. *)
  val digest: string -> string
  (* The step that ran at this position, or "". *)
  val tag_of: Position.T -> string
  (* The step that declared this name, or "". *)
  val declared_by: (theory -> Name_Space.T) -> theory -> string -> string
end;

(* Only from this level on does an oracle record where it was called. *)
val _ = if ! Proofterm.proofs = 0 then Proofterm.proofs := 1 else ();
