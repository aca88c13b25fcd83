(* A goal with its datatypes, functions and lemmas, in the JSON that provers/exported.py reads. *)

signature AGENT_EXPORT =
sig
  val export: Proof.state -> Agent_Questions.fields
end;

structure Agent_Export: AGENT_EXPORT =
struct

open Agent_Goals;

val text = quote o translate_string (fn "\\" => "\\\\" | "\"" => "\\\"" | "\n" => " " | c => c);
val array = enclose "[" "]" o commas;
val object = enclose "{" "}" o commas o map (fn (key, value) => text key ^ ": " ^ value);

val most_functions = 60;
val most_rules = 150;

(* Types *)

fun built_in_type c = AList.lookup (op =)
  [(\<^type_name>\<open>bool\<close>, "bool"), (\<^type_name>\<open>nat\<close>, "nat"), (\<^type_name>\<open>int\<close>, "int"),
   (\<^type_name>\<open>fun\<close>, "fun"), (\<^type_name>\<open>set\<close>, "set")] c;

fun typ (Type (c, Ts)) = array (text (the_default c (built_in_type c)) :: map typ Ts)
  | typ (TFree (a, _)) = array [text a]
  | typ (TVar ((a, _), _)) = array [text a];

(* Characters are only ever compared, and their eight bits would make tests no better. *)
fun datatype_of ctxt c =
  if is_some (built_in_type c) orelse c = \<^type_name>\<open>char\<close> then NONE
  else Ctr_Sugar.ctr_sugar_of ctxt c
    |> Option.mapPartial (Option.filter (fn {kind, ...} => kind <> Ctr_Sugar.Codatatype));

