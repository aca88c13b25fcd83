(* Counterexamples: Quickcheck suggests values, and the kernel confirms them. *)

signature AGENT_REFUTATION =
sig
  val quickcheck: Proof.context -> term list -> term -> string option
  val counterexample: Proof.state -> Agent_Questions.fields
end;

structure Agent_Refutation: AGENT_REFUTATION =
struct

(* By default Quickcheck tries no number above 4. Plain arithmetic on few variables can afford more. *)
fun size_for claim =
  let
    fun is_cheap c = exists (fn theory => String.isPrefix (theory ^ ".") c)
      ["Pure", "HOL", "Orderings", "Groups", "Rings", "Num", "Nat", "Parity"];
    val types = map #2 (Term.add_frees claim []);
  in
    if forall is_cheap (Term.add_const_names claim []) andalso
      forall (member (op =) [HOLogic.natT, HOLogic.intT]) types
    then (case length types of 1 => 100 | 2 => 20 | _ => 0) else 0
  end;

(* Quickcheck takes seconds to find that these have no code. *)
fun is_transcendental c = exists (fn theory => String.isPrefix theory c) ["Transcendental.", "NthRoot."];

(* Quickcheck's values count only if the kernel then rewrites the claim to False. *)
fun quickcheck ctxt0 known goal =
  let
    val thy = Proof_Context.theory_of ctxt0;
    fun concrete (T as TFree (_, S)) =
          the_default T (find_first (fn U => Agent_Trust.is_sound_instance thy (U, S)) [HOLogic.natT, HOLogic.intT])
      | concrete T = T;
    val ((_, body), ctxt1) = Variable.focus NONE goal ctxt0;
    val claim = map_types (map_atyps concrete) (Logic.list_implies (known, body));
    val ctxt = Proof_Context.init_global thy |> Variable.declare_term claim
      |> Config.map Quickcheck.size (Integer.max (size_for claim))
      |> Context_Position.set_visible false |> Config.put Quickcheck.quiet true
      |> Config.put Quickcheck.genuine_only true;
    fun false_at values =
      let
        val instance = claim |> map_aterms
          (fn t as Free (x, _) => the_default t (AList.lookup (op =) values x) | t => t);
        val formula = Object_Logic.atomize_term ctxt (Envir.beta_norm instance);
        val rewritten = Code_Simp.dynamic_conv ctxt (Thm.cterm_of ctxt formula);
      in
        Thm.term_of (Thm.rhs_of rewritten) aconv \<^term>\<open>False\<close> andalso
        null (Agent_Trust.oracles rewritten)
      end;
    fun show (x, t) = Variable.revert_fixed ctxt1 x ^ " = " ^ Agent_Terms.print ctxt t;
    val values =
      if null (Term.add_frees claim []) then SOME []
      else if exists_Const (is_transcendental o #1) claim then NONE
      else
        Quickcheck.test_terms ctxt (false, false) [] [(claim, [])]
        |> these |> get_first Quickcheck.counterexample_of |> Option.map #2;
  in
    values |> Option.mapPartial (fn values =>
      if not (false_at values) then NONE
      else SOME (if null values then "it evaluates to False" else commas (map show values)))
  end;

(* Quickcheck alone forgets facts that are not chained, so it gets one closed claim with them all. *)
fun counterexample state =
  let
    val ctxt0 = Proof.context_of state;
    val facts = map Thm.prop_of (#facts (Proof.raw_goal state) @ map #2 (Agent_Goals.local_facts ctxt0))
      |> filter (fn t => null (Term.add_tvars t []))
      |> map (fn t => fold_rev Logic.all (map Var (Term.add_vars t [])) t);
    val known = distinct (op aconv) (Agent_Goals.assumptions ctxt0 @ facts);
  in
    take 4 (Agent_Goals.subgoals state)
    |> filter_out (Term.exists_subterm Term.is_Var)
    |> get_first (Option.join o try (quickcheck ctxt0 known)) |> the_list |> map (pair "values")
  end;

val _ = Agent_Questions.add_for_goal "refute" counterexample;

end;
