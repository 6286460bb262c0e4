//! Merges a block's accesses to neighbouring bytes into one of up to 16, where the alignment is known. A merged load
//! stands where its first part stood, and a merged store where its last did.

use crate::Context;
use crate::analysis::origins::{Origins, Place, Touch, strip_offsets};
use crate::editor::{Editor, Mode, sweep};
use base::{HashMap, HashSet};
use ir::{Access, Align, Args, Binary, Block, Body, Effects, Flags, Op, Space, Type, Value};

/// How many other accesses a part may be moved past.
const FARTHEST: usize = 256;

#[derive(Clone, Copy)]
struct Part {
    value: Value,
    ty: Type,
    place: Place,
    access: Access,
    /// Among the block's instructions with effects.
    position: usize,
}

struct Vector {
    /// By offset.
    parts: Vec<Part>,
    width: u64,
}

pub fn loads(context: Context, body: &mut Body) -> bool {
    run(context, body, false)
}

pub fn stores(context: Context, body: &mut Body) -> bool {
    run(context, body, true)
}

fn run(context: Context, body: &mut Body, stores: bool) -> bool {
    let (mut origins, mut vectors) = (None, HashMap::default());
    for block in body.live_blocks() {
        let (effects, mut parts) = parts_of(body, block, stores);
        let mut touches = None;
        let is_overaligned = |part: &Part| part.access.align.bytes() > part.ty.size();
        let group = |part: &Part| (part.place.base, part.access.space, part.access.invariant);
        parts.sort_by_key(|part| (group(part), part.place.offset));
        for parts in parts
            .chunk_by(|a, b| group(a) == group(b))
            .filter(|parts| parts.len() > 1 && parts.iter().any(is_overaligned))
        {
            let origins = &*origins.get_or_insert_with(|| Origins::new(context, body));
            let in_the_way =
                |&other: &Value| [origins.write_of(body, other), origins.read_of(body, other).filter(|_| stores)];
            let touches: &Vec<_> = touches.get_or_insert_with(|| effects.iter().map(in_the_way).collect());
            for vector in find_vectors(parts, stores, &|vector| can_merge(body, origins, touches, vector, stores)) {
                vectors.insert(anchor(&vector, stores).value, vector);
            }
        }
    }
    let moved: HashSet<Value> = vectors.values().flat_map(|vector| &vector.parts).map(|part| part.value).collect();
    if moved.is_empty() {
        return false;
    }
    sweep(context, body, Mode::Simplify, &mut |editor: &mut Editor, value: Value| match vectors.get(&value) {
        Some(vector) if stores => emit_store(editor, vector),
        Some(vector) => emit_load(editor, vector),
        // The operands of a removed store are needed at the anchor, so it leaves its block but keeps them.
        None if moved.contains(&value) => editor.body[value].op = Op::Removed,
        None => {}
    });
    true
}

fn parts_of(body: &Body, block: Block, stores: bool) -> (Vec<Value>, Vec<Part>) {
    let effects: Vec<Value> =
        body[block].insts.iter().copied().filter(|&value| body[value].op.effects() != Effects::NONE).collect();
    let part = |(position, &value): (usize, &Value)| {
        let (ty, place, access) = match (body[value].op, &body[value].args[..]) {
            (Op::Load(access), _) if !stores => (body[value].ty, Place::read_by(body, value)?, access),
            (Op::Store(access), &[_, stored]) if stores => (body[stored].ty, Place::written_by(body, value)?, access),
            _ => return None,
        };
        (access.space != Space::Param).then_some(Part { value, ty, place, access, position })
    };
    let parts = effects.iter().enumerate().filter_map(part).collect();
    (effects, parts)
}

fn anchor(vector: &Vector, stores: bool) -> Part {
    let by_position = |a: &Part, b: &Part| if (a.position < b.position) == stores { *b } else { *a };
    vector.parts.iter().fold(vector.parts[0], |best, part| by_position(&best, part))
}

/// `parts` share a base and are sorted by offset.
fn find_vectors(parts: &[Part], stores: bool, can_merge: &dyn Fn(&Vector) -> bool) -> Vec<Vector> {
    let best =
        parts.iter().fold(parts[0], |best, &part| if part.access.align > best.access.align { part } else { best });
    let (mut taken, mut vectors) = (vec![false; parts.len()], Vec::new());
    for (index, first) in parts.iter().enumerate() {
        let align =
            best.access.align.at(first.place.offset.wrapping_sub(best.place.offset) as u64).max(first.access.align);
        for width in [16, 8, 4, 2].into_iter().filter(|&width| width <= align.bytes() && width > first.ty.size()) {
            if taken[index] {
                break;
            }
            let chosen = neighbours(parts, &taken, index, width);
            let filled: u64 = chosen.iter().map(|&index| parts[index].ty.size()).sum();
            // A pointer to global memory has its alignment from a type, so the rest of that object is there too.
            let may_skip = !stores && first.access.space == Space::Global && filled * 4 >= width * 3;
            let vector = Vector { parts: chosen.iter().map(|&index| parts[index]).collect(), width };
            if (filled == width || may_skip) && can_merge(&vector) {
                chosen.into_iter().for_each(|index| taken[index] = true);
                vectors.push(vector);
            }
        }
    }
    vectors
}

