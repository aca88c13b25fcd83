(* Sledgehammer and Quickcheck. Both only suggest: what they find is checked afterwards. *)

structure Agent_Search =
struct

fun provers ctxt =
  ["cvc5", "cvc4", "verit", "z3", "e", "spass", "vampire", "zipperposition"]
  |> filter (fn name => Sledgehammer_Prover_Minimize.is_prover_supported ctxt name andalso
    Sledgehammer_Prover_Minimize.is_prover_installed ctxt name);

(* Its messages, up to the first proof that it could replay. *)
fun sledgehammer timeout without state =
  let
    val ctxt = Proof.context_of state;
    val params = Sledgehammer_Commands.default_params (Proof.theory_of state)
      [("provers", space_implode " " (provers ctxt)), ("timeout", timeout), ("slices", "8"),
       ("fact_filter", "mepo"), ("learn", "false"), ("isar_proofs", "false")];
    val del = filter (Agent_Goals.has_fact ctxt) without |> map (fn name => (Facts.named name, []));
    val messages = Synchronized.var "messages" ([]: string list);
    val self = Isabelle_Thread.self ();
    fun replayed text =
      String.isSubstring "Try this" text andalso not (String.isSubstring "timed out" text);
    (* Taken once, so that no second interrupt reaches this thread after the search. *)
    val waiting = Synchronized.var "waiting" true;
    fun receive text =
      (Synchronized.change messages (cons (Agent_Terms.plain text));
       if replayed text
       then Synchronized.change waiting (fn w => (if w then Isabelle_Thread.interrupt_thread self else (); false))
       else ());
    val result = Exn.capture (fn () =>
      (Sledgehammer.run_sledgehammer params Sledgehammer_Prover.Normal (SOME receive) 1
        {add = [], del = del, only = false} (Proof.map_contexts (Context_Position.set_visible false) state);
       Synchronized.change waiting (K false);
       Isabelle_Thread.expose_interrupt ())) ();
    val found = Synchronized.value messages;
  in (if exists replayed found then () else Exn.release result); map (pair "message") found end;

(* Quickcheck's values count only if the kernel then rewrites the claim to False. *)
fun quickcheck ctxt0 known goal =
  let
    val thy = Proof_Context.theory_of ctxt0;
    fun concrete (T as TFree (_, S)) =
          the_default T (find_first (fn U => Sign.of_sort thy (U, S)) [HOLogic.natT, HOLogic.intT])
      | concrete T = T;
    val ((_, body), ctxt1) = Variable.focus NONE goal ctxt0;
    val claim = map_types (map_atyps concrete) (Logic.list_implies (known, body));
    val ctxt = Proof_Context.init_global thy |> Variable.declare_term claim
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
        null (Agent_Steps.oracles rewritten)
      end;
    fun show (x, t) = Variable.revert_fixed ctxt1 x ^ " = " ^ Agent_Terms.print ctxt t;
    val values =
      if null (Term.add_frees claim []) then SOME []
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

end;
