(* Finds theorems by the words of their names or by a pattern, and prints declarations. *)

signature AGENT_SEARCH =
sig
  val search: Proof.context -> int -> string -> string list -> string list
  val declaration: Proof.context -> string -> string list
end;

structure Agent_Search: AGENT_SEARCH =
struct

fun stated ctxt name thm =
  name ^ ": " ^ Agent_Terms.print (Config.put show_question_marks false ctxt) (Thm.prop_of thm);

fun entries ctxt (name, [thm]) = [stated ctxt name thm]
  | entries ctxt (name, thms) =
      map_index (fn (i, thm) => stated ctxt (name ^ "(" ^ string_of_int (i + 1) ^ ")") thm) thms;

(* A free variable stands for any term. *)
fun read_pattern ctxt text =
  Syntax.parse_term ctxt text
  |> Term.map_aterms (fn Free (x, T) => Var ((x, 0), T) | t => t)
  |> Syntax.check_term (Proof_Context.set_mode Proof_Context.mode_pattern ctxt);

(* The shortest come first, since they are the most basic. *)
fun search ctxt most pattern words =
  let
    val criteria = map Find_Theorems.Name words @
      (if pattern = "" then [] else [Find_Theorems.Pattern (read_pattern ctxt pattern)]);
    val found = #2 (Find_Theorems.find_theorems ctxt NONE (SOME 2000) true (map (pair true) criteria));
    fun printed ((name, index), thm) = Agent_Goals.visible ctxt name |> Option.map (fn short =>
      stated ctxt (if index = 0 then short else short ^ "(" ^ string_of_int index ^ ")") thm);
  in
    sort (int_ord o apply2 (size_of_term o Thm.prop_of o #2)) found |> take most |> map_filter printed
  end;

fun declaration ctxt name =
  let
    fun facts shown full = maps (entries ctxt o pair shown) (the_list (try (Proof_Context.get_thms ctxt) full));
    val constant =
      (case try (Proof_Context.read_const {proper = true, strict = false} ctxt) name of
        SOME (Const (c, _)) =>
          [name ^ " :: " ^ Agent_Terms.plain (Print_Mode.setmp [] (fn () => Pretty.unformatted_string_of
            (Syntax.pretty_typ ctxt (Logic.unvarifyT_global
              (Sign.the_const_constraint (Proof_Context.theory_of ctxt) c)))) ())] @
          these (find_first (not o null) (map (fn suffix => facts (name ^ suffix) (c ^ suffix)) [".simps", "_def"]))
      | _ => []);
  in constant @ facts name name end;

val _ = Agent_Questions.add "search" (fn args => fn st =>
  map (pair "found")
    (search (Toplevel.context_of st) (Value.parse_int (hd args)) (nth args 1) (drop 2 args)));
val _ = Agent_Questions.add "declarations" (fn names => fn st =>
  map (pair "found" o cat_lines o declaration (Toplevel.context_of st)) names);

end;
