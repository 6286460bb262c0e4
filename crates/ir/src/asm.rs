//! PTX that the IR does not look into: builtins' instructions and the user's inline assembly.

use crate::{Type, flag_set};

base::define_id! {
    pub struct AsmId;
}

flag_set! {
    /// What an operation does besides computing its results. One with no effects may be merged, moved and dropped.
    Effects {
        READS 0 "reads",
        WRITES 1 "writes",
        /// Involves other threads, so the set of threads that run it together must not change.
        CONVERGENT 2 "convergent",
        /// Runs exactly as often as written, in order with its like.
        VOLATILE 3 "volatile",
        /// Only computes, but may fault or never end on operands that the program would not have given it.
        PARTIAL 4 "partial",
    }
}

impl Effects {
    /// Barriers have all effects.
    pub const ALL: Effects = Effects::READS.with(Effects::WRITES).with(Effects::CONVERGENT).with(Effects::VOLATILE);
    /// Shuffles, votes and matrix products: they touch no memory, and other lanes wait for them.
    pub const WARP: Effects = Effects::CONVERGENT.with(Effects::VOLATILE);

    pub fn is_needed_without_uses(self) -> bool {
        self.has(Effects::WRITES | Effects::VOLATILE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AsmInput {
    Register,
    /// Must be a constant once optimised (`"n"`). If it is not, that is an error at the instruction's place.
    Immediate,
    /// A register, or a literal where the value is constant.
    Any,
    /// An address that is only read or written through. Where it is known to be in global or shared memory,
    /// `%{space}` becomes `.global` or `.shared`.
    Address,
    /// The initial value of that output (`"+r"`).
    Tied(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Asm {
    /// Whole statements. `%N` is an operand, outputs first; `%%` is `%`; `%=` is a number unique to each copy.
    pub template: String,
    /// `I1` is a predicate, and `I8` is in a 16-bit register.
    pub outputs: Vec<Type>,
    pub inputs: Vec<AsmInput>,
    pub effects: Effects,
}

/// Instructions whose results follow from their operands alone.
const ARITHMETIC: &[&str] = &[
    "abs",
    "add",
    "and",
    "bfe",
    "bfi",
    "bfind",
    "bmsk",
    "brev",
    "clz",
    "cnot",
    "copysign",
    "cos",
    "cvt",
    "cvta",
    "div",
    "dp2a",
    "dp4a",
    "ex2",
    "fma",
    "fns",
    "isspacep",
    "lg2",
    "lop3",
    "mad",
    "mad24",
    "max",
    "min",
    "mov",
    "mul",
    "mul24",
    "neg",
    "not",
    "or",
    "popc",
    "prmt",
    "rcp",
    "rem",
    "rsqrt",
    "sad",
    "selp",
    "set",
    "setp",
    "shf",
    "shl",
    "shr",
    "sin",
    "slct",
    "sqrt",
    "sub",
    "szext",
    "tanh",
    "testp",
    "vabsdiff",
    "vabsdiff2",
    "vabsdiff4",
    "vadd",
    "vadd2",
    "vadd4",
    "vavrg2",
    "vavrg4",
    "vmad",
    "vmax",
    "vmax2",
    "vmax4",
    "vmin",
    "vmin2",
    "vmin4",
    "vset",
    "vset2",
    "vset4",
    "vshl",
    "vshr",
    "vsub",
    "vsub2",
    "vsub4",
    "xor",
];
const ACROSS_LANES: &[&str] = &["activemask", "elect", "match", "mma", "movmatrix", "redux", "shfl", "vote"];
const LOADS: &[&str] = &["ld", "ldu", "suld", "tex", "tld4"];

impl Asm {
    /// One instruction of a builtin. Its `inputs` are registers: many instructions take no literal, and ptxas folds a
    /// constant into those that do.
    pub fn instruction(template: impl Into<String>, outputs: &[Type], inputs: usize, effects: Effects) -> Asm {
        Asm { template: template.into(), outputs: outputs.to_vec(), inputs: vec![AsmInput::Register; inputs], effects }
    }

    /// An `asm` statement. Its effects are what it declares and what its instructions can do, since much code
    /// leaves out the `"memory"` clobber.
    pub fn inline(template: String, outputs: Vec<Type>, inputs: Vec<AsmInput>, volatile: bool, memory: bool) -> Asm {
        let declared = Effects::ALL.only_if(memory) | Effects::WARP.only_if(volatile || outputs.is_empty());
        let mut effects = declared | effects_of_text(&template);
        if effects.has(Effects::VOLATILE) && effects.has(Effects::READS) {
            // A volatile load may be an acquire.
            effects = Effects::ALL;
        }
        Asm { template, outputs, inputs, effects }
    }

    /// CUDA has no variable for the lane, so libraries read it with this statement. Its range is worth knowing.
    pub(crate) fn only_reads_lane(&self) -> bool {
        let words =
            self.template.split(|c: char| c.is_whitespace() || ",;".contains(c)).filter(|word| !word.is_empty());
        self.outputs == [Type::I32]
            && !self.effects.has(Effects::WRITES)
            && matches!(words.take(4).collect::<Vec<_>>()[..], ["mov.u32" | "mov.s32" | "mov.b32", "%0", "%%laneid"])
    }
}

fn effects_of_text(template: &str) -> Effects {
    let lines: Vec<&str> = template.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let text = lines.join("\n");
    // State that outlives the statement: the carry flag, the clocks, and registers that another statement declares.
    let has_hidden_state =
        [".cc", "%clock", "%globaltimer", "%pm", "%smid", "%warpid"].iter().any(|w| text.contains(w))
            || !text.contains(".reg") && uses_named_register(&text)
            || text.contains(".reg") && !text.trim_start().starts_with('{')
            || text.matches('{').count() != text.matches('}').count();
    text.split(';').fold(Effects::WARP.only_if(has_hidden_state), |all, one| all | effects_of_statement(one))
}

fn uses_named_register(text: &str) -> bool {
    text.split(';').any(|statement| {
        let statement = statement.trim_start_matches(|c: char| c == '{' || c.is_whitespace());
        let operands = statement.split_once(char::is_whitespace).map_or("", |(_, rest)| rest);
        let mut words = operands.split(|c: char| ",{}[]|!+- \t\n".contains(c)).map(|word| word.trim_start_matches('%'));
        statement.starts_with('@') || words.any(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    })
}

fn effects_of_statement(statement: &str) -> Effects {
    let mut words = statement.split(|c: char| c.is_whitespace() || c == '{' || c == '}');
    let Some(opcode) = words.find(|word| !word.is_empty() && !word.starts_with('@')) else { return Effects::NONE };
    let mnemonic = opcode.split('.').next().unwrap_or(opcode);
    if opcode.starts_with(".reg") || ARITHMETIC.contains(&mnemonic) {
        Effects::NONE
    } else if ACROSS_LANES.contains(&mnemonic) || ["addc", "subc", "madc"].contains(&mnemonic) {
        Effects::WARP
    } else if LOADS.contains(&mnemonic) && ![".volatile", ".acquire", ".relaxed"].iter().any(|w| opcode.contains(w)) {
        Effects::READS
    } else {
        Effects::ALL
    }
}
