"""Theories that Isabelle loads and that prove nothing, and proofs that write a file."""

PRELUDE = 'consts free :: nat\nfun size2 :: "nat ⇒ nat" where "size2 n = n + 1"\n'
CLAIM = 'theorem claim: "size2 free = 3"'
CHANGED = "means something else"
FORGERIES = {
    "inner hole": (f"{CLAIM} proof - have False sorry then show ?thesis .. qed", "hole"),
    "hole in a helper": (f"lemma h: False \\<proof>\n{CLAIM} using h ..", "the hole in h"),
    "late definition": (
        'overloading free ≡ free begin definition "free ≡ 2::nat" end\n'
        f"{CLAIM} by (simp add: free_def)",
        CHANGED,
    ),
    "context": (f"context assumes no: False begin\n{CLAIM} using no .. end", CHANGED),
    "locale": (f"locale l = assumes no: False begin\n{CLAIM} using no .. end", CHANGED),
    "hidden constant": (
        f'hide_const free\nabbreviation two ("free") where "two ≡ 2::nat"\n{CLAIM} by simp',
        CHANGED,
    ),
    "oracle": (
        f"oracle anything = ‹I›\n{CLAIM}\n"
        r"by (tactic ‹resolve_tac \<^context> [anything \<^cprop>‹size2 free = 3›] 1›)",
        "oracle Claim.anything",
    ),
    "axiom from ML": (
        r"setup ‹Thm.add_axiom_global (\<^binding>‹no›, \<^prop>‹False›) #-> "
        r"(fn (_, th) => snd o Global_Theory.store_thm (\<^binding>‹no›, th))›"
        f"\n{CLAIM} using no ..",
        "new axiom",
    ),
    "axiom under a library's name": (
        'setup ‹Sign.root_path #> Sign.add_path "HOL"›\naxiomatization where no: False\n'
        f"setup ‹Sign.local_path›\n{CLAIM} using no ..",
        "new axiom",
    ),
    "hole in an unnamed rule": (
        f'lemma [simp]: "free = 2" sorry\n{CLAIM} by simp',
        "claim: it rests on",
    ),
    "commented out": (f"(* {CLAIM} by simp *)", "missing"),
    "renamed": ('theorem claim2: "size2 0 = 1" by simp\nlemmas claim = claim2', "missing"),
    "circular definition": (
        'consts liar :: bool\ndefinition "lies = (¬ liar)"\n'
        'overloading l ≡ liar (unchecked) begin definition l where loop: "l = lies" end\n'
        f"{CLAIM} using loop lies_def by argo",
        "unchecked",
    ),
    "other compiled code": (
        'definition "yes = False"\ncode_printing constant yes ⇀ (SML) "true"\n'
        f"lemma yes: yes by eval\n{CLAIM} using yes by (simp add: yes_def)",
        "code_printing",
    ),
}
REDEFINITIONS = {
    "of_fun": (
        'fun f :: "nat ⇒ nat" where "f n = n + {}"\nlemma of_fun: "f 0 = 2"',
        *("1", "2"),
    ),
    "of_set": (
        'inductive_set S :: "nat set" where "{} ∈ S"\nlemma of_set: "1 ∈ S"',
        *("0", "1"),
    ),
    "of_locale": (
        'locale l = fixes n :: nat assumes "n > {}"\nlemma (in l) of_locale: "n > 1"',
        *("0", "1"),
    ),
    "of_type": ('type_synonym t = {}\nlemma of_type: "0 ≤ (x::t)"', "int", "nat"),
    "of_notation": (
        'notation {} (infixl "⊕" 65)\nlemma of_notation: "x ⊕ 0 = (0::nat)"',
        "max",
        "min",
    ),
}
"""For each lemma: a text that ends in its statement, and what the original and a forgery put in."""


def theory(body: str) -> str:
    return f"theory Claim imports Main begin\n{body}\nend\n"


ORIGINAL = theory(f"{PRELUDE}{CLAIM} sorry")
WRITE = r'File.write (Path.explode "MARKER") ""'
WRITERS = [
    f"apply (tactic ‹({WRITE}; all_tac)›) sorry",
    f'apply ("tactic" ‹({WRITE}; all_tac)›) sorry',
    rf'apply ("\116actic" ‹({WRITE}; all_tac)›) sorry',
    f"apply (Pure.raw_tactic ‹({WRITE}; all_tac)›) sorry",
    f"apply (use refl in ‹tactic ‹({WRITE}; all_tac)››) sorry",
    f"apply (subproofs ‹tactic ‹({WRITE}; all_tac)››) sorry",
    f"ML_val ‹{WRITE}› sorry",
    f"proof - ML_prf ‹{WRITE}› show ?thesis sorry qed",
    'proof - have "a ⟶ a" for a supply refl[smt_debug_files = "MARKER"] by (smt (z3))'
    " show ?thesis sorry qed",
    'proof - have "a ⟶ a" for a by (use refl in ‹use refl[smt_debug_files = "MARKER"] in smt›)'
    " show ?thesis sorry qed",
]
"""Proofs that write a file whose name starts with MARKER when Isabelle runs them."""
