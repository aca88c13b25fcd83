(* Small numbers that falsify a formula, found with the simplifier. Unlike Quickcheck it compiles
   nothing, counts in binary, and takes a function that a hypothesis defines. *)

signature AGENT_VALUES =
sig
  val is_number: typ -> bool
  val counterexample: Proof.context -> term list -> term -> string option
  val witness: Proof.context -> term list -> term -> string option
end;

structure Agent_Values: AGENT_VALUES =
struct

exception Spent;

fun rewrite ctxt t = Simplifier.rewrite ctxt (Thm.cterm_of ctxt t);
fun simplify ctxt = Thm.term_of o Thm.rhs_of o rewrite ctxt;
fun put values = Envir.beta_norm o Term.subst_atomic values;

fun is_field (Type (name, [])) = member (op =) ["Rat.rat", "Real.real", "Complex.complex"] name
  | is_field _ = false;
fun is_number T = T = HOLogic.natT orelse T = HOLogic.intT orelse is_field T;

fun numerals t =
  (case (try HOLogic.dest_number t, t) of
    (SOME (_, n), _) => [n]
  | (_, u $ v) => numerals u @ numerals v
  | (_, Abs (_, _, body)) => numerals body
  | _ => []);

(* The least first, and then the neighbours of the numbers that the statement has. *)
fun candidates written T =
  let
    val near = filter (fn n => n > 3 andalso n < 2100) written |> maps (fn n => [n, n + 1, n - 1]);
    val naturals = distinct (op =) ((0 upto 3) @ take 12 near @ (4 upto 120));
    val signed = 0 :: maps (fn n => [n, ~ n]) (tl naturals);
    val numbers = map (HOLogic.mk_number T) (if T = HOLogic.natT then naturals else signed);
    val half = HOLogic.mk_binop \<^const_name>\<open>divide\<close> (apply2 (HOLogic.mk_number T) (1, 2));
  in if is_field T then take 4 numbers @ half :: drop 4 numbers else numbers end;

(* The variable that a fact such as "ALL x. f x = 2 * x" defines, and its value. *)
fun defined fact =
  let
    val binders = Term.strip_qnt_vars \<^const_name>\<open>All\<close> fact;
    fun by (lhs, rhs) =
      (case strip_comb lhs of
        (f as Free _, args) =>
          if args = map Bound (rev (0 upto length binders - 1)) andalso not (Logic.occs (f, rhs))
          then SOME (f, fold_rev Term.abs binders rhs) else NONE
      | _ => NONE);
  in
    try HOLogic.dest_eq (Term.strip_qnt_body \<^const_name>\<open>All\<close> fact)
    |> Option.mapPartial (fn sides => get_first by [sides, swap sides])
  end;

(* Values at which the target is False and no fact is. If "strict", each fact has to be True.
   Also tells whether the simplifier left some choice undecided. *)
