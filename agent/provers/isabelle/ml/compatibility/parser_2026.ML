(* Isabelle's parser of commands, where each span knows its kind. *)

structure Agent_Parser =
struct

fun kind keywords name = (case Keyword.command_kind keywords name of "" => "-" | kind => kind);
fun spans keywords tokens = Outer_Syntax.parse_spans (Keyword.command_kind keywords) tokens;

end;
