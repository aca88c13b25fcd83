(* The commands that the theories stepper writes between the steps of a theory. They count on a
   session that forks no proof, so that each runs after the text above it. *)

signature AGENT_PROBES =
sig
  val watch: Method.method
  val ask: string -> real -> string -> string list -> Toplevel.state -> unit
end;

structure Agent_Probes: AGENT_PROBES =
struct

(* The theorem of a finished goal is handed to no caller, unnamed ones least of all. So a step's
   closing command gets this method too, which keeps what it sees, and under which tag. *)
val seen = Synchronized.var "seen" (NONE: (string * thm) option);

fun tag () = Agent_Host.tag_of (Position.thread_data ());

fun watch _ (ctxt, goal) =
  (Synchronized.change seen (K (SOME (tag (), Thm.transfer' ctxt goal)));
   Seq.single (Seq.Result (ctxt, goal)));

fun outcome st =
  (Agent_Host.reached (Toplevel.theory_of st);
   Synchronized.value seen
   |> Option.mapPartial (fn (at, thm) => if at = tag () then SOME thm else NONE)
   |> Agent_Declarations.outcome st);

val _ = Agent_Questions.add "start" (fn _ => fn st => (Agent_Host.start (Toplevel.theory_of st); []));
val _ = Agent_Questions.add "outcome" (K outcome);
val _ = Agent_Questions.add "nothing" (K (K []));
val _ = Agent_Questions.add "keywords" (fn _ =>
  map (pair "keyword") o Keyword.dest_commands o Thy_Header.get_keywords o Toplevel.theory_of);

(* The reply goes to a file, in the service's format. The message then says that the file is whole,
   and that the server has all the messages of the text above. *)
fun ask file limit question args st =
  let
    val chunks = Agent_Questions.reply (Exn.result (Timeout.apply (seconds limit)
      (fn () => Print_Mode.setmp [] (Agent_Questions.answer question args) st)) ());
    val sizes = space_implode "," (map (string_of_int o size) chunks);
  in File.write_list (Path.explode file) (sizes :: "\n" :: chunks); writeln file end;

val _ = Theory.setup (Method.setup \<^binding>\<open>proof_agent_watch\<close>
  (Scan.succeed (K watch)) "keep the goal");

val _ = Outer_Syntax.command \<^command_keyword>\<open>proof_agent_prefix\<close> "name things as a theory does"
  (Parse.string >> (fn name => Toplevel.theory (Sign.root_path #> Sign.add_path name)));

val _ = Outer_Syntax.command \<^command_keyword>\<open>proof_agent_mark\<close> "start a step"
  (Parse.string >> (fn tag => Toplevel.keep (fn _ =>
    (Synchronized.change seen (K NONE); Agent_Host.mark tag))));

val _ = Outer_Syntax.command \<^command_keyword>\<open>proof_agent_ask\<close> "answer a question"
  (Parse.string -- Parse.real -- Parse.string -- Scan.repeat Parse.string
    >> (fn (((file, limit), question), args) => Toplevel.keep (ask file limit question args)));

val _ = Outer_Syntax.command \<^command_keyword>\<open>proof_agent_skip\<close> "do nothing"
  (Scan.many Token.not_eof >> K (Toplevel.keep ignore));

end;
