//! The descriptor of a tensor in global memory. NVIDIA's encoding is opaque, so this is the emulator's own.

use ptx::Type;

/// The arguments of `cuTensorMapEncodeTiled`, with the numbers of its enumerations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TensorMap {
    pub address: u64,
    pub element: u8,
    pub rank: u8,
    pub sizes: [u64; 5],
    /// In bytes, of each dimension after the first.
    pub strides: [u64; 4],
    pub box_sizes: [u32; 5],
    pub steps: [u32; 5],
    pub interleave: u8,
    pub swizzle: u8,
    pub fills_nan: bool,
}

const MAGIC: [u8; 3] = *b"TMA";

impl TensorMap {
    pub const BYTES: usize = 128;

    pub fn encode(&self) -> [u8; Self::BYTES] {
        let mut bytes = MAGIC.to_vec();
        bytes.extend([self.element, self.rank, self.interleave, self.swizzle, self.fills_nan.into()]);
        bytes.extend([self.address].iter().chain(&self.sizes).chain(&self.strides).flat_map(|n| n.to_le_bytes()));
        bytes.extend(self.box_sizes.iter().chain(&self.steps).flat_map(|n| n.to_le_bytes()));
        bytes.try_into().expect("the fields fill it")
    }

    pub fn decode(bytes: &[u8; Self::BYTES]) -> Option<TensorMap> {
        let &[element, rank, interleave, swizzle, fills_nan] = bytes.strip_prefix(&MAGIC)?.first_chunk()?;
        let (wide, narrow) = (bytes[8..].as_chunks().0, bytes[88..].as_chunks().0);
        Some(TensorMap {
            address: u64::from_le_bytes(wide[0]),
            element,
            rank,
            sizes: std::array::from_fn(|index| u64::from_le_bytes(wide[1 + index])),
            strides: std::array::from_fn(|index| u64::from_le_bytes(wide[6 + index])),
            box_sizes: std::array::from_fn(|index| u32::from_le_bytes(narrow[index])),
            steps: std::array::from_fn(|index| u32::from_le_bytes(narrow[5 + index])),
            interleave,
            swizzle,
            fills_nan: fills_nan != 0,
        })
    }

    pub(crate) fn element_type(&self) -> Option<Type> {
        use Type::*;
        [U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, F32, Tf32, Tf32].get(usize::from(self.element)).copied()
    }
}
