//! Encoding tensor maps.

use device::{Error, Status, require, tensor_map};
use emu::TensorMap;

use crate::ffi::{In, Out};

type Encoded = [u8; TensorMap::BYTES];

fn leading<T: Copy + Default, const N: usize>(values: In<T>, count: u32) -> Status<[T; N]> {
    let given = values.all(count as usize)?;
    Ok(std::array::from_fn(|index| given.get(index).copied().unwrap_or_default()))
}

fn put(out: Out<Encoded>, map: TensorMap) -> Status {
    tensor_map::check(&map).and_then(|()| out.set(map.encode()))
}

/// What both kinds of map are given. The modes are the interleave, the swizzle, the promotion and the fill.
fn common(
    out: In<Encoded>,
    element: u32,
    rank: u32,
    address: u64,
    shape: (In<u64>, In<u64>, In<u32>),
    modes: [u32; 4],
) -> Status<TensorMap> {
    let small = |number: u32| u8::try_from(number).or(Err(Error::InvalidValue));
    let ((sizes, strides, steps), [interleave, swizzle, promotion, fill]) = (shape, modes);
    require((1..=5).contains(&rank) && promotion <= 3 && fill <= 1, Error::InvalidValue)?;
    require(out.address().is_multiple_of(64), Error::InvalidValue)?;
    Ok(TensorMap {
        address,
        element: small(element)?,
        rank: small(rank)?,
        sizes: leading(sizes, rank)?,
        strides: leading(strides, rank - 1)?,
        steps: leading(steps, rank)?,
        interleave: small(interleave)?,
        swizzle: small(swizzle)?,
        fills_nan: fill == 1,
        ..TensorMap::default()
    })
}

api! { ALL, call;
    fn cuTensorMapEncodeTiled @ 12000(
        out: In<Encoded>, element: u32, rank: u32, address: u64, sizes: In<u64>, strides: In<u64>, box_sizes: In<u32>,
        steps: In<u32>, interleave: u32, swizzle: u32, promotion: u32, fill: u32
    ) {
        let map = common(out, element, rank, address, (sizes, strides, steps), [interleave, swizzle, promotion, fill])?;
        put(out.as_out(), TensorMap { box_sizes: leading(box_sizes, rank)?, ..map })
    }
    fn cuTensorMapEncodeIm2col @ 12000(
        out: In<Encoded>, element: u32, rank: u32, address: u64, sizes: In<u64>, strides: In<u64>, lower: In<i32>,
        upper: In<i32>, channels: u32, pixels: u32, steps: In<u32>, interleave: u32, swizzle: u32, promotion: u32,
        fill: u32
    ) {
        let map = common(out, element, rank, address, (sizes, strides, steps), [interleave, swizzle, promotion, fill])?;
        let corners = Some([leading(lower, rank.saturating_sub(2))?, leading(upper, rank.saturating_sub(2))?]);
        put(out.as_out(), TensorMap { box_sizes: [channels, pixels, 0, 0, 0], corners, ..map })
    }
    fn cuTensorMapReplaceAddress @ 12000(map: In<Encoded>, address: u64) {
        put(map.as_out(), TensorMap { address, ..TensorMap::decode(&map.get()?).ok_or(Error::InvalidValue)? })
    }
}
