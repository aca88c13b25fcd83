(* What a goal or a theory looks like: its text, its key and its facts. *)

structure Agent_Goals =
struct

val print = Agent_Terms.print;

fun subgoals state = Thm.prems_of (#goal (Proof.raw_goal state));
(* A claim of several statements is one subgoal, which each method first takes apart. *)
fun claims state = maps Logic.dest_conjunctions (subgoals state);
fun assumptions ctxt = map Thm.term_of (Assumption.all_assms_of ctxt);
fun has_fact ctxt name = can (Proof_Context.get_thms ctxt) name;

fun statement state =
  Agent_Terms.meaning (Proof.theory_of state)
    [Logic.list_implies (assumptions (Proof.context_of state),
      Thm.prop_of (#goal (Proof.raw_goal state)))];

fun target_facts ctxt = the_list (try (Proof_Context.facts_of o Local_Theory.target_of) ctxt);

(* A context's table starts as a copy of the theory's. *)
fun locale_facts ctxt =
  maps (Facts.dest_static false [Global_Theory.facts_of (Proof_Context.theory_of ctxt)])
    (target_facts ctxt);

(* Quoted where Isar needs that, as for "2.IH". *)
fun visible ctxt name =
  let val short = Facts.extern ctxt (Proof_Context.facts_of_fact ctxt name) name
  in
    if Long_Name.is_hidden short orelse not (has_fact ctxt short) then NONE
    else SOME (Token.print_name (Thy_Header.get_keywords' ctxt) short)
  end;

fun same a b = Thm.prop_of a aconv Thm.prop_of b;

(* The facts of the proof so far, each once, with its name or "". *)
fun local_facts ctxt =
  let
    val facts = Proof_Context.facts_of ctxt;
    fun passing name = member (op =) ["this", "calculation", "nothing"] (Long_Name.base_name name);
    fun numbered name [thm] = [(name, thm)]
      | numbered name thms =
          map_index (fn (i, thm) => (name ^ "(" ^ string_of_int (i + 1) ^ ")", thm)) thms;
    val named =
      Facts.dest_static false (target_facts ctxt) facts
      |> filter_out (passing o #1)
      |> maps (fn (name, thms) =>
          (case visible ctxt name of SOME short => numbered short thms | NONE => []));
    val outer = maps (map #1 o Facts.props) (target_facts ctxt);
    val order = map #1 (Facts.props facts) |> filter_out (fn thm => exists (same thm) outer);
    val (whole, parts) = List.partition (not o String.isSuffix ")" o #1) named;
  in
    distinct (fn ((_, a), (_, b)) => same a b) (whole @ parts @ map (pair "") order)
    |> filter_out (fn (_, thm) => can Logic.dest_term (Thm.prop_of thm))
    |> map (apsnd (Thm.transfer' ctxt))
  end;

(* The user's constants beneath some terms, the nearest first, with their equations or rules. *)
fun definitions ctxt terms =
  let
    val own = Agent_Terms.own_names (Proof_Context.theory_of ctxt);
    fun rules c =
      let val name = Proof_Context.extern_const ctxt c in
        maps (fn n => [n ^ ".intros", n ^ ".simps", n ^ "_def"]) [name, Long_Name.base_name c]
        |> get_first (fn fact => Option.map (pair fact) (try (Proof_Context.get_thms ctxt) fact))
      end;
    fun reach [] found = rev found
      | reach (c :: queue) found =
          if AList.defined (op =) found c orelse not (own c) then reach queue found
          else
            (case rules c of
              NONE => reach queue found
            | SOME (fact, thms) =>
                reach (queue @ rev (fold (Term.add_const_names o Thm.prop_of) thms []))
                  ((c, (fact, thms)) :: found));
  in reach (rev (fold Term.add_const_names terms [])) [] end;

fun describe state =
  let
    val ctxt = Proof.context_of state;
    val {facts = chained, ...} = Proof.raw_goal state;
    val goals = subgoals state;
    (* In an order that their names have no say in. *)
    val facts = local_facts ctxt |> sort_by (fn (_, thm) => Agent_Terms.digest [Thm.prop_of thm]);
    val terms = goals @ map (Thm.prop_of o #2) facts;
    val groups = [goals, map Thm.prop_of chained, map (Thm.prop_of o #2) facts, assumptions ctxt];
    val key = Agent_Terms.meaning (Proof.theory_of state) (flat (separate [Term.dummy] groups));
    fun line (name, thm) =
      (if exists (same thm) chained then "using " else "") ^
      (if name = "" then "" else name ^ ": ") ^ print ctxt (Thm.prop_of thm);
    val others = chained |> filter_out (fn thm => exists (same thm o #2) facts) |> map (pair "");
    val text = map line (facts @ others) @ map (fn t => "\<turnstile> " ^ print ctxt t) goals;
    val variables = map (Variable.revert_fixed ctxt) (rev (fold Term.add_free_names terms []));
  in
    [("text", cat_lines text)] @
    (if exists (Term.exists_subterm Term.is_Var) goals then [] else [("key", key)]) @
    map (pair "name") (variables @ map #1 facts) @
    map (fn (_, (fact, thms)) =>
        ("definition", fact ^ ": " ^ space_implode "\n  " (map (print ctxt o Thm.prop_of) thms)))
      (take 30 (definitions ctxt terms))
  end;

(* The cases that a method has just opened, each with the variables that it would fix. *)
fun cases before_state state =
  Proof_Context.dest_cases (SOME (Proof.context_of before_state)) (Proof.context_of state)
  |> map (fn (name, Rule_Cases.Case {fixes, binds, ...}) =>
    let
      val conclusion = if AList.defined (op =) binds ("case", 0) then "?case" else "?thesis";
      val names = map (Name.clean o Binding.name_of o #1) fixes;
    in ("case", space_implode " " (conclusion :: name :: Name.variant_list [] names)) end);

fun fact_names ctxt =
  let
    val tables = [Proof_Context.facts_of ctxt, Global_Theory.facts_of (Proof_Context.theory_of ctxt)];
  in maps (Name_Space.get_names o Facts.space_of) tables end;

(* The constants and the true axioms of a theory, with the tags of the runs that declared them. *)
fun summary thy =
  let
    val ctxt = Proof_Context.init_global thy;
    val meaning = Agent_Terms.meaning thy;
    fun tag space name = the_default "" (Position.file_of (Agent_Release.entry_position space name));
    val space = Sign.const_space thy;
    val constants =
      #constants (Consts.dest (Sign.consts_of thy))
      |> filter (fn (c, _) => String.isPrefix (Context.theory_base_name thy ^ ".") c)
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
      ("constant", cat_lines [tag space c, c, meaning (Const (c, T) :: the_list body)])) constants @
    map (fn (name, prop) =>
      ("axiom", cat_lines [tag (Theory.axiom_space thy) name,
        (* With a digest, since notation can make another axiom print the same. *)
        name ^ ": " ^ print ctxt prop ^ " #" ^ String.substring (Agent_Terms.digest [prop], 0, 16)]))
      (filter_out conservative (Agent_Terms.own_axioms thy))
  end;

end;
