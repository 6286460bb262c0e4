//! Copies and fills in one, two and three dimensions.

use std::sync::Arc;

use emu::memory::Kind;

use crate::context::{self, Context};
use crate::error::{Error, Status, require};
use crate::machine::Call;
use crate::memory::Pointer;
use crate::origin::Origin;
use crate::work::Action;
use crate::{array, capture, graph, memory, stream, virtual_memory};

/// The numbers of `cudaMemcpyKind`.
pub const HOST_TO_DEVICE: i32 = 1;
pub const DEVICE_TO_HOST: i32 = 2;
pub const DEVICE_TO_DEVICE: i32 = 3;
pub const INFERRED: i32 = 4;

/// One end of a copy as the program gave it: an array, or else rows at an address. Widths are in bytes.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub array: u64,
    pub address: u64,
    pub pitch: usize,
    /// The rows from one slice to the next.
    pub height: usize,
    pub position: [usize; 3],
}

/// Rows of bytes in memory.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub start: u64,
    pub pitch: usize,
    height: usize,
    /// None for pageable memory.
    pub kind: Option<Kind>,
}

#[derive(Clone)]
pub struct Copy {
    pub to: Side,
    pub from: Side,
    pub size: [usize; 3],
    pub direction: i32,
    pub(crate) rows: [Rows; 2],
    pub(crate) origin: Origin,
    /// Holds pageable bytes that the program was free to reuse before their turn came.
    staged: Vec<u8>,
}

pub struct Fill {
    pub value: u32,
    /// The bytes of the value that count.
    pub element: usize,
    /// The width is in bytes.
    pub size: [usize; 3],
    pub(crate) rows: Rows,
    pub(crate) origin: Origin,
}

impl Side {
    pub fn at(address: u64) -> Side {
        Side { address, ..Side::default() }
    }

    pub fn pitched(address: u64, pitch: usize) -> Side {
        Side { address, pitch, ..Side::default() }
    }

    pub fn in_array(array: u64, x: usize, y: usize) -> Side {
        Side { array, position: [x, y, 0], ..Side::default() }
    }

    /// `is_for_graph` admits a graph's memory that is not allocated now.
    fn rows(mut self, call: Call, size: [usize; 3], is_for_graph: bool) -> Status<Rows> {
        let mut depth = usize::MAX;
        if self.array != 0 {
            require(self.address == 0, Error::InvalidValue)?;
            let image = array::get(call, self.array)?.image;
            (self.address, self.pitch, self.height, depth) = (image.start, image.pitch, image.size[1], image.size[2]);
        }
        let end = [0, 1, 2].map(|axis| self.position[axis].saturating_add(size[axis]));
        let or_end = |given, axis: usize| if given == 0 { end[axis] } else { given };
        let (pitch, height) = (or_end(self.pitch, 0), or_end(self.height, 1));
        require(self.address != 0 && end[0] <= pitch && end[1] <= height && end[2] <= depth, Error::InvalidValue)?;
        let mut rows = Rows { start: self.address, pitch, height, kind: None };
        rows.start = rows.address(self.position);
        let (start, length) = (rows.start, rows.extent(size));
        let planned = || graph::memory::planned(call, start).filter(|_| is_for_graph);
        let end = |it: &Pointer| {
            if it.is_mapping { virtual_memory::usable_end(call.machine, start) } else { it.start + it.size }
        };
        let found = memory::pointer(call, start).map(|it| (end(&it), it.kind));
        match found.or_else(|| planned().map(|end| (end, Kind::Device))) {
            Some((end, kind)) => {
                require(length <= end - start, Error::InvalidValue).map(|()| rows.kind = Some(kind))?
            }
            None if call.machine.memory().resolve(start, length).is_ok() => {}
            // It is reported when its turn comes.
            None if call.state().pools.has_freed(start) => rows.kind = Some(Kind::Device),
            None => return Err(Error::InvalidValue),
        }
        Ok(rows)
    }
}

impl Rows {
    fn address(self, [x, y, z]: [usize; 3]) -> u64 {
        let offset = z.saturating_mul(self.height).saturating_add(y).saturating_mul(self.pitch).saturating_add(x);
        self.start.saturating_add(offset as u64)
    }

    /// From the first byte to the last.
    pub fn extent(self, [width, height, depth]: [usize; 3]) -> u64 {
        self.address([width, height - 1, depth - 1]) - self.start
    }

    pub fn is_on_device(self) -> bool {
        self.kind.is_some_and(|kind| !kind.is_host_visible())
    }
}

/// The start of each row on every side and its length, or one row if the rows of all sides are contiguous.
pub(crate) fn each_row<const N: usize>(sides: [Rows; N], size: [usize; 3]) -> impl Iterator<Item = ([u64; N], u64)> {
    let [width, height, depth] = size;
    let is_contiguous = sides.iter().all(|side| side.pitch == width && (depth == 1 || side.height == height));
    let [width, height, depth] = if is_contiguous { [width * height * depth, 1, 1] } else { size };
    let positions = (0..depth).flat_map(move |z| (0..height).map(move |y| [0, y, z]));
    positions.map(move |position| (sides.map(|side| side.address(position)), width as u64))
}

/// When a transfer happens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// In the default stream, as a call without `Async` in its name does it.
    Now,
    InStream(u64),
}

impl When {
    fn stream(self) -> u64 {
        if let When::InStream(stream) = self { stream } else { 0 }
    }
}

