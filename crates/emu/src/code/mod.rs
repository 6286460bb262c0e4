//! Functions in the form that runs: each instruction is decoded once, into closures over whole rows of lanes.

mod decoder;
mod frame;
mod fuse;
mod operands;
mod order;
mod peeks;
mod steering;

use std::sync::Arc;

use ptx::{Body, File, Location};
use smallvec::SmallVec;

use crate::exec::Context;
use crate::fault::{Fault, Outcome};
use crate::program::{Linked, Routine};
use crate::registers::{Dst, Mask, Regs, Row, Src};
use crate::simd::true_lanes;
pub use decoder::{Decoded, Decoder, Undecodable};
pub use frame::{CARRY, Frame, Home, LOCAL_BASE, LOCAL_GAP, Local, RANK_TAG};
pub use operands::{Address, Addresses, Output, split_offset};

/// Computes registers from registers.
pub type Pure = Box<dyn Fn(Regs, Mask) + Send + Sync>;
/// Touches memory or other state, and may fault.
pub type Effect = Box<dyn Fn(&mut Context, Mask) -> Outcome + Send + Sync>;
/// Computes the results of some lanes from the value that each member of a warp operation brought.
pub type Exchange = Box<dyn Fn(Regs, Mask, &Brought) + Send + Sync>;

pub struct Brought {
    pub value: [Row; 2],
    /// For each lane, the lanes that take part with it.
    pub members: Row,
    /// The bits to flip in what is picked from any other lane.
    pub absent: u32,
}

pub struct Code {
    pub source: &'static ptx::Function<'static>,
    pub ops: Vec<Op>,
    /// The size of a frame of registers.
    pub rows: usize,
    /// The first row and the number of rows of each result, then of each parameter.
    pub formals: Vec<(Dst, u32)>,
    pub locals: Vec<Local>,
    pub local_bytes: u32,
    pub local_align: u32,
    /// Of its `.local` variables alone.
    pub declared_bytes: u64,
    pub uses_rank: bool,
    /// Of a function that polls in a loop.
    pub steering: Option<steering::Steering>,
    pub shared: Vec<&'static ptx::Variable<'static>>,
    pub callees: Vec<usize>,
    pub loops: bool,
    /// Whether it reads a clock, or global memory that something else may be writing.
    pub polls: bool,
    pub uses_heap: bool,
    pub prints: bool,
}

pub struct Op {
    pub guard: Option<Guard>,
    pub action: Action,
    pub info: Box<OpInfo>,
}

impl Op {
    /// The lanes that the guard lets through.
    #[inline(always)]
    pub fn guarded_lanes(&self, regs: Regs) -> Mask {
        self.guard.map_or(!0, |guard| true_lanes(&regs.row(guard.predicate.into())) ^ guard.inverted)
    }
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub predicate: Dst,
    /// All ones for `@!p`.
    pub inverted: Mask,
}

pub enum Action {
    Pure(Pure),
    Effect(Effect),
    Jump(usize),
    Switch(Box<(Src, Vec<usize>)>),
    Call(Box<Call>),
    Return,
    Exit,
    Barrier(Box<Barrier>),
    Collective(Box<Collective>),
    ClusterWait,
}

pub struct Call {
    pub callee: Callee,
    /// The rows of each argument and each result.
    pub arguments: Vec<Vec<Src>>,
    pub results: Vec<Vec<Dst>>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Direct(usize),
    Indirect(Src),
}

pub struct Barrier {
    /// Without one, it is the warpgroup's.
    pub id: Option<Src>,
    /// The number of threads, if not all.
    pub count: Option<Src>,
    pub waits: bool,
    /// Whether all threads must come to this very instruction.
    pub aligned: bool,
    pub reduction: Option<(Reduction, Dst, Src)>,
}

#[derive(Clone, Copy)]
pub enum Reduction {
    Count,
    All,
    Any,
}

