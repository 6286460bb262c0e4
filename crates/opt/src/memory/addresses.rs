//! Rewrites each address as `base + invariant terms + varying terms + constant`. Then neighbouring accesses share one
//! register and differ in the instruction's offset, what a loop does not change can be hoisted, and a term costs one
//! wide multiply-add. A 32-bit index is only taken apart where it is known not to wrap.

use crate::Context;
use crate::editor::{Editor, Hooks, Mode, sweep_with};
use base::{HashMap, IdVec};
use ir::{Binary, Block, Body, Cast, Dominators, Loops, Op, Type, Value};

const DEEPEST: u32 = 8;

/// An integer of any width, read as signed or unsigned if it is narrower than the address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Atom {
    value: Value,
    signed: bool,
}

#[derive(Clone, Copy)]
struct Term {
    atom: Atom,
    times: Option<Atom>,
    scale: i64,
    /// The part `c * stride` of `(index + c) * stride`, by which neighbours differ.
    is_stride: bool,
}

#[derive(Default)]
struct Sum {
    terms: Vec<Term>,
    constant: i64,
}

struct Rewriter {
    loops: Loops,
    is_address: IdVec<Value, bool>,
    /// How many multiplications there are of an index, plus any constant, by a stride.
    products: HashMap<(Value, Value), u32>,
    /// Likewise for sums of two values, each plus any constant.
    sums: HashMap<(Value, Value), u32>,
    /// Likewise for sums of a stride, times any constant, and an index.
    columns: HashMap<(Value, Value), u32>,
    /// The last address made from a pointer and a stride: its multiple of the stride, and its value.
    neighbours: HashMap<(Value, Atom), (i64, Value)>,
    /// Likewise for `(row + c) * stride + column` that may wrap, by those three.
    rows: HashMap<[Value; 3], (i64, Value)>,
}

pub fn reassociate(context: Context, body: &mut Body) -> bool {
    let (mut is_address, mut products, mut sums) = (body.value_table(false), HashMap::default(), HashMap::default());
    let mut columns = HashMap::default();
    for value in body.all_values() {
        let args = &body[value].args;
        match body[value].op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => mark_address(body, args[0], &mut is_address),
            Op::Asm(..) => args.iter().for_each(|&arg| mark_address(body, arg, &mut is_address)),
            Op::Binary(Binary::Mul) if body.as_const(args[1]).is_none() => {
                for (index, stride) in [(args[0], args[1]), (args[1], args[0])] {
                    *products.entry((without_constant(body, index).0, stride)).or_default() += 1;
                }
            }
            Op::Binary(Binary::Add) if body.as_const(args[1]).is_none() => {
                *sums.entry(summands(body, args[0], args[1])).or_default() += 1;
                for (multiple, index) in [(args[0], args[1]), (args[1], args[0])] {
                    if let Some(stride) = without_factor(body, multiple) {
                        *columns.entry((stride, index)).or_default() += 1;
                    }
                }
            }
            _ => {}
        }
    }
    let dominators = Dominators::new(body);
    let (loops, neighbours, rows) = (Loops::new(body, &dominators), HashMap::default(), HashMap::default());
    let mut rewriter = Rewriter { loops, is_address, products, sums, columns, neighbours, rows };
    sweep_with(context, body, &dominators, Mode::Share, &mut rewriter);
    true
}

fn mark_address(body: &Body, mut address: Value, is_address: &mut IdVec<Value, bool>) {
    while body[address].op == Op::Binary(Binary::PtrAdd) && !std::mem::replace(&mut is_address[address], true) {
        address = body[address].args[0];
    }
}

fn without_constant(body: &Body, value: Value) -> (Value, i64) {
    let is_sum = body[value].op == Op::Binary(Binary::Add);
    is_sum.then(|| Some((body.arg(value, 0), body.as_signed(body.arg(value, 1))?))).flatten().unwrap_or((value, 0))
}

