(* Terms as plain text and as digests, and the line between the user's theories and the heap's. *)

signature AGENT_TERMS =
sig
  val plain: string -> string
  val print: Proof.context -> term -> string
  val own_prefix: theory -> string
  val own_names: theory -> string -> bool
  val own_axioms: theory -> (string * term) list
  val symbols: term -> string list
  val digest: term list -> string
  val meaning: theory -> term list -> string
end;

structure Agent_Terms: AGENT_TERMS =
struct

fun plain text = XML.content_of (YXML.parse_body text);

fun print ctxt t =
  Print_Mode.setmp [] (fn () => Pretty.unformatted_string_of (Syntax.pretty_term ctxt t)) ()
  |> plain;

fun first_part name = Substring.string (Substring.takel (fn c => c <> #".") (Substring.full name));

(* What new names begin with: the theory's name, or that of the theory that it is a copy of. *)
fun own_prefix thy = first_part (Sign.full_bname thy "x");

val in_heap = Resources.loaded_theory o Context.theory_long_name;
fun own_theories thy = thy :: filter_out in_heap (Theory.ancestors_of thy);

(* Tells whether a full name comes from a theory that the session's heap does not have. *)
fun own_names thy =
  Symset.member (Symset.make (own_prefix thy :: map Context.theory_base_name (own_theories thy)))
    o first_part;

(* Every type is written out. Bound names are not, and free ones are numbered as they come. *)
fun digest terms =
  let
    val frees = rev (fold Term.add_free_names terms []);
    val tfrees = rev (fold Term.add_tfree_names terms []);
    fun index names x = string_of_int (find_index (fn y => y = x) names);
    fun typ (Type (c, Ts)) = Buffer.add ("(" ^ c) #> fold typ Ts #> Buffer.add ")"
      | typ (TFree (a, S)) = Buffer.add ("('" ^ index tfrees a ^ commas S ^ ")")
      | typ (TVar ((a, _), S)) = Buffer.add ("(?" ^ a ^ commas S ^ ")");
    fun term (Const (c, T)) = Buffer.add (" c" ^ c) #> typ T
      | term (Free (x, T)) = Buffer.add (" f" ^ index frees x) #> typ T
      | term (Var ((x, i), T)) = Buffer.add (" v" ^ x ^ string_of_int i) #> typ T
      | term (Bound i) = Buffer.add (" b" ^ string_of_int i)
      | term (Abs (_, T, t)) = Buffer.add " l" #> typ T #> term t
      | term (t $ u) = Buffer.add " a" #> term t #> term u;
  in Agent_Host.digest (Buffer.content (fold term terms Buffer.empty)) end;

(* Not by their names, which ML can give any prefix. *)
fun own_axioms thy =
  let
    val heap = maps Theory.parents_of (own_theories thy) |> filter in_heap |> map Theory.axiom_space;
    fun inherited (name, _) = exists (fn space => Name_Space.declared space name) heap;
  in filter_out inherited (Theory.all_axioms_of thy) end;

fun symbols t =
  let
    fun types (Type (c, Ts)) = insert (op =) c #> fold types Ts
      | types _ = I;
  in fold_types types t (Term.add_const_names t []) end;

(* A digest of terms together with each axiom and definition beneath them that is not the heap's. *)
fun meaning thy =
  let
    val own = own_names thy;
    (* An overloading of the heap's constant at the heap's type may lie beneath any of its others. *)
    val everything = "";
    fun subjects t =
      (case try (Term.head_of o #1 o Logic.dest_equals o Logic.strip_imp_concl) t of
        SOME (head as Const (c, _)) =>
          if own c then [c] else (case filter own (symbols head) of [] => [everything] | types => types)
      | _ => filter own (symbols t));
    val about = Symtab.build (own_axioms thy |> fold (fn axiom =>
      fold (fn c => Symtab.cons_list (c, axiom)) (subjects (#2 axiom))));
    fun reach c (seen, axioms) =
      if Symset.member seen c then (seen, axioms)
      else
        let val new = Symtab.lookup_list about c in
          fold reach (maps (symbols o #2) new) (Symset.insert c seen, fold Symtab.update new axioms)
        end;
  in
    fn terms =>
      digest (terms @ map #2 (Symtab.dest (#2
        (fold reach (everything :: maps symbols terms) (Symset.empty, Symtab.empty)))))
  end;

end;
