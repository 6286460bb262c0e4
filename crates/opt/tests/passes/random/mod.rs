//! Random programs give the same output with and without optimisation.
//!
//! `SEEDS=100..5000` checks other programs than the usual ones.

mod expressions;
mod statements;

use crate::support::{compile, exact_floats, run};
use fastrand::Rng;
use ir::{
    Access, Align, Block, Builder, FuncId, Function, Global, Initializer, Inlining, Kernel, Linkage, Module, Param,
    Passing, Signature, Special, Storage, Type, Value,
};

const THREADS: u32 = 4;
/// The size of every array, and of each thread's part of a buffer.
const ARRAY: u64 = 64;
const INTEGERS: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64];

/// Writes one function as a front end would: every variable is a slot, and every pointer is generic.
struct Generator<'a> {
    rng: &'a mut Rng,
    module: &'a Module,
    builder: Builder,
    helpers: &'a [FuncId],
    variables: Vec<(Value, Type)>,
    /// Each is aligned to 16. The first `writable` may be written.
    arrays: Vec<Value>,
    writable: usize,
    /// Slots that hold small `I32` values, which statements leave alone.
    counters: Vec<Value>,
    /// Where `break`, `continue` and `goto` may go.
    targets: Vec<Block>,
}

fn aligned(bytes: u64) -> Access {
    Access::aligned(Align::new(bytes))
}

