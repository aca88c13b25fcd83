inductive Ty where
  | base
  | arrow (a b : Ty)

inductive Tm where
  | var (i : Nat)
  | app (f x : Tm)
  | lam (body : Tm)

def lift (k : Nat) : Tm → Tm
  | .var i => if i < k then .var i else .var (i + 1)
  | .app f x => .app (lift k f) (lift k x)
  | .lam b => .lam (lift (k + 1) b)

def subst (k : Nat) (s : Tm) : Tm → Tm
  | .var i => if i < k then .var i else if i = k then s else .var (i - 1)
  | .app f x => .app (subst k s f) (subst k s x)
  | .lam b => .lam (subst (k + 1) (lift 0 s) b)

inductive Step : Tm → Tm → Prop where
  | beta : Step (.app (.lam b) x) (subst 0 x b)
  | left : Step f g → Step (.app f x) (.app g x)
  | right : Step x y → Step (.app f x) (.app f y)
  | under : Step b c → Step (.lam b) (.lam c)

inductive Typed : List Ty → Tm → Ty → Prop where
  | var : env[i]? = some a → Typed env (.var i) a
  | app : Typed env f (.arrow a b) → Typed env x a → Typed env (.app f x) b
  | lam : Typed (a :: env) body b → Typed env (.lam body) (.arrow a b)

theorem strongly_normalising (h : Typed env t a) (run : Nat → Tm) (start : run 0 = t) :
    ∃ n, ¬Step (run n) (run (n + 1)) := by
  sorry
