//! Generates kernels with what Csmith lacks: loop nests over arrays, classes, templates, shared memory, barriers, warp
//! operations, atomics and aliasing. They are free of undefined behaviour and of races by construction.

mod forms;
pub mod library;

use crate::Program;
use fastrand::Rng;
use forms::*;
use std::collections::HashMap;

pub const PRELUDE: &str = include_str!("prelude.h");

/// `alias` starts up to four words into the thread's row of 32.
const ROW_REACH: u32 = 28;
/// Every loop counter is in `0..=LOOP_LIMIT`.
const LOOP_LIMIT: u32 = 8;
const MAX_LOOP_NEST: usize = 3;
/// Each brings a few hundred instructions.
const LIBRARY_CALLS_IN_A_PHASE: u32 = 5;
const INTERESTING: [u32; 12] = [0, 1, 2, 3, 7, 31, 32, 255, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];

/// The host compiler cannot build one that calls the toolkit's library.
pub fn program(seed: u64, calls_library: bool) -> Program {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        enabled: HashMap::new(),
        loops: Vec::new(),
        together: Together::Nobody,
        may_return: false,
        may_call: false,
        library_calls_left: 0,
        last_call: String::new(),
    };
    let mut text = generator.fill(DEFINITIONS, 2);
    text += &generator.fill("template <class T, int N> __device__ $x T helper(T x, PARAMETERS) {\n", 0);
    text += &generator.fill("$b return T(u64(x) * N + $e);\n}\nstruct P {\n", 2);
    generator.may_call = true;
    for phase in ["first", "second", "third"] {
        generator.library_calls_left = if calls_library { LIBRARY_CALLS_IN_A_PHASE } else { 0 };
        generator.may_return = generator.rng.u32(..3) == 0;
        generator.together = if generator.may_return { Together::Nobody } else { Together::Block };
        text += &format!("static DEVICE void {phase}(PARAMETERS) {{\n{}}}\n", generator.statements(3, 4));
    }
    Program {
        seed,
        definitions: format!("namespace p{seed} {{\n{text}}};\n}}\n"),
        launch: format!("report({seed}, launch<p{seed}::P>);"),
        beside: Vec::new(),
    }
}

/// The threads that are sure to reach a place together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Together {
    Nobody,
    Warp,
    Block,
}

struct Generator {
    rng: Rng,
    /// Each program does without some of the forms: one that has them all keeps its state in memory, and leaves the
    /// optimiser little to do.
    enabled: HashMap<&'static str, bool>,
    /// Who goes through each of the enclosing loops together. The counter of the first is `i0`.
    loops: Vec<Together>,
    together: Together,
    may_return: bool,
    may_call: bool,
    library_calls_left: u32,
    last_call: String,
}

