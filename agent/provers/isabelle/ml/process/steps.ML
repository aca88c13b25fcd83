(* Runs commands on a state, and asks the theorem that they finish which oracles it rests on. *)

structure Agent_Steps =
struct

(* Each oracle, with the tag of the run that called it, or else the theorem that it stands in. *)
fun oracles thm =
  let
    fun library node =
      let val theory = Proofterm.thm_node_theory_name node
      in member (op =) ["Pure", "Main", "Complex_Main"] theory orelse String.isPrefix "HOL." theory end;
    fun body owner (Proofterm.PBody {oracles, thms, ...}) (found, seen) =
      let
        fun entry ((name, pos), _) = (name, the_default "" (Position.file_of pos), owner);
      in fold (node owner) thms (fold (insert (op =) o entry) oracles found, seen) end
    and node outer (i, thm_node) (found, seen) =
      if Intset.member seen i orelse library thm_node then (found, seen)
      else
        let
          val name = #1 (Proofterm.thm_node_name thm_node);
          val owner = if name = "" then outer else name;
        in
          (case try Future.join (Proofterm.thm_node_body thm_node) of
            SOME inner => body owner inner (found, Intset.insert i seen)
          | NONE => (("Pure.skip_proof", "", owner) :: found, Intset.insert i seen))
        end;
  in
    (* An imported proof that failed is a promise that cannot be joined. *)
    (case try Thm.proof_body_of (Thm.solve_constraints thm) of
      SOME proof => #1 (body "" proof ([], Intset.empty))
    | NONE => [("Pure.skip_proof", "", "a failing proof in an import")])
  end;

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
    val (st', thm) = fold step (Agent_Commands.spans thy (Position.line_file 1 tag) text) (st, NONE);
  in (st', Option.map oracles thm) end;

end;