impl<'a> Generator<'a> {
    fn new(rng: &'a mut Rng, module: &'a Module, signature: &Signature, helpers: &'a [FuncId]) -> Self {
        let (variables, arrays, counters, targets) = Default::default();
        let builder = Builder::new(signature, exact_floats());
        Generator { rng, module, builder, helpers, variables, arrays, writable: 0, counters, targets }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn copy(&mut self, to: Value, from: Value) {
        let size = self.builder.int(Type::I64, ARRAY.into());
        self.builder.copy((to, aligned(16)), (from, aligned(16)), size, false);
    }

    /// Declares variables and arrays, runs statements, and folds what they hold into `output`.
    fn body(&mut self, writable: &[Value], readable: &[Value], output: Value, statements: u32) {
        self.arrays = [writable, readable].concat();
        let locals: Vec<Value> = (0..self.rng.usize(1..4)).map(|_| self.builder.slot(ARRAY, Align::new(16))).collect();
        for &local in &locals {
            let source = self.arrays[self.rng.usize(..self.arrays.len())];
            self.copy(local, source);
        }
        (self.arrays, self.writable) = ([&locals, writable, readable].concat(), locals.len() + writable.len());
        for _ in 0..self.rng.usize(2..6) {
            let ty = self.pick(&INTEGERS);
            let (slot, value) = (self.builder.slot(ty.size(), Align::new(ty.size())), self.integer(ty, 1));
            self.builder.store(slot, value, aligned(ty.size()));
            self.variables.push((slot, ty));
        }
        self.statements(statements, 3);
        let words =
            locals.iter().flat_map(|&local| (0..ARRAY as i64).step_by(4).map(move |offset| (local, offset, Type::I32)));
        let places: Vec<_> = self.variables.iter().map(|&(slot, ty)| (slot, 0, ty)).chain(words).collect();
        let mut hash = self.builder.load(Type::I64, output, aligned(8));
        for (base, offset, ty) in places {
            let address = self.builder.offset(base, offset);
            let value = self.builder.load(ty, address, aligned(ty.size()));
            let (value, factor) =
                (self.builder.resize(value, Type::I64, false), self.builder.int(Type::I64, 1_000_003));
            hash = self.builder.binary(ir::Binary::Mul, hash, factor);
            hash = self.builder.binary(ir::Binary::Add, hash, value);
        }
        self.builder.store(output, hash, aligned(8));
    }
}

/// `Array helper(Array by_value, Array& shared)`
fn add_helper(rng: &mut Rng, module: &mut Module, helpers: &[FuncId]) -> FuncId {
    let array = Passing::Bytes { size: ARRAY, align: Align::new(16) };
    let signature = Signature { params: vec![array.into(), Type::PTR.into()], result: Some(array) };
    let mut generator = Generator::new(rng, module, &signature, helpers);
    let [own, shared, result] = [0, 1, 2].map(|index| generator.builder.param(index));
    generator.body(&[own, shared], &[], own, 3);
    generator.copy(result, own);
    generator.builder.ret(None);
    let body = Some(generator.builder.finish());
    let inlining = if rng.u8(..4) == 0 { Inlining::Never } else { Inlining::Auto };
    let name = format!("helper{}", helpers.len());
    module.declare(Function { body, inlining, linkage: Linkage::Internal, ..Function::new(name, signature) })
}

fn program(seed: u64) -> Module {
    let (mut rng, mut module, mut helpers) = (Rng::with_seed(seed), Module::default(), Vec::new());
    let shared = module.globals.push(Global::new("tile", Storage::Shared, ARRAY * u64::from(THREADS), Align::new(16)));
    let initializer = Some(Initializer { bytes: (0..ARRAY).map(|_| rng.u8(..)).collect(), relocations: Vec::new() });
    let table =
        Global { initializer, immutable: rng.bool(), ..Global::new("table", Storage::Constant, ARRAY, Align::new(16)) };
    let table = module.globals.push(table);
    for _ in 0..rng.usize(..3) {
        helpers.push(add_helper(&mut rng, &mut module, &helpers));
    }
    let params = (0..3).map(|_| Param { restrict: rng.bool(), ..Type::PTR.into() }).collect();
    let signature = Signature { params, result: None };
    let mut generator = Generator::new(&mut rng, &module, &signature, &helpers);
    let builder = &mut generator.builder;
    let thread = builder.special(Special::ThreadIdx(ir::Axis::X));
    let bases = [builder.param(0), builder.param(1), builder.param(2), builder.global(shared)];
    let [input, first, second, tile] = bases.map(|base| builder.index(base, thread, false, ARRAY as i64));
    let table = builder.global(table);
    generator.copy(tile, input);
    generator.body(&[first, second, tile], &[input, table], first, 6);
    generator.copy(second, tile);
    generator.builder.ret(None);
    let body = Some(generator.builder.finish());
    module.declare(Function { body, kernel: Some(Kernel::default()), ..Function::new("test", signature) });
    module
}

fn output(seed: u64, level: u8, switches: &str) -> Result<[Vec<u8>; 3], String> {
    let mut rng = Rng::with_seed(seed);
    let mut byte = |_| if rng.bool() { rng.u8(..) } else { 0 };
    let mut buffers = [(); 3].map(|()| (0..ARRAY * u64::from(THREADS)).map(&mut byte).collect());
    run(&compile(program(seed), level, exact_floats(), switches), THREADS, &mut buffers).map(|()| buffers)
}

fn seeds() -> std::ops::Range<u64> {
    let text = std::env::var("SEEDS").unwrap_or("0..150".into());
    let (first, end) = text.split_once("..").expect("SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn optimisation_keeps_the_output() {
    for seed in seeds() {
        let expected = output(seed, 0, "").unwrap();
        let is_right = |switches: &str| output(seed, 3, switches).is_ok_and(|got| got == expected);
        if !std::panic::catch_unwind(|| is_right("")).unwrap_or_else(|_| panic!("seed {seed} broke the optimiser")) {
            let stop = (0..10_000).collect::<Vec<_>>().partition_point(|stop| is_right(&format!("stop={stop}")));
            panic!(
                "seed {seed} goes wrong at stop={stop} ({:?})\n{}",
                output(seed, 3, &format!("stop={stop}")).err(),
                ir::text::print(&program(seed))
            );
        }
    }
}

#[test]
fn text_form_reads_back() {
    for seed in 0..20 {
        let text = ir::text::print(&program(seed));
        let module = ir::text::parse(&text).unwrap();
        ir::verify(&module).unwrap();
        assert_eq!(ir::text::print(&module), text);
    }
}
