(* Gives the calls that Isabelle2026 changed their new types, on whichever release runs the tests.
   What it has removed is hidden. *)

structure Message_Digest :> sig type T val of_text: string -> T val rep: T -> string end =
struct
  type T = string;
  val of_text = SHA1.rep o SHA1.digest;
  val rep = I;
end;

structure SHA1 = struct val digest = Message_Digest.of_text end;

structure Interactive =
struct
  val mode = Thread_Data.var () : bool Thread_Data.var;
  fun setmp enabled f x = Thread_Data.setmp mode (SOME enabled) f x;
end;

structure Toplevel =
struct
  open Toplevel;
  fun make_state context = Toplevel.make_state (Option.map Context.theory_of context);
  fun command_exception tr st =
    Toplevel.command_exception (Thread_Data.get Interactive.mode = SOME true) tr st;
end;

structure Keyword =
struct
  open Keyword;
  fun command_kind keywords name = the_default "" (Keyword.command_kind keywords name);
end;

structure Outer_Syntax =
struct
  open Outer_Syntax;
  fun parse_spans (_: string -> string) tokens = Outer_Syntax.parse_spans tokens;
end;

structure Name_Space =
struct
  open Name_Space;
  abstype entry_2026 = Entry of Position.T
  with
    fun the_entry space name = Entry (#pos (Name_Space.the_entry space name));
    fun entry_pos (Entry pos) = pos;
  end;
end;

type options_2026 = ((string * Position.T) * (string * Position.T) option) list;
type node_2026 = {node: string, master_dir: Path.T, theory: string};

structure Resources =
struct
  open Resources;
  fun begin_theory
      ({name, pos, keywords, ...}:
        {name: node_2026, pos: Position.T, imports: (node_2026 * Position.T) list,
         options: options_2026, keywords: Thy_Header.keywords, condition_bad: bool * string,
         errors: string list, initiators: node_2026 list}) =
    Resources.begin_theory (#master_dir name) (Thy_Header.make (#theory name, pos) [] keywords);
end;

structure Thy_Header =
struct
  open Thy_Header;
  type header =
    {name: string * Position.T, imports: (string * Position.T) list, options: options_2026,
     keywords: keywords};
  fun read pos text : header =
    let val {name, imports, keywords} = Thy_Header.read pos text
    in {name = name, imports = imports, options = [], keywords = keywords} end;
end;
