(* Instances of a proof's general facts, at the terms that the goal and the other facts speak of.
   The simplifier loops on a recurrence, and arithmetic ignores it, where one instance would do. *)

signature AGENT_INSTANCES =
sig
  val applications: term -> term list
  val number: term -> int option
  val instantiation: Proof.context -> term option list -> string
  val attributes: Proof.context -> term list -> thm -> string list
  val squares: Proof.context -> term list -> string list
  val residues: Proof.context -> term list -> string list
  val remainders: Proof.context -> term list -> string list
end;

structure Agent_Instances: AGENT_INSTANCES =
struct

fun applications t =
  (case strip_comb t of
    (Abs (_, _, body), args) => maps applications (body :: args)
  | (_, []) => []
  | (_, args) =>
      if can HOLogic.dest_number t then []
      else (if Term.is_open t then [] else [t]) @ maps applications args);

fun number t = if t aconv HOLogic.Suc_zero then SOME 1 else Option.map #2 (try HOLogic.dest_number t);

(* A term as a stem and a number that is added to it. *)
fun offset t =
  (case (number t, t) of
    (SOME k, _) => (NONE, k)
  | (_, Const (\<^const_name>\<open>Suc\<close>, _) $ u) => offset u ||> (fn k => k + 1)
  | (_, Const (\<^const_name>\<open>plus\<close>, _) $ u $ v) =>
      (case number v of SOME j => offset u ||> (fn k => k + j) | NONE => (SOME t, 0))
  | _ => (SOME t, 0));

(* Matching, under which "?n + 1" also takes "Suc m", "m + 3" and "7", and "?r + 10 * ?q" and
   "10 * ?q + 1" take "31". *)
fun match thy (pattern, t) env =
  Pattern.match thy (pattern, t) env handle Pattern.MATCH =>
    (case (offset pattern, offset t) of
      ((SOME (x as Var (_, T)), j), (stem, k)) =>
        let val rest = HOLogic.mk_number T (k - j) in
          if k < j andalso T = HOLogic.natT then raise Pattern.MATCH
          else Pattern.match thy (x,
            (case stem of
              NONE => rest
            | SOME u => if k = j then u else HOLogic.mk_binop \<^const_name>\<open>plus\<close> (u, rest))) env
        end
    | ((SOME (Const (\<^const_name>\<open>plus\<close>, _) $ (r as Var (_, T)) $
          (Const (\<^const_name>\<open>times\<close>, _) $ period $ q)), 0), (NONE, k)) =>
        (case number period of
          SOME p =>
            if p < 2 then raise Pattern.MATCH
            else fold (Pattern.match thy) ([r, q] ~~ map (HOLogic.mk_number T) [k mod p, k div p]) env
        | NONE => raise Pattern.MATCH)
    | ((SOME (Const (\<^const_name>\<open>times\<close>, _) $ factor $ (q as Var (_, T))), j), (NONE, k)) =>
        (case number factor of
          SOME p =>
            if p < 2 orelse k < j orelse (k - j) mod p <> 0 then raise Pattern.MATCH
            else Pattern.match thy (q, HOLogic.mk_number T ((k - j) div p)) env
        | NONE => raise Pattern.MATCH)
    | _ => raise Pattern.MATCH);

fun argument _ NONE = "_"
  | argument ctxt (SOME t) =
      let val text = Agent_Terms.print ctxt t in
        if Symbol_Pos.is_identifier text orelse forall Symbol.is_ascii_digit (Symbol.explode text)
        then text else quote text
      end;

fun instantiation ctxt terms = "of " ^ space_implode " " (map (argument ctxt) terms);

