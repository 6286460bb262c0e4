use super::{ASM_INPUTS, PLAIN_OPS, spelling};
use crate::{
    Access, AsmInput, Block, Body, Function, Global, Inlining, Inst, Module, Op, Param, Passing, Signature, Space,
    Symbol, Type, Unroll, Value,
};
use base::IdVec;

pub fn print(module: &Module) -> String {
    let globals = module.globals.values().map(|global| print_global(module, global));
    let functions = module.functions.values().map(|function| print_function(module, function, function.body.as_ref()));
    globals.chain(functions).collect()
}

fn words(optional: &[(bool, &str)]) -> String {
    optional.iter().filter(|(present, _)| *present).map(|&(_, word)| word).collect()
}

fn print_global(module: &Module, global: &Global) -> String {
    let Global { name, storage, size, align, linkage, .. } = global;
    let flags = [(global.immutable, " immutable"), (global.keep, " keep"), (global.initializer.is_none(), " extern")];
    let mut text = format!("global @{name} {storage} {size} {} {linkage}{}", align.bytes(), words(&flags));
    if let Some(initializer) = &global.initializer {
        if !initializer.bytes.is_empty() {
            text += " bytes=";
            text.extend(initializer.bytes.iter().map(|byte| format!("{byte:02x}")));
        }
        for at in &initializer.relocations {
            text += &format!(" address={}:{}:{}", at.offset, symbol(module, at.target), at.addend);
        }
    }
    text + "\n"
}

fn symbol(module: &Module, symbol: Symbol) -> String {
    match symbol {
        Symbol::Global(global) => format!("@{}", module.globals[global].name),
        Symbol::Function(function) => format!("@{}", module.functions[function].name),
        Symbol::Slot(slot) => format!("${}", slot.index()),
        Symbol::Param(index) => format!("$p{index}"),
    }
}

fn param(param: &Param) -> String {
    let passing = match param.passing {
        Passing::Scalar { ty, signed } => format!("{ty}{}", words(&[(signed, ".signed")])),
        Passing::Bytes { size, align } => format!("bytes:{size}:{}", align.bytes()),
    };
    let flags = [(param.restrict, ".restrict"), (param.points_to_const, ".const"), (param.grid_constant, ".grid")];
    let members = format!(".members:{}", param.restrict_members);
    passing + &words(&flags) + &words(&[(param.restrict_members != 0, &members)])
}

fn signature(signature: &Signature) -> String {
    let params: String = signature.params.iter().map(|each| param(each) + " ").collect();
    format!("( {params}) -> {}", signature.result.map_or("void".into(), |result| param(&result.into())))
}

/// `body` stands in for the function's own, which a pass may have taken out.
pub fn print_function(module: &Module, function: &Function, body: Option<&Body>) -> String {
    let mut text = format!("function @{} {} {}", function.name, signature(&function.signature), function.linkage);
    if function.inlining != Inlining::Auto {
        text += &format!(" {}", function.inlining);
    }
    let passes_pieces = body.is_some_and(|body| body.passes_pieces);
    text += &words(&[(function.kernel.is_some(), " kernel"), (function.keep, " keep"), (passes_pieces, " pieces")]);
    if let Some(threads) = function.kernel.and_then(|kernel| kernel.max_threads) {
        text += &format!(" max_threads={threads}");
    }
    match body {
        Some(body) => text + " {\n" + &Printer::new(module, body).body() + "}\n",
        None => text + "\n",
    }
}

