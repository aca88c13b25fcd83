(* All that the service needs and that differs between releases. Each release_*.ML beside this
   file is tried, and the one that compiles is used. The theories stepper loads none of them. *)

signature AGENT_RELEASE =
sig
  val spans: Keyword.keywords -> Token.T list -> Command_Span.span list
  val begin_theory: Path.T -> Thy_Header.header -> theory list -> theory
  val theory_state: theory -> Toplevel.state
  val execute: bool -> Toplevel.transition -> Toplevel.state -> Toplevel.state
  val digest: string -> string
  val entry_position: Name_Space.T -> string -> Position.T
end;
