(* What differs between releases: from Isabelle2026 on. *)

structure Agent_Release =
struct

fun theory_state thy = Toplevel.make_state (SOME (Context.Theory thy));
fun execute interactive tr st = Interactive.setmp interactive (Toplevel.command_exception tr) st;
fun begin_theory dir header parents =
  Resources.begin_theory
    (Resources.make_thy {node = "", master_dir = dir, header = header, initiators = []}) parents;
fun digest text = Message_Digest.rep (SHA1.digest text);
fun entry_position space name = Name_Space.entry_pos (Name_Space.the_entry space name);

end;
