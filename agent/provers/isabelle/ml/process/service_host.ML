(* The service runs each step as a file whose name is the tag. *)

structure Agent_Host: AGENT_HOST =
struct

val digest = Agent_Release.digest;
val tag_of = the_default "" o Position.file_of;
fun declared_by space thy name = tag_of (Agent_Release.entry_position (space thy) name);

end;