/// An operation for which lanes of a warp wait for each other.
pub struct Collective {
    /// Lanes meet only in operations of the same name, which need not be the same instruction.
    pub name: &'static str,
    /// The mask of lanes to wait for; without one, the active lanes.
    pub members: Option<Src>,
    pub value: [Src; 2],
    pub exchange: Option<Exchange>,
    /// Whether a lane chooses whose value it gets.
    pub picks_lanes: bool,
    /// Whether the race check takes it for a barrier of its lanes.
    pub orders: bool,
}

/// What only the checks and the reports need to know about an operation.
pub struct OpInfo {
    pub site: Site,
    /// Unique in the program.
    pub number: u32,
    pub reads: SmallVec<[Dst; 4]>,
    pub writes: SmallVec<[Dst; 2]>,
    pub flow: Flow,
    /// Whether it is a load that an atomic operation follows.
    pub peeks: bool,
    /// Whether it is the load or the swap of a loop that sets some bits of a word, whatever the others are.
    pub sets_bits: bool,
    /// Whether it asks not to be served by the multiprocessor's own cache.
    pub is_uncached: bool,
    pub is_atomic: bool,
    /// Whether its result may decide what the thread does, beyond how long it waits.
    pub steers: bool,
}

/// What a pure operation makes of uninitialised bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// It only moves or masks them, as copying padding or setting a bit-field does.
    Moves,
    Computes,
    /// It compares them, so its result is in doubt even where two trials agree.
    Compares,
    /// Likewise, since a NaN survives a factor of zero.
    Multiplies,
}

/// Where an instruction came from. It may outlive its program.
#[derive(Clone)]
pub struct Site {
    lines: Arc<Lines>,
    location: Option<u32>,
    ptx_line: u32,
}

struct Lines {
    files: Vec<File>,
    locations: Vec<Location>,
}

impl Site {
    /// `file:line` of the instruction, then of each call that it was inlined into, and whether that is a library's.
    pub fn positions(&self) -> Vec<(String, bool)> {
        let at = |index: usize| self.lines.locations[index];
        let chain = std::iter::successors(self.location.map(|index| at(index as usize)), |at_| at_.inlined_at.map(at));
        let name = |location: Location| {
            let file = self.lines.files.iter().find(|file| file.number == location.file)?;
            (location.line != 0).then(|| (format!("{}:{}", file.path, location.line), is_library(file)))
        };
        let mut positions: Vec<_> = chain.filter_map(name).collect();
        positions.dedup();
        if positions.is_empty() {
            positions.push((format!("PTX line {}", self.ptx_line), false));
        }
        positions
    }

    /// The innermost position that is not a library's.
    pub fn own_position(&self) -> String {
        let mut positions = self.positions();
        positions.swap_remove(positions.iter().position(|(_, is_library)| !is_library).unwrap_or(0)).0
    }

    pub fn has_source_lines(&self) -> bool {
        !self.lines.files.is_empty()
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let positions: Vec<_> = self.positions().into_iter().map(|(position, _)| position).collect();
        out.write_str(&positions.join(", inlined at "))
    }
}

/// nvcc's PTX does not say which files are system headers, so there only the toolkit's are known.
fn is_library(file: &File) -> bool {
    file.is_system || std::path::Path::new(&file.path).ancestors().any(|folder| folder.join("cuda_runtime.h").is_file())
}

pub fn decode(program: &'static Linked, routine: &Routine) -> Outcome<Code> {
    let mut body: Body<'static> = routine.source.parse_body().map_err(Fault::unreadable)?;
    if !program.modules[routine.module].is_for_debugging {
        fuse::products_and_sums(&mut body);
    }
    order::for_reconvergence(&mut body.instructions);
    let frame = Frame::lay_out(program, routine, &body)?;
    let locations = std::mem::take(&mut body.locations);
    let lines = Arc::new(Lines { files: program.modules[routine.module].files.clone(), locations });
    let mut function = decoder::Function::new(program, routine, &body, frame, lines);
    function.copy_addressed_parameters()?;
    let starts: Vec<usize> = body.instructions.iter().map(|instruction| function.add(instruction)).collect();
    Ok(function.finish(&starts))
}
