//! The builtins that are part of the language more than of the machine. Few of them outlive analysis.

use super::Spelling::{Cuda, Gnu};
use super::{Builtin, Row, Typing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocationPart {
    Line,
    Column,
    File,
    Function,
    /// The function with its scope and parameters.
    Signature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    AddressOf,
    /// Gives its operand.
    Identity,
    Expect,
    Assume,
    IsConstant,
    IsConstantEvaluated,
    IsLockFree,
    IsFirstMember,
    AreCorrespondingMembers,
    ObjectSize,
    Complex,
    Shuffle,
    Location(LocationPart),
    SourceLocation,
    BitCast,
    ConvertVector,
    NextArgument,
    /// Its first operand spells a [`super::Texture`].
    TextureHandler,
}

impl Language {
    pub(super) fn least_arguments(self) -> usize {
        use Language::*;
        match self {
            IsConstantEvaluated | Location(_) | SourceLocation => 0,
            Expect | AreCorrespondingMembers | ObjectSize | Complex | Shuffle => 2,
            _ => 1,
        }
    }
}

pub(super) fn find(name: &str) -> Option<Row> {
    use Language::*;
    let generic = |language| Row::generic(Gnu, Builtin::Language(language));
    let with_type = |language| Row { typing: Typing::Written, ..generic(language) };
    Some(match name {
        "addressof" => generic(AddressOf),
        "launder" | "unpredictable" => generic(Identity),
        "expect" | "expect_with_probability" => generic(Expect),
        "constant_p" => generic(IsConstant),
        "is_pointer_interconvertible_with_class" => generic(IsFirstMember),
        "is_corresponding_member" => generic(AreCorrespondingMembers),
        "object_size" | "dynamic_object_size" => generic(ObjectSize),
        "complex" => generic(Complex),
        "shuffle" => generic(Shuffle),
        "LINE" => generic(Location(LocationPart::Line)),
        "COLUMN" => generic(Location(LocationPart::Column)),
        "FILE" => generic(Location(LocationPart::File)),
        "FUNCTION" => generic(Location(LocationPart::Function)),
        "FUNCSIG" => generic(Location(LocationPart::Signature)),
        "source_location" => generic(SourceLocation),
        "bit_cast" => with_type(BitCast),
        "convertvector" => with_type(ConvertVector),
        "va_arg" => with_type(NextArgument),
        "assume" => Row::fixed(Gnu, Builtin::Language(Assume), "vb"),
        "is_constant_evaluated" => Row::fixed(Gnu, Builtin::Language(IsConstantEvaluated), "b"),
        "__atomic_always_lock_free" | "__atomic_is_lock_free" => Row::generic(Cuda, Builtin::Language(IsLockFree)),
        "__nv_tex_surf_handler" => Row::generic(Cuda, Builtin::Language(TextureHandler)),
        _ => return None,
    })
}
