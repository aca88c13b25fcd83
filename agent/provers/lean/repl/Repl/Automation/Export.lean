import Repl.Automation.Terms

/-! A goal with its datatypes, functions and lemmas, for the search for lemmas. -/

open Lean Meta

namespace Repl.Terms

private def mostFunctions := 60
private def mostRules := 150

/-- Nothing, where the action meets what the term language lacks. -/
private def ifPossible (action : ExportM α) : ExportM (Option α) := do
  let before ← get
  try action catch _ => set before; return none

private def exportClaim (premises : Array Expr) (conclusion : Expr) : ExportM Json := do
  let premises ← premises.filterM fun x => isProof x <&&> return (← isClass? (← inferType x)).isNone
  let premises ← premises.mapM fun x => do exportTerm (← instantiateMVars (← inferType x))
  return json% { premises: $premises, conclusion: $(← exportTerm conclusion) }

private def opened (name : Name) (k : Array Expr → Expr → ExportM α) : ExportM α := do
  modify ({ · with names := #[] })
  forallTelescope (← getConstInfo name).type k

/-- How Lean writes a constant, with `ARG0`, `ARG1`… for the arguments that are `wanted`. -/
private def form (name : Name) (wanted : Expr → MetaM Bool) : MetaM String := do
  let info ← getConstInfo name
  forallTelescope info.type fun xs _ => do
    let named := (← xs.filterM wanted).zipIdx.foldl (init := ← getLCtx) fun context (x, index) =>
      context.setUserName x.fvarId! (.mkSimple s!"ARG{index}")
    let plain (options : Options) := (options.setBool `pp.structureInstances false).setBool
      `pp.fieldNotation (!info.isCtor)
    withLCtx named (← getLocalInstances) <| withOptions plain do
      return (← ppExpr (mkAppN (← mkConstWithLevelParams name) xs)).pretty 100000

/-- For the library's functions whose definitions are not what its lemmas speak of. -/
private def betterEquations : List (Name × List Name) := [
  (`List.reverse, [`List.reverse_nil, `List.reverse_cons]),
  (`List.sum, [`List.sum_nil, `List.sum_cons]),
  (`List.range, [`List.range_zero, `List.range_succ]),
  (`List.count, [`List.count_nil, `List.count_cons]),
  (`List.countP, [`List.countP_nil, `List.countP_cons]),
  (`List.contains, [`List.contains_nil, `List.contains_cons]),
  (`List.flatMap, [`List.flatMap_nil, `List.flatMap_cons]),
  (`List.zip, [`List.zip_nil_left, `List.zip_nil_right, `List.zip_cons_cons]),
  (`List.Mem, [`List.not_mem_nil, `List.mem_cons]),
  (`List.Nodup, [`List.nodup_nil, `List.nodup_cons]),
  (`List.Perm, [`List.perm_iff_count]),
  (`Ord.compare, [`Nat.compare_eq_ite_lt])]

/-- What the simplifier has to be told, though a proof about these functions mostly needs it. -/
private def otherLemmas : Array Name := #[
  `List.pairwise_append, `List.pairwise_reverse, `List.nodup_append, `List.sum_append,
  `List.sum_reverse, `List.count_append, `List.replicate_succ']

private def sides (statement : Expr) : Expr × Expr :=
  if let some (_, left, right) := statement.eq? then (left, right)
  else if let some pair := statement.iff? then pair
  else if let some denied := statement.not? then (denied, mkConst ``False)
  else (statement, mkConst ``True)

/-- One equation for each alternative of a match on the arguments. -/
private partial def equations (patterns : Array Expr) (body : Expr) : ExportM (Array Json) := do
  if let some app ← matchMatcherApp? body.cleanupAnnotations then
    if app.discrs.all (·.isFVar) && app.discrs.allDiff then
      return Array.flatten <| ← alternatives app fun found body =>
        let narrowed (e : Expr) := e.replaceFVars app.discrs (found.map withSuccessors)
        equations (patterns.map narrowed) (narrowed body)
  modify ({ · with names := #[] })
  return #[json% [$(← patterns.mapM exportTerm), $(← exportTerm body)]]

/-- The arguments of a call. Through its instance, `a ∈ l` has them in the other order. -/
private def argumentsOf (left : Expr) : MetaM (Array Expr) := do
  let left ← if left.isAppOf ``Membership.mem then whnfI left else pure left
  left.getAppArgs.filterM isData

private def arityOf (name : Name) : MetaM Nat := do
  forallTelescope (← getConstInfo name).type fun xs _ => return (← xs.filterM isData).size

private def equationsOf (name : Name) (theorems : List Name) : ExportM (Array Json) := do
  if let some info ← getProjectionFnInfo? name then
    unless info.fromClass do
      return ← opened info.ctorName fun xs _ => do
        equations #[mkAppN (← mkConstWithLevelParams info.ctorName) xs] xs[info.numParams + info.i]!
  let arity ← arityOf name
  let ofCall (left right : Expr) : ExportM (Array Json) := do
    let (patterns, rest) := ((← argumentsOf left).take arity, (← argumentsOf left).extract arity)
    forallBoundedTelescope (← inferType left) (some (arity - patterns.size)) fun more _ => do
      equations (patterns.map withSuccessors ++ more) (← mkLambdaFVars rest (right.beta more))
  let theorems ← if theorems.isEmpty then (·.toList) <$> getUnfoldEqnFor? name (nonRec := true)
    else pure theorems
  theorems.toArray.flatMapM (opened · fun _ statement => ofCall.uncurry (sides statement))

private def isSimp (name : Name) : MetaM Bool := return (← getSimpTheorems).isLemma (.decl name)

private def givesProposition (e : Expr) : MetaM Bool := return (← inferType e).getForallBody.isProp

/-- As in `mem_append`. A local function such as `go` takes the name of the one that it is in. -/
private def word (env : Environment) (name : Name) : String :=
  let last (name : Name) := (userName name).getString!.decapitalize
  let isInner := isUsers env name && (env.find? name.getPrefix).any fun outer =>
    outer.isDefinition && !isKind outer.type
  if isInner then s!"{last name.getPrefix}_{last name}" else last name

/-- With the names under which `Spelling.propositions` has it and its parameters. -/
private def exportFunction (name : Name) : ExportM (Json × Array String) := do
  let env ← getEnv
  let (own, better) := (isUsers env name, ((betterEquations.lookup name).getD []).filter env.contains)
  let family ← isInductive? name
  let rules := if better.isEmpty then (family.map (·.ctors)).getD [] else []
  let introductions ← ifPossible (rules.mapM (opened · exportClaim))
  let equations ← ifPossible (equationsOf name better)
  let unfolding ← if own && (← isUnfoldable name) then pure [name] else better.filterM (notM <| isSimp ·)
  let hasCases ← isUnfoldable name <&&> (pure (equations.any (·.size > 1)) <||> isRecursiveDefinition name)
  let cited (wanted : Bool) := if wanted then nameInScope name else pure ""
  opened name fun xs result => do
    let xs ← xs.filterM (isData ·)
    let propositions ← xs.zipIdx.filterMapM fun (x, index) =>
      return if ← givesProposition x then some s!"{name} {index}" else none
    let entry := json% {
      symbol: $(name.toString), word: $(word env name), form: $(← form name isData),
      parameters: $(← xs.mapM fun x => do exportType (← inferType x)), result: $(← exportType result),
      library: $(!own), equations: $(equations.getD #[]), introductions: $(introductions.getD []),
      induction: $(← cited (own && hasCases)),
      unfolding: $(", ".intercalate (← unfolding.mapM (nameInScope ·))),
      predicate: $(← cited (own && !rules.isEmpty)) }
    return (entry, propositions ++ if result.isProp then #[name.toString] else #[])

/-- A type whose values have a proof or an index in them, or are text, is only ever compared. -/
private def exportDatatype (name : Name) : ExportM Json := do
  let isType (x : Expr) : MetaM Bool := return isKind (← inferType x)
  opened name fun xs _ => do
    let head ← mkConstWithLevelParams name
    let constructors ← ifPossible do
      let info ← getConstInfoInduct name
      guard (info.numIndices == 0 && ![``String, ``Array].contains name)
      info.ctors.mapM fun constructor => do
        forallTelescope (← instantiateForall (← getConstInfo constructor).type xs) fun fields _ => do
          guard (← fields.allM (isData ·))
          return json% {
            symbol: $(constructor.toString), form: $(← form constructor isData),
            fields: $(← fields.mapM fun x => do exportType (← inferType x)) }
    return json% {
      type: $(← exportType (mkAppN head xs)), form: $(← form name isType),
      constructors: $(constructors.getD []) }

/-- The binders that declare a type variable of the goal, with its instances. -/
private def exportTypeVariable (x : LocalDecl) : ExportM Json := do
  let instances ← (← visibleLocals).filterMapM fun other => do
    unless other.type.containsFVar x.fvarId && (← isClass? other.type).isSome do return none
    return some s!" [{(← ppExpr other.type).pretty 100000}]"
  let sort := if x.type == .sort 1 then "Type" else "Type _"
  let binder := "{" ++ s!"{x.userName.eraseMacroScopes} : {sort}" ++ "}"
  return json% { type: $(← exportType x.toExpr), form: $(String.join (binder :: instances.toList)) }

/-- The user's theorems, and the library's simplification rules, about these functions alone. -/
private def facts (reached : Array Name) : ExportM (Array Json) := do
  let env ← getEnv
  let fact (name : Name) : ExportM (Option Json) := do
    let before ← get
    set ({} : Met)
    let claim ← ifPossible (opened name exportClaim)
    let met := (← getModify fun _ => before).functions
    unless !met.isEmpty && met.all reached.contains do return none
    claim.mapM fun claim =>
      return json% { name: $(← nameInScope name), claim: $claim, automatic: $(← isSimp name) }
  let own := (localConstants env).toArray.filter fun (name, info) =>
    info.isTheorem && (placeOf? env name).isSome && !env.isProjectionFn name
  let spaces := (reached.filter (!isUsers env ·)).map (·.getRoot)
  let mut rules := #[]
  for origin in (← getSimpTheorems).lemmaNames.toList do
    let .decl name _ false := origin | continue
    let some info := (if spaces.contains name.getPrefix then env.find? name else none) | continue
    let foreign (c : Name) := pure (!reached.contains c && !isBuiltIn c) <&&> isUnfoldable c
    unless ← info.type.getUsedConstants.anyM (foreign ·) do
      rules := rules.push (info.type.sizeWithoutSharing, name)
  let others ← (otherLemmas.filter env.contains).filterM (notM <| isSimp ·)
  let simplest := (rules.qsort fun a b => a.1 < b.1 || a.1 == b.1 && a.2.lt b.2).map (·.2)
  return (← ((own.map (·.1)).qsort Name.lt ++ others).filterMapM fact)
    ++ (← (simplest.take (2 * mostRules)).filterMapM fact).take mostRules

private def exportGoal (goal : MVarId) : ExportM Json := do
  let (goal, introduced) ← introduce goal #[]
  goal.withContext do
  let locals ← visibleLocals
  -- The last of two variables with one name is the one that a proof can name.
  for x in locals.reverse do discard (nameOf x.fvarId)
  let target ← zetaReduce (← instantiateMVars (← goal.getType))
  let claim ← exportClaim (locals.map (·.toExpr)) target
  let mut functions := #[]
  for index in [0:mostFunctions] do
    -- Lemmas about lists need these, even where the goal does not name them.
    if index == (← get).functions.size && (← get).types.contains ``List then
      modify fun met => { met with functions := met.functions ++
        #[``List.append, ``List.reverse, ``List.length].filter (!met.functions.contains ·) }
    let some name := (← get).functions[index]? | break
    functions := functions ++ (← ifPossible (exportFunction name)).toArray
  let mut types ← (locals.filter (isKind ·.type)).mapM exportTypeVariable
  for index in [0:mostFunctions] do
    let some name := (← get).types[index]? | break
    types := types ++ (← ifPossible (exportDatatype name)).toArray
  let reached := (← get).functions
  let propositions ← locals.filterM (givesProposition ·.toExpr)
  let taken ← (reached ++ (← get).types).mapM (nameInScope ·)
  return json% {
    goal: $claim, introduced: $introduced, functions: $(functions.map (·.1)), types: $types,
    facts: $(← facts reached), taken: $(taken.map (·.toName.getRoot.toString)),
    propositions: $(functions.flatMap (·.2) ++ propositions.map (·.userName.toString)) }

/-- Lemmas stand outside the namespaces that the theorem's own name opens: `depth` of them. -/
def exported (goal : MVarId) (depth : Nat) : MetaM String := do
  let outer := depth.repeat Name.getPrefix (← getCurrNamespace)
  withTheReader Core.Context ({ · with currNamespace := outer }) do
    return (← (exportGoal goal).run' {}).compress

end Repl.Terms
