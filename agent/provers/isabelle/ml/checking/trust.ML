(* What a theorem rests on. *)

signature AGENT_TRUST =
sig
  val is_library: string -> bool
  val instance: theory -> typ -> class -> thm
  val follow_with: (theory -> string list * term list -> thm list) -> unit
  val oracles: thm -> (string * string * string) list
  val is_sound_instance: theory -> typ * sort -> bool
end;

structure Agent_Trust: AGENT_TRUST =
struct

val hole = "Pure.skip_proof";
(* In place of an oracle's name: an evaluation whose equations could not all be listed. *)
val unfollowed = "unfollowed";

fun is_library theory =
  member (op =) ["Pure", "Main", "Complex_Main"] theory orelse String.isPrefix "HOL." theory;

fun is_evaluator oracle =
  member (op =) ["holds_by_evaluation", "normalization_by_evaluation"] (Long_Name.base_name oracle);

fun instance thy T class = Thm.of_class (Thm.global_ctyp_of thy T, class);

(* Set by evaluation.ML. Where that does not compile, no evaluation is followed. *)
val follower =
  Synchronized.var "follower" (NONE: (theory -> string list * term list -> thm list) option);

fun follow_with f = Synchronized.change follower (K (SOME f));
fun program_theorems thy evaluated = the (Synchronized.value follower) thy evaluated;

(* Each oracle, with the tag of the run that called it, and the theorem that it stands in. That is
   "" in the proof itself, and "Theory.?" where an import has given it no name. *)
fun oracles thm =
  let
    val thy = Thm.theory_of_thm thm;
    val own = Context.theory_base_name thy;
    fun add entry = apfst (insert (op =) entry);

    (* "above" is the nearest named or imported theorem, if there is one. *)
    fun theorem above thm =
      (case try (Thm.proof_body_of o Thm.solve_constraints) thm of
        SOME proof => body above proof
      | NONE => add (hole, "", owner above))
    and body above (Proofterm.PBody {oracles, thms, ...}) =
      fold (oracle above) oracles #> fold (node above) thms
    and oracle above ((name, pos), prop) =
      add (name, Agent_Host.tag_of pos, owner above) #>
      (if is_evaluator name then evaluation above prop else I)
    and evaluation NONE (SOME prop) =
          let val t = #1 (Logic.dest_equals prop) in program (Term.add_const_names t [], [t]) end
      | evaluation NONE NONE = add (unfollowed, "", "")
      (* A heap does not say what was evaluated, and may come without its sources. *)
      | evaluation (SOME (_, home, claim)) _ =
          if home = own then I else program (Term.add_const_names claim [], [])
    and program evaluated =
      (case try (program_theorems thy) evaluated of
        SOME thms => fold (theorem NONE) thms
      | NONE => add (unfollowed, "", ""))
    and node (outer: (string * string * term) option) (i, thm_node) (found, seen) =
      if Intset.member seen i orelse is_library (Proofterm.thm_node_theory_name thm_node)
      then (found, seen)
      else
        let
          val name = #1 (Proofterm.thm_node_name thm_node);
          val home = Long_Name.base_name (Proofterm.thm_node_theory_name thm_node);
          val claim = Proofterm.thm_node_prop thm_node;
          val above =
            if name <> "" then SOME (name, home, claim)
            else if home = the_default own (Option.map #2 outer) then outer
            else SOME (home ^ ".?", home, claim);
        in
          (found, Intset.insert i seen) |>
          (* A proof that failed is a promise that cannot be joined. *)
          (case try Future.join (Proofterm.thm_node_body thm_node) of
            SOME inner => body above inner
          | NONE => add (hole, "", owner above))
        end
    and owner (above: (string * string * term) option) = the_default "" (Option.map #1 above);
  in #1 (theorem NONE thm ([], Intset.empty)) end;

fun is_sound_instance thy (T, S) =
  Sign.of_sort thy (T, S) andalso null (maps (oracles o instance thy T) S);

end;
