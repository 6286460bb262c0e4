//! Finds a loop's streams, the loads that can go first, and what has to be tested for that.

use crate::Context;
use crate::analysis::cost::cost_of_blocks;
use crate::analysis::origins::{Footprint, Origins, Place, Touch};
use crate::editor::{Editor, Mode, sweep_with};
use crate::loops::affine::{Affine, Step};
use crate::loops::groups::{Course, only_counter};
use crate::loops::{Nest, Shape};
use base::HashMap;
use ir::{Body, Effects, Op, Space, Unroll, Value};
use std::ops::Range;

const COSTLIEST_LOOP: u32 = 128;
/// For all of a group's iterations: the cost, and the registers that wait for loads.
const COSTLIEST_GROUP: u32 = 288;
const MOST_WORDS: u64 = 32;
const MOST_STREAMS: usize = 8;
const MOST_PAIRS: usize = 8;

pub struct Access {
    pub value: Value,
    /// Among the loop's instructions.
    pub position: usize,
    pub offset: i64,
    size: i64,
    pub is_store: bool,
    /// Every iteration makes it.
    is_certain: bool,
    /// A load that the group starts with.
    pub is_early: bool,
}

/// The accesses at constant offsets from an address that moves steadily.
pub struct Stream {
    base: Value,
    pub address: Affine,
    pub step: Option<Step>,
    pub accesses: Vec<Access>,
    /// The alignment that a group's bytes are tested for.
    pub width: Option<u64>,
}

pub struct Plan {
    pub course: Course,
    pub factor: u32,
    pub streams: Vec<Stream>,
    /// Streams whose early loads must stay clear of the second's stores. The two may be one.
    pub pairs: Vec<(usize, usize)>,
}

impl Access {
    fn bytes(&self) -> Range<i64> {
        self.offset..self.offset + self.size
    }
}

impl Stream {
    pub fn constant_step(&self) -> Option<i64> {
        self.step.filter(|(_, factor)| factor.is_none()).map(|(bytes, _)| bytes)
    }

    pub fn is_fixed(&self) -> bool {
        self.constant_step() == Some(0)
    }

    /// The bytes that these accesses span in one iteration.
    pub fn extent(&self, is_wanted: impl Fn(&Access) -> bool) -> Range<i64> {
        let wanted = self.accesses.iter().filter(|access| is_wanted(access)).map(Access::bytes);
        wanted.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
    }

    /// The offset of a group's lowest byte.
    pub fn lowest(&self, factor: u32) -> i64 {
        self.extent(|_| true).start + self.constant_step().unwrap_or(0).min(0) * i64::from(factor - 1)
    }

    /// The size of the step, if these accesses cover it without a gap, and none reaches beyond it.
    fn dense_step(&self, is_wanted: impl Fn(&Access) -> bool) -> Option<u64> {
        let (all, step) = (self.extent(|_| true), self.constant_step()?.abs());
        let is_covered =
            |byte: i64| self.accesses.iter().any(|access| is_wanted(access) && access.bytes().contains(&byte));
        let are_narrow = self.accesses.iter().all(|access| access.size < 16);
        (step == all.end - all.start && step <= 64 && are_narrow && all.clone().all(is_covered)).then_some(step as u64)
    }
}

