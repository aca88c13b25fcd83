(* What a search for a goal's proof can start from. *)

signature AGENT_PROFILE =
sig
  val lemmas: Proof.context -> (string * thm list) list
  val profile: Proof.state -> Agent_Questions.fields
end;

structure Agent_Profile: AGENT_PROFILE =
struct

open Agent_Goals;

fun closed t = fold_rev Logic.all (map Var (Term.add_vars t [])) t;

(* A fact with no name is cited by its statement, which has to read back as that fact alone. *)
fun reference ctxt ("", thm) =
      let val text = print ctxt (closed (Thm.prop_of thm))
      in if can (Proof_Context.get_fact ctxt) (Facts.Fact text) then SOME (cartouche text) else NONE end
  | reference _ (name, _) = SOME name;

fun general thm = Term.exists_subterm
  (fn t => is_Var t orelse (case t of Const (\<^const_name>\<open>All\<close>, _) => true | _ => false))
  (Thm.prop_of thm);

fun gives_value thm =
  (case try (HOLogic.dest_eq o HOLogic.dest_Trueprop) (Thm.prop_of thm) of
    SOME (Free _, value) => null (Term.add_frees value []) andalso not (general thm)
  | _ => false);

(* The facts that share most with the goal first. *)
fun by_relevance goals facts =
  let
    fun parts t = map Free (Term.add_frees t []) @ distinct (op aconv) (Agent_Instances.applications t);
    val wanted = maps parts goals;
    fun score (_, thm) =
      let val own = parts (Thm.prop_of thm) in
        real (length (filter (member (op aconv) wanted) own)) / Math.sqrt (real (1 + length own)) +
        (if gives_value thm then 1.0 else 0.0)
      end;
  in map (`score) facts |> sort (Real.compare o swap o apply2 #1) |> map #2 end;

(* Less those that no chain of variables links to the goal, such as the assumptions outside an
   induction. A goal with no variable may follow from any. *)
fun linked goals facts =
  let
    fun names_of (_, thm) = Term.add_free_names (Thm.prop_of thm) [];
    fun spread names =
      let val more = fold (union (op =)) (filter (exists (member (op =) names)) (map names_of facts)) names
      in if length more = length names then names else spread more end;
    val names = spread (fold Term.add_free_names goals []);
    fun bears fact = null (names_of fact) orelse exists (member (op =) names) (names_of fact);
  in if null names then facts else filter bears facts end;

(* Those found last. The next hole of a proof mostly has the same. *)
val suspects = Synchronized.var "looping" ([]: term list);

(* The facts without which the simplifier comes to an end, and with which it does not. *)
fun looping ctxt given goal facts =
  let
    fun ends limit used =
      let val claim = Logic.list_implies (map (closed o Thm.prop_of) (given @ map #2 used), goal) in
        can (Timeout.apply (seconds limit) (Simplifier.asm_full_rewrite ctxt)) (Thm.cterm_of ctxt claim)
      end;
    val started = Timing.start ();
    fun in_time () = #elapsed (Timing.result started) < seconds 0.8;
    fun sort_out fact (ending, endless) =
      if in_time () andalso ends 0.08 (ending @ [fact]) then (ending @ [fact], endless)
      else (ending, fact :: endless);
    val (open_facts, ground) = List.partition (general o #2) facts;
    val (known, others) =
      List.partition (member (op aconv) (Synchronized.value suspects) o Thm.prop_of o #2) facts;
    fun noted endless =
      (if in_time ()
       then Synchronized.change suspects (take 12 o union (op aconv) (map (Thm.prop_of o #2) endless))
       else (); endless);
  in
    if null facts orelse ends 0.15 facts orelse not (ends 0.1 []) then []
    else if not (null known) andalso ends 0.15 others then known
    else if ends 0.12 ground then noted (#2 (fold sort_out open_facts (ground, [])))
    else noted (#2 (fold sort_out (ground @ open_facts) ([], [])))
  end;

(* What `define` and `obtain` leave behind, beside the facts that they give names to. *)
fun residue ("", thm) =
      can Logic.dest_equals (Thm.prop_of thm) orelse
      (case try HOLogic.dest_Trueprop (Thm.concl_of thm) of SOME (Var _) => true | _ => false)
  | residue _ = false;

fun conjuncts thm = these (try (HOLogic.dest_conj o HOLogic.dest_Trueprop) (Thm.prop_of thm));

fun is_equation t =
  (case try (HOLogic.dest_eq o perhaps (try HOLogic.dest_not)) t of
    SOME (left, _) => fastype_of left <> HOLogic.boolT
  | NONE => false);

fun equational thm = not (null (conjuncts thm)) andalso forall is_equation (conjuncts thm);

(* The attribute that makes "n < 7" a membership, whose set the simplifier can list. *)
fun listing thm =
  (case try HOLogic.dest_Trueprop (Thm.prop_of thm) of
    SOME (Const (relation, _) $ Free (_, \<^typ>\<open>nat\<close>) $ bound) =>
      if the_default 1000 (Agent_Instances.number bound) > 500 then NONE
      else AList.lookup (op =) [(\<^const_name>\<open>less\<close>, "[folded lessThan_iff]"),
        (\<^const_name>\<open>less_eq\<close>, "[folded atMost_iff]")] relation
  | _ => NONE);

(* "unfoldings" are equations that would loop as rules, and so are of use only as instances. *)
fun fact_fields ctxt chained goals facts unfoldings =
  let
    val cited = filter_out residue facts |> linked (goals @ map Thm.prop_of chained)
      |> by_relevance goals |> take 24
      |> map_filter (fn fact => reference ctxt fact |> Option.map (rpair (#2 fact)));
    val free = filter_out (fn (_, thm) => exists (same thm) chained) cited;
    val (open_facts, ground) = List.partition (general o #2) cited;
    fun instances terms = open_facts |> maps (fn (name, thm) =>
      map (prefix name) (take 5 (Agent_Instances.attributes ctxt terms thm)));
    val near = goals @ map Thm.prop_of (filter_out general chained);
    val far = near @ map (Thm.prop_of o #2) ground;
    val variables = fold Term.add_frees goals [];
    fun within (_, thm) = subset (op =) (Term.add_frees (Thm.prop_of thm) [], variables);
  in
    map (pair "fact" o #1) free @
    map (pair "chained" o #1) (filter (fn (_, thm) => exists (same thm) chained) cited) @
    map (pair "general" o #1) open_facts @
    map (pair "within" o #1) (filter within ground) @
    map (pair "equation" o #1) (filter (equational o #2) ground) @
    map (pair "denial" o #1)
      (filter (exists (can HOLogic.dest_not) o conjuncts o #2) ground) @
    map (pair "square") (take 6 (Agent_Instances.squares ctxt far)) @
    map (pair "residue") (take 24 (Agent_Instances.residues ctxt far)) @
    map (pair "remainder") (take 2 (Agent_Instances.remainders ctxt far)) @
    map_filter (fn (name, thm) => Option.map (pair "bound" o prefix name) (listing thm)) ground @
    maps (fn (name, thm) =>
      map (pair "unfolding" o prefix name) (take 4 (Agent_Instances.attributes ctxt far thm))) unfoldings @
    map (pair "statement" o print ctxt o Thm.prop_of) (chained @ map #2 (take 8 free)) @
    map (pair "looping" o #1) (maps (fn goal => looping ctxt chained goal (take 14 free)) (take 1 goals)) @
    map (pair "instance") (instances near) @
    map (pair "wider_instance") (instances far)
  end;

(* Those that the user has stated, under their full names. *)
fun lemmas ctxt =
  let
    val thy = Proof_Context.theory_of ctxt;
    fun generated name =
      member (op =) ["simps", "psimps", "elims", "pelims", "induct", "pinduct", "inducts", "cases",
        "intros", "exhaust", "termination", "cong"] (Long_Name.base_name name);
    val global =
      Name_Space.get_names (Facts.space_of (Global_Theory.facts_of thy))
      |> filter (Agent_Terms.own_names thy)
      |> map_filter (fn name => Option.map (pair name) (try (Global_Theory.get_thms thy) name))
      |> filter (forall (fn thm => Thm.legacy_get_kind thm = Thm.theoremK) o #2);
    val exported = is_exported ctxt;
    fun wanted (name, thms) = length thms <= 4 andalso not (generated name orelse exported name);
  in filter wanted (locale_facts ctxt @ global) end;

(* The user's lemmas, the one that shares most with the goal first. What is `beneath` its
   definitions counts for less. *)
fun premises ctxt terms beneath =
  let
    val thy = Proof_Context.theory_of ctxt;
    val own = Agent_Terms.own_names thy;
    fun logical c = exists (fn p => String.isPrefix p c) ["Pure.", "HOL."];
    fun atoms ts = filter_out logical (fold Term.add_const_names ts (fold Term.add_free_names ts []));
    val near = atoms terms;
    val far = subtract (op =) near (filter own (atoms beneath));
    val wanted = near @ far;
    fun weight c =
      if member (op =) far c then 2.0 else if own c orelse not (Long_Name.is_qualified c) then 3.0 else 1.0;
    fun total cs = fold (fn c => fn sum => sum + weight c) cs 0.0;
    fun score thms =
      let val (shared, other) = List.partition (member (op =) wanted) (atoms (map Thm.prop_of thms))
      in total shared * total shared / (1.0 + total shared + total other) end;
  in
    lemmas ctxt
    |> filter_out (String.isSuffix "_def" o #1)
    |> map (fn (name, thms) => (score thms, name))
    |> filter (fn (score, _) => score > 0.5)
    |> sort (Real.compare o swap o apply2 #1)
    |> take 24 |> map_filter (visible ctxt o #2) |> distinct (op =)
  end;

(* For the statements of one claim: each rule of mutual recursion that has as many conclusions, with
   the variables that each statement has for its conclusion. *)
fun mutual ctxt goals =
  let
    val thy = Proof_Context.theory_of ctxt;
    fun rows t =
      (case strip_comb t of
        (Abs (_, _, body), args) => maps rows (body :: args)
      | (Free _, []) => [[t]]
      | (_, args) => (if forall is_Free args then [args] else []) @ maps rows args);
    fun variables (rule, goal) =
      let
        val Ts = map fastype_of (#2 (strip_comb (HOLogic.dest_Trueprop (Thm.concl_of rule))));
        fun fits row = length row = length Ts andalso forall (Sign.typ_instance thy) (map fastype_of row ~~ Ts);
      in space_implode " " (map (Variable.revert_fixed ctxt o #1 o dest_Free) (the (find_first fits (rows goal)))) end;
    fun opening name =
      space_implode " and " (map variables (Proof_Context.get_thms ctxt name ~~ goals)) ^
      " rule: " ^ the (visible ctxt name);
    (* Isabelle knows the rule for datatypes that are declared together. *)
    fun subject goal = rev (Term.add_frees goal []) |> get_first
      (fn (x, Type (c, _)) => if Agent_Terms.own_names thy c then SOME (Variable.revert_fixed ctxt x) else NONE
        | _ => NONE);
  in
    if length goals < 2 then []
    else Name_Space.get_names (Facts.space_of (Global_Theory.facts_of thy))
      |> filter (member (op =) ["induct", "inducts"] o Long_Name.base_name)
      |> filter (Agent_Terms.own_names thy) |> map_filter (try opening)
      |> append (the_list (try (space_implode " and " o map (the o subject)) goals))
  end;

fun profile state =
  let
    val ctxt = Proof.context_of state;
    val {facts = chained, ...} = Proof.raw_goal state;
    val goals = claims state;
    val facts = local_facts ctxt;
    val terms = goals @ map Thm.prop_of (chained @ map #2 facts);
    val defined = definitions ctxt terms;
    val name_of = Variable.revert_fixed ctxt;
    fun datatype_of (Type (c, _)) = Ctr_Sugar.ctr_sugar_of ctxt c
      | datatype_of _ = NONE;
    (* Such as a multiset, or the carrier of a locale that assumes an induction rule. That of a
       quotient has no hypothesis, and only takes a value apart. *)
    fun is_hypothesis t = is_Var (head_of (perhaps (try HOLogic.dest_Trueprop) (Logic.strip_assums_concl t)));
    fun has_rule T = Induct.find_inductT ctxt T
      |> exists (exists is_hypothesis o maps Logic.strip_assums_hyp o Thm.prems_of);
    fun recursive (T as Type (c, _)) =
          (case datatype_of T of
            SOME {ctrs, ...} => exists (exists (exists_subtype (fn Type (d, _) => d = c | _ => false))
              o binder_types o fastype_of) ctrs
          | NONE => has_rule T)
      | recursive T = has_rule T;
    fun calls t =
      (case strip_comb t of
        (Abs (_, _, body), args) => calls body @ maps calls args
      | (Const (c, _), args) => (c, args) :: maps calls args
      | (_, args) => maps calls args);
    (* Whether a function's equations take an argument apart, counted from the last. *)
    fun matches c i =
      (case AList.lookup (op =) defined c of
        SOME (_, thms) => thms |> exists (fn thm =>
          try (fn t => nth (rev (#2 (strip_comb (#1 (HOLogic.dest_eq (HOLogic.dest_Trueprop t)))))) i)
            (Thm.concl_of thm) |> (fn SOME arg => not (is_Var arg) | NONE => false))
      | NONE => false);
    val subjects = goals @ filter_out (Term.exists_subterm is_Var) (map Thm.prop_of chained);
    val applications = maps calls subjects;
    fun merit v =
      applications |> maps (fn (c, args) => rev args |> map_index (fn (i, arg) =>
        if arg <> Free v then 0 else if matches c i then 10 else 1)) |> Integer.sum;
    val outer = maps (fn c => fold Term.add_frees (assumptions c) [])
      (the_list (try Local_Theory.target_of ctxt));
    val anchored = fold (Term.add_frees o Thm.prop_of) (filter general (map #2 (filter_out residue facts))) [];
    val frees = subtract (op =) outer (rev (fold Term.add_frees subjects []))
      |> sort (int_ord o swap o apply2 merit);
    fun rule_of c = Option.map #1 o fact_about ctxt c;
    fun inductive c = can (Inductive.the_inductive_global ctxt) c andalso is_some (rule_of c ".intros");
    fun recursion (c, args) =
      let val own_args = filter_out (fn Free v => member (op =) outer v | _ => false) args in
        if AList.defined (op =) defined c andalso not (inductive c) andalso not (null own_args)
          andalso forall is_Free own_args andalso not (has_duplicates (op =) own_args)
        then rule_of c ".induct" |> Option.map (fn rule =>
          space_implode " " (rule :: map (name_of o #1 o dest_Free) own_args))
        else NONE
      end;
    fun derivation prop =
      (case try (strip_comb o HOLogic.dest_Trueprop) prop of
        SOME (Const (\<^const_name>\<open>finite\<close>, _), _) => SOME "finite_induct"
      | SOME (Const (\<^const_name>\<open>Set.member\<close>, _), [_, set]) =>
          derivation (HOLogic.mk_Trueprop set)
      | SOME (Const (c, _), _) => if inductive c then rule_of c ".induct" else NONE
      | _ => NONE);
    val bodies = terms @ maps (map Thm.prop_of o #2 o #2) defined;
    val splits =
      fold Term.add_const_names bodies [] |> map_filter (fn c =>
        if c = \<^const_name>\<open>If\<close> then SOME "if_splits"
        else
          (case Ctr_Sugar.ctr_sugar_of_case ctxt c of
            SOME {T = Type (name, _), ...} =>
              find_first (has_fact ctxt) [Long_Name.base_name name ^ ".splits"]
          | _ => NONE));
    (* "finite" is the name of a class as well. *)
    fun locale_goal t = exists_Const (fn (c, _) => c <> \<^const_name>\<open>finite\<close> andalso
      Locale.defined (Proof.theory_of state) c orelse c = \<^const_name>\<open>Pure.type\<close>) t;
    (* A class operation shows under its general name, and is defined under one with the type's. *)
    val instances =
      let
        val thy = Proof.theory_of state;
        val own = Agent_Terms.own_names thy;
        val symbols = maps Agent_Terms.symbols goals;
        (* The type of an instance may be the library's, if the class is not. *)
        val types = (if exists locale_goal goals orelse exists own symbols then symbols else [])
          |> filter (Sign.declared_tyname thy) |> map Long_Name.base_name;
        val suffixes = map (fn T => "_" ^ T ^ "_def") types;
        val operations = map Long_Name.base_name (fold Term.add_const_names goals []);
        fun is_operation name suffix = String.isSuffix suffix name andalso
          (exists locale_goal goals orelse member (op =) operations (unsuffix suffix name));
        (* An author may put the type's name first. *)
        fun is_renamed name T = String.isPrefix (T ^ "_") name andalso String.isSuffix "_def" name andalso
          exists locale_goal goals;
        fun wanted name = exists (is_operation name) suffixes orelse exists (is_renamed name) types;
      in
        if null suffixes then []
        else Name_Space.get_names (Facts.space_of (Global_Theory.facts_of thy))
          |> filter own |> map Long_Name.base_name |> filter wanted |> filter (has_fact ctxt)
          |> filter_out (fn name => exists (fn p => String.isPrefix p name) ["equal_", "size_", "case_", "rec_"])
      end;
    val unfolded = defined
      |> filter (member (op =) (fold Term.add_const_names terms []) o #1)
      |> maps (map Thm.prop_of o #2 o #2);
    fun number T = member (op =) [HOLogic.natT, HOLogic.intT] T;
  in
    (if length goals > length (subgoals state) then [("joined", "")] else []) @
    (if exists locale_goal goals then [("locale", "")] else []) @
    map (fn t => ("goal", print ctxt t)) goals @
    map (fn (_, (fact, _)) => ("rules", fact)) defined @
    map (fn (c, (fact, _)) => ("own_rule", fact))
      (filter (member (op =) (fold Term.add_const_names terms []) o #1) defined) @
    maps (fn fact => [("own_rule", fact), ("rules", fact)]) instances @
    fact_fields ctxt chained goals facts (map_filter (fn (_, (fact, [thm])) =>
      if String.isSuffix ".simps" fact then SOME (fact, thm) else NONE | _ => NONE) defined) @
    (if null chained then [] else [("using", "")]) @
    map (fn (x, _) => ("variable", name_of x)) frees @
    map (fn (x, _) => ("anchored", name_of x)) (inter (op =) anchored frees) @
    map (fn (x, _) => ("inductive", name_of x)) (filter (recursive o #2) frees) @
    map (fn (x, _) => ("casewise", name_of x)) (filter (is_some o datatype_of o #2) frees) @
    map (fn (x, _) => ("number", name_of x)) (filter (number o #2) frees) @
    map (pair "recursion") (distinct (op =) (map_filter recursion applications)) @
    map_filter (fn (name, thm) => derivation (Thm.prop_of thm) |> Option.mapPartial (fn rule =>
      reference ctxt (name, thm) |> Option.map (fn fact => ("derivation", rule ^ " " ^ fact)))) facts @
    map_filter (Option.map (fn rule => ("derivation", rule ^ " ")) o derivation)
      (maps Logic.strip_assums_hyp (take 1 goals)) @
    (map Thm.prop_of (chained @ map #2 facts) |> filter (is_some o derivation) |> take 1
      |> maps (fn t => Term.add_free_names t []) |> map (pair "index" o name_of)) @
    map (pair "mutual") (mutual ctxt goals) @
    map (pair "split") splits @
    map (pair "premise") (premises ctxt (goals @ map Thm.prop_of chained) unfolded)
  end;

val _ = Agent_Questions.add_for_goal "profile" profile;

end;
