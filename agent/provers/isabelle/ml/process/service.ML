(* Answers requests about stored states, over a socket, each on a thread of its own.

   A request is its id, an operation, a limit in seconds, a state's id and arguments. An answer is
   the id, "ok", "failed" or "timeout", and pairs of a field's name and its value.

   Threads, and not futures: a future waits behind steps that loop, and inside one a failing "by"
   is forked and returns success. *)

signature AGENT_SERVICE =
sig
  val start: string -> unit
  (* Under this key, a theory can begin with the same imports as the one given. *)
  val offer: string -> theory -> unit
  (* For theories that the server checks: one keeps a state, and a later one goes on from it. *)
  val keep: string -> Toplevel.state -> unit
  val resume: string -> unit
end;

structure Agent_Service: AGENT_SERVICE =
struct

val offered = Synchronized.var "offered" (Symtab.empty: theory list Symtab.table);

fun offer key thy = Synchronized.change offered (Symtab.update (key, Theory.parents_of thy));

val states = Synchronized.var "states" (Symtab.empty: Toplevel.state Symtab.table);

fun get id =
  (case Symtab.lookup (Synchronized.value states) id of
    SOME st => st
  | NONE => error "agent: unknown state");

fun keep id st = Synchronized.change states (Symtab.update (id, st));

fun resume id = Context.>> (K (Toplevel.generic_theory_of (get id)));

fun operation ("begin", id, [key, dir, text]) =
      let
        val parents = the (Symtab.lookup (Synchronized.value offered) key);
        val header = Thy_Header.read Position.start text;
        val thy = Agent_Release.begin_theory (Path.explode dir) header parents;
      in keep id (Agent_Release.theory_state thy); [] end
  | operation ("run", id, [new_id, text]) =
      let val (st, finished) = Agent_Steps.run new_id text (get id)
      in keep new_id st; Agent_Declarations.outcome st finished end
  | operation (question, id, args) = Agent_Questions.answer question args (get id);

fun fork name body =
  Isabelle_Thread.fork (Isabelle_Thread.params name) body;

fun serve (input, output) =
  let
    val threads = Synchronized.var "threads" Symtab.empty;
    val writing = Synchronized.var "writing" ();

    fun answer id limit request =
      let
        val result = Exn.capture (fn () =>
          Thread_Attributes.with_attributes Thread_Attributes.private_interrupts (fn _ =>
            (* Physical, since a loop that fills the heap spends most of its time in collections. *)
            Timeout.apply_physical (seconds (Value.parse_real limit))
              (Print_Mode.setmp [] operation) request)) ();
      in
        Synchronized.change threads (Symtab.delete_safe id);
        Synchronized.change writing (fn () =>
          Byte_Message.write_message_string output (id :: Agent_Questions.reply result))
      end;

    fun interrupt id =
      Option.app Isabelle_Thread.interrupt_thread (Symtab.lookup (Synchronized.value threads) id);

    fun loop () =
      (case Byte_Message.read_message_string input of
        SOME ["cancel", id] => (interrupt id; loop ())
      | SOME ["withdraw", key] => (Synchronized.change offered (Symtab.delete_safe key); loop ())
      | SOME ("forget" :: ids) => (Synchronized.change states (fold Symtab.delete_safe ids); loop ())
      | SOME (id :: name :: limit :: state :: args) =>
          (Synchronized.change threads (fn running => running |> Symtab.update
            (id, fork "agent step" (fn () => answer id limit (name, state, args))));
           loop ())
      | _ => List.app interrupt (Symtab.keys (Synchronized.value threads)));
  in loop () end;

fun start socket =
  ignore (fork "agent service" (fn () => Socket_IO.with_streams serve socket));

end;
