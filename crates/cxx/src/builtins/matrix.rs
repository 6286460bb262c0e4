//! The builtins behind `nvcuda::wmma`, such as `__hmma_m16n16k16_ld_a`. Types and operands have their names in PTX.

use super::{Builtin, Row, Spelling};
use base::spelled_enum;

spelled_enum! {
    Element {
        B1 "b1", S4 "s4", U4 "u4", S8 "s8", U8 "u8", S32 "s32",
        F16 "f16", Bf16 "bf16", Tf32 "tf32", F32 "f32", F64 "f64",
    }
}

impl Element {
    pub fn bits(self) -> usize {
        use Element::*;
        match self {
            B1 => 1,
            S4 | U4 => 4,
            S8 | U8 => 8,
            F16 | Bf16 => 16,
            S32 | Tf32 | F32 => 32,
            F64 => 64,
        }
    }
}

spelled_enum! {
    Operand { Left "a", Right "b", Sum "c", }
}

spelled_enum! {
    /// What takes the place of multiplication for single bits.
    Logic { And "and", Xor "xor", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixAction {
    /// The arguments are the destination, the source, the stride and the layout.
    Load(Operand),
    Store,
    /// The arguments are the result, the two factors, the addend, both layouts, and whether to saturate.
    Multiply {
        addend: Element,
        logic: Option<Logic>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub action: MatrixAction,
    /// `m`, `n` and `k`.
    pub shape: [u16; 3],
    pub factor: Element,
    /// Of the matrix that is loaded, stored or computed, where that is a sum.
    pub sum: Element,
}

impl Matrix {
    pub(super) fn least_arguments(self) -> usize {
        if matches!(self.action, MatrixAction::Multiply { .. }) { 5 } else { 4 }
    }
}

/// Each prefix, with the types of its factors and of its sums where the name's end does not tell.
const FAMILIES: [(&str, Element, Element); 7] = [
    ("__hmma_m", Element::F16, Element::F32),
    ("__imma_m", Element::S8, Element::S32),
    ("__bmma_m", Element::B1, Element::S32),
    ("__dmma_m", Element::F64, Element::F64),
    ("__mma_bf16_m", Element::Bf16, Element::F32),
    ("__mma_tf32_m", Element::Tf32, Element::F32),
    ("__mma_m", Element::Tf32, Element::F32),
];

pub(super) fn find(name: &str) -> Option<Row> {
    use Element::*;
    let (rest, mut factor, mut sum) =
        FAMILIES.into_iter().find_map(|(prefix, factor, sum)| Some((name.strip_prefix(prefix)?, factor, sum)))?;
    let mut words = rest.split('_');
    let mut numbers = words.next()?.split(['n', 'k']).map(|number| number.parse().ok());
    let shape = [numbers.next()??, numbers.next()??, numbers.next()??];
    match Element::from_name(rest.rsplit('_').next()?) {
        Some(named @ (S4 | U4 | S8 | U8)) => factor = named,
        Some(F16) => sum = F16,
        _ => {}
    }
    let action = match (words.next()?, words.next()?) {
        ("ld", operand) => MatrixAction::Load(Operand::from_name(operand)?),
        ("st", "c") => MatrixAction::Store,
        ("mma", types) if factor == F16 => {
            let (result, addend) = types.split_at_checked(3)?;
            sum = Element::from_name(result)?;
            MatrixAction::Multiply { addend: Element::from_name(addend)?, logic: None }
        }
        ("mma", variant) => MatrixAction::Multiply { addend: sum, logic: Logic::from_name(variant) },
        _ => return None,
    };
    Some(Row::fixed(Spelling::Cuda, Builtin::Matrix(Matrix { action, shape, factor, sum }), "v."))
}
