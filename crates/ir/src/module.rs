//! Functions and variables.

use crate::debug::{Declarations, EntityId, VariableId};
use crate::{Align, Asm, AsmId, AsmSummary, Body, Effects, Space, Symbol, Type};
use base::spelled_enum;
use base::{HashMap, IdVec, Loc};
use serde::{Deserialize, Serialize};

base::define_id! {
    #[derive(Serialize, Deserialize)]
    pub struct FuncId;
}

base::define_id! {
    #[derive(Serialize, Deserialize)]
    pub struct GlobalId;
}

base::define_id! {
    /// The signature of an indirect call.
    #[derive(Serialize, Deserialize)]
    pub struct SigId;
}

spelled_enum! {
    /// Without separate compilation, whatever no kernel reaches is dropped unless it is marked `keep`.
    #[derive(Serialize, Deserialize)]
    Linkage {
        Internal "internal",
        /// Inline functions and templates: other files may hold an equivalent definition.
        Weak "weak",
        External "external",
    }
}

spelled_enum! {
    #[derive(Serialize, Deserialize)]
    Inlining { Auto "auto", Always "always_inline", Never "noinline", }
}

/// How a parameter or a result crosses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passing {
    /// The sign says how a type under 32 bits is extended.
    Scalar { ty: Type, signed: bool },
    /// An aggregate by value. The caller gives its address; the callee's parameter is the address of its own copy.
    Bytes { size: u64, align: Align },
}

impl Passing {
    pub const fn scalar(ty: Type) -> Passing {
        Passing::Scalar { ty, signed: false }
    }

    /// The type of the argument.
    pub fn value_type(self) -> Type {
        match self {
            Passing::Scalar { ty, .. } => ty,
            Passing::Bytes { .. } => Type::PTR,
        }
    }