pub fn all<'a>(context: Context, body: &mut Body, nest: &'a Nest) -> Vec<(Shape<'a>, Plan)> {
    let candidate = |shape: Shape<'a>| Some((shape.id, (shape, course(context, body, shape)?)));
    let candidates: HashMap<_, _> = nest.shapes(body).into_iter().filter_map(candidate).collect();
    if candidates.is_empty() {
        return Vec::new();
    }
    let (origins, mut addresses) = (Origins::new(context, body), HashMap::default());
    sweep_with(context, body, &nest.dominators, Mode::Literal, &mut |editor: &mut Editor, value: Value| {
        let Some(&(shape, _)) = nest.loops.innermost(editor.block).and_then(|id| candidates.get(&id)) else { return };
        let Some(place) = streamed_place(editor.body, value) else { return };
        addresses.extend(Affine::of(editor, shape, place.base, true).map(|address| ((shape.id, place.base), address)));
    });
    let plan = |shape: Shape<'a>| {
        let streams = streams(body, shape, &mut |base| addresses.remove(&(shape.id, base)));
        Some((shape, plan(context, body, shape, &origins, candidates.get(&shape.id)?.1, streams)?))
    };
    nest.shapes(body).into_iter().filter(|shape| candidates.contains_key(&shape.id)).filter_map(plan).collect()
}

fn streamed_place(body: &Body, value: Value) -> Option<Place> {
    let is_plain = matches!(body[value].op, Op::Load(_) | Op::Store(_));
    let place = is_plain.then(|| Place::of(body, value))??;
    (matches!(place.space, Space::Global | Space::Generic) && place.offset.unsigned_abs() < 1 << 31).then_some(place)
}

fn course(context: Context, body: &Body, shape: Shape) -> Option<Course> {
    let is_open = shape.is_innermost() && matches!(body[shape.header].unroll, Unroll::Auto | Unroll::Full);
    let is_ordered = |op: Op| matches!(op, Op::Asm(..) | Op::Call(..)) && op.effects().intersects(Effects::VOLATILE);
    let is_suited = is_open
        && shape.insts(body).any(|value| streamed_place(body, value).is_some())
        && cost_of_blocks(context.module, body, shape.blocks) <= COSTLIEST_LOOP
        && !shape.insts(body).any(|value| is_ordered(body[value].op));
    Course::of(body, shape, is_suited.then(|| only_counter(body, shape))??)
}

fn streams(body: &Body, shape: Shape, address_of: &mut dyn FnMut(Value) -> Option<Affine>) -> Vec<Stream> {
    let mut streams: Vec<Stream> = Vec::new();
    for (position, value) in shape.insts(body).enumerate() {
        let Some(Place { base, offset, size: Some(size), .. }) = streamed_place(body, value) else { continue };
        streams.extend(address_of(base).map(|address| {
            let step = address.step(body).filter(|(bytes, _)| bytes.unsigned_abs() < 1 << 31);
            Stream { base, address, step, accesses: Vec::new(), width: None }
        }));
        let is_store = matches!(body[value].op, Op::Store(_));
        let is_certain = shape.nest.dominators.dominates(shape.nest.homes[value], shape.latch);
        let access = Access { value, position, offset, size: size as i64, is_store, is_certain, is_early: false };
        if let Some(stream) = streams.iter_mut().find(|stream| stream.base == base) {
            stream.accesses.push(access);
        }
    }
    streams
}

