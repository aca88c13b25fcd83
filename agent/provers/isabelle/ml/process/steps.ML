(* Runs commands on a stored state, and hands back the theorem that they finish. *)

signature AGENT_STEPS =
sig
  val run: string -> string -> Toplevel.state -> Toplevel.state * thm option
end;

structure Agent_Steps: AGENT_STEPS =
struct

(* The theorem of a finished goal is handed to no caller, unnamed ones least of all. So the
   closing command runs with one more method, which changes nothing and keeps what it sees. *)
fun finish span tr st =
  let
    val seen = Unsynchronized.ref NONE;
    val spy = Method.primitive_text (fn _ => fn thm => (seen := SOME thm; thm));
    fun then_spy NONE = SOME (spy, Position.no_range)
      | then_spy (SOME (text, range)) =
          SOME (Method.Combinator (Method.no_combinator_info, Method.Then, [text, spy]), range);
    val args = drop 1 (filter Token.is_proper (Command_Span.content span));
    fun parse scan = the (Scan.read Token.stopper scan args);
    fun instead f =
      Agent_Release.execute false (f (Toplevel.position (Toplevel.pos_of tr) Toplevel.empty)) st;
    fun beside method =
      Agent_Release.execute false tr st
      before ignore (instead (Isar_Cmd.terminal_proof ((method, Position.no_range), then_spy NONE)));
    val st' =
      (case Toplevel.name_of tr of
        "by" =>
          instead (Isar_Cmd.terminal_proof
            (apsnd then_spy (parse (Method.parse -- Scan.option Method.parse))))
      | "qed" => instead (Isar_Cmd.qed (then_spy (parse (Scan.option Method.parse))))
      | "." => beside Method.this_text
      | ".." => beside Method.standard_text
      | "done" =>
          Agent_Release.execute false tr st
          before seen := SOME (#goal (Proof.raw_goal (Toplevel.proof_of st)))
      | name => Agent_Release.execute (member (op =) ["sorry", "\<proof>"] name) tr st);
  in (st', ! seen) end;

(* They change no state, and take as long as they like. *)
val searches = ["sledgehammer", "nitpick", "nunchaku", "quickcheck", "try", "try0"];

fun run tag text st =
  let
    val thy = Toplevel.theory_of st;
    val keywords = Thy_Header.get_keywords thy;
    fun step span (st, seen) =
      let
        val tr = Command.read_span keywords st (Resources.master_directory thy)
          (fn () => error "A theory has one header") span;
        val name = Toplevel.name_of tr;
      in
        if Toplevel.is_ignored tr orelse member (op =) searches name then (st, seen)
        else finish span tr st
      end;
    val spans = Agent_Release.spans keywords (Token.explode keywords (Position.line_file 1 tag) text);
  in fold step spans (st, NONE) end;

end;