(* The attributes that make each instance, the fullest first, and then by the order of the terms. *)
fun attributes ctxt terms fact =
  let
    val thy = Proof_Context.theory_of ctxt;
    val own = Agent_Terms.own_names thy;
    val prop = Thm.prop_of (Object_Logic.rulify ctxt fact);
    val format = if prop aconv Thm.prop_of fact then "" else "rule_format, ";
    val vars = rev (Term.add_vars prop []);
    fun headed wanted t =
      Term.exists_subterm is_Var t andalso
      (case head_of t of Free _ => true | Const (c, _) => wanted c | _ => false);
    (* Such as "sin" or "card". Logic and the operators of classes are everywhere. *)
    fun particular c =
      is_none (Axclass.class_of_param thy c) andalso
      not (exists (fn p => String.isPrefix p c) ["Pure.", "HOL.", "Nat.", "Set.", "Power.", "Rings."]);
    val triggers = filter (headed own) (applications prop);
    val weaker = if null triggers then filter (headed particular) (applications prop) else [];
    val conditions = map_filter (try HOLogic.dest_Trueprop) (Logic.strip_imp_prems prop)
      |> filter (fn t => exists (fn trigger => Logic.occs (trigger, t)) triggers);
    fun gaps ts = length (filter is_none ts);
    fun values ground trigger =
      if not (Term.could_unify (head_of trigger, head_of ground)) then NONE
      else
        try (fn () => fold (match thy) (#2 (strip_comb trigger) ~~ #2 (strip_comb ground))
          (Vartab.empty, Vartab.empty)) ()
        |> Option.map (fn (_, env) => map (fn (x, _) => Option.map #2 (Vartab.lookup env x)) vars);
    val matched = maps applications terms |> distinct (op aconv)
      |> maps (fn ground => map_filter (values ground) (conditions @ triggers @ weaker))
      |> sort (int_ord o apply2 gaps);
    (* An identity of polynomials is compared at a few numbers. *)
    fun points T =
      if Sign.of_sort thy (T, \<^sort>\<open>ring_char_0\<close>) andalso
        can (HOLogic.dest_eq o HOLogic.dest_Trueprop o Logic.strip_imp_concl) prop
      then map (HOLogic.mk_number T) [0, 1, ~1] else [];
    val guessed =
      (case (triggers, vars) of
        ([], [(_, T)]) => rev (fold Term.add_frees terms [])
          |> filter (fn (_, U) => U = T) |> map Free |> append (points T) |> map (single o SOME)
      | _ => []);
  in
    if null vars orelse length vars > 4 then []
    else
      matched @ guessed |> filter (exists is_some)
      |> map (fn ts => "[" ^ format ^ instantiation ctxt ts ^ "]")
      |> distinct (op =)
  end;

(* That each square among the terms is not negative, which linear arithmetic does not know. *)
fun squares ctxt terms =
  maps applications terms |> distinct (op aconv) |> map_filter
    (fn Const (\<^const_name>\<open>power\<close>, _) $ base $ exponent =>
        if number exponent = SOME 2 andalso is_none (number base) andalso
          Sign.of_sort (Proof_Context.theory_of ctxt) (fastype_of base, \<^sort>\<open>linordered_idom\<close>)
        then SOME ("zero_le_power2[" ^ instantiation ctxt [SOME base] ^ "]") else NONE
      | _ => NONE);

(* Each term whose remainder by a number matters, with that number. *)
fun dividends terms =
  maps applications terms |> map_filter
    (fn Const (\<^const_name>\<open>modulo\<close>, _) $ t $ modulus => SOME (t, modulus)
      | Const (\<^const_name>\<open>dvd\<close>, _) $ modulus $ t => SOME (t, modulus)
      | _ => NONE)
  |> filter (is_some o number o #2);

val has_huge_power = Term.exists_subterm
  (fn Const (\<^const_name>\<open>power\<close>, _) $ _ $ n => the_default 0 (number n) >= 30 | _ => false);

(* Equations that take each remainder by a number down to the variables of a sum, product or power.
   The general ones would loop. *)
fun residues ctxt terms =
  let
    fun down modulus t =
      let
        fun reduced (Const (\<^const_name>\<open>modulo\<close>, _) $ _ $ m) = m aconv modulus
          | reduced _ = false;
        fun by rule values parts =
          if forall reduced parts then []
          else (rule ^ "[" ^ instantiation ctxt (map SOME values) ^ ", symmetric]") ::
            maps (down modulus) parts;
      in
        if null (Term.add_frees t []) andalso not (has_huge_power t) then []
        else
          (case t of
            Const (\<^const_name>\<open>plus\<close>, _) $ a $ b => by "mod_add_eq" [a, modulus, b] [a, b]
          | Const (\<^const_name>\<open>times\<close>, _) $ a $ b => by "mod_mult_eq" [a, modulus, b] [a, b]
          | Const (\<^const_name>\<open>minus\<close>, _) $ a $ b =>
              if fastype_of a = HOLogic.natT then [] else by "mod_diff_eq" [a, modulus, b] [a, b]
          | Const (\<^const_name>\<open>power\<close>, _) $ a $ n => by "power_mod" [a, modulus, n] [a]
          | _ => [])
      end;
  in distinct (op =) (maps (fn (t, modulus) => down modulus t) (dividends terms)) end;

(* That the remainder of each natural variable there is in a set that the simplifier can list. *)
fun remainders ctxt terms =
  dividends terms |> maps
    (fn (t, modulus) =>
        if the_default 1000 (number modulus) > 30 then []
        else rev (Term.add_frees t []) |> filter (fn (_, T) => T = HOLogic.natT andalso T = fastype_of t)
          |> map (fn v => "mod_less_divisor[" ^ instantiation ctxt [SOME modulus, SOME (Free v)] ^
            ", folded lessThan_iff]"))
  |> distinct (op =);

end;
