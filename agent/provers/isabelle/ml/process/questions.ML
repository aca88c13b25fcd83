(* The questions about a state that both steppers answer. Each file adds its own, so one that does
   not compile on some release takes no other's with it. *)

signature AGENT_QUESTIONS =
sig
  type fields = (string * string) list
  val add: string -> (string list -> Toplevel.state -> fields) -> unit
  val add_for_goal: string -> (Proof.state -> fields) -> unit
  val answer: string -> string list -> Toplevel.state -> fields
  (* "ok", "failed" or "timeout", and then each field's name and value. *)
  val reply: fields Exn.result -> string list
end;

structure Agent_Questions: AGENT_QUESTIONS =
struct

type fields = (string * string) list;

val table =
  Synchronized.var "questions" (Symtab.empty: (string list -> Toplevel.state -> fields) Symtab.table);

fun add name f = Synchronized.change table (Symtab.update (name, f));
fun add_for_goal name f = add name (fn _ => f o Toplevel.proof_of);

fun answer name =
  (case Symtab.lookup (Synchronized.value table) name of
    SOME f => f
  | NONE => error ("Our ML for " ^ quote name ^ " does not load here"));

fun reply (Exn.Res fields) = "ok" :: maps (fn (name, value) => [name, value]) fields
  | reply (Exn.Exn (Timeout.TIMEOUT _)) = ["timeout"]
  | reply (Exn.Exn exn) = ["failed", "message", Agent_Terms.plain (Runtime.exn_message exn)];

end;
