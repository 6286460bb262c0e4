//! The descriptor of a tensor in global memory. NVIDIA's encoding is opaque, so this is the emulator's own.

use ptx::Type;

/// The arguments of `cuTensorMapEncodeTiled` or `cuTensorMapEncodeIm2col`, with the numbers of their enumerations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TensorMap {
    pub address: u64,
    pub element: u8,
    pub rank: u8,
    pub sizes: [u64; 5],
    /// In bytes, of each dimension after the first.
    pub strides: [u64; 4],
    /// For im2col, the channels of a pixel and then the pixels of a column.
    pub box_sizes: [u32; 5],
    pub steps: [u32; 5],
    pub interleave: u8,
    pub swizzle: u8,
    pub fills_nan: bool,
    /// Only an im2col map has them: how far its bounding box's lower and upper corners lie from the tensor's.
    pub corners: Option<[[i32; 3]; 2]>,
}

const MAGIC: [u8; 3] = *b"TMA";

impl TensorMap {
    pub const BYTES: usize = 128;

    pub fn encode(&self) -> [u8; Self::BYTES] {
        let mut bytes = MAGIC.to_vec();
        bytes.extend([self.element, self.rank, self.interleave, self.swizzle, self.fills_nan.into()]);
        bytes.extend([self.address].iter().chain(&self.sizes).chain(&self.strides).flat_map(|n| n.to_le_bytes()));
        let corners = self.corners.unwrap_or_default().into_iter().flatten().map(|n| n as u16);
        let narrow = self.box_sizes.into_iter().chain(self.steps).map(|n| n as u16).chain(corners);
        bytes.extend(narrow.chain([self.corners.is_some().into(), 0, 0, 0]).flat_map(u16::to_le_bytes));
        bytes.try_into().expect("the fields fill it")
    }

    pub fn decode(bytes: &[u8; Self::BYTES]) -> Option<TensorMap> {
        let &[element, rank, interleave, swizzle, fills_nan] = bytes.strip_prefix(&MAGIC)?.first_chunk()?;
        let (wide, narrow) = (bytes[8..].as_chunks().0, bytes[88..].as_chunks().0);
        let half = |index: usize| u16::from_le_bytes(narrow[index]);
        Some(TensorMap {
            address: u64::from_le_bytes(wide[0]),
            element,
            rank,
            sizes: std::array::from_fn(|index| u64::from_le_bytes(wide[1 + index])),
            strides: std::array::from_fn(|index| u64::from_le_bytes(wide[6 + index])),
            box_sizes: std::array::from_fn(|index| half(index).into()),
            steps: std::array::from_fn(|index| half(5 + index).into()),
            interleave,
            swizzle,
            fills_nan: fills_nan != 0,
            corners: (half(16) != 0).then(|| [10, 13].map(|at| [0, 1, 2].map(|axis| (half(at + axis) as i16).into()))),
        })
    }

    /// The dimensions of an image share 16 bits for each corner, and for a copy's offsets.
    pub fn corner_bits(&self) -> u32 {
        16 / u32::from(self.rank.saturating_sub(2).max(1))
    }

    pub(crate) fn element_type(&self) -> Option<Type> {
        use Type::*;
        [U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, F32, Tf32, Tf32].get(usize::from(self.element)).copied()
    }
}
