(* Up to Isabelle2025-2. *)

structure Agent_Release: AGENT_RELEASE =
struct

fun spans _ tokens = Outer_Syntax.parse_spans tokens;
val begin_theory = Resources.begin_theory;
fun theory_state thy = Toplevel.make_state (SOME thy);
val execute = Toplevel.command_exception;
val digest = SHA1.rep o SHA1.digest;
fun entry_position space name = #pos (Name_Space.the_entry space name);

end;
