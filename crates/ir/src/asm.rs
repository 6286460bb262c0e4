//! PTX that the IR does not look into: builtins' instructions and the user's inline assembly.

use crate::Type;
use ptx::{Behaviour, Family, Fragment, Opcode, Statement};
use serde::{Deserialize, Serialize};

base::define_id! {
    #[derive(Serialize, Deserialize)]
    pub struct AsmId;
}

bitflags::bitflags! {
    /// What an operation does besides computing its results. One with no effects may be merged, moved and dropped.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Effects: u8 {
        const READS = 1;
        const WRITES = 1 << 1;
        /// Involves other threads, so the set of threads that run it together must not change.
        const CONVERGENT = 1 << 2;
        /// Runs exactly as often as written, in order with its like.
        const VOLATILE = 1 << 3;
        /// Only computes, but may fault or never end on operands that the program would not have given it.
        const PARTIAL = 1 << 4;
    }
}

impl Effects {
    pub const NONE: Effects = Effects::empty();
    /// Barriers have all effects.
    pub const ALL: Effects = Effects::READS.union(Effects::WRITES).union(Effects::CONVERGENT).union(Effects::VOLATILE);
    /// Shuffles, votes and matrix products: they touch no memory, and other lanes wait for them.
    pub const WARP: Effects = Effects::CONVERGENT.union(Effects::VOLATILE);

    #[must_use]
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn is_needed_without_uses(self) -> bool {
        self.intersects(Effects::WRITES | Effects::VOLATILE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asm {
    /// Whole statements. `%N` is an operand, outputs first; `%%` is `%`; `%=` is a number unique to each copy.
    pub template: String,
    /// `I1` is a predicate, and `I8` is in a 16-bit register.
    pub outputs: Vec<Type>,
    pub inputs: Vec<AsmInput>,
    pub effects: Effects,
}

/// What passes ask of an assembly text, worked out once.
#[derive(Clone, Copy, Debug)]
pub struct AsmSummary {
    /// How many instructions it has, apart from moves.
    pub instructions: u32,
    /// It may write through an operand.
    pub may_store: bool,
    pub is_block_barrier: bool,
    /// It is one `rcp.approx` of its input.
    pub estimates_reciprocal: bool,
}

impl Asm {
    /// One instruction of a builtin. Its `inputs` are registers: many instructions take no literal, and ptxas folds a
    /// constant into those that do.
    pub fn instruction(template: impl Into<String>, outputs: &[Type], inputs: usize, effects: Effects) -> Asm {
        Asm { template: template.into(), outputs: outputs.to_vec(), inputs: vec![AsmInput::Register; inputs], effects }
    }

    /// An `asm` statement. Its effects are what it declares and what its instructions can do, since much code
    /// leaves out the `"memory"` clobber.
    pub fn inline(template: String, outputs: Vec<Type>, inputs: Vec<AsmInput>, volatile: bool, memory: bool) -> Asm {
        let fragment = Fragment::scan(&template);
        let is_pinned = volatile && !only_reads_unchanging_memory(&fragment) || outputs.is_empty();
        let mut effects = Effects::ALL.only_if(memory) | Effects::WARP.only_if(is_pinned) | effects_of_text(&fragment);
        if effects.intersects(Effects::VOLATILE) && effects.intersects(Effects::READS) {
            // A volatile load may be an acquire.
            effects = Effects::ALL;
        }
        effects.remove(Effects::CONVERGENT.only_if(concerns_one_thread(&fragment)));
        Asm { template, outputs, inputs, effects }
    }

    /// CUDA has no variable for the lane, so libraries read it with this statement. Its range is worth knowing.
    pub(crate) fn only_reads_lane(&self) -> bool {
        let reads_lane = |statement: &Statement| {
            statement.opcode() == Some(Opcode::Mov)
                && !statement.is_guarded
                && statement.operands == ["%0", "%", "%laneid"]
        };
        self.outputs == [Type::I32]
            && self.inputs.is_empty()
            && !self.effects.intersects(Effects::WRITES)
            && matches!(&Fragment::scan(&self.template).statements[..], [only] if reads_lane(only))
    }

    pub(crate) fn summary(&self) -> AsmSummary {
        let statements = Fragment::scan(&self.template).statements;
        let opcodes = statements.iter().filter_map(Statement::opcode);
        AsmSummary {
            instructions: opcodes.filter(|&opcode| opcode != Opcode::Mov).count() as u32,
            may_store: statements.iter().any(|statement| statement.behaviour() == Behaviour::Stores),
            is_block_barrier: statements
                .first()
                .is_some_and(|first| first.opcode() == Some(Opcode::Bar) && first.modifiers == ["sync"]),
            estimates_reciprocal: matches!(&statements[..], [only] if only.opcode() == Some(Opcode::Rcp)
                && only.modifiers.contains(&"approx") && !only.is_guarded && only.operands == ["%0", "%1"]),
        }
    }
}

/// As `__ldg` does. Nothing can be waited for in that way, and ptxas moves and merges such loads whatever their `asm` said.
fn only_reads_unchanging_memory(fragment: &Fragment) -> bool {
    let mut accesses =
        fragment.statements.iter().filter(|statement| statement.behaviour() != Behaviour::Computes).peekable();
    accesses.peek().is_some() && accesses.all(|access| access.opcode() == Some(Opcode::Ld) && access.has("nc"))
}

fn concerns_one_thread(fragment: &Fragment) -> bool {
    let is_own = |statement: &Statement| {
        let family = statement.opcode().map(Opcode::family);
        statement.behaviour() == Behaviour::Computes
            || matches!(family, Some(Family::Load | Family::Store | Family::Atomic))
    };
    !fragment.is_open && !fragment.reads_fixed_register && fragment.statements.iter().all(is_own)
}

fn effects_of_text(&Fragment { ref statements, is_open, reads_fixed_register }: &Fragment) -> Effects {
    let effects = statements.iter().map(|statement| match statement.behaviour() {
        Behaviour::Computes => Effects::NONE,
        // The carry flag outlives the statement.
        Behaviour::Carries | Behaviour::AcrossLanes => Effects::WARP,
        Behaviour::Loads if !ptx::is_strong(&statement.modifiers) => Effects::READS,
        Behaviour::Loads | Behaviour::Leaves | Behaviour::Other | Behaviour::Stores => Effects::ALL,
    });
    // So do the clocks, and registers that another statement declares. A lone read of another special register stays
    // where it is written too, so that its value holds no register meanwhile.
    let stays = is_open || reads_fixed_register && statements.len() == 1;
    effects.fold(Effects::WARP.only_if(stays), Effects::union)
}
