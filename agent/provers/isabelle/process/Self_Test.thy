theory Self_Test imports Main begin

(* It runs on the user's imports, so it keeps clear of names that they may have. *)

axiomatization where self_test_axiom: "PROP self_test_p \<Longrightarrow> PROP self_test_p"

lemma self_test_hole: "PROP self_test_p"
  sorry

lemma "PROP self_test_q"
  by (rule self_test_hole)

lemma "PROP self_test_p \<Longrightarrow> PROP self_test_p"
  by assumption

lemma "PROP self_test_p"
  by assumption

end
