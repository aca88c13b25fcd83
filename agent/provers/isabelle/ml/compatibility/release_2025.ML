(* What differs between releases: up to Isabelle2025-2. *)

structure Agent_Release =
struct

fun theory_state thy = Toplevel.make_state (SOME thy);
fun execute interactive tr st = Toplevel.command_exception interactive tr st;
fun begin_theory dir header parents = Resources.begin_theory dir header parents;
fun digest text = SHA1.rep (SHA1.digest text);
fun entry_position space name = #pos (Name_Space.the_entry space name);

end;
