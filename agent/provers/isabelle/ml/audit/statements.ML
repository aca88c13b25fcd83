(* The audit's questions about a theorem's statement. *)

signature AGENT_STATEMENTS =
sig
  val answer: string list -> Toplevel.state -> Agent_Questions.fields
end;

structure Agent_Statements: AGENT_STATEMENTS =
struct

val print = Agent_Terms.print;

fun print_type ctxt T = Agent_Terms.plain (Pretty.unformatted_string_of (Syntax.pretty_typ ctxt T));

fun subterms t = t :: (case t of u $ v => subterms u @ subterms v | Abs (_, _, b) => subterms b | _ => []);

fun conclusions state = maps Logic.dest_conjunctions (Agent_Goals.subgoals state);

(* A locale's assumptions come folded into one predicate. *)
fun unfolded thy fact =
  (case head_of fact of
    Const (c, _) =>
      if not (Locale.defined thy (perhaps (try (unsuffix "_axioms")) c)) then [fact]
      else
        (case try (Logic.dest_equals o Thm.prop_of o Global_Theory.get_thm thy) (c ^ "_def") of
          SOME rule =>
            let val body = Pattern.rewrite_term thy [rule] [] fact
            in if body aconv fact then [fact] else maps (unfolded thy) (HOLogic.conjuncts body) end
        | NONE => [fact])
  | _ => [fact]);

(* The hypotheses and the conclusion as formulas, with those under the goal's own "!!" and "==>". *)
fun parts state =
  let
    val ctxt = Proof.context_of state;
    val goal = Object_Logic.atomize_term ctxt (Logic.mk_conjunction_list (conclusions state));
    val assumed = map (Object_Logic.atomize_term ctxt) (Agent_Goals.assumptions ctxt)
      |> maps (unfolded (Proof.theory_of state));
    fun strip facts (Const (\<^const_name>\<open>implies\<close>, _) $ a $ b) = strip (facts @ [a]) b
      | strip facts (t as Const (\<^const_name>\<open>All\<close>, _) $ Abs (x, T, body)) =
          let val taken = fold Term.add_free_names (t :: facts) []
          in strip facts (subst_bound (Free (singleton (Name.variant_list taken) x, T), body)) end
      | strip facts target = (maps HOLogic.conjuncts facts, target);
    val formula = fn t => fastype_of t = HOLogic.boolT;
  in if forall formula (goal :: assumed) then strip assumed goal else ([], \<^term>\<open>True\<close>) end;

(* Whether a name or a type variable comes from a locale or a block around the theorem. *)
fun is_outer ctxt name =
  Variable.is_fixed ctxt name orelse
  String.isPrefix "'" name andalso is_some (Variable.def_sort ctxt (name, ~1));

(* A class that only gives notation, such as "plus", is the mark of a type that nobody chose. *)
fun generic ctxt terms =
  let
    val bare = \<^sort>\<open>{plus, minus, uminus, times, inverse, zero, one, ord, abs}\<close> @
      [\<^class>\<open>numeral\<close>, \<^class>\<open>power\<close>, \<^class>\<open>dvd\<close>, \<^class>\<open>divide\<close>, \<^class>\<open>modulo\<close>];
    val all = maps subterms terms |> filter_out Term.is_open;
    fun entry (a, S) =
      let
        val typed = filter (fn t => fastype_of t = TFree (a, S)) all;
        val numeral = exists (fn Const (\<^const_name>\<open>numeral\<close>, _) $ _ => true | _ => false) typed;
      in
        if not (numeral orelse exists (member (op =) bare) S) then NONE
        else try hd (filter is_Free typed @ filter (exists_subterm is_Free) typed @ typed)
          |> Option.map (fn t => ("generic", cat_lines [a, print ctxt t]))
      end;
  in map_filter entry (rev (fold Term.add_tfrees terms [])) end;

(* The named arguments that a constant's equations only hand on to itself, if at all. *)
fun ignored ctxt (c, (_, thms)) =
  let
    fun sides thm =
      let val (prems, concl) = Logic.strip_horn (Thm.prop_of thm) in
        get_first (fn dest => try dest concl) [Logic.dest_equals, HOLogic.dest_eq o HOLogic.dest_Trueprop]
        |> Option.map (fn (lhs, rhs) => (strip_comb lhs, rhs :: prems))
      end;
    fun reads i x t =
      (case strip_comb t of
        (Abs (_, _, body), args) => exists (reads i x) (body :: args)
      | (Const (d, _), args) => exists (reads i x)
          (if d = c andalso try (nth args) i = SOME x then nth_drop i args else args)
      | (head, args) => head = x orelse exists (reads i x) args);
    fun unread i (SOME ((Const (d, _), args), rest)) =
          (case try (nth args) i of
            SOME (x as Var ((name, _), T)) =>
              if d <> c orelse can Logic.dest_type (Const (\<^const_name>\<open>Pure.type\<close>, T)) orelse
                exists (reads i x) (nth_drop i args @ rest)
              then NONE else SOME name
          | _ => NONE)
      | unread _ _ = NONE;
    (* Isabelle names each "_" uu, uv and so on. *)
    fun named name = not (size name >= 2 andalso size name <= 3 andalso name >= "uu" andalso name < "w");
    fun argument i =
      let val names = map (unread i o sides) thms in
        if forall is_some names then find_first (named o Name.clean) (map the names) else NONE
      end;
  in
    map_filter argument (0 upto 15)
    |> map (fn name => ("ignored", cat_lines [Proof_Context.extern_const ctxt c, name]))
  end;

(* Facts that help automation to a contradiction, as Isar text: each general assumption at the
   terms that the others speak of, and the order and sign of powers. *)
fun hints ctxt facts =
  let
    val assms = these (try (Proof_Context.get_thms ctxt) "assms");
    val named = map_index (fn (i, thm) => ("assms(" ^ string_of_int (i + 1) ^ ")", thm)) assms;
    fun variables (_, thm) = Term.add_vars (Thm.prop_of (Object_Logic.rulify ctxt thm)) [];
    val (ground, general) = List.partition (null o variables) named;
    val all = maps subterms facts |> filter_out Term.is_open |> distinct (op aconv);
    val arguments = all |> map_filter (fn Free _ $ t => SOME t | _ => NONE);
    fun at ts = "of " ^ space_implode " " (map (quote o print ctxt) ts) ^ "]";
    fun instances fact =
      (case variables fact of
        [(_, T)] =>
          (if Agent_Values.is_number T then map (HOLogic.mk_number T) [0, 1] else []) @
            filter (fn t => fastype_of t = T) arguments
          |> distinct (op aconv) |> take 6 |> map (fn t => #1 fact ^ "[rule_format, " ^ at [t])
      | _ => []);
    fun ordered T = Sign.of_sort (Proof_Context.theory_of ctxt) (T, \<^sort>\<open>linordered_idom\<close>);
    val powers = all |> map_filter
      (fn Const (\<^const_name>\<open>power\<close>, _) $ x $ n =>
            if ordered (fastype_of x) andalso exists_subterm is_Free x
            then try HOLogic.dest_number n |> Option.map (fn (_, k) => (x, n, k)) else NONE
        | _ => NONE) |> take 4;
    fun monotone (x, n, k) (y, _, j) =
      if k <> j orelse x aconv y orelse fastype_of x <> fastype_of y then []
      else if k mod 2 = 1 then ["power_mono_odd[" ^ at [n, x, y]] else ["power_mono[" ^ at [x, y, n]];
    fun sign (x, n, k) = (if k mod 2 = 0 then "zero_le_even_power[" else "zero_le_odd_power[") ^ at [n, x];
  in
    map (pair "ground" o #1) ground @ map (pair "general" o #1) general @
    map (pair "hint") (maps instances general @ flat (map_product monotone powers powers) @ map sign powers
      |> filter (can (Attrib.eval_thms ctxt o the o Scan.read Token.stopper Parse.thms1 o
        filter Token.is_proper o Token.explode (Thy_Header.get_keywords' ctxt) Position.none)))
  end;

fun reading state =
  let
    val ctxt = Proof.context_of state;
    val (facts, target) = parts state;
    val written = Agent_Goals.assumptions ctxt @ conclusions state;
    val occurrences = maps subterms written;
    fun variable (x, T) = ("variable", cat_lines [Variable.revert_fixed ctxt x, print_type ctxt T,
      string_of_int (length (filter (fn t => t = Free (x, T)) occurrences)),
      Value.print_bool (can dest_funT T)]);
    val denies = target = \<^term>\<open>False\<close> orelse is_Free target;
  in
    map variable (rev (fold Term.add_frees written [])) @
    generic ctxt written @
    maps (ignored ctxt) (Agent_Goals.definitions ctxt written) @
    map (fn {kind, term, ...} => ("operation", cat_lines [kind, print ctxt term]))
      (Agent_Operations.operations facts target) @
    map (K ("goal", "")) (conclusions state) @
    (if null facts orelse denies then [] else [("hypotheses", "")])
  end;

fun answer ("outer" :: names) st =
      let
        val ctxt = Toplevel.context_of st;
        val around = if Toplevel.is_proof st then the_list (try Local_Theory.target_of ctxt) else [ctxt];
      in map (pair "name") (filter (fn name => exists (fn c => is_outer c name) around) names) end
  | answer question st =
      let
        val state = Toplevel.proof_of st;
        val (facts, target) = parts state;
        val ctxt = Context_Position.set_visible false (Proof.context_of state);
        fun operation number = nth (Agent_Operations.operations facts target) (Value.parse_nat number);
        val values = map (pair "values") o the_list;
      in
        (case question of
          ["read"] => reading state
        | ["hints"] => hints ctxt facts
        | ["refute"] =>
            if exists_subterm is_Var target then [] else values (Agent_Values.counterexample ctxt facts target)
        | ["safe", number, limit] =>
            if Agent_Operations.is_safe ctxt (Value.parse_real limit) (operation number)
            then [("safe", "")] else []
        | ["inexact", number] =>
            let val {exact, place, ...} = operation number
            in values (Agent_Values.witness ctxt (#facts place) exact) end
        | _ => error "agent: bad question")
      end;

val _ = Agent_Questions.add "audit" answer;

end;
