import Lean

/-!
What a term means, as text for the Python side to digest. It does not depend on the names of bound
variables, on any proof inside, or on the names that Lean makes up for auxiliary definitions.

`checking/Inspector.lean` uses this file too, so it must hold on every release from 4.9 on.
-/

open Lean Meta

namespace Repl

def isLocal (env : Environment) (name : Name) : Bool := (env.getModuleIdxFor? name).isNone

/-- Without the prefix that makes it private. -/
def userName (name : Name) : Name := (privateToUserName? name).getD name

/-- Those with which a type starts, as far as they have names that can be written. -/
def binders : Expr → List (Name × BinderInfo)
  | .forallE name _ body info =>
    if name.hasMacroScopes then binders body else (name, info) :: binders body
  | _ => []

structure Shape where
  /-- One line for each distinct subterm, which refers to earlier lines by number. -/
  text : String := ""
  /-- The file's own constants, which `text` refers to by their place here. -/
  refers : Array String := #[]
  deriving ToJson

private structure Progress extends Shape where
  modules : Array Name
  lines : PersistentHashMap String Nat := {}
  count : Nat := 0
  seen : PersistentHashMap Expr Nat := {}
  levels : Array Name := #[]

private abbrev ShapeM := StateRefT Progress MetaM

private def line (text : String) : ShapeM Nat := modifyGet fun state =>
  match state.lines.find? text with
  | some number => (number, state)
  | none => (state.count, { state with
      lines := state.lines.insert text state.count, count := state.count + 1,
      text := state.text ++ text ++ "\n" })

private def place {α : Type} [BEq α] (item : α) (items : Array α) : Nat × Array α :=
  match items.findIdx? (· == item) with
  | some index => (index, items)
  | none => (items.size, items.push item)

private def level : Level → ShapeM String
  | .zero => pure "0"
  | .succ u => return s!"+{← level u}"
  | .max u v => return s!"m{← level u}{← level v}"
  | .imax u v => return s!"i{← level u}{← level v}"
  | .mvar _ => pure "?"
  | .param name => modifyGet fun state =>
    let (index, levels) := place name state.levels
    (s!"u{index}.", { state with levels })

private def constant (group : List Name) (name : Name) : ShapeM String := do
  let env ← getEnv
  if let some module := env.getModuleIdxFor? name then
    return s!"import {(← get).modules[module.toNat]!} {name}"
  if let some index := group.toArray.findIdx? (· == name) then return s!"self {index}"
  modifyGet fun state =>
    let (index, refers) := place name.toString state.refers
    (s!"local {index}", { state with refers })

private partial def visit (group : List Name) (e : Expr) : ShapeM Nat := do
  if let some number := (← get).seen.find? e then return number
  let number ← if ← isProof e then line "proof" else match e with
    | .mdata _ inner => visit group inner
    | .app f a => line s!"app {← visit group f} {← visit group a}"
    | .lam name type body _ => binder "fun" name type body
    | .forallE name type body _ => binder "all" name type body
    | .letE name type value body _ => withLetDecl name type value fun x => do
      line s!"let {← visit group value} {← visit group (body.instantiate1 x)}"
    | .proj _ field inner => line s!"proj {field} {← visit group inner}"
    | .const name levels => line s!"{← constant group name} {← levels.mapM level}"
    | .sort u => line s!"sort {← level u.normalize}"
    | .fvar id => line s!"var {(← id.getDecl).index}"
    | .lit (.natVal n) => line s!"nat {n}"
    | .lit (.strVal s) => line s!"string {s.quote}"
    | .bvar _ | .mvar _ => line "?"
  modify fun state => { state with seen := state.seen.insert e number }
  return number
where binder (kind : String) (name : Name) (type body : Expr) : ShapeM Nat := do
  let domain ← visit group type
  withLocalDeclD name type fun x => do
    line s!"{kind} {domain} {← visit group (body.instantiate1 x)}"

/-- The shape of closed terms. `group` has the constants that are defined together with them. -/
def shapeOf (label : String) (terms : List Expr) (group : List Name := []) : MetaM Shape :=
  withLCtx {} {} do
    let (roots, state) ← (terms.mapM (visit group)).run { modules := (← getEnv).header.moduleNames }
    return { text := s!"{state.text}{label} {roots}", refers := state.refers }

def shapeOfConstant (info : ConstantInfo) : MetaM Shape := do
  let safety := if info.isUnsafe then "unsafe" else if info.isPartial then "partial" else "safe"
  if ← isProp info.type then return ← shapeOf s!"{safety} proof" [info.type]
  match info with
  | .inductInfo family =>
    let members ← family.all.mapM getConstInfoInduct
    let constructors := members.foldl (fun all member => all ++ member.ctors) []
    let types ← constructors.mapM fun name => return (← getConstInfo name).type
    let fields : List Name := match types with | [type] => (binders type).map Prod.fst | _ => []
    shapeOf s!"{safety} inductive {constructors.map userName} {fields}"
      (members.map (·.type) ++ types) family.all
  | .ctorInfo ctor => shapeOf s!"constructor {ctor.cidx}" [info.type]
  | .defnInfo { value, .. } =>
    shapeOf s!"{safety} def" [info.type, value] (if safety == "safe" then [] else info.all)
  | .opaqueInfo { value, .. } =>
    -- The body of a `partial def` is in a constant of its own.
    let body := ((← getEnv).find? (.str info.name "_unsafe_rec")).map fun body =>
      mkConst body.name (body.levelParams.map .param)
    shapeOf s!"{safety} opaque" ([info.type, value] ++ body.toList)
  | _ => shapeOf s!"{safety} constant" [info.type]

end Repl
