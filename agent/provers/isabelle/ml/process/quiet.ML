(* Markup is for an editor. To pass it on costs the server more than to check the text. *)

val _ = Options.put_default "pide_reports" "false";
