//! The table of builtin functions: the only place that reads their names. Each module has the rows of one topic, and a
//! row may stand for a whole family of names.

mod atomic;
mod integer;
mod language;
mod math;
mod matrix;
mod memory;
mod simd;
mod system;
mod texture;
mod warp;

pub use atomic::{Form, GenericAtomic, Operation, Outcome, Scope, TypedAtomic, Update, Width};
pub use integer::{Checked, Count, Half, Integer};
pub use language::{Language, LocationPart};
pub use math::{Math, NumberClass, Paired, Precision, Real, Relation};
pub use matrix::{Element, Logic, Matrix, MatrixAction, Operand};
pub use memory::{Memory, Space, Text};
pub use simd::{LaneOp, Simd};
pub use system::{ClusterRegister, SpecialVariable, System};
pub use texture::{Geometry, Texture, TextureAction};
pub use warp::{BlockReduction, Reduction, Shuffle, Vote, Warp};

use crate::{FunctionFlags, FunctionId, Program, VariableFlags, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Language(Language),
    Math(Math),
    Integer(Integer),
    GenericAtomic(GenericAtomic),
    TypedAtomic(TypedAtomic),
    Memory(Memory),
    Text(Text),
    System(System),
    Warp(Warp),
    Simd(Simd),
    Matrix(Matrix),
    Texture(Texture),
    /// The function of libdevice that has much the same name.
    Libdevice,
    /// A function declared with `asm("llvm.…")`.
    LlvmIntrinsic,
    /// Headers may name it, but device code cannot run it.
    Missing,
}

/// One letter for the result and one for each parameter. A last `.` is `...`.
///
/// | Letters | Types |
/// |---|---|
/// | `v` `b` `i` `l` `L` `z` | `void`, `bool`, `int`, `long`, `long long`, `size_t` |
/// | `h` `S` `u` `k` `U` `W` | The unsigned types from `char` to `__int128` |
/// | `f` `F` `x` `e` | The function's floating type, a pointer to it, its complex type; `long double` |
/// | `I` `p` `P` `c` `s` | `int *`, `void *`, `const void *`, `char *`, `const char *` |
pub type Prototype = &'static str;

/// Where a call gets its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// From a header's declaration, without which there is no such function.
    Declared,
    Fixed(Prototype, Precision),
    /// From the operands.
    Generic,
    /// From an operand that is a type.
    Written,
}

/// Which names a function goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Only after `__builtin_`.
    Gnu,
    /// Also by its own name, where a system header declares it and gives it no body.
    Known,
    /// Also by its own name, whatever body the C library's headers give it.
    Library,
    /// Only by its own name. A call is never a constant expression.
    Cuda,
    /// Only by its own name in the C library, and only in constant expressions.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub builtin: Builtin,
    pub spelling: Spelling,
    pub typing: Typing,
}

impl Row {
    fn fixed(spelling: Spelling, builtin: Builtin, prototype: Prototype) -> Row {
        Row { builtin, spelling, typing: Typing::Fixed(prototype, Precision::Double) }
    }

    fn generic(spelling: Spelling, builtin: Builtin) -> Row {
        Row { builtin, spelling, typing: Typing::Generic }
    }

    fn declared(spelling: Spelling, builtin: Builtin) -> Row {
        Row { builtin, spelling, typing: Typing::Declared }
    }
}

type Topic = fn(&str) -> Option<Row>;

const TOPICS: [Topic; 9] = [
    math::find,
    integer::find,
    memory::find,
    system::find,
    warp::find,
    atomic::find,
    language::find,
    simd::find,
    matrix::find,
];

/// The row of the function that has this name.
pub fn find(name: &str) -> Option<Row> {
    let prefixed = name.strip_prefix("__builtin_");
    let row = TOPICS.iter().find_map(|topic| topic(prefixed.unwrap_or(name)))?;
    match (row.spelling, prefixed) {
        (Spelling::Gnu, None) | (Spelling::Cuda | Spelling::Constant, Some(_)) => None,
        (Spelling::Known | Spelling::Library, None) => Some(Row { typing: Typing::Declared, ..row }),
        (Spelling::Known | Spelling::Library, Some(_)) => Some(Row { spelling: Spelling::Gnu, ..row }),
        _ => Some(row),
    }
}

