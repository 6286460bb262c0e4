//! The sizes and formats of the fundamental types. They are the host's, since objects cross by their bytes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntKind {
    Char,
    SignedChar,
    UnsignedChar,
    WChar,
    Char8,
    Char16,
    Char32,
    Short,
    UnsignedShort,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Int128,
    UnsignedInt128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongDouble {
    X87,
    Quad,
    DoubleDouble,
    /// `-mlong-double-64`
    Double,
}

impl LongDouble {
    pub fn size(self) -> u64 {
        if self == LongDouble::Double { 8 } else { 16 }
    }
}

/// CUDA has only 64-bit hosts.
pub const POINTER_SIZE: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataModel {
    /// 64 under LP64, and 32 under Windows' LLP64.
    pub long_bits: u32,
    pub char_is_signed: bool,
    /// 32, or 16 on Windows and under `-fshort-wchar`.
    pub wchar_bits: u32,
    pub wchar_is_signed: bool,
    pub long_double: LongDouble,
}

impl DataModel {
    pub const X86_64_LINUX: DataModel = DataModel {
        long_bits: 64,
        char_is_signed: true,
        wchar_bits: 32,
        wchar_is_signed: true,
        long_double: LongDouble::X87,
    };

    /// The width, and whether it is signed.
    #[inline]
    pub fn int_format(&self, kind: IntKind) -> (u32, bool) {
        use IntKind::*;
        match kind {
            Char => (8, self.char_is_signed),
            WChar => (self.wchar_bits, self.wchar_is_signed),
            SignedChar | UnsignedChar | Char8 => (8, kind == SignedChar),
            Short | UnsignedShort | Char16 => (16, kind == Short),
            Int | UnsignedInt | Char32 => (32, kind == Int),
            Long | UnsignedLong => (self.long_bits, kind == Long),
            LongLong | UnsignedLongLong => (64, kind == LongLong),
            Int128 | UnsignedInt128 => (128, kind == Int128),
        }
    }

    /// `ptrdiff_t`, the signed type of least rank that has 64 bits.
    pub fn ptrdiff(&self) -> IntKind {
        if self.long_bits == 64 { IntKind::Long } else { IntKind::LongLong }
    }

    /// `size_t`, its unsigned form.
    pub fn size(&self) -> IntKind {
        if self.long_bits == 64 { IntKind::UnsignedLong } else { IntKind::UnsignedLongLong }
    }
}
