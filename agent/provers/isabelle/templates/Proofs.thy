theory Proofs
  imports Complex_Main
begin

fun moves :: "nat \<Rightarrow> nat" where
  "moves 0 = 0"
| "moves (Suc n) = moves n + 1 + moves n"

(* A tower of Hanoi with n discs takes one move less than 2 to the n. *)
theorem moves_eq: "moves n + 1 = 2 ^ n"
proof (induction n)
  case 0
  show ?case by simp
next
  case (Suc n)
  have "moves (Suc n) + 1 = 2 * (moves n + 1)" by simp
  also have "\<dots> = 2 ^ Suc n" using Suc.IH by simp
  finally show ?case .
qed

(* A number that divides two neighbours is 1. *)
theorem dvd_neighbours:
  fixes d n :: nat
  assumes h0: "d dvd n" and h1: "d dvd n + 1"
  shows "d = 1"
proof -
  have "d dvd 1" using h0 h1 dvd_add_right_iff by blast
  then show ?thesis by simp
qed

(* Two reals with sum 9 and difference 2 have squares that differ by 18. *)
theorem squares_differ:
  fixes x y :: real
  assumes h0: "x + y = 9" and h1: "x - y = 2"
  shows "x^2 - y^2 = 18"
proof -
  have "x^2 - y^2 = (x + y) * (x - y)" by (simp add: power2_eq_square algebra_simps)
  also have "\<dots> = 18" using h0 h1 by simp
  finally show ?thesis .
qed

end