fn without_factor(body: &Body, value: Value) -> Option<Value> {
    let is_scaled = matches!(body[value].op, Op::Binary(Binary::Mul | Binary::Shl));
    (is_scaled && body.as_const(body.arg(value, 1)).is_some()).then(|| body.arg(value, 0))
}

/// Turns `(a + c) + (b + d)`, which does not overflow, into `a + b` and `c + d`.
fn without_constants(editor: &mut Editor, left: Value, right: Value) -> Option<(Value, i64)> {
    let split = |value| {
        let (rest, constant) = without_constant(editor.body, value);
        let is_usable =
            editor.body.as_const(value).is_none() && (constant == 0 || constant > 0 && editor.is_exact(value, true));
        is_usable.then_some((rest, constant))
    };
    let ((a, c), (b, d)) = (split(left)?, split(right)?);
    let is_safe = c + d > 0 && (editor.is_non_negative(a) || editor.is_non_negative(b));
    is_safe.then(|| (editor.emit(Op::Binary(Binary::Add), editor.ty(a), ir::Flags::NSW, &[a, b]), c + d))
}

fn summands(body: &Body, a: Value, b: Value) -> (Value, Value) {
    let narrow = |value: Value| match body[value].op {
        Op::Cast(Cast::SExt | Cast::ZExt) => body.arg(value, 0),
        _ => value,
    };
    let [a, b] = [a, b].map(|value| without_constant(body, narrow(value)).0);
    (a.min(b), a.max(b))
}

impl Rewriter {
    /// How many of the loops around the current block the value changes in.
    fn depth(&self, editor: &Editor, value: Value) -> usize {
        let home: Block = editor.home(value);
        self.loops.around(editor.block).filter(|&id| self.loops.contains(id, home)).count()
    }

    fn depth_of_term(&self, editor: &Editor, term: &Term) -> usize {
        self.depth(editor, term.atom.value).max(term.times.map_or(0, |atom| self.depth(editor, atom.value)))
    }

