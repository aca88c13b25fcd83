import Repl.Checking.Shape

/-!
What the environment, never printed text, says that a constant rests on.

`checking/Inspector.lean` uses this file too, so it must hold on every release from 4.9 on.
-/

open Lean Meta

namespace Repl

structure Constant where
  name : String
  userName : String
  /-- Where it is declared. Lean's own auxiliary constants have no place. -/
  span : Option (Nat × Nat)
  shape : Shape
  isProof : Bool
  /-- The implicit variables of its type. Lean makes one of each name that it does not know. -/
  implicits : Array String
  /-- The file's own constants in its type and value, proofs included. -/
  uses : Array String := #[]
  hasSorry : Bool := false
  /-- The imported constants with a `sorry` that it rests on. -/
  importedHoles : Array String := #[]
  /-- The axioms among, or beneath, the imported constants that it uses, and itself if it is one. -/
  axioms : Array String := #[]
  /-- Likewise, the tactics whose compiled evaluation it trusts. -/
  compiled : Array String := #[]
  deriving ToJson

/-- The tactic that adds an axiom of this name for the result of compiled code. -/
def compiledBy? : Name → Option String
  | .str (.str (.str _ "_native") tactic) _ => some tactic
  | `Lean.ofReduceBool | `Lean.ofReduceNat | `Lean.trustCompiler => some "native_decide"
  | .str parent _ | .num parent _ => compiledBy? parent
  | .anonymous => none

def isStandardAxiom (name : Name) : Bool :=
  [``propext, ``Classical.choice, ``Quot.sound].contains name

def including (names : Array String) (name : String) : Array String :=
  if names.contains name then names else names.push name

/-- With its module, since a file that leaves an import out can use the name for another claim. -/
def importedAxiom (env : Environment) (name : Name) : String :=
  match env.getModuleIdxFor? name with
  | some module => s!"{name} (in {env.header.moduleNames[module.toNat]!})"
  | none => name.toString

/-- In its type and its value, and for an inductive type its constructors. -/
def usedBy (info : ConstantInfo) : Array Name :=
  info.type.getUsedConstants ++ match info with
    | .thmInfo { value, .. } | .defnInfo { value, .. } | .opaqueInfo { value, .. } =>
      value.getUsedConstants
    | .inductInfo { ctors, .. } => ctors.toArray
    | _ => #[]

/--
The axioms beneath a constant that are not the logic's own, each with a constant that names it.
`clean` holds the constants that are known to have none.
-/
def axiomsBeneath (env : Environment) (clean : IO.Ref (PersistentHashSet Name)) (root : Name) :
    IO (Array (Name × Name)) := do
  let mut seen ← clean.get
  let mut found : Array (Name × Name) := #[]
  let mut waiting := [(root, root)]
  repeat
    let (user, name) :: rest := waiting | break
    waiting := rest
    if name == ``sorryAx then found := found.push (user, name)
    if name == ``sorryAx || seen.contains name then continue
    seen := seen.insert name
    let some info := env.find? name | continue
    if let .axiomInfo _ := info then
      unless isStandardAxiom name do found := found.push (user, name)
    waiting := (usedBy info).foldl (fun waiting used => (name, used) :: waiting) waiting
  if found.isEmpty then clean.set seen
  return found

def Constant.restingOn (result : Constant) (env : Environment) (user axiomName : Name) : Constant :=
  if isStandardAxiom axiomName then result
  else if axiomName == ``sorryAx then
    if user == ``sorryAx then { result with hasSorry := true }
    else { result with importedHoles := including result.importedHoles (holder user).toString }
  else match compiledBy? axiomName with
    | some tactic => { result with compiled := including result.compiled tactic }
    | none => { result with axioms := including result.axioms (importedAxiom env axiomName) }
where
  /-- The proofs inside a definition are constants of their own, such as `f._proof_1`. -/
  holder (name : Name) : Name := match Repl.userName name with
    | whole@(.str parent last) =>
      if !parent.isAnonymous && (last.startsWith "_" || last.startsWith "proof_") then parent
      else whole
    | whole => whole

/-- `beneath` is as `axiomsBeneath`. Whether the constant is an axiom itself is left to the caller. -/
def Constant.of (info : ConstantInfo) (span : Option (Nat × Nat)) (shape : Shape)
    (beneath : Name → MetaM (Array (Name × Name))) : MetaM Constant := do
  let env ← getEnv
  let implicits := (binders info.type).filterMap fun (binder : Name × BinderInfo) =>
    if binder.2 == BinderInfo.implicit then some binder.1.toString else none
  let mut result : Constant := {
    name := info.name.toString, userName := (Repl.userName info.name).eraseMacroScopes.toString,
    span, shape, implicits := implicits.toArray
    isProof := ← (isProp info.type <|> pure false) }
  for used in usedBy info do
    if isLocal env used then
      result := { result with uses := including result.uses used.toString }
    else
      for (user, axiomName) in ← beneath used do
        result := result.restingOn env user axiomName
  return result

/-- The axioms of the imports that a proof can name. -/
def importedAxioms (env : Environment) (isAxiom : Name → Bool := fun _ => true) : Array String :=
  env.constants.map₁.fold (init := #[]) fun names name info => match info with
    | .axiomInfo { isUnsafe := false, .. } =>
      if isAxiom name && name != ``sorryAx && (compiledBy? name).isNone
      then names.push (importedAxiom env name) else names
    | _ => names

end Repl