impl Copy {
    fn new(call: Call, [to, from]: [Side; 2], size: [usize; 3], direction: i32, is_for_graph: bool) -> Status<Copy> {
        require((0..=INFERRED).contains(&direction), Error::InvalidMemcpyDirection)?;
        require(!size.contains(&0), Error::InvalidValue)?;
        let is_claimed = [HOST_TO_DEVICE, DEVICE_TO_HOST].map(|it| direction == it || direction == DEVICE_TO_DEVICE);
        let suits = |(side, is_claimed): (&Side, bool)| side.array == 0 || is_claimed || direction == INFERRED;
        require([&to, &from].into_iter().zip(is_claimed).all(suits), Error::InvalidMemcpyDirection)?;
        let rows = [to.rows(call, size, is_for_graph)?, from.rows(call, size, is_for_graph)?];
        require((0..2).all(|side| !is_claimed[side] || rows[side].kind.is_some()), Error::InvalidValue)?;
        Ok(Copy { to, from, size, direction, rows, origin: Origin::of(call), staged: Vec::new() })
    }

    fn stage(&mut self) {
        for ([start], length) in each_row([self.rows[1]], self.size) {
            // SAFETY: the program vouches for its pageable memory.
            self.staged.extend_from_slice(unsafe { std::slice::from_raw_parts(start as *const u8, length as usize) });
        }
        self.rows[1] =
            Rows { start: self.staged.as_ptr() as u64, pitch: self.size[0], height: self.size[1], kind: None };
    }
}

impl Fill {
    fn new(call: Call, side: Side, value: u32, element: usize, size: [usize; 3], is_for_graph: bool) -> Status<Fill> {
        require(matches!(element, 1 | 2 | 4) && !size.contains(&0), Error::InvalidValue)?;
        let (size, is_one_row) = ([size[0].saturating_mul(element), size[1], size[2]], size[1..] == [1, 1]);
        let side = if is_one_row { Side::at(side.address) } else { side };
        let is_aligned = (side.address as usize | side.pitch).is_multiple_of(element);
        require(is_aligned && (is_one_row || side.pitch > 0), Error::InvalidValue)?;
        let rows = side.rows(call, size, is_for_graph)?;
        require(rows.kind.is_some(), Error::InvalidValue)?;
        Ok(Fill { value, element, size, rows, origin: Origin::of(call) })
    }

    pub fn start_and_pitch(&self) -> (u64, usize) {
        (self.rows.start, self.rows.pitch)
    }
}

/// The sides are the target and the source.
pub fn copy_node(call: Call, sides: [Side; 2], size: [usize; 3], direction: i32) -> Status<Action> {
    Ok(Action::Copy(Arc::new(Copy::new(call, sides, size, direction, true)?)))
}

/// The width is in elements.
pub fn fill_node(call: Call, side: Side, value: u32, element: usize, size: [usize; 3]) -> Status<Action> {
    Ok(Action::Fill(Arc::new(Fill::new(call, side, value, element, size, true)?)))
}

/// The owners of both sides of a copy from one device to another. It follows all their work, and that follows it.
fn other_devices(call: Call, sides: [Rows; 2]) -> Vec<Arc<Context>> {
    let owner = |side: &Rows| context::named(call.machine, memory::pointer(call, side.start)?.context).ok();
    let owners: Vec<_> = sides.iter().filter(|side| side.is_on_device()).filter_map(owner).collect();
    if matches!(&owners[..], [to, from] if to.device != from.device) { owners } else { Vec::new() }
}

/// The host waits where CUDA promises that it does, and no more, so that a program which counts on more is reported.
pub fn copy(call: Call, sides: [Side; 2], size: [usize; 3], direction: i32, when: When) -> Status {
    let (stream, is_captured) = (when.stream(), capture::is_capturing(call, when.stream())?);
    if size.contains(&0) {
        return Ok(());
    } else if when == When::Now {
        capture::forbid_in_stream(call, stream)?;
    }
    let mut copy = Copy::new(call, sides, size, direction, is_captured)?;
    let [to, from] = copy.rows;
    let is_on_host = |side: Rows| matches!(side.kind, None | Some(Kind::Pinned | Kind::Registered));
    let peers = if when == When::Now && !is_captured { other_devices(call, copy.rows) } else { Vec::new() };
    peers.iter().try_for_each(|peer| stream::wait_for_context(call.machine, peer))?;
    let waits = match when {
        When::Now => !to.is_on_device() || !from.is_on_device() || !peers.is_empty(),
        When::InStream(_) => to.kind.is_none() || (is_on_host(to) && from.kind.is_none()),
    };
    if waits && !is_captured {
        return stream::submit_and_wait(call, stream, Action::Copy(Arc::new(copy)));
    }
    let borrows = from.kind.is_none() && !is_captured;
    let is_staged = borrows && !stream::is_idle(call, stream)?;
    if is_staged {
        copy.stage();
    }
    let end = stream::submit(call, stream, Action::Copy(Arc::new(copy)))?;
    end.filter(|_| borrows && !is_staged).inspect(|end| call.machine.schedule.block_until(std::slice::from_ref(end)));
    Ok(())
}

/// The width is in elements.
pub fn fill(call: Call, side: Side, value: u32, element: usize, size: [usize; 3], when: When) -> Status {
    let (stream, is_captured) = (when.stream(), capture::is_capturing(call, when.stream())?);
    if size.contains(&0) {
        return Ok(());
    }
    let fill = Fill::new(call, side, value, element, size, is_captured)?;
    if when == When::Now && !is_captured && !fill.rows.is_on_device() {
        return stream::submit_and_wait(call, stream, Action::Fill(Arc::new(fill)));
    }
    stream::submit(call, stream, Action::Fill(Arc::new(fill))).map(drop)
}
