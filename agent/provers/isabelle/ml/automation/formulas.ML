(* A goal and some facts as formulas of arithmetic. Whatever else they speak of is an atom. *)

signature AGENT_FORMULAS =
sig
  val formulas: string list -> Proof.state -> Agent_Questions.fields
end;

structure Agent_Formulas: AGENT_FORMULAS =
struct

val operators =
  [(\<^const_name>\<open>Pure.imp\<close>, ("implies", 2)), (\<^const_name>\<open>implies\<close>, ("implies", 2)),
   (\<^const_name>\<open>conj\<close>, ("and", 2)), (\<^const_name>\<open>disj\<close>, ("or", 2)),
   (\<^const_name>\<open>Not\<close>, ("not", 1)), (\<^const_name>\<open>HOL.eq\<close>, ("=", 2)),
   (\<^const_name>\<open>less\<close>, ("<", 2)), (\<^const_name>\<open>less_eq\<close>, ("<=", 2)),
   (\<^const_name>\<open>plus\<close>, ("+", 2)), (\<^const_name>\<open>minus\<close>, ("-", 2)),
   (\<^const_name>\<open>times\<close>, ("*", 2)), (\<^const_name>\<open>uminus\<close>, ("negative", 1))];

val largest = 400;

fun type_name (Type (name, _)) = Long_Name.base_name name
  | type_name _ = "";

(* In prefix order, four lines for each node: its head, type, text and number of arguments. *)
fun lines t head text args =
  [head, type_name (fastype_of t), text, string_of_int (length args)] @ flat args;

(* Printing is slow, so an operator has a text only as the argument of something else. *)
fun nodes ctxt printed t =
  let
    val node = lines t;
    fun text () = Agent_Terms.print ctxt t;
    fun operator head args = node head (if printed then text () else "") (map (nodes ctxt false) args);
  in
    (case (try HOLogic.dest_number t, strip_comb t) of
      (SOME (_, value), _) => node "#" (signed_string_of_int value) []
    | (_, (Const (\<^const_name>\<open>Trueprop\<close>, _), [body])) => nodes ctxt printed body
    | (_, (Const (c, _), args)) =>
        (case AList.lookup (op =) operators c of
          SOME (head, arity) => if length args = arity then operator head args else node "" (text ()) []
        | NONE => node (Long_Name.base_name c) (text ()) (map (nodes ctxt true) args))
    | _ => node "" (text ()) [])
  end;

(* Its arguments are the formula and then its variables. *)
fun claim ctxt t =
  lines t "claim" (Agent_Terms.print ctxt (Object_Logic.atomize_term ctxt t))
    (map (nodes ctxt false) (t :: map Free (rev (Term.add_frees t []))));

fun theorems ctxt reference =
  Token.explode (Thy_Header.get_keywords' ctxt) Position.none reference
  |> filter Token.is_proper |> Scan.read Token.stopper Parse.thms1 |> the |> Attrib.eval_thms ctxt;

(* There is one "fact" for each reference, which is empty where that is no ground fact, or a huge one. *)
fun formulas references state =
  let
    val ctxt = Proof.context_of state;
    fun formula t =
      if Term.exists_subterm is_Var t orelse size_of_term t > largest then "" else cat_lines (claim ctxt t);
    fun cited reference =
      (case try (theorems ctxt) reference of SOME [thm] => formula (Thm.prop_of thm) | _ => "");
  in
    map (pair "goal" o formula) (Agent_Goals.claims state) @
    map (pair "chained" o formula o Thm.prop_of) (#facts (Proof.raw_goal state)) @
    map (pair "fact" o cited) references
  end;

val _ = Agent_Questions.add "formulas" (fn references => formulas references o Toplevel.proof_of);

end;