fn plan(
    context: Context,
    body: &Body,
    shape: Shape,
    origins: &Origins,
    course: Course,
    mut streams: Vec<Stream>,
) -> Option<Plan> {
    let writes: Vec<(Value, Touch)> =
        shape.insts(body).filter_map(|value| Some((value, origins.write_of(body, value)?))).collect();
    let mut pairs = Vec::new();
    for own in 0..streams.len() {
        for index in 0..streams[own].accesses.len() {
            let load = &streams[own].accesses[index];
            let Some(place) = Place::read_by(body, load.value).filter(|_| load.is_certain) else { continue };
            let is_invariant = matches!(body[load.value].op, Op::Load(access) if access.invariant);
            let threats = if is_invariant { &[] } else { &writes[..] };
            if let Some(others) = threatening(&streams, own, load, &origins.footprint(body, place), threats) {
                pairs.extend(others.into_iter().map(|other| (own, other)));
                streams[own].accesses[index].is_early = true;
            }
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    let is_straight = shape.blocks.len() == 1;
    let dense = |stream: &Stream| {
        let of_stores = || stream.dense_step(|access| access.is_store && is_straight);
        stream.dense_step(|access| access.is_early).or_else(of_stores).filter(|_| may_run_long(body, shape, course))
    };
    let steps: Vec<Option<u64>> = streams.iter().map(dense).collect();
    let early = || streams.iter().filter(|stream| !stream.is_fixed()).flat_map(|stream| &stream.accesses);
    let bytes: u64 = early().filter(|access| access.is_early).map(|access| access.size.max(2) as u64).sum();
    let cost = cost_of_blocks(context.module, body, shape.blocks);
    let fits = |factor: u32| factor * cost <= COSTLIEST_GROUP && u64::from(factor) * bytes <= 4 * MOST_WORDS;
    let widest = steps.iter().flatten().map(|step| 16 >> step.trailing_zeros().min(4)).max();
    let is_streamed =
        |value: Value| streams.iter().flat_map(|stream| &stream.accesses).any(|access| access.value == value);
    let has_gathers = shape.insts(body).any(|value| streamed_place(body, value).is_some() && !is_streamed(value));
    let wanted = match widest {
        // A load that waits for another is the mark of a sparse row, and those are short.
        Some(factor) if cost <= 16 => factor.max(if has_gathers { 8 } else { 16 }),
        Some(factor) => factor.max(2),
        None if pairs.is_empty() => return None,
        None => 4,
    };
    let factor = [16, 8, 4, 2].into_iter().find(|&factor| factor <= wanted && fits(factor))?;
    for (stream, step) in streams.iter_mut().zip(steps) {
        let width = step.map(|step| 1 << (step * u64::from(factor)).trailing_zeros().min(4));
        stream.width = width.filter(|&width| stream.accesses.iter().all(|access| (access.size as u64) < width));
    }
    let gains = !pairs.is_empty() || streams.iter().any(|stream| stream.width.is_some());
    let has_room = course.counter.trips(body).is_none_or(|trips| trips >= factor.into());
    (gains && has_room && streams.len() <= MOST_STREAMS && pairs.len() <= MOST_PAIRS).then_some(Plan {
        course,
        factor,
        streams,
        pairs,
    })
}

/// The streams to test a load against, or `None` if it must wait for some write.
fn threatening(
    streams: &[Stream],
    own: usize,
    load: &Access,
    footprint: &Footprint,
    writes: &[(Value, Touch)],
) -> Option<Vec<usize>> {
    let mut others = Vec::new();
    for (value, touch) in writes {
        match touch {
            Touch::Only(written) if !written.may_share_object(footprint) => continue,
            Touch::Only(_) => {}
            Touch::Exposed(_) => return None,
        }
        let (other, store) = streams
            .iter()
            .enumerate()
            .find_map(|(index, stream)| Some((index, stream.accesses.iter().find(|access| access.value == *value)?)))?;
        let step = streams[own].constant_step();
        // Whether the load reads what was stored so many iterations before.
        let reads_stored = |distance: i64| {
            let start = load.offset + distance * step.unwrap_or(0);
            start < store.bytes().end && store.offset < start + load.size
        };
        let distances = i64::from(store.position > load.position)..if step.is_some() { 16 } else { 1 };
        if other == own && distances.into_iter().any(reads_stored) {
            return None;
        }
        others.extend((other != own || step.is_none()).then_some(other));
    }
    Some(others)
}

/// An inner loop is mostly over a filter's taps or a point's coordinates, and would only pay for the tests. A loop
/// over the grid does not make it one.
fn may_run_long(body: &Body, shape: Shape, course: Course) -> bool {
    const LONG: u64 = 32;
    let is_over_grid = |id| {
        only_counter(body, shape.nest.shape(body, id)).is_some_and(|counter| body.as_const(counter.step).is_none())
    };
    match course.counter.trips(body) {
        Some(trips) => trips >= LONG,
        None => shape.nest.loops.around(shape.header).skip(1).all(is_over_grid),
    }
}