/// The free, aligned and disjoint parts in `width` bytes from `first`. Of several at one offset, the nearest is taken.
fn neighbours(parts: &[Part], taken: &[bool], first: usize, width: u64) -> Vec<usize> {
    let offset = |index: usize| parts[index].place.offset.wrapping_sub(parts[first].place.offset) as u64;
    let distance = |index: usize| parts[index].position.abs_diff(parts[first].position);
    let mut chosen = vec![first];
    for index in (first + 1..parts.len()).take_while(|&index| offset(index) < width).take(FARTHEST) {
        let (last, size) = (chosen[chosen.len() - 1], parts[index].ty.size());
        if taken[index] || !offset(index).is_multiple_of(size) {
            continue;
        }
        if offset(index) >= offset(last) + parts[last].ty.size() {
            chosen.push(index);
        } else if last != first && offset(index) == offset(last) && distance(index) < distance(last) {
            chosen.pop();
            chosen.push(index);
        }
    }
    chosen
}

fn can_merge(body: &Body, origins: &Origins, touches: &[[Option<Touch>; 2]], vector: &Vector, stores: bool) -> bool {
    let target = anchor(vector, stores).position;
    // A variable's alignment says nothing of its size.
    let has_gap = vector.parts.iter().map(|part| part.ty.size()).sum::<u64>() < vector.width;
    if has_gap && matches!(body[strip_offsets(body, vector.parts[0].place.base)].op, Op::Address(..)) {
        return false;
    }
    vector.parts.iter().all(|part| {
        let passed = if stores { &touches[part.position + 1..=target] } else { &touches[target..part.position] };
        let footprint = origins.footprint(body, part.place);
        passed.len() <= FARTHEST && !passed.iter().flatten().flatten().any(|touch| touch.may_reach(&footprint))
    })
}

impl Vector {
    /// Parts narrower than a word are packed into words.
    fn lane_type(&self) -> Type {
        let first = self.parts[0].ty;
        if first.size() >= 4 && self.parts.iter().all(|part| part.ty == first) {
            first
        } else if self.width == 2 {
            Type::I16
        } else {
            Type::I32
        }
    }

    fn offset_of(&self, part: &Part) -> u64 {
        part.place.offset.wrapping_sub(self.parts[0].place.offset) as u64
    }

    fn target(&self, editor: &mut Editor) -> (Value, Access) {
        let Part { place, access, .. } = self.parts[0];
        let address = editor.binary_with(Binary::PtrAdd, editor.body.resolve(place.base), place.offset);
        (address, Access { align: Align::new(self.width), ..access })
    }
}

fn emit_load(editor: &mut Editor, vector: &Vector) {
    let ((address, access), lane) = (vector.target(editor), vector.lane_type());
    let count = vector.width / lane.size();
    let lanes: Args = if count == 1 {
        [editor.load_at(address, access, 0, lane)].into_iter().collect()
    } else {
        let tuple = editor.emit(Op::LoadVector(access, lane, count as u8), Type::Tuple, Flags::NONE, &[address]);
        (0..count as u32).map(|index| editor.emit(Op::Result(index), lane, Flags::NONE, &[tuple])).collect()
    };
    for part in &vector.parts {
        let loaded = editor.assemble(vector.offset_of(part), part.ty, &mut |editor, offset, ty| {
            (ty.size() <= lane.size())
                .then(|| editor.extract(lanes[(offset / lane.size()) as usize], offset % lane.size(), ty))
        });
        editor.body.replace(part.value, loaded);
    }
}

fn emit_store(editor: &mut Editor, vector: &Vector) {
    let ((address, access), lane) = (vector.target(editor), vector.lane_type());
    let mut args: Args = [address].into_iter().collect();
    for offset in (0..vector.width).step_by(lane.size() as usize) {
        args.push(editor.assemble(offset, lane, &mut |editor, offset, ty| {
            let part = vector.parts.iter().rfind(|part| vector.offset_of(part) <= offset)?;
            let stored = editor.body.arg(part.value, 1);
            (ty.size() <= part.ty.size()).then(|| editor.extract(stored, offset - vector.offset_of(part), ty))
        }));
    }
    editor.emit(Op::Store(access), Type::Void, Flags::NONE, &args);
    vector.parts.iter().for_each(|part| editor.body.remove(part.value));
}
