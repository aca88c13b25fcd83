theory Normalising
  imports Main
begin

datatype ty = Base | Arrow ty ty
datatype tm = Var nat | App tm tm | Lam tm

fun lift :: "nat \<Rightarrow> tm \<Rightarrow> tm" where
  "lift k (Var i) = (if i < k then Var i else Var (i + 1))"
| "lift k (App f x) = App (lift k f) (lift k x)"
| "lift k (Lam b) = Lam (lift (k + 1) b)"

fun subst :: "nat \<Rightarrow> tm \<Rightarrow> tm \<Rightarrow> tm" where
  "subst k s (Var i) = (if i < k then Var i else if i = k then s else Var (i - 1))"
| "subst k s (App f x) = App (subst k s f) (subst k s x)"
| "subst k s (Lam b) = Lam (subst (k + 1) (lift 0 s) b)"

inductive step :: "tm \<Rightarrow> tm \<Rightarrow> bool" where
  beta: "step (App (Lam b) x) (subst 0 x b)"
| left: "step f g \<Longrightarrow> step (App f x) (App g x)"
| right: "step x y \<Longrightarrow> step (App f x) (App f y)"
| under: "step b c \<Longrightarrow> step (Lam b) (Lam c)"

inductive typed :: "ty list \<Rightarrow> tm \<Rightarrow> ty \<Rightarrow> bool" where
  var: "i < length env \<Longrightarrow> typed env (Var i) (env ! i)"
| app: "typed env f (Arrow a b) \<Longrightarrow> typed env x a \<Longrightarrow> typed env (App f x) b"
| lam: "typed (a # env) body b \<Longrightarrow> typed env (Lam body) (Arrow a b)"

theorem strongly_normalising:
  assumes "typed env t a" and "run 0 = t"
  shows "\<exists>n. \<not> step (run n) (run (Suc n))"
  sorry

end
