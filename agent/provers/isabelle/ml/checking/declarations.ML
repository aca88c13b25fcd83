(* What the final check asks: what a statement means, and what a step or a theory has declared. *)

signature AGENT_DECLARATIONS =
sig
  val outcome: Toplevel.state -> thm option -> Agent_Questions.fields
  val statement: Proof.state -> Agent_Questions.fields
  val summary: theory -> Agent_Questions.fields
end;

structure Agent_Declarations: AGENT_DECLARATIONS =
struct

(* The state after a step, and the oracles of the theorem that the step finished, if any. *)
fun outcome st finished =
  let fun flag name holds = if holds then [(name, "")] else [] in
    flag "proof" (Toplevel.is_proof st) @
    flag "backward" (can (Proof.assert_backward o Toplevel.proof_of) st) @
    flag "global" (Context.cases (K true) (K false) (Toplevel.generic_theory_of st)) @
    flag "finished" (is_some finished) @
    map (fn (name, tag, owner) => ("oracle", cat_lines [name, tag, owner]))
      (maps Agent_Trust.oracles (the_list finished))
  end;

fun statement state =
  let
    val assumed = map Thm.term_of (Assumption.all_assms_of (Proof.context_of state));
    val claim = Logic.list_implies (assumed, Thm.prop_of (#goal (Proof.raw_goal state)));
  in [("meaning", Agent_Terms.meaning (Proof.theory_of state) [claim])] end;

(* The free variables of a statement that its locale does not fix, and which are functions. *)
fun variables state =
  let
    val ctxt = Proof.context_of state;
    val terms = Thm.prop_of (#goal (Proof.raw_goal state)) :: map Thm.term_of (Assumption.all_assms_of ctxt);
    fun is_outer x = exists (fn c => Variable.is_fixed c x) (the_list (try Local_Theory.target_of ctxt));
    fun entry (x, T) = (if can dest_funT T then "function" else "value", Variable.revert_fixed ctxt x);
  in map entry (filter_out (is_outer o #1) (rev (fold Term.add_frees terms []))) end;

(* The constants and the true axioms of a theory, with the tags of the runs that declared them. *)
fun summary thy =
  let
    val ctxt = Proof_Context.init_global thy;
    val meaning = Agent_Terms.meaning thy;
    fun tag space name = Agent_Host.declared_by space thy name;
    val space = Sign.const_space thy;
    val constants =
      #constants (Consts.dest (Sign.consts_of thy))
      |> filter (fn (c, _) => String.isPrefix (Agent_Terms.own_prefix thy ^ ".") c)
      |> filter_out (Name_Space.is_concealed space o #1);
    val defining = Symset.make (maps (map_filter #def o #2)
      (Defs.all_specifications_of (Theory.defs_of thy)));
    fun conservative (name, prop) =
      Symset.member defining name orelse
      (* Each new type comes with the axiom that it is a type. *)
      try (#2 o Logic.dest_of_class o Logic.strip_imp_concl) prop = SOME \<^class>\<open>type\<close> orelse
      (case try (strip_comb o HOLogic.dest_Trueprop o Logic.strip_imp_concl) prop of
        SOME (Const (\<^const_name>\<open>type_definition\<close>, _), [Const (_, T), _, _]) =>
          Typedef.get_info_global thy (#1 (dest_Type (domain_type T)))
          |> exists (fn ({axiom_name, ...}, _) => axiom_name = name)
      | _ => false);
  in
    map (fn (c, (T, body)) =>
      ("constant", cat_lines [tag Sign.const_space c, c, meaning (Const (c, T) :: the_list body)])) constants @
    maps (fn (name, prop) =>
      [("axiom", cat_lines [tag Theory.axiom_space name, name ^ ": " ^ Agent_Terms.print ctxt prop]),
       (* Notation can make another axiom print the same. *)
       ("axiom_digest", Agent_Terms.digest [prop])])
      (filter_out conservative (Agent_Terms.own_axioms thy))
  end;

val _ = Agent_Questions.add_for_goal "statement" statement;
val _ = Agent_Questions.add_for_goal "variables" variables;
val _ = Agent_Questions.add "fixed" (fn _ => map (pair "name" o #1) o Variable.dest_fixes o Toplevel.context_of);
val _ = Agent_Questions.add "summary" (fn _ => summary o Toplevel.theory_of);

end;
