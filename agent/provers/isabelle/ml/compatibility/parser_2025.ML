(* Isabelle's parser of commands, up to Isabelle2025-2. *)

structure Agent_Parser =
struct

fun kind keywords name = the_default "-" (Keyword.command_kind keywords name);
fun spans (_: Keyword.keywords) tokens = Outer_Syntax.parse_spans tokens;

end;