    /// Adds `atom * scale` to `sum`. Returns whether taking it apart gained anything.
    fn add(&self, editor: &mut Editor, sum: &mut Sum, ty: Type, atom: Atom, scale: i64, depth: u32) -> bool {
        let Atom { value, signed } = atom;
        let own = editor.ty(value);
        if let Some(bits) = editor.body.as_const(value) {
            let constant = if signed { own.signed(bits) } else { bits as i64 };
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(scale));
            return true;
        }
        let (terms, constant) = (sum.terms.len(), sum.constant);
        let atom = Atom { value, signed: signed || own.bits() >= ty.bits() || editor.is_non_negative(value) };
        if let Some(gained) =
            (depth < DEEPEST).then(|| self.take_apart(editor, sum, ty, atom, scale, depth + 1)).flatten()
        {
            return gained;
        }
        sum.terms.truncate(terms);
        sum.terms.push(Term { atom, times: None, scale, is_stride: false });
        sum.constant = constant;
        false
    }

    /// `None` leaves the atom whole.
    fn take_apart(
        &self,
        editor: &mut Editor,
        sum: &mut Sum,
        ty: Type,
        atom: Atom,
        scale: i64,
        depth: u32,
    ) -> Option<bool> {
        let Atom { value, signed } = atom;
        let is_wide = editor.ty(value).bits() >= ty.bits();
        if let Some((value, inner_signed)) = editor.as_extension(value) {
            return (signed || !inner_signed)
                .then(|| self.add(editor, sum, ty, Atom { value, signed: inner_signed }, scale, depth));
        }
        if let Some(value) = editor.as_cast(Cast::Trunc, value).filter(|&wide| is_wide && editor.ty(wide) == Type::I64)
        {
            return Some(self.add(editor, sum, ty, Atom { value, signed }, scale, depth));
        }
        let Op::Binary(op) = editor.body[value].op else { return None };
        let [left, right] = [0, 1].map(|index| Atom { value: editor.body.arg(value, index), signed });
        let is_exact = is_wide || editor.is_exact(value, signed);
        if let Some((_, factor)) = editor.as_scaled(value).filter(|&(_, factor)| is_exact && (signed || factor > 0)) {
            return Some(self.add(editor, sum, ty, left, scale.wrapping_mul(factor), depth));
        }
        if op == Binary::Add && is_exact && ty == Type::I64 {
            for (multiple, index) in [(left, right), (right, left)] {
                if let Some(term) = self.as_stride(editor, multiple, index.value, scale) {
                    sum.terms.push(term);
                    self.add(editor, sum, ty, index, scale, depth);
                    return Some(true);
                }
            }
        }
        // Where a narrow sum cannot underflow without its positive constants, it stays one term.
        let is_safe_sum = op == Binary::Add && is_exact && !is_wide && signed;
        if let Some((value, constant)) =
            is_safe_sum.then(|| without_constants(editor, left.value, right.value)).flatten()
        {
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(scale));
            self.add(editor, sum, ty, Atom { value, signed }, scale, depth);
            return Some(true);
        }
        let sign = match op {
            Binary::Add if is_exact => 1,
            Binary::Sub if is_exact => -1,
            Binary::Or if editor.are_disjoint(left.value, right.value) => 1,
            Binary::Mul if is_exact && ty == Type::I64 => {
                return [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(index, stride)| self.add_product(editor, sum, index, stride, scale));
            }
            _ => return None,
        };
        let gained = self.add(editor, sum, ty, left, scale, depth)
            | self.add(editor, sum, ty, right, scale.wrapping_mul(sign), depth);
        let here = self.loops.around(editor.block).count();
        let separates =
            is_wide && (self.depth(editor, left.value) == here) != (self.depth(editor, right.value) == here);
        let has_neighbours = self.sums.get(&summands(editor.body, left.value, right.value)).is_some_and(|&count| {
            count > 1 && (is_wide || !editor.is_non_negative(left.value) && !editor.is_non_negative(right.value))
        });
        (gained || separates || has_neighbours).then_some(gained || has_neighbours)
    }

    /// The term for `c * stride`, if several accesses add such a multiple to `index`, as those down a column do.
    fn as_stride(&self, editor: &Editor, multiple: Atom, index: Value, scale: i64) -> Option<Term> {
        let is_exact = editor.ty(multiple.value) == Type::I64 || editor.is_exact(multiple.value, multiple.signed);
        let scaled = editor.as_scaled(multiple.value).filter(|&(_, factor)| is_exact && factor > 0);
        let is_column =
            |&(stride, _): &(Value, i64)| self.columns.get(&(stride, index)).is_some_and(|&count| count > 1);
        let (value, factor) = scaled.filter(is_column).or(Some((multiple.value, 1)).filter(is_column))?;
        Some(Term { atom: Atom { value, ..multiple }, times: None, scale: scale.wrapping_mul(factor), is_stride: true })
    }

    fn add_product(&self, editor: &Editor, sum: &mut Sum, index: Atom, stride: Atom, scale: i64) -> Option<bool> {
        let (rest, constant) = without_constant(editor.body, index.value);
        let is_exact = constant == 0
            || editor.ty(rest) == Type::I64
            || editor.is_exact(index.value, index.signed) && (index.signed || constant > 0);
        if !is_exact || *self.products.get(&(rest, stride.value))? < 2 {
            return None;
        }
        sum.terms.push(Term { atom: Atom { value: rest, ..index }, times: Some(stride), scale, is_stride: false });
        sum.terms.push(Term { atom: stride, times: None, scale: scale.wrapping_mul(constant), is_stride: true });
        Some(true)
    }

    fn add_stride(&mut self, editor: &mut Editor, pointer: Value, term: Term) -> Value {
        let dominates =
            |&&(_, address): &&(i64, Value)| editor.dominators.dominates(editor.home(address), editor.block);
        let (reached, from) =
            self.neighbours.get(&(pointer, term.atom)).filter(dominates).copied().unwrap_or((0, pointer));
        let is_nearer = term.scale.abs_diff(reached) < term.scale.unsigned_abs();
        let (reached, from) = if is_nearer { (reached, from) } else { (0, pointer) };
        let step = emit_term(editor, Term { scale: term.scale.wrapping_sub(reached), ..term }, editor.ty(pointer));
        let address = editor.binary(Binary::PtrAdd, from, step);
        self.neighbours.insert((pointer, term.atom), (term.scale, address));
        address
    }

    /// An index that may wrap cannot be taken apart, but an addition to the last one still saves a multiplication.
    fn step_row(&mut self, editor: &mut Editor, sum: Value) -> Option<Value> {
        let may_wrap =
            |_: &_| editor.ty(sum) == Type::I32 && !editor.is_exact(sum, true) && !editor.is_exact(sum, false);
        let (a, b) = editor.as_binary(Binary::Add, sum).filter(may_wrap)?;
        let ((x, y), column) =
            [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((editor.as_binary(Binary::Mul, a)?, b)))?;
        let (row, stride) = if self.depth(editor, x) < self.depth(editor, y) { (y, x) } else { (x, y) };
        let (row, constant) = without_constant(editor.body, row);
        let last = self.rows.insert([row, stride, column], (constant, sum));
        let (reached, from) =
            last.filter(|&(reached, _)| reached != constant && editor.body.as_const(stride).is_none())?;
        let from = Some(editor.body.resolve(from)).filter(|&from| editor.home(from) == editor.block)?;
        let step = editor.binary_with(Binary::Mul, stride, constant - reached);
        Some(editor.binary(Binary::Add, from, step))
    }

    /// Adds `offset`, which changes at `depth`, inside any part of `pointer` that changes more often.
    fn add_offset(&self, editor: &mut Editor, pointer: Value, offset: Value, depth: usize) -> Value {
        let varying = editor.as_binary(Binary::PtrAdd, pointer).filter(|&(root, varying)| {
            let outer = self.depth(editor, varying);
            outer > depth && outer > self.depth(editor, root)
        });
        let Some((root, varying)) = varying else { return editor.binary(Binary::PtrAdd, pointer, offset) };
        let steady = editor.binary(Binary::PtrAdd, root, offset);
        editor.binary(Binary::PtrAdd, steady, varying)
    }
}