fun is_constructor ctxt (c, T) =
  (case body_type T of
    Type (name, _) => the_list (datatype_of ctxt name)
      |> exists (exists (fn ctr => #1 (dest_Const ctr) = c) o #ctrs)
  | _ => false);

(* Constants *)

val logic =
 [(\<^const_name>\<open>True\<close>, "true"), (\<^const_name>\<open>False\<close>, "false"), (\<^const_name>\<open>Not\<close>, "not"),
  (\<^const_name>\<open>conj\<close>, "and"), (\<^const_name>\<open>disj\<close>, "or"), (\<^const_name>\<open>implies\<close>, "implies"),
  (\<^const_name>\<open>HOL.eq\<close>, "="), (\<^const_name>\<open>If\<close>, "if"), (\<^const_name>\<open>All\<close>, "all"),
  (\<^const_name>\<open>Ex\<close>, "exists"), (\<^const_name>\<open>Suc\<close>, "succ"), (\<^const_name>\<open>nat\<close>, "to_nat"),
  (\<^const_name>\<open>insert\<close>, "insert"), (\<^const_name>\<open>Set.member\<close>, "member"),
  (\<^const_name>\<open>Ball\<close>, "all_in"), (\<^const_name>\<open>Bex\<close>, "exists_in"),
  (\<^const_name>\<open>fun_upd\<close>, "update")];
val on_numbers =
 [(\<^const_name>\<open>plus\<close>, "+"), (\<^const_name>\<open>minus\<close>, "-"), (\<^const_name>\<open>times\<close>, "*"),
  (\<^const_name>\<open>divide\<close>, "div"), (\<^const_name>\<open>modulo\<close>, "mod"), (\<^const_name>\<open>power\<close>, "^"),
  (\<^const_name>\<open>uminus\<close>, "negate"), (\<^const_name>\<open>abs\<close>, "abs"), (\<^const_name>\<open>min\<close>, "min"),
  (\<^const_name>\<open>max\<close>, "max"), (\<^const_name>\<open>less_eq\<close>, "<="), (\<^const_name>\<open>less\<close>, "<")];
val on_sets =
 [(\<^const_name>\<open>bot\<close>, "empty"), (\<^const_name>\<open>sup\<close>, "union"), (\<^const_name>\<open>inf\<close>, "inter"),
  (\<^const_name>\<open>minus\<close>, "minus"), (\<^const_name>\<open>less_eq\<close>, "subset")];

fun is_number (T as Type _) = T = HOLogic.natT orelse T = HOLogic.intT
  | is_number _ = true;

fun built_in (\<^const_name>\<open>of_nat\<close>, \<^typ>\<open>nat \<Rightarrow> int\<close>) = SOME "to_int"
  | built_in (c, T) =
      (case hd (binder_types T @ [T]) of
        Type (\<^type_name>\<open>set\<close>, _) => AList.lookup (op =) (logic @ on_sets) c
      | U => AList.lookup (op =) (if is_number U then logic @ on_numbers else logic) c);

(* `length`, `size` and `sorted` are instances of other constants, with equations of their own. *)
val sorted = "List.sorted";

fun named_apart (Const (\<^const_name>\<open>size\<close>, T as Type (_, [Type (c, _), _]))) = Const (c ^ ".size", T)
  | named_apart (Const (\<^const_name>\<open>sorted_wrt\<close>, T) $ Const (\<^const_name>\<open>less_eq\<close>, _)) =
      Const (sorted, range_type T)
  | named_apart (t $ u) = named_apart t $ named_apart u
  | named_apart (Abs (x, T, t)) = Abs (x, T, named_apart t)
  | named_apart t = t;

fun word "List.list.size" = "length"
  | word c = Long_Name.base_name c;

(* Terms. `met` collects the constants that are neither built in nor constructors. *)

fun variable (x, T) = array [text "variable", text x, typ T];
fun call symbol T arguments = array [text "call", text symbol, typ T, array arguments];

fun fresh scope hints Ts =
  Name.variant_list (fold Term.add_free_names scope []) (map (fn x => if x = "" then "x" else x) hints) ~~ Ts;

fun term ctxt met =
  let
    fun opened scope f Ts =
      let
        val hints = take (length Ts) (map (Name.clean o #1) (strip_abs_vars f) @ map (K "") Ts);
        val xs = map Free (fresh scope hints Ts);
      in (xs, betapplys (f, xs)) end;
    fun matching subject branches =
      array [text "match", go subject, array (map (fn (p, t) => array [go p, go t]) branches)]
    and go t =
      (case (try HOLogic.dest_number t, strip_comb t) of
        (SOME (T, n), _) => array [text "number", signed_string_of_int n, typ T]
      | (_, (Abs (_, T, _), [])) =>
          let val (xs, body) = opened [t] t [T] in array [text "lambda", go (hd xs), go body] end
      | (_, (f as Abs _, args)) => go (betapplys (f, args))
      | (_, (Free x, [])) => variable x
      | (_, (Const (\<^const_name>\<open>comp\<close>, _), f :: g :: x :: rest)) => go (list_comb (f, g $ x :: rest))
      | (_, (Const (\<^const_name>\<open>id\<close>, _), x :: rest)) => go (list_comb (x, rest))
      | (_, (Const (\<^const_name>\<open>Let\<close>, _), value :: f :: rest)) =>
          let val (xs, body) = opened [t] f [fastype_of value]
          in matching value [(hd xs, list_comb (body, rest))] end
      | (_, (Const (c, T), args)) =>
          (case Ctr_Sugar.ctr_sugar_of_case ctxt c of
            SOME {ctrs, ...} =>
              (case chop (length ctrs) args of
                (functions, subject :: rest) =>
                  matching subject (ctrs ~~ functions |> map (fn (general, f) =>
                    let
                      val ctr = Ctr_Sugar.mk_ctr (#2 (dest_Type (fastype_of subject))) general;
                      val (xs, body) = opened [t] f (binder_types (fastype_of ctr));
                    in (list_comb (ctr, xs), list_comb (body, rest)) end))
              | _ => go (Abs ("x", domain_type (fastype_of t), t $ Bound 0)))
          | NONE =>
              let val known = is_some (built_in (c, T)) orelse is_constructor ctxt (c, T) in
                if known then () else Unsynchronized.change met (AList.default (op =) (c, T));
                call (the_default c (built_in (c, T))) (fastype_of t) (map go args)
              end)
      | (_, (f, args)) => call "apply" (fastype_of t) (map go (f :: args)));
  in go end;

(* A proposition as one formula of HOL. *)
fun formula ctxt = Object_Logic.atomize_term ctxt #> Envir.beta_eta_contract #> named_apart;

fun unschematic t =
  let val vars = Term.add_vars t []
  in subst_atomic (map Var vars ~~ map Free (fresh [t] (map (#1 o #1) vars) (map #2 vars))) t end;

(* The variables of its outer quantifiers, its premises and its conclusion. *)
fun stripped scope (Const (\<^const_name>\<open>All\<close>, T) $ f) =
      let
        val hint = (case f of Abs (x, _, _) => Name.clean x | _ => "");
        val x = hd (fresh (f :: scope) [hint] [domain_type (domain_type T)]);
      in stripped (Free x :: scope) (betapply (f, Free x)) |>> cons (#1 x) end
  | stripped scope (Const (\<^const_name>\<open>implies\<close>, _) $ premise $ t) =
      stripped (premise :: scope) t ||> apfst (cons premise)
  | stripped _ t = ([], ([], t));

fun statement ctxt thm = #2 (stripped [] (unschematic (formula ctxt (Thm.prop_of thm))));

fun claim ctxt met (premises, conclusion) =
  object [("premises", array (map (term ctxt met) premises)), ("conclusion", term ctxt met conclusion)];

(* Functions *)

val better_equations =
 [(sorted, ["sorted_simps"]),
  (\<^const_name>\<open>sum_list\<close>, ["sum_list_simps"]),
  (\<^const_name>\<open>sort_key\<close>, ["sort_key_simps"]),
  (\<^const_name>\<open>fst\<close>, ["Product_Type.fst_conv"]), (\<^const_name>\<open>snd\<close>, ["Product_Type.snd_conv"])];

fun is_pattern ctxt t = can HOLogic.dest_number t orelse
  (case strip_comb t of
    (Free _, []) => true
  | (Const c, args) => forall (is_pattern ctxt) args andalso
      (is_constructor ctxt c orelse member (op =) [SOME "succ", SOME "true", SOME "false"] (built_in c))
  | _ => false);

fun is_call_of c t = (case head_of t of Const (d, _) => c = d | _ => false);

(* Inside its locale, a constant's facts do without the locale's assumptions. *)
fun fact_of ctxt c suffix =
  let val inner = "local." ^ Long_Name.base_name c ^ suffix in
    if has_fact ctxt inner andalso has_fact ctxt (c ^ suffix) then inner else c ^ suffix
  end;

fun equations_of ctxt (c, T) =
  let
    fun equation thm =
      (case statement ctxt thm of
        ([], Const (\<^const_name>\<open>HOL.eq\<close>, _) $ left $ right) =>
          if is_call_of c left andalso forall (is_pattern ctxt) (#2 (strip_comb left))
          then SOME (left, right) else NONE
      | _ => NONE);
    fun named names () = flat (map_filter (try (Proof_Context.get_thms ctxt)) names);
    fun specified () = Spec_Rules.retrieve ctxt (Const (c, T))
      |> filter (Spec_Rules.is_equational o #rough_classification) |> maps #rules;
    val of_record = map (Long_Name.qualify (Long_Name.qualifier c)) ["select_convs", "update_convs"];
  in
    [named (these (AList.lookup (op =) better_equations c)), named [fact_of ctxt c ".simps"],
      named (c :: of_record), specified, named [fact_of ctxt c "_def"]]
    |> get_first (fn source => Option.filter (not o null) (map_filter equation (source ())))
    |> these
  end;

fun placeholder i = "ARG" ^ string_of_int i;

(* How Isabelle writes a constant with so many arguments. *)
fun form ctxt (c, T) arity =
  let val xs = map_index (apfst placeholder) (take arity (binder_types T)) in
    if Sign.declared_const (Proof_Context.theory_of ctxt) c
    then print ctxt (list_comb (Const (c, T), map Free xs))
    else space_implode " " (word c :: map #1 xs)
  end;

fun cited ctxt name = if has_fact ctxt name then visible ctxt name else NONE;

fun function ctxt own met (c, T) =
  let
    val introductions =
      if can (Inductive.the_inductive_global ctxt) c andalso has_fact ctxt (c ^ ".intros")
      then map (statement ctxt) (Proof_Context.get_thms ctxt (fact_of ctxt c ".intros")) else [];
    val equations = if null introductions then equations_of ctxt (c, T) else [];
    val lefts = map #1 equations @ filter (is_call_of c) (map #2 introductions);
    val U = (case lefts of left :: _ => fastype_of (head_of left) | [] => T);
    (* The library defines `foldr` and its like without their last argument. *)
    val arity =
      if own c andalso not (null lefts) then length (#2 (strip_comb (hd lefts))) else length (binder_types U);
    val (parameters, rest) = chop arity (binder_types U);
    fun saturated (left, right) =
      let
        val Ts = take (arity - length (#2 (strip_comb left))) (binder_types (fastype_of left));
        val xs = map Free (fresh [left] (map (K "") Ts) Ts);
      in (#2 (strip_comb left) @ xs, betapplys (right, xs)) end;
    fun equation (patterns, body) = array [array (map (term ctxt met) patterns), term ctxt met body];
    val is_plain = null introductions andalso not (has_fact ctxt (c ^ ".simps"));
    fun citation key suffix wanted =
      if wanted then map (pair key o text) (the_list (cited ctxt (fact_of ctxt c suffix))) else [];
  in
    object
     ([("symbol", text c), ("word", text (word c)), ("form", text (form ctxt (c, U) arity)),
       ("parameters", array (map typ parameters)), ("result", typ (rest ---> body_type U)),
       ("library", Bool.toString (not (own c))),
       ("equations", array (map (equation o saturated) equations)),
       ("introductions", array (map (claim ctxt met) introductions))] @
      citation "induction" ".induct" (null introductions) @
      citation "unfolding" "_def" (is_plain andalso own c andalso length equations = 1) @
      citation "predicate" ".intros" (not (null introductions)))
  end;

(* Each type of some terms, and of their datatypes' fields. *)
fun types ctxt terms =
  let
    fun add (Type (c, Ts)) found =
          if AList.defined (op =) found c then fold add Ts found
          else
            fold add (Ts @ maps (map fastype_of o #ctrs) (the_list (datatype_of ctxt c)))
              ((c, length Ts) :: found)
      | add _ found = found;
    fun written T = Agent_Terms.plain (Print_Mode.setmp [] (Pretty.unformatted_string_of o Syntax.pretty_typ ctxt) T);
    fun constructor ctr =
      let val (c, T) = dest_Const ctr in
        object [("symbol", text c), ("fields", array (map typ (binder_types T))),
          ("form", text (form ctxt (c, T) (length (binder_types T))))]
      end;
    fun entry (c, arity) =
      let val generic = Type (c, map_range (fn i => TFree ("'" ^ placeholder i, [])) arity) in
        object (("form", text (written generic)) ::
          (case datatype_of ctxt c of
            SOME {T, ctrs, ...} =>
              [("type", typ T), ("constructors", array (map constructor ctrs))] @
              map (pair "splitting" o text) (the_list (cited ctxt (c ^ ".splits")))
          | NONE => [("type", typ generic)]))
      end;
    fun sorted_variable (a, S) =
      object [("type", typ (TFree (a, S))), ("form", text (Agent_Terms.plain (Print_Mode.setmp []
        (Pretty.unformatted_string_of o Syntax.pretty_typ (Config.put show_sorts true ctxt)) (TFree (a, S)))))];
  in
    map entry (filter (is_none o built_in_type o #1) (fold (fold_types add) terms [])) @
    map sorted_variable (filter (fn (_, S) => S <> \<^sort>\<open>type\<close>) (fold Term.add_tfrees terms []))
  end;

(* Proofs about lists often need these, and the simplifier does not know them. *)
val useful_lemmas = ["sorted_append", "sorted_wrt_append", "sorted_insort",
  "set_insort_key", "rev_map", "rev_filter", "take_map", "drop_map", "replicate_append_same",
  "replicate_add", "nth_append"];

(* The user's lemmas, and the library's simplification rules, that speak of these functions alone. *)
fun facts ctxt own reached =
  let
    val thy = Proof_Context.theory_of ctxt;
    val simps = map #2 (#simps (Raw_Simplifier.dest_ss (simpset_of ctxt)));
    fun is_about wanted thm = exists_Const (fn (c, _) => wanted c) (named_apart (Thm.prop_of thm));
    val is_reached = Symset.member (Symset.make reached);
    fun fact automatic (name, thm) =
      let
        val met = Unsynchronized.ref [];
        val exported = claim ctxt met (statement ctxt thm);
        val entry = [("name", text name), ("claim", exported), ("automatic", Bool.toString automatic)];
      in
        if not (null (! met)) andalso forall (is_reached o #1) (! met) then SOME (object entry) else NONE
      end;
    val own_simps = map Thm.prop_of (filter (is_about (own andf is_reached)) simps);
    fun is_simp thm = Raw_Simplifier.mksimps ctxt thm
      |> exists (fn rule => exists (fn simp => Pattern.equiv thy (simp, Thm.prop_of rule)) own_simps);
    val useful = map (Facts.intern (Global_Theory.facts_of thy)) useful_lemmas
      |> map_filter (try (fn name => (name, Proof_Context.get_thms ctxt name)));
    val lemmas = useful @ Agent_Profile.lemmas ctxt |> maps (fn (name, thms) =>
      (case (visible ctxt name, thms) of
        (NONE, _) => []
      | (SOME short, [thm]) => [(short, thm)]
      | (SOME short, _) => map_index (fn (i, thm) => (short ^ "(" ^ string_of_int (i + 1) ^ ")", thm)) thms));
    val rules = simps |> filter (is_about is_reached andf not o is_about own)
      |> sort (int_ord o apply2 (size_of_term o Thm.prop_of))
      |> map_index (apfst (prefix "simp " o string_of_int));
  in
    map_filter (fn lemma => fact (is_simp (#2 lemma)) lemma) (filter (is_about is_reached o #2) lemmas) @
    Seq.list_of (Seq.take most_rules (Seq.map_filter (fact true) (Seq.of_list rules)))
  end;

fun export state =
  let
    (* A name that hides the library's needs no theory before it. *)
    val ctxt = Config.put Name_Space.names_unique false (Proof.context_of state);
    val own = Agent_Terms.own_names (Proof.theory_of state);
    fun closed t = fold_rev Logic.all (map Var (Term.add_vars t [])) t;
    val reverted = map_aterms (fn Free (x, T) => Free (Variable.revert_fixed ctxt x, T) | t => t);
    val known = #facts (Proof.raw_goal state) @ map #2 (local_facts ctxt)
      |> distinct (uncurry same) |> map (reverted o formula ctxt o closed o Thm.prop_of);
    val (introduced, (premises, conclusion)) =
      stripped known (foldr1 HOLogic.mk_conj (map (reverted o formula ctxt) (claims state)));
    val met = Unsynchronized.ref [];
    val goal = claim ctxt met (known @ premises, conclusion);
    fun reach found =
      (case filter_out (AList.defined (op =) found o #1) (rev (! met)) of
        next :: _ =>
          if length found < most_functions then reach ((#1 next, function ctxt own met next) :: found)
          else rev found
      | [] => rev found);
    (* Lemmas about lists need these, even where the goal does not name them. *)
    fun with_lists found =
      if exists (exists_subtype (fn Type (c, _) => c = \<^type_name>\<open>list\<close> | _ => false) o #2) (! met)
      then (term ctxt met (named_apart \<^term>\<open>length (rev (xs @ ys))\<close>); reach (rev found))
      else found;
    val functions = with_lists (reach []);
    val bodies = maps (map #2 o equations_of ctxt) (! met);
    val constants = Name_Space.get_names (Consts.space_of (Proof_Context.consts_of ctxt))
      |> map (fn c => (c, Long_Name.base_name c)) |> filter (fn (c, short) => own c orelse size short < 5)
      |> map #2 |> filter (can (Proof_Context.read_const {proper = true, strict = false} ctxt));
  in
    [("problem", object
      [("goal", goal), ("introduced", array (map text introduced)),
       ("functions", array (map #2 functions)),
       ("types", array (types ctxt (conclusion :: known @ premises @ map Const (! met) @ bodies))),
       ("facts", array (facts ctxt own (map #1 functions))),
       ("taken", array (map text (constants @ maps (map #1 o Variable.dest_fixes)
          (the_list (try Local_Theory.target_of ctxt)))))])]
  end;

(* The library's theory of numbers takes long to export, and no lemma that we could guess is missing there. *)
fun is_about_numbers state =
  let
    val ctxt = Proof.context_of state;
    val terms = claims state @ map (Thm.prop_of o #2) (local_facts ctxt);
    val defined = map #2 (Agent_Goals.definitions ctxt terms);
    val symbols = maps Agent_Terms.symbols (terms @ map Thm.prop_of (maps #2 defined));
    val has = exists (member (op =) symbols);
  in
    if exists (Agent_Terms.own_names (Proof.theory_of state)) symbols
    then has ["Real.real", "Complex.complex", "Rat.rat"] andalso not (has ["List.list"]) andalso
      forall (String.isSuffix "_def" o #1) defined
    else has ["Real.real", "Complex.complex", "Rat.rat"] orelse not (has ["List.list"])
  end;

val _ = Agent_Questions.add_for_goal "export" (fn state => if is_about_numbers state then [] else export state);

end;