impl Builtin {
    pub fn least_arguments(self) -> usize {
        match self {
            Builtin::Language(language) => language.least_arguments(),
            Builtin::Math(math) => math.least_arguments(),
            Builtin::Integer(integer) => integer.least_arguments(),
            Builtin::GenericAtomic(atomic) => atomic.operands.len() + usize::from(atomic.has_order),
            Builtin::TypedAtomic(_) => 2,
            Builtin::Memory(memory) => memory.least_arguments(),
            Builtin::Text(text) => text.least_arguments(),
            Builtin::System(system) => system.least_arguments(),
            Builtin::Warp(warp) => warp.least_arguments(),
            Builtin::Simd(_) => 1,
            Builtin::Matrix(matrix) => matrix.least_arguments(),
            Builtin::Texture(_) | Builtin::Libdevice | Builtin::LlvmIntrinsic | Builtin::Missing => 0,
        }
    }
}

impl Program<'_> {
    /// A function of the C library that warpcc implements, whatever definition the system's headers give it.
    pub fn is_library_function(&self, id: FunctionId) -> bool {
        let function = &self.functions[id];
        let first_statement = function.body.and_then(|body| body.statements.first());
        // MinGW defines `printf` with C++ linkage. A variadic function is no overload for another type.
        let is_redefined = || {
            function.parent == crate::Parent::Namespace(crate::NamespaceId::GLOBAL)
                && self.signature_of(id).variadic
                && self.is_system(function.pos)
        };
        // macOS has an inline `__sincosf` of its own.
        let is_from_c_library = self.origin(function.pos) == base::Origin::System
            && function.flags.contains(FunctionFlags::TOOLKIT_BUILTIN);
        function.builtin.is_some_and(|row| row.spelling == Spelling::Library || is_from_c_library)
            && (function.flags.contains(FunctionFlags::EXTERN_C) || is_redefined())
            && first_statement.is_none_or(|statement| self.is_system(statement.pos))
    }

    /// What stands for a declared function in device code, unless that is its own body or another file's.
    pub fn implementation(&self, id: FunctionId) -> Option<Builtin> {
        let (function, is_library) = (&self.functions[id], self.is_library_function(id));
        if function.body.is_some() && !is_library {
            return None;
        }
        if function.symbol.is_some_and(|symbol| self.text(symbol).starts_with("llvm.")) {
            return Some(Builtin::LlvmIntrinsic);
        }
        let name = self.global_name(id)?;
        let is_toolkit = function.flags.contains(FunctionFlags::TOOLKIT_BUILTIN);
        let is_reserved = is_toolkit
            || is_library
            || name.starts_with("__")
            || self.is_system(function.pos)
            || base::sym::is_operator_function(function.name);
        let row = function.builtin.filter(|row| is_reserved && row.spelling != Spelling::Constant);
        // What else the toolkit marks as built in is in the device runtime or in libdevice.
        let is_in_libdevice = is_toolkit && !name.trim_start_matches('_').starts_with("cuda");
        row.map(|row| row.builtin).or(is_in_libdevice.then_some(Builtin::Libdevice))
    }

    pub fn special_variable(&self, id: VariableId) -> Option<SpecialVariable> {
        let variable = &self.variables[id];
        let name = variable.name.filter(|_| variable.flags.contains(VariableFlags::TOOLKIT_BUILTIN))?;
        SpecialVariable::from_name(self.text(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn builtin(name: &str) -> Option<Builtin> {
        find(name).map(|row| row.builtin)
    }

    #[test]
    fn a_function_has_only_its_own_spellings() {
        for name in ["clz", "trap", "prefetch", "expect", "__builtin___popc", "__builtin_wcslen", "__builtin_umin"] {
            assert_eq!(find(name), None, "{name}");
        }
        assert_eq!(builtin("__builtin_popcount"), builtin("__popc"));
        assert_eq!(find("sinf").map(|row| row.typing), Some(Typing::Declared));
        assert_eq!(find("__builtin_sinf").map(|row| row.typing), Some(Typing::Fixed("ff", Precision::Single)));
    }

    #[test]
    fn no_suffix_hides_a_function() {
        for &real in Real::ALL {
            for suffix in ["", "f", "l"] {
                assert_eq!(builtin(&format!("{real}{suffix}")), Some(Builtin::Math(Math::Real(real))));
            }
        }
    }

    #[test]
    fn a_family_takes_no_near_miss() {
        let names = [
            "__vadds4",
            "__vmax4",
            "__iAtomicAdd_warp",
            "__hmma_m16n16_ld_a",
            "__hmma_m16n16k16_ld_e",
            "__builtin_xadd_overflow",
            "__nv_fshx_wrap_impl",
            "__reduce_mul_sync_signed_impl",
            "__fadd2_rx_impl",
        ];
        assert_eq!(names.map(find), [None; 9]);
    }
}
