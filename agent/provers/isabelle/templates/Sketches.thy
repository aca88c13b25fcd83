theory Sketches
  imports Complex_Main
begin

(* A number that divides two neighbours is 1.

Proof. It divides their difference, which is 1, and only 1 divides 1. *)
theorem dvd_neighbours:
  fixes d n :: nat
  assumes h0: "d dvd n" and h1: "d dvd n + 1"
  shows "d = 1"
proof -
  (* It divides their difference. *)
  have "d dvd 1" using h0 h1 sorry
  (* Only 1 divides 1. *)
  then show ?thesis sorry
qed

(* Two reals with sum 9 and difference 2 have squares that differ by 18.

Proof. A difference of squares is the sum times the difference, here 9 times 2. *)
theorem squares_differ:
  fixes x y :: real
  assumes h0: "x + y = 9" and h1: "x - y = 2"
  shows "x^2 - y^2 = 18"
proof -
  (* A difference of squares is the sum times the difference. *)
  have "x^2 - y^2 = (x + y) * (x - y)" sorry
  (* Here that is 9 times 2. *)
  also have "\<dots> = 18" using h0 h1 sorry
  finally show ?thesis .
qed

end
