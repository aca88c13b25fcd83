(* Answers requests about stored states, over a socket, each on a thread of its own.

   A request is its id, an operation, a limit in seconds, a state's id and arguments. An answer is
   the id, "ok", "failed" or "timeout", and pairs of a field's name and its value.

   Threads, and not futures: a future waits behind steps that loop, and inside one a failing "by"
   is forked and returns success. *)

structure Agent_Service =
struct

fun operations parents states =
  let
    fun get id =
      (case Symtab.lookup (Synchronized.value states) id of
        SOME st => st
      | NONE => error "agent: unknown state");
    fun put id st = Synchronized.change states (Symtab.update (id, st));
    val proof = Toplevel.proof_of o get;
    fun flag name b = if b then [(name, "")] else [];
  in
    fn ("begin", id, [dir, text]) =>
        let
          val header = Thy_Header.read Position.start text;
          val thy = Agent_Release.begin_theory (Path.explode dir) header parents;
        in put id (Agent_Release.theory_state thy); [] end
     | ("commands", id, [text]) => [("spans", Agent_Commands.outline (Toplevel.theory_of (get id)) text)]
     | ("run", id, [new_id, text]) =>
        let val (st, oracles) = Agent_Steps.run new_id text (get id) in
          put new_id st;
          flag "proof" (Toplevel.is_proof st) @
          flag "backward" (can (Proof.assert_backward o Toplevel.proof_of) st) @
          flag "finished" (is_some oracles) @
          map (fn (name, tag, owner) => ("oracle", cat_lines [name, tag, owner])) (these oracles)
        end
     | ("statement", id, []) => [("meaning", Agent_Goals.statement (proof id))]
     | ("summary", id, []) => Agent_Goals.summary (Toplevel.theory_of (get id))
     | ("describe", id, []) => Agent_Goals.describe (proof id)
     | ("survey", id, []) => Agent_Survey.survey (proof id)
     | ("library", id, []) => Agent_Library.suggest (proof id)
     | ("cases", id, [method]) =>
        Agent_Goals.cases (proof id) (Toplevel.proof_of (#1 (Agent_Steps.run "" method (get id))))
     | ("facts", id, []) => [("names", cat_lines (Agent_Goals.fact_names (Toplevel.context_of (get id))))]
     | ("known", id, names) =>
        map (pair "fact") (filter (Agent_Goals.has_fact (Toplevel.context_of (get id))) names)
     | ("provers", id, []) => map (pair "prover") (Agent_Search.provers (Toplevel.context_of (get id)))
     | ("sledgehammer", id, timeout :: without) => Agent_Search.sledgehammer timeout without (proof id)
     | ("refute", id, []) => Agent_Search.counterexample (proof id)
     | ("audit", id, question) => Agent_Audit.answer question (get id)
     | (name, _, _) => error ("agent: bad request " ^ name)
  end;

fun fork name body =
  Isabelle_Thread.fork (Isabelle_Thread.params name) body;

fun serve parents (input, output) =
  let
    val states = Synchronized.var "states" Symtab.empty;
    val threads = Synchronized.var "threads" Symtab.empty;
    val writing = Synchronized.var "writing" ();
    val operation = operations parents states;

    fun answer id limit request =
      let
        val result = Exn.capture (fn () =>
          Thread_Attributes.with_attributes Thread_Attributes.private_interrupts (fn _ =>
            (* Physical, since a loop that fills the heap spends most of its time in collections. *)
            Timeout.apply_physical (seconds (Value.parse_real limit))
              (Print_Mode.setmp [] operation) request)) ();
        val chunks =
          (case result of
            Exn.Res fields => "ok" :: maps (fn (name, value) => [name, value]) fields
          | Exn.Exn (Timeout.TIMEOUT _) => ["timeout"]
          | Exn.Exn exn => ["failed", "message", Agent_Terms.plain (Runtime.exn_message exn)]);
      in
        Synchronized.change threads (Symtab.delete_safe id);
        Synchronized.change writing (fn () => Byte_Message.write_message_string output (id :: chunks))
      end;

    fun interrupt id =
      Option.app Isabelle_Thread.interrupt_thread (Symtab.lookup (Synchronized.value threads) id);

    fun loop () =
      (case Byte_Message.read_message_string input of
        SOME ["cancel", id] => (interrupt id; loop ())
      | SOME ("forget" :: ids) => (Synchronized.change states (fold Symtab.delete_safe ids); loop ())
      | SOME (id :: name :: limit :: state :: args) =>
          (Synchronized.change threads (fn running => running |> Symtab.update
            (id, fork "agent step" (fn () => answer id limit (name, state, args))));
           loop ())
      | _ => List.app interrupt (Symtab.keys (Synchronized.value threads)));
  in loop () end;

fun start thy socket =
 ((* Only at this level does an oracle record where it was called. *)
  if ! Proofterm.proofs = 0 then Proofterm.proofs := 1 else ();
  ignore (fork "agent service" (fn () =>
    Socket_IO.with_streams (serve (Theory.parents_of thy)) socket)));

end;
