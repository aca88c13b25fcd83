(* What `upgrade` asks of a context: what names mean there, and what a proof has done so far. *)

signature AGENT_EVIDENCE =
sig
  val meanings: Proof.context -> string list -> Agent_Questions.fields
  val homes: Proof.context -> string list -> Agent_Questions.fields
  val namesakes: Proof.context -> string -> Agent_Questions.fields
  val theories: string -> theory -> Agent_Questions.fields
  val obtained: string list -> Proof.state -> Agent_Questions.fields
  val rewrites: Proof.state -> Agent_Questions.fields
end;

structure Agent_Evidence: AGENT_EVIDENCE =
struct

fun is_constant ctxt name =
  can (Consts.the_constraint (Proof_Context.consts_of ctxt)) (Proof_Context.intern_const ctxt name)
  andalso can (Proof_Context.read_const {proper = true, strict = false} ctxt) name;

fun meanings ctxt = map (fn name =>
  (if is_some (Variable.lookup_fixed ctxt name) then "fixed"
   else if is_constant ctxt name then "constant"
   else "free", name));

(* Those that are constants, each with the theory that declares it. *)
fun homes ctxt = filter (is_constant ctxt) #> map (fn name =>
  ("constant", name ^ " " ^ hd (Long_Name.explode (Proof_Context.intern_const ctxt name))));

(* The constants that have this name, and can only be reached with a qualifier. *)
fun namesakes ctxt name =
  #constants (Consts.dest (Proof_Context.consts_of ctxt))
  |> filter (fn (c, _) => Long_Name.base_name c = name)
  |> map (Proof_Context.extern_const ctxt o #1)
  |> filter_out Long_Name.is_hidden
  |> map (pair "constant");

fun theories name thy =
  Theory.nodes_of thy
  |> filter (fn node => Context.theory_base_name node = name)
  |> map (pair "theory" o Context.theory_long_name);

(* The one subgoal says "for all xs, these facts give the thesis". Here it is as the parts of an
   `obtain`, with types only where the facts would not be read back without them. *)
fun obtained wanted state =
  let
    val ctxt = Proof.context_of state;
    val goal = (case Agent_Goals.subgoals state of [goal] => goal | _ => error "not one subgoal");
    val parameters = Logic.strip_params goal;
    val others = map (Name.clean o #1) (drop (length wanted) parameters);
    val names = wanted @ #1 (fold_map Name.variant others (fold Name.declare wanted (Variable.names_of ctxt)));
    val (fixed, inner) = Variable.add_fixes names ctxt;
    val frees = map2 (fn x => fn (_, T) => Free (x, T)) fixed parameters;
    val facts = map (fn t => subst_bounds (rev frees, t)) (Logic.strip_assums_hyp goal);
    fun printed c = map (Agent_Terms.print (Config.put show_markup false c)) facts;
    val plain = printed inner;
    val is_faithful = try (fn () => eq_list (op aconv) (Syntax.read_props inner plain, facts)) ();
  in
    map (pair "variable") names @
    map (pair "fact") (if is_faithful = SOME true then plain else printed (Config.put show_types true inner))
  end;

(* The library's default simp rules that the proof has used, those of the latest theories first. *)
fun rewrites state =
  let
    val ctxt = Proof.context_of state;
    val thy = Proof.theory_of state;
    val simps = Symset.make (map (Thm_Name.short o #1) (Raw_Simplifier.dest_simps (simpset_of ctxt)));
  in
    Thm_Deps.thm_deps thy [#goal (Proof.raw_goal state)]
    |> sort (rev_order o int_ord o apply2 (#serial o #1))
    |> map #2
    |> filter (Symset.member simps o Thm_Name.short)
    |> filter_out (fn (name, _) => String.isPrefix "HOL." name orelse String.isPrefix (Agent_Terms.own_prefix thy ^ ".") name)
    |> map_filter (Agent_Goals.visible ctxt o #1)
    |> distinct (op =)
    |> map (pair "rule")
  end;

val _ = Agent_Questions.add "meanings" (fn names => fn st => meanings (Toplevel.context_of st) names);
val _ = Agent_Questions.add "homes" (fn names => fn st => homes (Toplevel.context_of st) names);
val _ = Agent_Questions.add "namesakes" (fn names => fn st => namesakes (Toplevel.context_of st) (hd names));
val _ = Agent_Questions.add "theories" (fn names => theories (hd names) o Toplevel.theory_of);
val _ = Agent_Questions.add "obtained" (fn names => obtained names o Toplevel.proof_of);
val _ = Agent_Questions.add_for_goal "rewrites" rewrites;

end;
