(* Sledgehammer on a thread of the service. What it suggests is run afterwards. *)

signature AGENT_SLEDGEHAMMER =
sig
  val provers: Proof.context -> string list
  val sledgehammer: string -> string -> string list -> Proof.state -> Agent_Questions.fields
end;

structure Agent_Sledgehammer: AGENT_SLEDGEHAMMER =
struct

fun provers ctxt =
  ["cvc5", "cvc4", "verit", "z3", "e", "spass", "vampire", "zipperposition"]
  |> filter (fn name => Sledgehammer_Prover_Minimize.is_prover_supported ctxt name andalso
    Sledgehammer_Prover_Minimize.is_prover_installed ctxt name);

(* Its messages, up to the first proof that it could replay. *)
fun sledgehammer timeout likely without state =
  let
    val ctxt = Proof.context_of state;
    val params = Sledgehammer_Commands.default_params (Proof.theory_of state)
      [("provers", space_implode " " (provers ctxt)), ("timeout", timeout), ("slices", "8"),
       ("fact_filter", "mepo"), ("learn", "false"), ("isar_proofs", "false"),
       ("preplay_timeout", "0.5"),
       (* On a single thread, the interrupt below would only end one slice of the search. *)
       ("max_proofs", if Multithreading.max_threads () = 1 then "1" else "4")];
    val tables = [Proof_Context.facts_of ctxt, Global_Theory.facts_of (Proof.theory_of state)];
    val exported = maps (Name_Space.get_names o Facts.space_of) tables
      |> filter (Agent_Terms.own_names (Proof.theory_of state) orf String.isPrefix "local.")
      |> filter (Agent_Goals.is_exported ctxt);
    val references = map (fn name => (Facts.named name, [])) o filter (Agent_Goals.has_fact ctxt);
    val (add, del) = (references (space_explode " " likely), references (without @ exported));
    val messages = Synchronized.var "messages" ([]: string list);
    val self = Isabelle_Thread.self ();
    fun replayed text =
      String.isSubstring "Try this" text andalso not (String.isSubstring "timed out" text);
    (* Taken once, so that no second interrupt reaches this thread after the search. *)
    val waiting = Synchronized.var "waiting" true;
    fun receive text =
      (Synchronized.change messages (cons (Agent_Terms.plain text));
       if replayed text
       then Synchronized.change waiting (fn w => (if w then Isabelle_Thread.interrupt_thread self else (); false))
       else ());
    val result = Exn.capture (fn () =>
      (Sledgehammer.run_sledgehammer params Sledgehammer_Prover.Normal (SOME receive) 1
        {add = add, del = del, only = false} (Proof.map_contexts (Context_Position.set_visible false) state);
       Synchronized.change waiting (K false);
       Isabelle_Thread.expose_interrupt ())) ();
    val found = Synchronized.value messages;
  in (if exists replayed found then () else Exn.release result); map (pair "message") found end;

val _ = Agent_Questions.add "provers" (fn _ => map (pair "prover") o provers o Toplevel.context_of);
val _ = Agent_Questions.add "sledgehammer" (fn args => sledgehammer (hd args) (nth args 1) (drop 2 args) o Toplevel.proof_of);

end;