fun search ctxt {strict, fuel} facts target =
  let
    val left = Unsynchronized.ref fuel;
    val undecided = Unsynchronized.ref false;
    val written = distinct (op =) (maps numerals (facts @ [target]));
    fun open_facts ts = maps HOLogic.conjuncts ts |> filter_out (fn t => t = \<^term>\<open>True\<close>);
    fun choose width facts target chosen =
      let
        fun assign (x, value) =
          let
            val _ = if ! left = 0 then raise Spent else Unsynchronized.dec left;
            fun at t = if Logic.occs (x, t) then simplify ctxt (put [(x, value)] t) else t;
            val facts' = open_facts (map at facts);
          in
            if member (op =) facts' \<^term>\<open>False\<close> then NONE
            else choose width facts' (at target) (map (apsnd (put [(x, value)])) chosen @ [(x, value)])
          end;
        val variables = rev (fold Term.add_frees (target :: facts @ map #2 chosen) []);
      in
        if target = \<^term>\<open>True\<close> orelse member (op =) facts \<^term>\<open>False\<close> then NONE
        else
          (case (get_first defined facts, find_first (is_number o #2) variables) of
            (SOME definition, _) => assign definition
          | (_, SOME (x, T)) =>
              get_first (assign o pair (Free (x, T))) (take width (candidates written T))
          | _ =>
              if target = \<^term>\<open>False\<close> andalso (null facts orelse not strict) then SOME chosen
              else (undecided := true; NONE))
      end;
    (* Definitions go in first, since the simplifier can put them out of shape. *)
    fun start facts target chosen =
      (case get_first defined facts of
        SOME value =>
          start (map (put [value]) facts) (put [value] target) (map (apsnd (put [value])) chosen @ [value])
      | NONE =>
          let val (facts', target') = (open_facts (map (simplify ctxt) facts), simplify ctxt target)
          in get_first (fn width => choose width facts' target' chosen) [2, 4, 8, 30, 250] end);
    val found = start facts target [] handle Spent => NONE;
  in (found, ! undecided) end;

fun show ctxt values =
  let
    fun plain t =
      let val value = if is_number (fastype_of t) then simplify ctxt t else t
      in perhaps (try (HOLogic.mk_number HOLogic.natT o HOLogic.dest_nat)) value end;
    fun line (x, t) = #1 (dest_Free x) ^ " = " ^ Agent_Terms.print ctxt (plain t);
  in commas (map line values) end;

fun quickcheck ctxt facts target =
  try (Agent_Refutation.quickcheck ctxt (map HOLogic.mk_Trueprop facts)) (HOLogic.mk_Trueprop target)
  |> Option.join;

(* Whether Quickcheck has a chance where the simplifier was undecided. *)
fun executable facts target =
  let fun inexact T = is_field T andalso T <> Type ("Rat.rat", []) in
    not (exists (exists_type (exists_subtype inexact)) (target :: facts)) andalso
    forall (null o Term.strip_qnt_vars \<^const_name>\<open>All\<close>) facts
  end;

(* Values count only if the kernel then rewrites the whole statement to False. *)
fun counterexample ctxt facts target =
  let
    fun confirmed values =
      let val thm = rewrite ctxt (put values (fold_rev (curry HOLogic.mk_imp) facts target))
      in Thm.term_of (Thm.rhs_of thm) = \<^term>\<open>False\<close> andalso null (Agent_Trust.oracles thm) end;
  in
    (case search ctxt {strict = true, fuel = 150} facts target of
      (SOME values, _) =>
        if not (confirmed values) then quickcheck ctxt facts target
        else SOME (if null values then "it evaluates to False" else show ctxt values)
    | (NONE, undecided) =>
        if undecided andalso executable facts target then quickcheck ctxt facts target else NONE)
  end;

(* The facts that bear on the target, directly or through each other. *)
fun bearing facts target =
  let
    val names = Term.add_free_names target [];
    val (near, far) =
      List.partition (fn t => exists (member (op =) names) (Term.add_free_names t [])) facts;
  in if null near then [] else near @ bearing far (foldr1 HOLogic.mk_conj (target :: near)) end;

fun first_instances (Const (\<^const_name>\<open>All\<close>, _) $ Abs (_, T, body)) =
      if is_number T then map (fn n => subst_bound (HOLogic.mk_number T n, body)) [0, 1] else []
  | first_instances _ = [];

(* Values at which the target fails, and which no fact that can be evaluated rules out. *)
fun witness ctxt all_facts target =
  let val facts = bearing all_facts target in
    (case search ctxt {strict = false, fuel = 500} (facts @ maps first_instances facts) target of
      (SOME values, _) => SOME (show ctxt (filter (is_number o fastype_of o #1) values))
    | (NONE, undecided) =>
        if not (undecided andalso executable facts target) then NONE
        else quickcheck ctxt facts target
          |> Option.map (fn values => if null (Term.add_frees target []) then "" else values))
  end;

end;
