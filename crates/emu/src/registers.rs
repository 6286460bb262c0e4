//! Registers of a warp. Every value is made of rows of 32 words, one word for each lane: a 64-bit register is two rows,
//! a narrower one uses the low bits of one, and a predicate is a row of all-zero or all-one words.

use ptx::Type;

pub const LANES: usize = 32;

/// A set of lanes.
pub type Mask = u32;

pub const ALL: Mask = !0;

pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (lane < LANES).then_some(lane)
    })
}

pub fn first_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

/// All ones if the lane is in the mask, in a form that vectorises.
#[inline(always)]
pub fn spread(mask: Mask, lane: usize) -> u32 {
    truth(mask & (1 << lane) != 0)
}

#[inline(always)]
pub fn truth(value: bool) -> u32 {
    u32::from(value).wrapping_neg()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C, align(64))]
pub struct Row(pub [u32; LANES]);

impl Row {
    pub const ZERO: Row = Row([0; LANES]);

    #[inline(always)]
    pub fn splat(word: u32) -> Row {
        Row([word; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut word: impl FnMut(usize) -> u32) -> Row {
        let mut row = Row::ZERO;
        for lane in 0..LANES {
            row.0[lane] = word(lane);
        }
        row
    }

    #[inline(always)]
    pub fn xor(&self, other: &Row) -> Row {
        Row::from_fn(|lane| self.0[lane] ^ other.0[lane])
    }

    /// The lanes whose word is not zero.
    #[inline(always)]
    pub fn nonzero(&self) -> Mask {
        (0..LANES).fold(0, |mask, lane| mask | (truth(self.0[lane] != 0) & (1 << lane)))
    }

    #[inline(always)]
    pub fn assign(&mut self, mask: Mask, value: &Row) {
        if mask == ALL {
            *self = *value;
            return;
        }
        for lane in 0..LANES {
            self.0[lane] ^= (self.0[lane] ^ value.0[lane]) & spread(mask, lane);
        }
    }
}

/// A row to write, as an index in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dst(pub u32);

impl Dst {
    #[inline(always)]
    pub fn nth(self, row: u32) -> Dst {
        Dst(self.0 + row)
    }
}

/// A row to read: in a frame, or a constant. Both are found without a branch.
#[derive(Clone, Copy, Debug)]
pub struct Src {
    offset: usize,
    /// All ones if `offset` counts from the frame, zero if it is an address.
    relative: usize,
}

impl Src {
    pub fn constant(rows: &'static [Row; 2]) -> Src {
        Src { offset: rows.as_ptr().expose_provenance(), relative: 0 }
    }

    pub fn zero() -> Src {
        static ZERO: [Row; 2] = [Row::ZERO; 2];
        Src::constant(&ZERO)
    }

    #[inline(always)]
    pub fn nth(self, row: u32) -> Src {
        Src { offset: self.offset + row as usize * size_of::<Row>(), ..self }
    }

    /// The frame's row that this reads, unless it is a constant.
    pub fn register(self) -> Option<Dst> {
        (self.relative != 0).then_some(Dst((self.offset / size_of::<Row>()) as u32))
    }
}

impl From<Dst> for Src {
    fn from(row: Dst) -> Src {
        Src { offset: row.0 as usize * size_of::<Row>(), relative: !0 }
    }
}

/// The rows of one call frame.
#[derive(Clone, Copy)]
pub struct Regs(*mut Row);

impl Regs {
    /// # Safety
    /// While the result is in use, `rows` must not move, and must hold the whole frame of the function that every
    /// [`Src`] and [`Dst`] given to it was decoded for.
    pub unsafe fn new(rows: &mut [Row]) -> Regs {
        Regs(rows.as_mut_ptr())
    }

    #[inline(always)]
    fn address(self, src: Src) -> *const Row {
        std::ptr::with_exposed_provenance((self.0.expose_provenance() & src.relative) + src.offset)
    }

    #[inline(always)]
    pub fn row(self, src: Src) -> Row {
        // SAFETY: see `new`; constants live as long as the code.
        unsafe { *self.address(src) }
    }

    #[inline(always)]
    pub fn word(self, src: Src, lane: usize) -> u32 {
        // SAFETY: as in `row`.
        unsafe { (*self.address(src)).0[lane] }
    }

    #[inline(always)]
    pub fn get<T: Lane>(self, src: Src, lane: usize) -> T {
        let word = |row| if T::ROWS > row { self.word(src.nth(row), lane) } else { 0 };
        T::join(word(0), word(1))
    }

    #[inline(always)]
    pub fn write(self, dst: Dst, mask: Mask, value: &Row) {
        // SAFETY: see `new`; no reference into the frame outlives a method.
        unsafe { (*self.0.add(dst.0 as usize)).assign(mask, value) }
    }

    pub fn set<T: Lane>(self, dst: Dst, lane: usize, value: T) {
        for (row, word) in (0..T::ROWS).zip(value.split()) {
            // SAFETY: as in `write`.
            unsafe { (*self.0.add(dst.nth(row).0 as usize)).0[lane] = word };
        }
    }
}

/// What one lane of a register holds.
pub trait Lane: Copy + 'static {
    const TYPE: Type;
    const ROWS: u32;
    fn join(low: u32, high: u32) -> Self;
    fn split(self) -> [u32; 2];
}

macro_rules! lane {
    ($($rust:ty, $ty:ident, $rows:literal, |$bits:pat_param| $join:expr, |$value:pat_param| $split:expr;)*) => {$(
        impl Lane for $rust {
            const TYPE: Type = Type::$ty;
            const ROWS: u32 = $rows;

            #[inline(always)]
            fn join(low: u32, high: u32) -> Self {
                let $bits = u64::from(high) << 32 | u64::from(low);
                $join
            }

            #[inline(always)]
            fn split(self) -> [u32; 2] {
                let $value = self;
                let bits: u64 = $split;
                [bits as u32, (bits >> 32) as u32]
            }
        }
    )*};
}

lane! {
    (), B1, 0, |_| (), |()| 0;
    bool, Pred, 1, |bits| bits != 0, |value| truth(value).into();
    u16, U16, 1, |bits| bits as u16, |value| value.into();
    i16, S16, 1, |bits| bits as i16, |value| (value as u16).into();
    u32, U32, 1, |bits| bits as u32, |value| value.into();
    i32, S32, 1, |bits| bits as i32, |value| (value as u32).into();
    u64, U64, 2, |bits| bits, |value| value;
    i64, S64, 2, |bits| bits as i64, |value| value as u64;
    f32, F32, 1, |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64, F64, 2, |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// A 64-bit value as its low and high word, for arithmetic that is faster without joining them.
impl Lane for [u32; 2] {
    const TYPE: Type = Type::U64;
    const ROWS: u32 = 2;

    #[inline(always)]
    fn join(low: u32, high: u32) -> Self {
        [low, high]
    }

    #[inline(always)]
    fn split(self) -> [u32; 2] {
        self
    }
}

pub fn rows_of(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

/// The low bits of a value, sign-extended if the type is signed.
pub fn extend(value: u64, ty: Type) -> u64 {
    let unused = 64 - ty.bits().min(64);
    if ty.is_signed() { ((value << unused) as i64 >> unused) as u64 } else { value << unused >> unused }
}
