(* Isabelle's own reading of a text as commands. *)

signature AGENT_COMMANDS =
sig
  val outline: theory -> string -> string
end;

structure Agent_Commands: AGENT_COMMANDS =
struct

(* The result is an option in some releases and a string in others. Both print it in quotes. *)
fun kind_of keywords name =
  (case space_explode "\"" (Agent_Terms.plain (\<^make_string> (Keyword.command_kind keywords name))) of
    [_, kind, _] => kind
  | _ => error ("agent: no kind for the command " ^ name));

(* A span starts at a command, or at the "private" or "qualified" before it. *)
fun spans toks =
  let
    fun starts tok span =
      Token.is_command_modifier tok orelse Token.is_command tok andalso
        (exists Token.is_command span orelse not (exists Token.is_command_modifier span));
    fun add tok (span, done) = if starts tok span then ([tok], span :: done) else (tok :: span, done);
  in rev (map rev (op :: (fold add toks ([], [])))) end;

fun token_code tok =
  if Token.is_error tok then "e"
  else if Token.is_command tok then "c"
  else if Token.is_kind Token.Keyword tok then "k"
  else if Token.is_proper tok then "w"
  else if Token.is_formal_comment tok then "f"
  else "s";

(* One line a span: the kind of its command, then a code and a size in bytes for each token.
   Sizes come from positions, since printing a token again can change its escapes. *)
fun outline thy text =
  let
    val keywords = Thy_Header.get_keywords thy;
    val symbols = Vector.fromList (Symbol.explode text);
    fun bytes tok =
      let
        val (start, stop) = apply2 (the o Position.offset_of) (Token.range_of [tok]);
        val own = VectorSlice.slice (symbols, start - 1, SOME (stop - start));
      in VectorSlice.foldl (fn (symbol, n) => n + size symbol) 0 own end;
    fun line toks =
      let
        val kind =
          (case find_first Token.is_command toks of
            SOME tok => kind_of keywords (Token.content_of tok)
          | NONE => "-");
      in space_implode " " (kind :: map (fn t => token_code t ^ string_of_int (bytes t)) toks) end;
  in cat_lines (map line (spans (Token.explode keywords Position.start text))) end;

val _ = Agent_Questions.add "commands" (fn args => fn st =>
  [("spans", outline (Toplevel.theory_of st) (hd args))]);

end;
