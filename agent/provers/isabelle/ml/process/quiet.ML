(* Markup is for an editor. To pass it on costs the server more than to check the text. *)

val _ = Options.default_put_bool "pide_reports" false;
