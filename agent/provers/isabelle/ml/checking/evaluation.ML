(* The theorems that an evaluation runs, from the code generator's internals. *)

signature AGENT_EVALUATION =
sig
  val program_theorems: theory -> string list * term list -> thm list
end;

structure Agent_Evaluation: AGENT_EVALUATION =
struct

val instance = Agent_Trust.instance;

(* The code generator keeps "Abs (Rep x) = x" to itself, so these are the facts that say it. *)
fun inverses thy abs =
  let
    fun says thm =
      (case try (HOLogic.dest_eq o HOLogic.dest_Trueprop) (Thm.prop_of thm) of
        SOME (Const (c, _) $ (Const _ $ (x as Var _)), y) => c = abs andalso x = y
      | _ => false);
    val found = Facts.fold_static (fn (_, thms) => append (filter says thms)) (Global_Theory.facts_of thy) [];
  in if null found then raise Fail abs else map (Thm.transfer thy) found end;

(* An evaluator's oracle records none of the theorems that make its program right: the equations
   after preprocessing, the instances that they are used at, and the invariants of abstract types. *)
fun program_theorems thy (constants, terms) =
  let
    val {algebra = (_, algebra), eqngr} =
      Code_Preproc.obtain true {ctxt = Proof_Context.init_global thy, consts = constants, terms = terms};
    val reached = Code_Preproc.all eqngr;
    fun equations c =
      map_filter (#1 o #2) (these (#2 (Code.equations_of_cert thy (Code_Preproc.cert eqngr c))));
    fun arity tyco (class, _) =
      let
        val sorts = Sign.arity_sorts thy tyco [class];
        val arguments = map_index (fn (i, S) => TFree ("'a" ^ string_of_int i, S)) sorts;
      in instance thy (Type (tyco, arguments)) class end;
    fun superclasses (a, S) = map (instance thy (TFree (a, S))) (Sign.complete_sort thy S);
    val library = filter (Agent_Trust.is_library o Context.theory_long_name) (Theory.ancestors_of thy)
      |> map Context.theory_base_name;
    fun is_users c = not (member (op =) library (hd (Long_Name.explode c)));
  in
    map (Thm.transfer thy) (maps equations reached) @
    maps (fn (tyco, arities) => map (arity tyco) arities) (Symtab.dest (Sorts.arities_of algebra)) @
    maps superclasses (fold Term.add_tfrees terms []) @
    maps (inverses thy) (filter (fn c => Code.is_abstr thy c andalso is_users c) reached)
  end;

val _ = Agent_Trust.follow_with program_theorems;

end;
