(* The library's theorems that fit a goal: rules that conclude it, and equations that rewrite a part
   of it. The rarer the constants that a theorem shares with the goal, the better it ranks. *)

signature AGENT_LIBRARY =
sig
  val suggest: Proof.state -> Agent_Questions.fields
end;

structure Agent_Library: AGENT_LIBRARY =
struct

(* Numerals are in most goals, and say nothing of what one is about. *)
fun constants t = Term.add_const_names t [] |> filter_out (member (op =)
  [\<^const_name>\<open>Trueprop\<close>, \<^const_name>\<open>Pure.imp\<close>, \<^const_name>\<open>numeral\<close>,
   \<^const_name>\<open>Num.Bit0\<close>, \<^const_name>\<open>Num.Bit1\<close>, \<^const_name>\<open>Num.One\<close>]);

fun entries (name, thms) =
  if length thms > 4 then []
  else thms |> map_index (fn (i, thm) =>
    ((name, if length thms = 1 then "" else "(" ^ string_of_int (i + 1) ^ ")"),
     Thm.prop_of thm, constants (Thm.prop_of thm)));

(* Those of a theory, and the rarity of each constant. The holes of one proof ask for the same. *)
fun index thy =
  let
    val table = Global_Theory.facts_of thy;
    val all = Facts.fold_static (fn fact =>
      if Facts.is_concealed table (#1 fact) orelse String.isSuffix ".intro_of_class" (#1 fact) then I else append (entries fact)) table [];
    val counts = fold (fold (fn c => Symtab.map_default (c, 0) (Integer.add 1)) o #3) all Symtab.empty;
    val total = real (length all);
  in (all, Symtab.map (fn _ => fn n => Math.ln (total / real n)) counts) end;

val latest = Synchronized.var "library" (~1, ([], Symtab.empty):
  ((string * string) * term * string list) list * real Symtab.table);

fun cached_index thy =
  let val (id, (known, found)) = (Context.theory_identifier thy, Synchronized.value latest)
  in if id = known then found else tap (fn new => Synchronized.change latest (K (id, new))) (index thy) end;

fun body prop = perhaps (try HOLogic.dest_Trueprop) prop;

fun simplified ctxt t =
  try (Timeout.apply (seconds 0.1) (fn () =>
    Thm.term_of (Thm.rhs_of (Simplifier.asm_full_rewrite ctxt (Thm.cterm_of ctxt t))))) ()
  |> the_list;

(* Such as "?a = ?b" or "?a \<le> ?b", which fit whatever the goal is about. *)
fun shapeless pattern = forall is_Var (#2 (strip_comb (body pattern)));

type fitting = {name: string * string, prop: term, turn: string, env: Type.tyenv * Envir.tenv};

fun suggest state =
  let
    val outer = Proof.context_of state;
    val ((params, goal), ctxt) = Variable.focus NONE (hd (Agent_Goals.claims state)) outer;
    val thy = Proof_Context.theory_of ctxt;
    val chained = map Thm.prop_of (#facts (Proof.raw_goal state)) @ Logic.strip_imp_prems goal;
    val facts = chained @ map (Thm.prop_of o #2) (Agent_Goals.local_facts ctxt)
      |> filter_out (Term.exists_subterm is_Var);
    val conclusion = Logic.strip_imp_concl goal;
    val near = conclusion :: simplified ctxt conclusion;

    val (global, rarities) = cached_index thy;
    fun weight cs = fold (fn c => fn sum => sum + the_default 9.0 (Symtab.lookup rarities c)) cs 0.0;
    val present = Symset.make (fold Term.add_const_names (near @ facts) []);
    fun foreign cs = filter_out (Symset.member present) cs
      |> (fn strange => fold (fn c => fn sum => sum + Real.max (0.3, weight [c] - 2.5)) strange 0.0);
    val exported = Agent_Goals.is_exported ctxt;
    val candidates = maps entries (Agent_Goals.locale_facts ctxt) @ global
      |> filter (fn ((name, _), _, cs) =>
        foreign cs < 6.0 andalso not (forall (String.isPrefix "HOL.") cs) andalso not (exported name));

    fun matching env pattern t =
      if Term.could_unify (pattern, t) then try (Pattern.match thy (pattern, t)) env else NONE;
    val nothing = (Vartab.empty, Vartab.empty);
    fun fit pattern = weight (filter_out (String.isPrefix "HOL.") (constants pattern)) + 0.15 * real (size_of_term pattern);

    (* A premise that is a fact counts for the rule, and one that leaves a term to guess against it. *)
    fun premises prems env = (env, 0.0) |> fold (fn prem => fn (env, score) =>
      (case get_first (matching env prem) (if is_Var (head_of (body prem)) then [] else facts) of
        SOME env' => (env', score + 0.7 * fit prem)
      | NONE => (env, score - 0.7))) prems
      |> (fn (env as (_, bound), score) =>
        (env, if forall (Vartab.defined bound o #1) (fold Term.add_vars prems []) then score else score - 8.0));

    fun instance prop (_, bound) =
      let
        val values = map (fn (x, _) => Option.map #2 (Vartab.lookup bound x)) (rev (Term.add_vars prop []));
        val local_param = Term.exists_subterm (fn Free v => exists (fn (_, p) => p = v) params | _ => false);
      in
        if null values orelse exists is_none values orelse exists (local_param o the) values then NONE
        else SOME ("[" ^ Agent_Instances.instantiation ctxt values ^ "]")
      end;

    fun as_rule (name, prop, cs) =
      let val (prems, pattern) = Logic.strip_horn prop in
        if is_Var (head_of (body pattern)) then []
        else the_list (get_first (matching nothing pattern) near) |> map_filter (fn env =>
          let val (env', support) = premises prems env in
            if shapeless pattern andalso support < 1.0 andalso fit pattern < 4.5 then NONE
            else SOME (fit pattern + support - foreign cs, {name = name, prop = prop, turn = "", env = env'})
          end)
      end;

    fun parts terms = distinct (op aconv) (maps Agent_Instances.applications terms) |> take 200;
    fun recurs left right =
      let val fixed = Term.map_aterms (fn Var ((x, _), T) => Free (x, T) | t => t) right
      in exists (is_some o matching nothing left) (Agent_Instances.applications fixed) end;
    fun as_equation places (name, prop, cs) =
      let
        val (prems, equation) = Logic.strip_horn prop;
        fun from (left, right, turn, handicap) =
          if not (is_Const (head_of left)) orelse fit left < 3.0 orelse
            forall (String.isPrefix "HOL.") (constants left) orelse can HOLogic.dest_number left orelse
            not (subset (op =) (Term.add_var_names right [], Term.add_var_names left [])) then NONE
          else
            places |> get_first (fn (terms, distance) => get_first (matching nothing left) terms
              |> Option.map (fn env =>
                let
                  val (env', support) = premises prems env;
                  val looping = if recurs left right then 99.0 else 0.0;
                in
                  (fit left + Real.min (support, 2.0) - foreign cs - distance - handicap - looping,
                    {name = name, prop = prop, turn = turn, env = env'})
                end));
      in
        (case try HOLogic.dest_eq (body equation) of
          SOME (l, r) => map_filter from [(l, r, "", 0.0), (r, l, "[symmetric]", 2.5)]
        | NONE => [])
      end;

    (* Many theorems are one statement under several names. *)
    fun ranked scored =
      filter (fn (score, _) => score > 0.0) scored
      |> sort (prod_ord (Real.compare o swap) int_ord o
          apply2 (fn (score, {name = (full, _), ...}: fitting) => (score, size (Long_Name.base_name full))))
      |> take 150 |> map #2
      |> distinct (fn (a, b) => #turn a = #turn b andalso Pattern.equiv thy (#prop a, #prop b));

    val simps = Termtab.make_set (map (Thm.prop_of o #2) (Raw_Simplifier.dest_simps (simpset_of ctxt)));
    fun built_in ({prop, turn, ...}: fitting) = turn = "" andalso Termtab.defined simps
      (Logic.list_implies (Logic.strip_imp_prems prop,
        Logic.mk_equals (HOLogic.dest_eq (body (Logic.strip_imp_concl prop)))));

    val places = [(parts (near @ chained), 0.0), (parts facts, 1.5)];
    val first = maps (as_equation places) candidates;
    (* What the best equations would bring to light, such as the factors of a product. *)
    fun result ({prop, turn, env, ...}: fitting) =
      Envir.subst_term env ((if turn = "" then #2 else #1) (HOLogic.dest_eq (body (Logic.strip_imp_concl prop))));
    val rewritten = ranked first |> filter_out built_in |> take 4 |> map result
      |> filter_out (Term.exists_subterm is_Var);
    val second = maps (as_equation [(parts rewritten, 1.5)]) candidates;
    (* Those that `algebra_simps` has are tried together in any case. *)
    val laws = map Thm.prop_of (Named_Theorems.get ctxt \<^named_theorems>\<open>algebra_simps\<close>);
    fun is_law ({prop, turn, ...}: fitting) = turn = "" andalso exists (fn law => Pattern.matches thy (law, prop)) laws;
    val equations = filter_out is_law (ranked (first @ second));
    val rules = ranked (maps as_rule candidates);

    fun cited most label attribute found =
      take (2 * most) found |> map_filter (fn (entry as {name = (full, index), ...}: fitting) =>
        attribute entry |> Option.mapPartial (fn text =>
          Agent_Goals.visible ctxt full |> Option.map (fn short => (label, short ^ index ^ text))))
      |> distinct (op =) |> take most;
    fun instance_of ({prop, env, ...}: fitting) = instance prop env;
  in
    cited 10 "rule" (K (SOME "")) rules @
    cited 14 "equation" (SOME o #turn) (filter_out built_in equations) @
    cited 4 "instance" instance_of rules @ cited 6 "instance" instance_of equations
  end;

val _ = Agent_Questions.add_for_goal "library" suggest;

end;
