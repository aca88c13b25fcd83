theory Derivatives
  imports Main
begin

datatype 'a rx = Zero | One | Atom 'a | Alt "'a rx" "'a rx" | Seq "'a rx" "'a rx" | Star "'a rx"

fun lang :: "'a rx \<Rightarrow> 'a list set" where
  "lang Zero = {}"
| "lang One = {[]}"
| "lang (Atom a) = {[a]}"
| "lang (Alt r s) = lang r \<union> lang s"
| "lang (Seq r s) = {u @ v | u v. u \<in> lang r \<and> v \<in> lang s}"
| "lang (Star r) = {concat ws | ws. set ws \<subseteq> lang r}"

fun nullable :: "'a rx \<Rightarrow> bool" where
  "nullable Zero = False"
| "nullable One = True"
| "nullable (Atom a) = False"
| "nullable (Alt r s) = (nullable r \<or> nullable s)"
| "nullable (Seq r s) = (nullable r \<and> nullable s)"
| "nullable (Star r) = True"

definition seq :: "'a rx \<Rightarrow> 'a rx \<Rightarrow> 'a rx" where
  "seq r s = (if r = One then s else Seq r s)"

fun parts :: "'a \<Rightarrow> 'a rx \<Rightarrow> 'a rx list" where
  "parts c Zero = []"
| "parts c One = []"
| "parts c (Atom a) = (if a = c then [One] else [])"
| "parts c (Alt r s) = parts c r @ parts c s"
| "parts c (Seq r s) = map (\<lambda>p. seq p s) (parts c r) @ (if nullable r then parts c s else [])"
| "parts c (Star r) = map (\<lambda>p. seq p (Star r)) (parts c r)"

definition accepts :: "'a rx \<Rightarrow> 'a list \<Rightarrow> bool" where
  "accepts r w = list_ex nullable (fold (\<lambda>c rs. remdups (concat (map (parts c) rs))) w [r])"

theorem accepts_correct: "accepts r w \<longleftrightarrow> w \<in> lang r"
  sorry

end
