//! Types, interned in canonical form, so that the same type is the same [`Type`].

use crate::{Arg, Args, ClassId, EnumId, Param, Program, Qualifiers, RefQualifier};
use base::Name;
use std::num::NonZeroU32;
pub use target::IntKind;

/// An index and qualifiers. An array has its element's qualifiers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Type(NonZeroU32);

const QUALIFIER_BITS: u32 = 3;

impl Type {
    const fn at(index: usize) -> Type {
        Type(NonZeroU32::new((index as u32 + 1) << QUALIFIER_BITS).unwrap())
    }

    /// The predefined integer types stand in the order of their kinds.
    pub fn of_int(kind: IntKind) -> Type {
        Type::at(Type::CHAR.index() + kind as usize)
    }

    fn index(self) -> usize {
        (self.0.get() >> QUALIFIER_BITS) as usize - 1
    }

    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers::from_bits_truncate(self.0.get() as u8)
    }

    pub fn unqualified(self) -> Type {
        Type::at(self.index())
    }

    /// Adds qualifiers. The type is no reference or function: see [`Program::qualified`].
    pub fn with(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 | u32::from(qualifiers.bits()))
    }

    pub fn without(self, qualifiers: Qualifiers) -> Type {
        self.unqualified().with(self.qualifiers() - qualifiers)
    }

    pub fn is_const(self) -> bool {
        self.qualifiers().contains(Qualifiers::CONST)
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers().contains(Qualifiers::VOLATILE)
    }

    pub fn is_void(self) -> bool {
        self.unqualified() == Type::VOID
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatKind {
    /// `__bf16`
    BFloat,
    /// `_Float16`
    Half,
    Float,
    Double,
    LongDouble,
    /// `__float128`
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature<'a> {
    pub result: Type,
    /// Adjusted: no arrays, functions or top-level qualifiers.
    pub parameters: &'a [Type],
    pub variadic: bool,
    pub qualifiers: Qualifiers,
    pub ref_qualifier: RefQualifier,
    pub noexcept: bool,
    /// In a pattern, the dependent operand of `noexcept`.
    pub noexcept_if: Option<Arg>,
    /// Microsoft's headers specialise templates for this calling convention. Device code has only one.
    pub is_vectorcall: bool,
}

impl<'a> Signature<'a> {
    pub fn new(result: Type, parameters: &'a [Type]) -> Self {
        Signature {
            result,
            parameters,
            variadic: false,
            qualifiers: Qualifiers::empty(),
            ref_qualifier: RefQualifier::None,
            noexcept: false,
            noexcept_if: None,
            is_vectorcall: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    Void,
    Bool,
    Int(IntKind),
    Float(FloatKind),
    Nullptr,
    Pointer(Type),
    LvalueReference(Type),
    RvalueReference(Type),
    /// The element here is unqualified: use [`Program::element`].
    Array(Type, Option<u64>),
    Function(&'a Signature<'a>),
    MemberPointer {
        class: Type,
        member: Type,
    },
    Class(ClassId),
    Enum(EnumId),
    Complex(Type),
    /// A GNU vector of so many elements.
    Vector(Type, u32),
    /// In a return type that is not deduced yet: `auto`, or `decltype(auto)`.
    Auto {
        decltype: bool,
    },

    // The rest occur only in patterns, such as a template's signature, and never in a typed tree.
    Param(Param),
    /// A class template or a template parameter, with dependent arguments.
    Specialization(Arg, Args),
    DependentArray(Type, Arg),
    /// `typename T::name` or `typename T::template name<…>`
    DependentMember(Type, Name, Option<Args>),
    /// A type that cannot be deduced from, known by its spelling like [`Arg::Opaque`].
    Opaque(Args),
    /// `pattern...` among a function's parameters.
    Expansion(Type),
}

macro_rules! fundamental_types {
    ($($name:ident = $kind:expr,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name),* }
        impl Type { $(pub const $name: Type = Type::at(Index::$name as usize);)* }
        pub(crate) const FUNDAMENTAL: &[TypeKind<'static>] = &[$($kind),*];
    };
}

fundamental_types! {
    VOID = TypeKind::Void,
    BOOL = TypeKind::Bool,
    NULLPTR = TypeKind::Nullptr,
    CHAR = TypeKind::Int(IntKind::Char),
    SIGNED_CHAR = TypeKind::Int(IntKind::SignedChar),
    UNSIGNED_CHAR = TypeKind::Int(IntKind::UnsignedChar),
    WCHAR = TypeKind::Int(IntKind::WChar),
    CHAR8 = TypeKind::Int(IntKind::Char8),
    CHAR16 = TypeKind::Int(IntKind::Char16),
    CHAR32 = TypeKind::Int(IntKind::Char32),
    SHORT = TypeKind::Int(IntKind::Short),
    UNSIGNED_SHORT = TypeKind::Int(IntKind::UnsignedShort),
    INT = TypeKind::Int(IntKind::Int),
    UNSIGNED_INT = TypeKind::Int(IntKind::UnsignedInt),
    LONG = TypeKind::Int(IntKind::Long),
    UNSIGNED_LONG = TypeKind::Int(IntKind::UnsignedLong),
    LONG_LONG = TypeKind::Int(IntKind::LongLong),
    UNSIGNED_LONG_LONG = TypeKind::Int(IntKind::UnsignedLongLong),
    INT128 = TypeKind::Int(IntKind::Int128),
    UNSIGNED_INT128 = TypeKind::Int(IntKind::UnsignedInt128),
    BFLOAT = TypeKind::Float(FloatKind::BFloat),
    HALF = TypeKind::Float(FloatKind::Half),
    FLOAT = TypeKind::Float(FloatKind::Float),
    DOUBLE = TypeKind::Float(FloatKind::Double),
    LONG_DOUBLE = TypeKind::Float(FloatKind::LongDouble),
    QUAD = TypeKind::Float(FloatKind::Quad),
    AUTO = TypeKind::Auto { decltype: false },
    DECLTYPE_AUTO = TypeKind::Auto { decltype: true },
}

/// Making types.
impl<'a> Program<'a> {
    /// `size_t`
    pub fn size_type(&self) -> Type {
        Type::of_int(self.target.host.data.size())
    }

    /// `ptrdiff_t`
    pub fn ptrdiff_type(&self) -> Type {
        Type::of_int(self.target.host.data.ptrdiff())
    }

    pub fn intern_type(&mut self, kind: TypeKind<'a>) -> Type {
        let (index, is_new) = self.types.intern(&kind, |known| *known == kind, || kind);
        if is_new {
            let is_dependent = self.kind_is_dependent(kind);
            self.dependent_types.push(is_dependent);
        }
        Type::at(index)
    }

    fn kind_is_dependent(&self, kind: TypeKind) -> bool {
        use TypeKind::*;
        match kind {
            Pointer(inner) | LvalueReference(inner) | RvalueReference(inner) | Array(inner, _) => {
                self.is_dependent(inner)
            }
            MemberPointer { class, member } => self.is_dependent(class) || self.is_dependent(member),
            Function(signature) => {
                signature.noexcept_if.is_some()
                    || self.is_dependent(signature.result)
                    || signature.parameters.iter().any(|&parameter| self.is_dependent(parameter))
            }
            Param(_) | Specialization(..) | DependentArray(..) | DependentMember(..) | Opaque(_) | Expansion(_) => true,
            _ => false,
        }
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        self.intern_type(TypeKind::Pointer(pointee))
    }

    pub fn lvalue_reference_to(&mut self, ty: Type) -> Type {
        self.intern_type(TypeKind::LvalueReference(self.non_reference(ty)))
    }

    pub fn rvalue_reference_to(&mut self, ty: Type) -> Type {
        if self.is_reference(ty) { ty } else { self.intern_type(TypeKind::RvalueReference(ty)) }
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        self.intern_type(TypeKind::Array(element.unqualified(), length)).with(element.qualifiers())
    }

    pub fn function_type(&mut self, signature: Signature<'_>) -> Type {
        let arena = self.arena;
        let known = |kind: &TypeKind| matches!(kind, TypeKind::Function(known) if **known == signature);
        let make = || {
            let parameters = &*arena.alloc_slice_copy(signature.parameters);
            TypeKind::Function(arena.alloc(Signature { parameters, ..signature }))
        };
        let (index, is_new) = self.types.intern(&TypeKind::Function(&signature), known, make);
        if is_new {
            let is_dependent = self.kind_is_dependent(self.types.get(index));
            self.dependent_types.push(is_dependent);
        }
        Type::at(index)
    }

    /// Adds qualifiers, which references and functions ignore.
    pub fn qualified(&self, ty: Type, qualifiers: Qualifiers) -> Type {
        if self.is_reference(ty) || self.signature(ty).is_some() { ty } else { ty.with(qualifiers) }
    }

    /// Arrays and functions become pointers, and top-level qualifiers go.
    pub fn decayed(&mut self, ty: Type) -> Type {
        match self.element(ty) {
            Some(element) => self.pointer_to(element),
            None if self.signature(ty).is_some() => self.pointer_to(ty),
            None => ty.unqualified(),
        }
    }
}

/// Asking about types.
impl<'a> Program<'a> {
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind<'a> {
        self.types.get(ty.index())
    }

    #[inline]
    pub fn is_dependent(&self, ty: Type) -> bool {
        self.dependent_types[ty.index()]
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn referent(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::LvalueReference(referent) | TypeKind::RvalueReference(referent) => Some(referent),
            _ => None,
        }
    }

    pub fn non_reference(&self, ty: Type) -> Type {
        self.referent(ty).unwrap_or(ty)
    }

    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Array(element, _) | TypeKind::DependentArray(element, _) => Some(element.with(ty.qualifiers())),
            _ => None,
        }
    }

    /// The type without any of its array bounds.
    pub fn innermost_element(&self, ty: Type) -> Type {
        self.element(ty).map_or(ty, |element| self.innermost_element(element))
    }

    pub fn signature(&self, ty: Type) -> Option<&'a Signature<'a>> {
        match self.kind(ty) {
            TypeKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn class_of(&self, ty: Type) -> Option<ClassId> {
        match self.kind(ty) {
            TypeKind::Class(class) => Some(class),
            _ => None,
        }
    }

    pub fn enum_of(&self, ty: Type) -> Option<EnumId> {
        match self.kind(ty) {
            TypeKind::Enum(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_reference(&self, ty: Type) -> bool {
        self.referent(ty).is_some()
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        self.pointee(ty).is_some()
    }

    pub fn is_member_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::MemberPointer { .. })
    }

    pub fn is_class(&self, ty: Type) -> bool {
        self.class_of(ty).is_some()
    }

    pub fn is_array(&self, ty: Type) -> bool {
        self.element(ty).is_some()
    }

    pub fn is_function(&self, ty: Type) -> bool {
        self.signature(ty).is_some()
    }

    /// `bool` included, enumerations not.
    pub fn is_integral(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Bool | TypeKind::Int(_))
    }

    pub fn is_floating(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Float(_))
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_integral(ty) || self.is_floating(ty)
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        use TypeKind::*;
        matches!(
            self.kind(ty),
            Bool | Int(_) | Float(_) | Nullptr | Pointer(_) | MemberPointer { .. } | Enum(_) | Complex(_) | Vector(..)
        )
    }

    /// The width and signedness of an integer or enumeration. `bool` has one bit.
    pub fn int_format(&self, ty: Type) -> Option<(u32, bool)> {
        match self.kind(ty) {
            TypeKind::Bool => Some((1, false)),
            TypeKind::Int(kind) => Some(self.target.host.data.int_format(kind)),
            TypeKind::Enum(id) => self.int_format(self.enums[id].underlying),
            _ => None,
        }
    }

    /// `value` converted to the integer or enumeration `ty`.
    pub fn wrap(&self, value: i128, ty: Type) -> i128 {
        match self.int_format(ty) {
            Some((1, _)) => i128::from(value != 0),
            Some((bits @ ..128, true)) => value << (128 - bits) >> (128 - bits),
            Some((bits @ ..128, false)) => value & ((1 << bits) - 1),
            _ => value,
        }
    }
}
