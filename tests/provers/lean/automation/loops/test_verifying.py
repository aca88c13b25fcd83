"""Loops of each kind, on the real prover."""

import pytest

pytestmark = pytest.mark.anyio

LOOPS = """\
def weigh (r : Int) (n : Nat) : Int := Id.run do
  let mut sum : Int := 0
  let mut weight : Int := 1
  for _ in [0:n] do
    sum := sum + weight
    weight := weight * r
  return sum
def Telescopes (r : Int) (n : Nat) (sum : Int) : Prop := sum * (r - 1) + 1 = r ^ n
theorem two_variables (r : Int) (n : Nat) : Telescopes r n (weigh r n) := by sorry

def lacks (x : Nat) : List Nat → Bool
  | [] => true
  | y :: ys => if y = x then false else lacks x ys
def fresh (xs ys : List Nat) : List Nat := xs.filter fun x => lacks x ys
def Apart (ys zs : List Nat) : Prop := ∀ z ∈ zs, z ∉ ys
theorem inner_loop (xs ys : List Nat) : Apart ys (fresh xs ys) := by sorry

def covered (xs ys : List Nat) : Bool := Id.run do
  for x in xs do
    let mut found := false
    for y in ys do
      if x < y then
        found := true
        break
    if !found then return false
  return true
def Below (xs ys : List Nat) (b : Bool) : Prop := b = true → ∀ x ∈ xs, ∃ y ∈ ys, x < y
theorem nested (xs ys : List Nat) : Below xs ys (covered xs ys) := by sorry
"""


async def test_a_variable_that_the_claim_leaves_out_and_an_inner_loop_are_summed_up(solve):
    result = await solve("Loops.lean", LOOPS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 3
    two_variables, inner_loop, nested = (theorem.proof for theorem in result.theorems)
    assert "acc1 = r ^ i" in two_variables
    assert "have lacks_eq" in inner_loop
    assert "have search" in nested