fn emit_term(editor: &mut Editor, term: Term, ty: Type) -> Value {
    let mut product = editor.resize(term.atom.value, ty, term.atom.signed);
    if let Some(times) = term.times {
        let times = editor.resize(times.value, ty, times.signed);
        product = editor.binary(Binary::Mul, product, times);
    }
    editor.binary_with(Binary::Mul, product, term.scale)
}

impl Hooks for Rewriter {
    fn visit(&mut self, editor: &mut Editor, value: Value) {
        if let Some(stepped) = self.step_row(editor, value) {
            return editor.body.replace(value, stepped);
        }
        let Some((base, offset)) = editor.as_binary(Binary::PtrAdd, value).filter(|_| self.is_address[value]) else {
            return;
        };
        let (mut pointer, constant) = editor.as_binary_with(Binary::PtrAdd, base).unwrap_or((base, 0));
        let (mut sum, ty) = (Sum { terms: Vec::new(), constant }, editor.ty(value));
        self.add(editor, &mut sum, ty, Atom { value: offset, signed: true }, 1, 0);
        sum.terms.sort_by_key(|term| (term.is_stride, self.depth_of_term(editor, term), term.atom.value));
        sum.terms.dedup_by(|next, kept| {
            let is_like = (next.atom, next.times, next.is_stride) == (kept.atom, kept.times, kept.is_stride);
            kept.scale = kept.scale.wrapping_add(if is_like { next.scale } else { 0 });
            is_like
        });
        for term in sum.terms {
            pointer = if term.is_stride {
                self.add_stride(editor, pointer, term)
            } else {
                let offset = emit_term(editor, term, ty);
                self.add_offset(editor, pointer, offset, self.depth_of_term(editor, &term))
            };
        }
        let address = editor.binary_with(Binary::PtrAdd, pointer, sum.constant);
        editor.body.replace(value, address);
    }
}