    /// The offsets and types of the scalars in which the value crosses a call that stays a call.
    pub fn pieces(self) -> impl Iterator<Item = (u64, Type)> {
        let (size, ty) = match self {
            Passing::Scalar { ty, .. } => (ty.size(), ty),
            Passing::Bytes { size, align } => {
                (size, Type::int_of_size(align.at(size).bytes().min(8)).unwrap_or(Type::I8))
            }
        };
        (0..size).step_by(ty.size() as usize).map(move |offset| (offset, ty))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Param {
    pub passing: Passing,
    /// A `__restrict__` pointer or reference.
    pub restrict: bool,
    /// For a kernel's aggregate, a bit for each of its 8-byte words that is a `__restrict__` member.
    pub restrict_members: u64,
    /// A pointer or reference to const.
    pub points_to_const: bool,
    /// `__grid_constant__`. Pass such a parameter as `Bytes` even if it is a scalar, so that it has an address.
    pub grid_constant: bool,
}

impl From<Passing> for Param {
    fn from(passing: Passing) -> Param {
        Param { passing, restrict: false, restrict_members: 0, points_to_const: false, grid_constant: false }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Param {
        Passing::scalar(ty).into()
    }
}

/// A result in `Bytes` adds a last argument: the address of fresh storage for it. Such a call has no value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub params: Vec<Param>,
    pub result: Option<Passing>,
}

impl Signature {
    /// A signature of scalars. `result` may be `Void`.
    pub fn of(params: &[Type], result: Type) -> Signature {
        let result = (result != Type::Void).then_some(Passing::scalar(result));
        Signature { params: params.iter().map(|&ty| ty.into()).collect(), result }
    }

    pub fn returns_bytes(&self) -> bool {
        matches!(self.result, Some(Passing::Bytes { .. }))
    }

    /// Whether the result or some parameter goes through memory.
    pub fn passes_bytes(&self) -> bool {
        self.returns_bytes() || self.params.iter().any(|param| matches!(param.passing, Passing::Bytes { .. }))
    }

    /// The type of a call.
    pub fn result_type(&self) -> Type {
        match self.result {
            Some(Passing::Scalar { ty, .. }) => ty,
            _ => Type::Void,
        }
    }

    pub fn argument_types(&self) -> impl Iterator<Item = Type> {
        self.params.iter().map(|param| param.passing.value_type()).chain(self.returns_bytes().then_some(Type::PTR))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
    pub max_cluster_blocks: Option<u32>,
    pub max_registers: Option<u32>,
    /// `__block_size__`
    pub block_dims: Option<[u32; 3]>,
    pub cluster_dims: Option<[u32; 3]>,
    /// `__cluster_dims__`, with or without dimensions.
    pub explicit_cluster: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// The PTX name.
    pub name: String,
    pub signature: Signature,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub kernel: Option<Kernel>,
    /// Emitted even if nothing uses it. Kernels always are.
    pub keep: bool,
    /// What a call does besides reading its arguments and giving its result. The optimiser finds that out.
    pub effects: Effects,
    pub loc: Option<Loc>,
    /// What line tables call it where it is inlined, if `name` is a private one.
    pub symbol: Option<String>,
    #[serde(skip)]
    pub entity: Option<EntityId>,
    /// `None` for a declaration: a function of libdevice, of the driver (`vprintf`, `malloc`) or of another file.
    pub body: Option<Body>,
}

impl Function {
    /// An external declaration.
    pub fn new(name: impl Into<String>, signature: Signature) -> Function {
        Function {
            name: name.into(),
            signature,
            linkage: Linkage::External,
            inlining: Inlining::Auto,
            kernel: None,
            keep: false,
            effects: Effects::ALL,
            loc: None,
            symbol: None,
            entity: None,
            body: None,
        }
    }
}

spelled_enum! {
    #[derive(Serialize, Deserialize)]
    Storage {
        Global "global", Managed "managed", Constant "constant", Shared "shared",
        /// `extern __shared__ T name[]`. All of these start at one address.
        DynamicShared "dynamic_shared",
        /// The "address" of a texture or surface reference is its 64-bit handle.
        TextureRef "texref", SurfaceRef "surfref",
    }
}

impl Storage {
    pub fn space(self) -> Space {
        match self {
            Storage::Global | Storage::Managed => Space::Global,
            Storage::Constant => Space::Constant,
            Storage::Shared | Storage::DynamicShared => Space::Shared,
            Storage::TextureRef | Storage::SurfaceRef => Space::Generic,
        }
    }
}

/// Eight bytes that hold the generic address of a variable or function, plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: Symbol,
    pub addend: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Initializer {
    /// May be shorter than the variable: the rest is zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub storage: Storage,
    pub size: u64,
    pub align: Align,
    /// The type of a variable that is one number or pointer.
    pub scalar: Option<Type>,
    pub linkage: Linkage,
    /// `None` when another file defines the variable.
    pub initializer: Option<Initializer>,
    /// Neither host nor device ever changes it, so loads from it fold: literals, vtables, `constexpr` variables.
    pub immutable: bool,
    /// Emitted even if no function uses it, as every variable that the host registers must be.
    pub keep: bool,
    pub loc: Option<Loc>,
    /// What a debugger sees in it, unless a function describes it.
    #[serde(skip)]
    pub variable: Option<VariableId>,
}

impl Global {
    /// An internal variable full of zeros.
    pub fn new(name: impl Into<String>, storage: Storage, size: u64, align: Align) -> Global {
        Global {
            name: name.into(),
            storage,
            size,
            align,
            scalar: None,
            linkage: Linkage::Internal,
            initializer: Some(Initializer::default()),
            immutable: false,
            keep: false,
            loc: None,
            variable: None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: IdVec<FuncId, Function>,
    pub globals: IdVec<GlobalId, Global>,
    pub signatures: IdVec<SigId, Signature>,
    pub asms: IdVec<AsmId, Asm>,
    #[serde(skip)]
    pub asm_summaries: IdVec<AsmId, AsmSummary>,
    #[serde(skip)]
    pub debug: Declarations,
    #[serde(skip)]
    function_names: HashMap<String, FuncId>,
    #[serde(skip)]
    asm_ids: HashMap<Asm, AsmId>,
}

impl Module {
    /// Adds `function`, unless there is one of that name already.
    pub fn declare(&mut self, function: Function) -> FuncId {
        *self.function_names.entry(function.name.clone()).or_insert_with(|| self.functions.push(function))
    }

    /// Derives what is not stored, or what a renumbering has left stale.
    pub(crate) fn rebuild_indices(&mut self) {
        self.function_names = self.functions.iter().map(|(id, function)| (function.name.clone(), id)).collect();
        self.asm_ids = self.asms.iter().map(|(id, asm)| (asm.clone(), id)).collect();
        self.asm_summaries = self.asms.values().map(Asm::summary).collect::<Vec<_>>().into();
        self.functions.values_mut().flat_map(|function| &mut function.body).for_each(Body::rebuild_leaves);
    }

    pub fn function_named(&self, name: &str) -> Option<FuncId> {
        self.function_names.get(name).copied()
    }

    pub fn intern_asm(&mut self, asm: Asm) -> AsmId {
        *self.asm_ids.entry(asm).or_insert_with_key(|asm| {
            self.asm_summaries.push(asm.summary());
            self.asms.push(asm.clone())
        })
    }

    pub fn intern_signature(&mut self, signature: &Signature) -> SigId {
        let known = self.signatures.iter().find(|(_, known)| *known == signature).map(|(id, _)| id);
        known.unwrap_or_else(|| self.signatures.push(signature.clone()))
    }

    /// The space in which `symbol` lives.
    pub fn space_of(&self, symbol: Symbol) -> Space {
        match symbol {
            Symbol::Global(global) => self.globals[global].storage.space(),
            Symbol::Function(_) => Space::Generic,
            Symbol::Slot(_) => Space::Local,
            Symbol::Param(_) => Space::Param,
        }
    }
}
