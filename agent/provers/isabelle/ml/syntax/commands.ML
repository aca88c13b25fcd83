(* Isabelle's own reading of a text as commands. Both steppers load this file, so it keeps to
   functions that releases leave alone. *)

structure Agent_Commands =
struct

fun spans thy pos text =
  let val keywords = Thy_Header.get_keywords thy
  in Agent_Parser.spans keywords (Token.explode keywords pos text) end;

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
    fun line span =
      let
        val toks = Command_Span.content span;
        val kind =
          (case find_first Token.is_command toks of
            SOME tok => Agent_Parser.kind keywords (Token.content_of tok)
          | NONE => "-");
      in space_implode " " (kind :: map (fn t => token_code t ^ string_of_int (bytes t)) toks) end;
  in cat_lines (map line (spans thy Position.start text)) end;

end;
