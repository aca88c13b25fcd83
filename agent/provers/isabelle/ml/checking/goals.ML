(* What a goal looks like: its text, its key and its facts. *)

signature AGENT_GOALS =
sig
  val print: Proof.context -> term -> string
  val subgoals: Proof.state -> term list
  val claims: Proof.state -> term list
  val assumptions: Proof.context -> term list
  val has_fact: Proof.context -> string -> bool
  val same: thm -> thm -> bool
  val visible: Proof.context -> string -> string option
  val locale_facts: Proof.context -> (string * thm list) list
  val is_exported: Proof.context -> string -> bool
  val local_facts: Proof.context -> (string * thm) list
  val fact_about: Proof.context -> string -> string -> (string * thm list) option
  val definitions: Proof.context -> term list -> (string * (string * thm list)) list
end;

structure Agent_Goals: AGENT_GOALS =
struct

val print = Agent_Terms.print;

fun subgoals state = Thm.prems_of (#goal (Proof.raw_goal state));
(* A claim of several statements is one subgoal, which each method first takes apart. *)
fun claims state = maps Logic.dest_conjunctions (subgoals state);
fun assumptions ctxt = map Thm.term_of (Assumption.all_assms_of ctxt);
fun has_fact ctxt name = can (Proof_Context.get_thms ctxt) name;

(* A command such as "instance t :: c" has no target but the theory. *)
fun target_facts ctxt =
  [(case try Local_Theory.target_of ctxt of
     SOME target => Proof_Context.facts_of target
   | NONE => Global_Theory.facts_of (Proof_Context.theory_of ctxt))];

(* A context's table starts as a copy of the theory's. *)
fun locale_facts ctxt =
  maps (Facts.dest_static false [Global_Theory.facts_of (Proof_Context.theory_of ctxt)])
    (target_facts ctxt);

(* Tells the global copy of a fact of the open locale, and that locale's axioms. No author cites these there. *)
fun is_exported ctxt =
  let
    val thy = Proof_Context.theory_of ctxt;
    val own = Symset.make (map (Long_Name.base_name o #1) (locale_facts ctxt));
  in
    fn name =>
      let val base = Long_Name.base_name name in
        Symset.member own base andalso Locale.defined thy (Long_Name.qualifier name) orelse
        (case try (unsuffix "_axioms") base of
          SOME locale => Symset.member own base andalso Locale.defined thy (Locale.intern thy locale)
        | NONE => false)
      end
  end;

(* Quoted where Isar needs that, as for "2.IH". *)
fun visible ctxt name =
  let
    val facts = Proof_Context.facts_of_fact ctxt name;
    val unique = Facts.extern ctxt facts name;
    (* A local fact hides a global one of its name. *)
    val short =
      (case try (unprefix "local.") unique of
        SOME bare => if Facts.intern facts bare = name then bare else unique
      | NONE => unique);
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

(* Inside a locale the short name has to come first: the long one assumes the locale's predicate. *)
fun fact_about ctxt c suffix =
  let
    fun named name = try (fn () => (name ^ suffix, Proof_Context.get_thms ctxt (name ^ suffix))) ();
    fun mentions (_, thms) = exists (exists_Const (fn (d, _) => d = c) o Thm.prop_of) thms;
    val (short, long) = (named (Long_Name.base_name c), named (Proof_Context.extern_const ctxt c));
    val is_local = String.isPrefix "local." o Facts.intern (Proof_Context.facts_of ctxt) o #1;
  in
    if is_some short andalso (is_none long orelse mentions (the short) orelse is_local (the short))
    then short else long
  end;

(* The user's constants beneath some terms, the nearest first, with their equations or rules. *)
fun definitions ctxt terms =
  let
    val own = Agent_Terms.own_names (Proof_Context.theory_of ctxt);
    fun rules c = get_first (fact_about ctxt c) [".intros", ".simps", "_def"];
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
    val facts = local_facts ctxt |> map (`(Agent_Terms.digest o single o Thm.prop_of o #2))
      |> sort_by #1 |> map #2;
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

(* The cases that "using FACTS proof METHOD" opens, each with the variables that it would fix. *)
fun cases opening state =
  let
    val ctxt = Proof.context_of state;
    val parser = Scan.optional (Parse.command_name "using" |-- Parse.thms1) [] --
      (Parse.command_name "proof" |-- Method.parse);
    val (facts, method) = Token.explode (Thy_Header.get_keywords' ctxt) Position.none opening
      |> filter Token.is_proper |> Scan.read Token.stopper parser |> the;
    val opened = state |> Proof.using_cmd [facts] |> Proof.proof (SOME method) |> Seq.the_result "";
    fun entry (name, Rule_Cases.Case {fixes, binds, ...}) =
      let
        val conclusion = if AList.defined (op =) binds ("case", 0) then "?case" else "?thesis";
        val names = map (Name.clean o Binding.name_of o #1) fixes;
      in ("case", space_implode " " (conclusion :: name :: Name.variant_list [] names)) end;
  in map entry (Proof_Context.dest_cases (SOME ctxt) (Proof.context_of opened)) end;

fun fact_names ctxt =
  let
    val tables = [Proof_Context.facts_of ctxt, Global_Theory.facts_of (Proof_Context.theory_of ctxt)];
  in maps (Name_Space.get_names o Facts.space_of) tables end;

val _ = Agent_Questions.add_for_goal "describe" describe;
val _ = Agent_Questions.add "cases" (fn args => cases (hd args) o Toplevel.proof_of);
val _ = Agent_Questions.add "facts" (fn _ => fn st =>
  [("names", cat_lines (fact_names (Toplevel.context_of st)))]);
val _ = Agent_Questions.add "known" (fn names => fn st =>
  map (pair "fact") (filter (has_fact (Toplevel.context_of st)) names));

end;
