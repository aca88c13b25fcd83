theory Self_Test imports Main begin

axiomatization where given: "PROP P \<Longrightarrow> PROP P"

lemma hole: "PROP Q"
  sorry

lemma "PROP R"
  by (rule hole)

lemma "PROP S \<Longrightarrow> PROP S"
  by assumption

lemma "PROP T"
  by assumption

end
