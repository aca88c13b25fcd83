(* In a theory that the server checks, a mark stands before each step. The ids of commands grow
   with the text, so a position belongs to the last mark that has a smaller id. *)

signature AGENT_MARKS =
sig
  include AGENT_HOST
  val id_of: Position.T -> int
  val mark: string -> unit
  val start: theory -> unit
  val reached: theory -> unit
end;

structure Agent_Host: AGENT_MARKS =
struct

(* Releases disagree on how to print a hash, so the caller hashes the text. *)
val digest = I;

fun id_of pos = the_default 0 (Option.mapPartial Int.fromString (Position.id_of pos));

(* The latest first. *)
val marks = Synchronized.var "marks" ([]: (int * string) list);

fun mark tag = Synchronized.change marks (cons (id_of (Position.thread_data ()), tag));

fun tag_of pos =
  let val id = id_of pos in
    Synchronized.value marks |> get_first (fn (at, tag) => if at <= id then SOME tag else NONE)
    |> the_default ""
  end;

(* The theory after each step of the text that is being checked, the latest first. *)
val history = Synchronized.var "history" ([]: (string * theory) list);

fun start thy = Synchronized.change history (K [("", thy)]);
fun reached thy = Synchronized.change history (cons (tag_of (Position.thread_data ()), thy));

fun declared_by space _ name =
  rev (Synchronized.value history)
  |> get_first (fn (tag, thy) => if Name_Space.declared (space thy) name then SOME tag else NONE)
  |> the_default "";

end;