struct Printer<'a> {
    module: &'a Module,
    body: &'a Body,
    blocks: IdVec<Block, usize>,
    values: IdVec<Value, usize>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, body: &'a Body) -> Self {
        let (mut blocks, mut values) = (body.block_table(usize::MAX), body.value_table(usize::MAX));
        body.live_blocks().enumerate().for_each(|(number, block)| blocks[block] = number);
        let results = body.all_values().filter(|&value| body[value].ty != Type::Void);
        results.enumerate().for_each(|(number, value)| values[value] = number);
        Printer { module, body, blocks, values }
    }

    fn body(&self) -> String {
        let mut text: String =
            self.body.slots.values().map(|slot| format!("  slot {} {}\n", slot.size, slot.align.bytes())).collect();
        for block in self.body.live_blocks() {
            text += &match self.body[block].unroll {
                Unroll::Auto => format!("{}:\n", self.label(block)),
                Unroll::Full => format!("{}: unroll\n", self.label(block)),
                Unroll::By(count) => format!("{}: unroll {count}\n", self.label(block)),
            };
            text.extend(self.body.block_values(block).map(|value| self.line(block, value)));
        }
        text
    }

    fn label(&self, block: Block) -> String {
        format!("b{}", self.blocks[block])
    }

    fn line(&self, block: Block, value: Value) -> String {
        let (inst, data) = (&self.body[value], &self.body[block]);
        let mut operands: Vec<String> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        if inst.op == Op::Phi {
            let mut incoming: Vec<_> = data.preds.iter().zip(operands).collect();
            incoming.sort();
            operands = incoming.into_iter().flat_map(|(&pred, operand)| [self.label(pred), operand]).collect();
        } else if inst.op.is_terminator() {
            operands.extend(data.succs.iter().map(|&succ| self.label(succ)));
        }
        let flags = suffixes(inst.flags);
        let (opcode, subject) = (opcode(inst.op) + &flags, self.subject(inst));
        let line = match inst.ty {
            Type::Void => format!("  {opcode}{subject} {}", operands.join(", ")),
            ty => format!("  %{} = {opcode} {ty}{subject} {}", self.values[value], operands.join(", ")),
        };
        format!("{}\n", line.trim_end())
    }

    /// What a call calls.
    fn subject(&self, inst: &Inst) -> String {
        match inst.op {
            Op::Call(callee, _) => format!(" @{}", self.module.functions[callee].name),
            Op::CallIndirect(id) => format!(" {}", signature(&self.module.signatures[id])),
            Op::Asm(id, _) => {
                let asm = &self.module.asms[id];
                let outputs: Vec<&str> = asm.outputs.iter().map(|ty| ty.name()).collect();
                let input = |&input: &AsmInput| match input {
                    AsmInput::Tied(output) => output.to_string(),
                    input => spelling(ASM_INPUTS, input).unwrap_or_default().into(),
                };
                let inputs: Vec<String> = asm.inputs.iter().map(input).collect();
                let template = asm.template.replace('\n', "\\n").replace('"', "\\q");
                format!(" \"{template}\" out={} in={}", outputs.join(":"), inputs.join(":"))
            }
            _ => String::new(),
        }
    }

    fn operand(&self, value: Value) -> String {
        let Inst { op, ty, .. } = self.body[value];
        match (op, ty) {
            (Op::Const(bits), Type::F32) if !f32::from_bits(bits as u32).is_nan() => {
                format!("f32:{:?}", f32::from_bits(bits as u32))
            }
            (Op::Const(bits), Type::F64) if !f64::from_bits(bits).is_nan() => format!("f64:{:?}", f64::from_bits(bits)),
            (Op::Const(bits), Type::F32 | Type::F64) => format!("{ty}:{bits:#x}"),
            (Op::Const(bits), Type::I1) => format!("i1:{bits}"),
            (Op::Const(bits), _) => format!("{ty}:{}", ty.signed(bits)),
            (Op::Undef, _) => format!("{ty}:undef"),
            (Op::Param(index), _) => format!("%p{index}"),
            (Op::Special(register), _) => format!("%{register}"),
            (Op::Address(target, Space::Generic), _) => symbol(self.module, target),
            (Op::Address(target, space), _) => format!("{}:{space}", symbol(self.module, target)),
            _ => format!("%{}", self.values[value]),
        }
    }
}

fn access(access: Access) -> String {
    let space = if access.space == Space::Generic { String::new() } else { format!(".{}", access.space) };
    let flags = words(&[(access.volatile, ".volatile"), (access.invariant, ".invariant")]);
    format!("a{}{space}{flags}", access.align.bytes())
}

fn suffixes(set: impl bitflags::Flags) -> String {
    set.iter_names().map(|(name, _)| format!(".{}", name.to_lowercase())).collect()
}

fn opcode(op: Op) -> String {
    match op {
        Op::Unary(op) => op.to_string(),
        Op::Binary(op) => op.to_string(),
        Op::Ternary(op) => op.to_string(),
        Op::Compare(op) => op.to_string(),
        Op::Cast(op) => op.to_string(),
        Op::Result(index) => format!("result.{index}"),
        Op::Describe(variable) => format!("describe.{}", variable.index()),
        Op::ToGeneric(space) => format!("togeneric.{space}"),
        Op::ToSpace(space) => format!("tospace.{space}"),
        Op::IsSpace(space) => format!("isspace.{space}"),
        Op::Load(from) => format!("load.{}", access(from)),
        Op::LoadVector(from, ty, lanes) => format!("loadvector.{lanes}.{ty}.{}", access(from)),
        Op::Store(to) => format!("store.{}", access(to)),
        Op::Copy { to, from, may_overlap } => {
            format!("{}.{}.{}", if may_overlap { "move" } else { "copy" }, access(to), access(from))
        }
        Op::Fill(to) => format!("fill.{}", access(to)),
        Op::Atomic(atomic, space) => format!("atomic.{}.{}.{}.{space}", atomic.op, atomic.order, atomic.scope),
        Op::Fence(order, scope) => format!("fence.{order}.{scope}"),
        Op::Call(..) => "call".into(),
        Op::CallIndirect(_) => "callindirect".into(),
        Op::Asm(_, effects) => format!("asm{}", suffixes(effects)),
        op => spelling(PLAIN_OPS, op).map_or_else(|| format!("{op:?}"), String::from),
    }
}