impl Generator {
    fn pick(&mut self, forms: Forms) -> &'static str {
        let mut form = "";
        for _ in 0..8 {
            form = forms[self.rng.usize(..forms.len())];
            if *self.enabled.entry(form).or_insert_with(|| self.rng.u32(..5) < 3) {
                break;
            }
        }
        form
    }

    fn one_of(&mut self, forms: Forms, depth: u32) -> String {
        let form = self.pick(forms);
        self.fill(form, depth)
    }

    /// Fills the holes of a form. `@` is the counter of some enclosing loop.
    fn fill(&mut self, form: &str, depth: u32) -> String {
        let counter = self.rng.choice(0..self.loops.len()).map_or("t.offset".to_owned(), |level| format!("i{level}"));
        let form = form.replace('@', &counter);
        let (mut text, mut rest) = (String::new(), form.as_str());
        while let Some((before, hole)) = rest.split_once('$') {
            text += before;
            rest = &hole[1..];
            if hole.starts_with('?') {
                let (optional, after) = rest.split_once('?').expect("an optional part is closed");
                text += &if self.rng.bool() { self.fill(optional, depth) } else { String::new() };
                rest = after;
            } else {
                text += &self.hole(hole.as_bytes()[0], depth.saturating_sub(1));
            }
        }
        text + rest
    }

    fn hole(&mut self, letter: u8, depth: u32) -> String {
        match letter {
            b'e' => self.expression(WORD_LEAVES, WORDS, depth),
            b'w' => self.expression(WIDE_LEAVES, WIDES, depth),
            b'i' => self.expression(SIGNED_LEAVES, SIGNEDS, depth),
            b'f' => self.expression(FLOAT_LEAVES, FLOATS, depth),
            b'g' => self.expression(DOUBLE_LEAVES, DOUBLES, depth),
            b'c' if depth > 0 && self.rng.u32(..4) == 0 => self.one_of(CONNECTIVES, depth),
            b'c' => self.one_of(COMPARISONS, depth),
            b'l' => self.one_of(TARGETS, 0),
            b't' => self.one_of(TYPES, 0),
            b'x' => self.one_of(INLINING, 0),
            b'b' => format!("{{\n{}}}", self.statements(depth, 2)),
            b'C' => self.library_call(),
            b'D' => self.last_call.clone(),
            b'F' => format!("operand({})", self.one_of(library::FLOAT_OPERANDS, 1)),
            b'G' => format!("operand({})", self.one_of(library::DOUBLE_OPERANDS, 1)),
            b'U' => self.one_of(library::WORD_OPERANDS, 1),
            b'W' => self.one_of(library::WIDE_OPERANDS, 1),
            // Indices into the row, the local array, the output and the input.
            b'r' => self.index(ROW_REACH),
            b'a' => self.index(8),
            b'o' => self.index(48),
            b'n' => self.index(192),
            // Constants: any, a divisor, a shift and a small one.
            b'k' if self.rng.bool() => format!("{}u", INTERESTING[self.rng.usize(..INTERESTING.len())]),
            b'k' => format!("{}u", self.rng.u32(..)),
            b'd' => match self.rng.u32(..3) {
                0 => self.rng.u32(2..20).to_string(),
                1 => (1 << self.rng.u32(1..20)).to_string(),
                _ => self.rng.u32(2..1 << 30).to_string(),
            },
            b's' => self.rng.u32(1..32).to_string(),
            b'm' => self.rng.u32(1..=4).to_string(),
            _ => unreachable!("no form has the hole ${}", letter as char),
        }
    }

    fn expression(&mut self, leaves: Forms, operations: Forms, depth: u32) -> String {
        let forms = if depth == 0 || self.rng.u32(..5) == 0 { leaves } else { operations };
        self.one_of(forms, depth)
    }

    fn library_call(&mut self) -> String {
        let calls = library::FUNCTIONS.iter().flat_map(|(names, rest)| names.split(' ').map(move |name| (name, rest)));
        let (name, rest) = self.rng.choice(calls.collect::<Vec<_>>()).expect("there are functions");
        let (suffix, operand) = if self.rng.bool() { ("f", "$F") } else { ("", "$G") };
        let rounding = ["rn", "rz", "ru", "rd"][self.rng.usize(..4)];
        let name =
            name.replace('~', suffix).replace('^', rounding).replace('#', if self.rng.bool() { "2" } else { "4" });
        self.last_call = name + &self.fill(&rest.replace("$X", operand), 1);
        self.last_call.clone()
    }

    /// Mostly affine in the loop counters, which is what the loop passes look for.
    fn index(&mut self, limit: u32) -> String {
        if self.rng.u32(..8) == 0 {
            return format!("s.v[{}] % {limit}", self.rng.u32(..4));
        }
        let (mut text, mut room) = (String::new(), limit - 1);
        for level in 0..self.loops.len() {
            let stride = self.rng.u32(..=(room / LOOP_LIMIT).min(4));
            room -= stride * LOOP_LIMIT;
            match stride {
                0 if limit == 8 && self.rng.bool() => return format!("i{level} % 8"),
                0 => {}
                _ => text += &format!("i{level} * {stride} + "),
            }
        }
        format!("{text}{}", self.rng.u32(..=room))
    }

    fn statements(&mut self, depth: u32, most: u32) -> String {
        (0..self.rng.u32(1..=most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let choice = self.rng.u32(..24);
        if self.library_calls_left > 0 && (choice > 16 || depth == 0 && choice < 10) {
            self.library_calls_left -= 1;
            let is_across_lanes = choice == 17 && self.together > Together::Nobody;
            return self.one_of(if is_across_lanes { library::WARP_OPERATIONS } else { library::STATEMENTS }, 2);
        }
        match choice {
            0..6 if depth > 0 && self.loops.len() < MAX_LOOP_NEST => self.repeat(depth),
            6..9 if depth > 0 => self.among(Together::Nobody, |this| this.one_of(BRANCHES, depth)),
            9 if depth > 0 && self.together > Together::Nobody => self.branch_together(depth),
            10..12 if self.together == Together::Block => self.one_of(BARRIERS, 2),
            12..14 if self.together > Together::Nobody => self.one_of(WARP_OPERATIONS, 2),
            10..12 if self.loops.last() == Some(&Together::Nobody) => {
                self.one_of(&["if ($c) continue;", "if ($c && $c) break;"], 2)
            }
            12 if self.may_return => self.fill("if ($c && $c && $c) return;", 2),
            14..16 if self.loops.len() < 2 => self.one_of(IDIOMS, 2),
            16 if self.may_call => self.one_of(CALLS, 2),
            _ => self.one_of(STATEMENTS, 3),
        }
    }

    fn among(&mut self, together: Together, generate: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.together;
        self.together = outer.min(together);
        let text = generate(self);
        self.together = outer;
        text
    }

    fn branch_together(&mut self, depth: u32) -> String {
        let (together, forms) =
            if self.rng.bool() { (Together::Warp, WARP_WIDE) } else { (Together::Block, BLOCK_WIDE) };
        let condition = self.one_of(forms, 2);
        self.among(together, |this| format!("if ({condition}) {}", this.fill("$b else $b", depth)))
    }

    fn repeat(&mut self, depth: u32) -> String {
        let (together, heads) = match self.rng.u32(..5) {
            0 => (Together::Nobody, DIVERGENT_LOOPS),
            1 => (Together::Nobody, UNIFORM_LOOPS),
            _ => (Together::Block, UNIFORM_LOOPS),
        };
        let pragma = self.pick(UNROLLING);
        let head = self.one_of(heads, 0).replace('#', &format!("i{}", self.loops.len()));
        self.among(together, |this| {
            this.loops.push(this.together);
            let body = this.fill("$b", depth);
            this.loops.pop();
            format!("{pragma}for ({head}) {body}")
        })
    }
}
