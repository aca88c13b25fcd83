(* Isabelle2026. *)

structure Agent_Release: AGENT_RELEASE =
struct

fun spans keywords tokens = Outer_Syntax.parse_spans (Keyword.command_kind keywords) tokens;

fun begin_theory dir ({name = (name, pos), options, keywords, ...}: Thy_Header.header) parents =
  Resources.begin_theory
    {name = {node = "", master_dir = dir, theory = name}, pos = pos, imports = [], options = options,
     keywords = keywords, condition_bad = (false, ""), errors = [], initiators = []} parents;

fun theory_state thy = Toplevel.make_state (SOME (Context.Theory thy));
fun execute interactive tr st = Interactive.setmp interactive (Toplevel.command_exception tr) st;
val digest = Message_Digest.rep o SHA1.digest;
fun entry_position space name = Name_Space.entry_pos (Name_Space.the_entry space name);

end;
