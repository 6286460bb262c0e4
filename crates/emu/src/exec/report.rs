//! Words the reports: what happened, where in the source, in which thread, and to which memory.

use ptx::Space;

use super::region::Request;
use super::{Context, Deed, coordinates, shared};
use crate::check::races::{Conflict, Lack, Manner, Stamp};
use crate::fault::{Fault, FaultKind, Outcome, bytes, demangled, placement, verb};
use crate::memory::window;
use crate::registers::{Mask, first_lane};

const MAX_CALLERS_SHOWN: usize = 12;

fn triple([x, y, z]: [u32; 3]) -> String {
    format!("({x},{y},{z})")
}

impl Context<'_> {
    /// A fault of the first lane in `mask` at the current instruction.
    #[cold]
    pub fn fault(&self, kind: FaultKind, mask: Mask, message: &str) -> Box<Fault> {
        let (site, kernel) = (&self.op.info.site, demangled(self.grid.launch.kernel.name()));
        // A report starts with the user's line.
        let (positions, are_libraries): (Vec<_>, Vec<_>) = site.positions().into_iter().unzip();
        let own = are_libraries.iter().position(|is_library| !is_library).unwrap_or(0);
        let inner = positions[..own].iter().map(|position| format!("within {position}"));
        let mut notes: Vec<_> = inner.chain(positions[own + 1..].iter().map(|at| format!("inlined at {at}"))).collect();
        let calls = self.frame.chain().filter_map(|frame| frame.caller.as_ref()).take(MAX_CALLERS_SHOWN);
        notes.extend(calls.map(|(caller, pc)| format!("called from {}", caller.code.ops[*pc].info.site)));
        let (thread, block) = (triple(self.thread_id(first_lane(mask))), triple(self.block.id));
        notes.push(format!("in kernel {kernel}, thread {thread} of block {block}"));
        notes.extend((!site.has_source_lines()).then(|| "build with -lineinfo to see source lines".to_owned()));
        Box::new(Fault { kind, headline: format!("{}: error: {message}", positions[own]), notes })
    }

    /// Says where an address lies with respect to the nearest allocation or variable.
    pub fn describe(&self, address: u64) -> String {
        let is_shared = window::of(address) == window::SHARED;
        let (offset, launch) = (address as u32 & if is_shared { shared::OFFSET_BITS } else { !0 }, self.grid.launch);
        let place = |start: u32, size: u32, object: &str| placement(offset.into(), start.into(), size.into(), object);
        match window::of(address) {
            window::SHARED if self.rank_of(address) >= self.cluster.shared.len() => {
                "outside the shared memory of the block and its cluster".to_owned()
            }
            window::SHARED if self.cluster.shared[self.rank_of(address)].has_ended => {
                format!("in the shared memory of the cluster's block {}, which has exited", self.rank_of(address))
            }
            window::SHARED => {
                let shared::Object { start, size, name } = shared::nearest(launch, offset);
                match name {
                    Some(name) => place(start, size, &format!("the shared variable `{}`", demangled(name))),
                    None if start == shared::RESERVED_START => place(start, size, "the reserved shared memory"),
                    None => place(start, size, "the dynamic shared memory"),
                }
            }
            window::LOCAL => match self.frame.local_at_or_below(offset) {
                Some((start, local)) => place(start, local.size, &format!("the local memory `{}`", local.name)),
                None => "before every local variable".to_owned(),
            },
            window::PARAMETERS => place(0, launch.parameters.len() as u32, "the kernel's parameters"),
            _ => self.device().memory.describe(address),
        }
    }

    #[cold]
    pub(super) fn bad_access(&mut self, address: u64, mask: Mask, request: Request) -> Box<Fault> {
        let memory = &self.device().memory;
        let is_constant = memory.at_or_below(address).is_some_and(|found| found.kind == crate::memory::Kind::Constant);
        let space = match window::of(address) {
            window::SHARED => "shared",
            window::LOCAL => "local",
            window::PARAMETERS => "parameter",
            _ if request.space == Some(Space::Const) || is_constant && request.space.is_none() => "constant",
            _ => "global",
        };
        let (kind, problem) = if self.region(address, request).is_some() {
            (FaultKind::MisalignedAddress, "misaligned")
        } else if self.region(address, Request { writes: false, space: None, ..request }).is_some() {
            (FaultKind::IllegalAddress, "illegal")
        } else if let Some(found) = memory.find(address).filter(|found| found.holds(address, request.size.into())) {
            (FaultKind::IllegalAddress, if found.is_mapping() { "no access for a" } else { "no peer access for a" })
        } else if memory.find(address).is_some()
            && memory.resolve(address, request.size.into()).is_ok_and(|it| it.is_some())
        {
            (FaultKind::Unsupported, "the CPU run does not support crossing the end of a mapping, in a")
        } else if memory.is_freed(address) {
            (FaultKind::IllegalAddress, "use after free:")
        } else {
            (FaultKind::IllegalAddress, "out-of-bounds")
        };
        let (verb, size) = (verb(request.writes), bytes(request.size.into()));
        self.fault(kind, mask, &format!("{problem} {verb} of {size} in {space} memory"))
            .note(format!("the address {address:#x} is {}", self.describe(address)))
    }

    fn whose(&self, stamp: Stamp) -> String {
        let (grid, size) = (self.grid, self.grid.cluster_size() as u32);
        let cluster = coordinates((stamp.block() / size).into(), grid.clusters);
        let block = triple(grid.block_id(cluster, (stamp.block() % size) as usize));
        let site = grid.launch.kernel.program.site(stamp.operation());
        match stamp.manner() {
            Manner::Tracked | Manner::Matrix => format!("by block {block} at {site}"),
            _ => {
                let thread = triple(coordinates(stamp.thread_in_block().into(), grid.launch.block));
                format!("by thread {thread} of block {block} at {site}")
            }
        }
    }

    /// `address` is where the lane's access starts.
    #[cold]
    pub(super) fn race(&mut self, address: u64, conflict: &Conflict, deed: Deed) -> Outcome {
        let other = conflict.earlier;
        let is_fresh = conflict.lacks == Lack::ReadersFence && self.op.info.is_uncached;
        let order = self.cluster.order.as_ref().filter(|_| window::of(address) != window::SHARED);
        let is_over = order.is_some_and(|order| order.may_overwrite(self.block.rank, other, &self.grid.flags));
        if is_fresh || is_over || self.is_silenced(FaultKind::Race, Some(other.operation())) {
            return Ok(());
        }
        let space = if window::of(address) == window::SHARED { "shared" } else { "global" };
        let (earlier, later) = (verb(other.writes()), verb(deed.writes));
        let message = if conflict.lacks == Lack::ReadersFence {
            "missing fence: this read may be stale, since no fence follows the look at the writer's flag".to_owned()
        } else if conflict.lacks == Lack::ProxyFence {
            "missing fence: no `fence.proxy.async` lies between a write and this asynchronous read".to_owned()
        } else if other.manner().engine() != 0 {
            format!("missing wait: no wait orders this {later} of {space} memory after an asynchronous {earlier}")
        } else if other.manner().is_strong() && deed.manner.is_strong() {
            format!("race on {space} memory: the scope of this {later} or of another thread's {earlier} is too narrow")
        } else {
            format!("race on {space} memory: no synchronisation orders this {later} and another thread's {earlier}")
        };
        Err(self
            .fault(FaultKind::Race, 1 << conflict.lane, &message)
            .note(format!("the other {earlier} is {}", self.whose(other)))
            .note(format!("the memory is {}", self.describe(address + conflict.offset))))
    }

    #[cold]
    pub(super) fn left_behind(&mut self, visitor: Stamp) -> Outcome {
        if self.is_silenced(FaultKind::Race, Some(visitor.operation())) {
            return Ok(());
        }
        let message = match visitor.manner() {
            Manner::Tracked => "missing wait: a block exits while a copy may still be writing its shared memory",
            _ => "race: a block exits while another may still use its shared memory",
        };
        let fault = self.fault(FaultKind::Race, 1, message);
        Err(fault.note(format!("the {} is {}", verb(visitor.writes()), self.whose(visitor))))
    }
}
