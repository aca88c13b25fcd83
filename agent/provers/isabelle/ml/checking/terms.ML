(* Terms as plain text and as digests, and the line between the user's theories and the heap's. *)

structure Agent_Terms =
struct

fun plain text = XML.content_of (YXML.parse_body text);

fun print ctxt t =
  Print_Mode.setmp [] (fn () => Pretty.unformatted_string_of (Syntax.pretty_term ctxt t)) ()
  |> plain;

(* Tells whether a full name comes from a theory that the session's heap does not have. *)
fun own_names thy =
  let
    val own = (thy :: filter_out (Resources.loaded_theory o Context.theory_long_name)
      (Theory.ancestors_of thy)) |> map Context.theory_base_name |> Symset.make;
  in fn name => Symset.member own (Substring.string
       (Substring.takel (fn c => c <> #".") (Substring.full name))) end;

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
  in Agent_Release.digest (Buffer.content (fold term terms Buffer.empty)) end;

fun own_axioms thy =
  let val own = own_names thy
  in filter (own o #1) (Theory.all_axioms_of thy) end;

fun symbols t =
  let
    fun types (Type (c, Ts)) = insert (op =) c #> fold types Ts
      | types _ = I;
  in fold_types types t (Term.add_const_names t []) end;

(* A digest of terms together with each axiom and definition beneath them that is not the heap's. *)
fun meaning thy =
  let
    val own = own_names thy;
    fun subjects t =
      (case try Logic.dest_equals (Logic.strip_imp_concl t) of
        SOME (lhs, _) => symbols (Term.head_of lhs) |> (fn names =>
          (case Term.head_of lhs of Const (c, _) => if own c then [c] else names | _ => symbols t))
      | NONE => symbols t);
    val about = Symtab.build (own_axioms thy |> fold (fn axiom =>
      fold (fn c => Symtab.cons_list (c, axiom)) (filter own (subjects (#2 axiom)))));
    fun reach c (seen, axioms) =
      if Symset.member seen c orelse not (own c) then (seen, axioms)
      else
        let val new = Symtab.lookup_list about c in
          fold reach (maps (symbols o #2) new) (Symset.insert c seen, fold Symtab.update new axioms)
        end;
  in
    fn terms =>
      digest (terms @ map #2 (Symtab.dest (#2
        (fold reach (maps symbols terms) (Symset.empty, Symtab.empty)))))
  end;

end;
