(* A statement's natural subtractions and integer divisions, with what holds at each of them. *)

signature AGENT_OPERATIONS =
sig
  type place = {facts: term list, own: term list, names: Name.context}
  type operation = {kind: string, term: term, exact: term, place: place}
  val operations: term list -> term -> operation list
  val is_safe: Proof.context -> real -> operation -> bool
end;

structure Agent_Operations: AGENT_OPERATIONS =
struct

(* "own" is the hypothesis, or the body of the binder, that the operation is a part of. *)
type place = {facts: term list, own: term list, names: Name.context};
type operation = {kind: string, term: term, exact: term, place: place};

fun given fact ({facts, own, names}: place) : place =
  {facts = facts @ HOLogic.conjuncts fact, own = own, names = names};

fun inside fact ({facts, own, names}: place) : place = {facts = facts, own = fact :: own, names = names};

fun is_whole T = T = HOLogic.natT orelse T = HOLogic.intT;

(* A remainder by the same divisor, or of this quotient, shows an author who knows that it rounds. *)
fun is_rounding statement quotient divisor =
  statement |> exists (exists_subterm
    (fn Const (\<^const_name>\<open>modulo\<close>, _) $ a $ b => a aconv quotient orelse b aconv divisor
      | _ => false));

fun walk statement (place: place) t : operation list =
  let
    val go = walk statement;
    fun under (Abs (name, T, body)) enter =
          let
            val (fresh, names) = Name.variant name (#names place);
            val x = Free (fresh, T);
            val opened = Term.subst_bound (x, body);
          in go (enter x opened {facts = #facts place, own = #own place, names = names}) opened end
      | under f _ = go place f;
    fun among set f = go place set @ under f (fn x => K (given (HOLogic.mk_mem (x, set))));
    fun parts () = maps (go place) (#2 (strip_comb t));
    fun found kind exact = parts () @ [{kind = kind, term = t, exact = exact, place = place}];
    fun unless c = given (HOLogic.mk_not c) place;
  in
    (case strip_comb t of
      (Const (\<^const_name>\<open>All\<close>, _), [f]) => under f (K (K I))
    | (Const (\<^const_name>\<open>implies\<close>, _), [a, b]) => go (inside a place) a @ go (given a place) b
    | (Const (\<^const_name>\<open>conj\<close>, _), [a, b]) => go (given b place) a @ go (given a place) b
    | (Const (\<^const_name>\<open>disj\<close>, _), [a, b]) => go (unless b) a @ go (unless a) b
    | (Const (\<^const_name>\<open>If\<close>, _), [c, a, b]) => go place c @ go (given c place) a @ go (unless c) b
    | (Const (\<^const_name>\<open>Let\<close>, _), [value, f as Abs _]) => go place (betapply (f, value))
    | (Const (\<^const_name>\<open>Ball\<close>, _), [set, f]) => among set f
    | (Const (\<^const_name>\<open>Bex\<close>, _), [set, f]) => among set f
    | (Const (\<^const_name>\<open>sum\<close>, _), [f, set]) => among set f
    | (Const (\<^const_name>\<open>prod\<close>, _), [f, set]) => among set f
    | (Const (\<^const_name>\<open>image\<close>, _), [f, set]) => among set f
    | (Const (\<^const_name>\<open>minus\<close>, _), [a, b]) =>
        if fastype_of a <> HOLogic.natT then parts ()
        else found "subtraction" (HOLogic.mk_binrel \<^const_name>\<open>less_eq\<close> (b, a))
    | (Const (\<^const_name>\<open>divide\<close>, _), [a, b]) =>
        if not (is_whole (fastype_of a)) orelse is_rounding statement t b then parts ()
        else found "division" (HOLogic.mk_conj
          (HOLogic.mk_not (HOLogic.mk_eq (b, HOLogic.mk_number (fastype_of b) 0)),
           HOLogic.mk_binrel \<^const_name>\<open>dvd\<close> (b, a)))
    | (Const (c, _), [f]) =>
        if member (op =) [\<^const_name>\<open>Ex\<close>, \<^const_name>\<open>Ex1\<close>, \<^const_name>\<open>Collect\<close>,
          \<^const_name>\<open>Least\<close>, \<^const_name>\<open>The\<close>, \<^const_name>\<open>Eps\<close>] c
        then under f (K inside) else parts ()
    (* What any other function is applied to is unknown, so nothing in its body is judged. *)
    | _ => parts ())
  end;

fun operations facts target =
  let
    val statement = target :: facts;
    val names = fold Name.declare (fold Term.add_free_names statement []) Name.context;
    fun hypothesis (i, fact) = walk statement {facts = nth_drop i facts, own = [fact], names = names} fact;
  in
    flat (map_index hypothesis facts) @ walk statement {facts = facts, own = [], names = names} target
  end;

fun claim facts target =
  let val prop = Logic.list_implies (map HOLogic.mk_Trueprop facts, HOLogic.mk_Trueprop target)
  in fold Logic.all (map Free (Term.add_frees prop [])) prop end;

fun is_safe ctxt limit ({kind, term, exact, place = {facts, own, ...}}: operation) =
  let
    val zeroed = map (Term.subst_free [(term, HOLogic.zero)]) own;
    val all = facts @ (if kind = "subtraction" then zeroed else own);
    val ground = filter (null o Term.strip_qnt_vars \<^const_name>\<open>All\<close>) all;
    fun proves (known, tactic) =
      can (Timeout.apply (seconds (limit / 4.0)) (fn () =>
        Goal.prove ctxt [] [] (claim (known @ [HOLogic.mk_not exact]) \<^term>\<open>False\<close>)
          (tactic o #context))) ();
    fun arith ctxt' = HEADGOAL (Arith_Data.arith_tac ctxt');
  in
    exists proves [(ground, HEADGOAL o Lin_Arith.tac), (ground, auto_tac), (ground, arith)] orelse
    length ground < length all andalso proves (all, auto_tac)
  end;

end;
