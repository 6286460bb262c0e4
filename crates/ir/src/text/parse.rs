use super::{ASM_INPUTS, PLAIN_OPS, meaning};
use crate::{
    Access, Align, Asm, AsmInput, Atomic, AtomicOp, Binary, Block, Body, Cast, Compare, Effects, Flags, FuncId,
    Function, Global, Initializer, Inlining, Inst, Linkage, Module, Op, Order, Param, Passing, Relocation, Scope,
    Signature, Slot, SlotData, Space, Special, Storage, Symbol, Ternary, Type, Unary, Unroll, Value,
};
use base::HashMap;
use std::iter::Peekable;
use std::str::{FromStr, Split};

pub fn parse(text: &str) -> Result<Module, String> {
    let mut module = Module::default();
    parse_into(&mut module, text)?;
    Ok(module)
}

/// Adds the variables and functions of `text` to `module`.
pub fn parse_into(module: &mut Module, text: &str) -> Result<(), String> {
    let lines: Vec<Words> = text.lines().map(Words::new).filter(|words| words.peek().is_some()).collect();
    let invalid = |words: &Words| format!("invalid IR text: {}", words.line.trim());
    let starting = |keyword| lines.iter().enumerate().filter(move |(_, words)| words.peek() == Some(keyword));
    let mut bodies = Vec::new();
    for (index, line) in starting("function") {
        let (function, body) = function_head(&mut line.clone()).ok_or_else(|| invalid(line))?;
        let id = module.declare(function);
        bodies.extend(body.map(|body| (id, body, &lines[index + 1..])));
    }
    for (_, line) in starting("global") {
        let global = global(module, &mut line.clone()).ok_or_else(|| invalid(line))?;
        module.globals.push(global);
    }
    for (function, body, rest) in bodies {
        let lines = &rest[..rest.iter().position(|line| line.peek() == Some("}")).unwrap_or(rest.len())];
        let parser = BodyParser { module, function, body, values: HashMap::default(), blocks: HashMap::default() };
        module.functions[function].body = Some(parser.run(lines).map_err(invalid)?);
    }
    Ok(())
}

/// What is left of a line.
#[derive(Clone)]
struct Words<'a> {
    line: &'a str,
    rest: &'a str,
}

impl<'a> Words<'a> {
    fn new(line: &'a str) -> Self {
        Words { line, rest: line }
    }

    fn peek(&self) -> Option<&'a str> {
        self.clone().next()
    }

    fn eat(&mut self, word: &str) -> bool {
        self.peek() == Some(word) && self.next().is_some()
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start_matches([' ', ',']);
        let (word, rest) = match text.strip_prefix('"') {
            _ if text.is_empty() || text.starts_with(';') => return None,
            Some(quoted) => quoted.split_once('"')?,
            None => text.split_once([' ', ',']).unwrap_or((text, "")),
        };
        self.rest = rest;
        Some(word)
    }
}

fn symbol(module: &Module, text: &str) -> Option<Symbol> {
    if let Some(name) = text.strip_prefix('@') {
        let global = module.globals.iter().find(|(_, global)| global.name == name).map(|(id, _)| Symbol::Global(id));
        return global.or_else(|| module.function_named(name).map(Symbol::Function));
    }
    match text.strip_prefix("$p") {
        Some(index) => index.parse().ok().map(Symbol::Param),
        None => Some(Symbol::Slot(Slot::new(text.strip_prefix('$')?.parse().ok()?))),
    }
}

fn global(module: &Module, words: &mut Words) -> Option<Global> {
    let (name, storage) = (words.nth(1)?.strip_prefix('@')?, Storage::from_name(words.next()?)?);
    let mut global = Global::new(name, storage, words.number()?, Align::new(words.number()?));
    for word in words {
        match word.split_once('=') {
            Some(("bytes", hex)) => {
                let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
                global.initializer = Some(Initializer { bytes: bytes.collect::<Option<_>>()?, relocations: vec![] });
            }
            Some(("address", relocation)) => {
                let [offset, target, addend] = relocation.split(':').collect::<Vec<_>>()[..] else { return None };
                let (offset, target, addend) = (offset.parse().ok()?, symbol(module, target)?, addend.parse().ok()?);
                global.initializer.as_mut()?.relocations.push(Relocation { offset, target, addend });
            }
            _ if word == "immutable" => global.immutable = true,
            _ if word == "keep" => global.keep = true,
            _ if word == "extern" => global.initializer = None,
            _ => global.linkage = Linkage::from_name(word)?,
        }
    }
    Some(global)
}

fn param(word: &str) -> Option<Param> {
    let has = |flag| word.split('.').any(|part| part == flag);
    let passing = match word.split('.').next()?.split(':').collect::<Vec<_>>()[..] {
        ["bytes", size, align] => Passing::Bytes { size: size.parse().ok()?, align: Align::new(align.parse().ok()?) },
        [ty] => Passing::Scalar { ty: Type::from_name(ty)?, signed: has("signed") },
        _ => return None,
    };
    let members = word.split('.').find_map(|part| part.strip_prefix("members:"));
    let restrict_members = members.map_or(Some(0), |bits| bits.parse().ok())?;
    Some(Param {
        passing,
        restrict: has("restrict"),
        restrict_members,
        points_to_const: has("const"),
        grid_constant: has("grid"),
    })
}

fn signature(words: &mut Words) -> Option<Signature> {
    words.eat("(").then_some(())?;
    let params = words.take_while(|&word| word != ")").map(param).collect::<Option<_>>()?;
    words.eat("->").then_some(())?;
    let result = if words.eat("void") { None } else { Some(param(words.next()?)?.passing) };
    Some(Signature { params, result })
}

/// The body is there, still empty, if the line opens one.
fn function_head(words: &mut Words) -> Option<(Function, Option<Body>)> {
    let mut function = Function::new(words.nth(1)?.strip_prefix('@')?, signature(words)?);
    let mut body = Body::default();
    for word in words {
        match (word, word.strip_prefix("max_threads="), Linkage::from_name(word)) {
            ("{", ..) => return Some((function, Some(body))),
            ("kernel", ..) => function.kernel = Some(Default::default()),
            ("keep", ..) => function.keep = true,
            ("pieces", ..) => body.passes_pieces = true,
            (_, Some(threads), _) => function.kernel.as_mut()?.max_threads = Some(threads.parse().ok()?),
            (_, _, Some(linkage)) => function.linkage = linkage,
            _ => function.inlining = Inlining::from_name(word)?,
        }
    }
    Some((function, None))
}

type Modifiers<'a> = Peekable<Split<'a, char>>;

fn access(modifiers: &mut Modifiers) -> Option<Access> {
    let mut access = Access::aligned(Align::new(modifiers.next()?.strip_prefix('a')?.parse().ok()?));
    if let Some(space) = modifiers.next_if(|word| Space::from_name(word).is_some()) {
        access.space = Space::from_name(space)?;
    }
    access.volatile = modifiers.next_if_eq(&"volatile").is_some();
    access.invariant = modifiers.next_if_eq(&"invariant").is_some();
    Some(access)
}

/// An operation that its opcode alone describes.
fn opcode(name: &str, modifiers: &mut Modifiers) -> Option<Op> {
    let mut next = || modifiers.next().unwrap_or_default();
    Some(match name {
        "result" => Op::Result(next().parse().ok()?),
        "describe" => Op::Describe(crate::debug::VariableId::new(next().parse().ok()?)),
        "togeneric" => Op::ToGeneric(Space::from_name(next())?),
        "tospace" => Op::ToSpace(Space::from_name(next())?),
        "isspace" => Op::IsSpace(Space::from_name(next())?),
        "load" => Op::Load(access(modifiers)?),
        "loadvector" => {
            let (lanes, ty) = (next().parse().ok()?, Type::from_name(next())?);
            Op::LoadVector(access(modifiers)?, ty, lanes)
        }
        "store" => Op::Store(access(modifiers)?),
        "fill" => Op::Fill(access(modifiers)?),
        "copy" | "move" => Op::Copy { to: access(modifiers)?, from: access(modifiers)?, may_overlap: name == "move" },
        "atomic" => {
            let (op, order) = (AtomicOp::from_name(next())?, Order::from_name(next())?);
            Op::Atomic(Atomic { op, order, scope: Scope::from_name(next())? }, Space::from_name(next())?)
        }
        "fence" => Op::Fence(Order::from_name(next())?, Scope::from_name(next())?),
        _ => meaning(PLAIN_OPS, name)
            .or(Unary::from_name(name).map(Op::Unary))
            .or(Binary::from_name(name).map(Op::Binary))
            .or(Ternary::from_name(name).map(Op::Ternary))
            .or(Compare::from_name(name).map(Op::Compare))
            .or(Cast::from_name(name).map(Op::Cast))?,
    })
}

fn asm(modifiers: &mut Modifiers, words: &mut Words) -> Option<Asm> {
    let effects =
        modifiers.try_fold(Effects::NONE, |all, name| Some(all | Effects::from_name(&name.to_uppercase())?))?;
    let template = words.next()?.replace("\\n", "\n").replace("\\q", "\"");
    let mut list = |prefix| Some(words.next()?.strip_prefix(prefix)?.split_terminator(':'));
    let outputs = list("out=")?.map(Type::from_name).collect::<Option<_>>()?;
    let input = |text| meaning(ASM_INPUTS, text).or_else(|| text.parse().ok().map(AsmInput::Tied));
    Some(Asm { template, outputs, inputs: list("in=")?.map(input).collect::<Option<_>>()?, effects })
}

struct BodyParser<'a> {
    module: &'a mut Module,
    function: FuncId,
    body: Body,
    values: HashMap<&'a str, Value>,
    blocks: HashMap<&'a str, Block>,
}

impl<'a> BodyParser<'a> {
    /// Names come first, so that operands may refer forward. Phis come last, when predecessors are known.
    fn run<'l>(mut self, lines: &'l [Words<'a>]) -> Result<Body, &'l Words<'a>> {
        let mut placed = Vec::new();
        for line in lines {
            placed.extend(self.declare(line.clone()).ok_or(line)?.map(|place| (place, line)));
        }
        placed
            .sort_by_key(|((_, _, words), _)| words.peek().and_then(|opcode| opcode.split('.').next()) == Some("phi"));
        for ((block, value, mut words), line) in placed {
            let inst = self.inst(block, &mut words).ok_or(line)?;
            let data = &mut self.body[block];
            if inst.op == Op::Phi { &mut data.phis } else { &mut data.insts }.push(value);
            self.body[value] = inst;
        }
        Ok(self.body)
    }

    /// For an instruction, gives its block, its value and the words after `=`.
    fn declare(&mut self, mut words: Words<'a>) -> Option<Option<(Block, Value, Words<'a>)>> {
        let first = words.peek()?;
        if words.eat("slot") {
            self.body.slots.push(SlotData { size: words.number()?, align: Align::new(words.number()?) });
        } else if let Some(label) = first.strip_suffix(':') {
            let block = self.body.new_block();
            self.blocks.insert(label, block);
            if words.nth(1) == Some("unroll") {
                self.body[block].unroll = words.number().map_or(Unroll::Full, Unroll::By);
            }
        } else {
            let value = self.body.values.push(Inst::new(Op::Removed, Type::Void, &[]));
            if first.starts_with('%') && (words.nth(1)? != "=" || self.values.insert(first, value).is_some()) {
                return None;
            }
            return Some(Some((self.body.blocks.ids().next_back()?, value, words)));
        }
        Some(None)
    }

    fn inst(&mut self, block: Block, words: &mut Words) -> Option<Inst> {
        let mut modifiers = words.next()?.split('.').peekable();
        let ty = words.peek().and_then(Type::from_name).inspect(|_| _ = words.next()).unwrap_or(Type::Void);
        let op = match modifiers.next()? {
            "call" => Op::Call(self.module.function_named(words.next()?.strip_prefix('@')?)?, Effects::ALL),
            "callindirect" => Op::CallIndirect(self.module.intern_signature(&signature(words)?)),
            "asm" => {
                let id = self.module.intern_asm(asm(&mut modifiers, words)?);
                Op::Asm(id, self.module.asms[id].effects)
            }
            name => opcode(name, &mut modifiers)?,
        };
        let mut inst = Inst::new(op, ty, &[]);
        inst.flags =
            modifiers.try_fold(Flags::NONE, |all, name| Some(all | Flags::from_name(&name.to_uppercase())?))?;
        let mut labels = Vec::new();
        for word in words {
            match self.blocks.get(word) {
                Some(&label) => labels.push(label),
                None => inst.args.push(self.operand(word)?),
            }
        }
        if op == Op::Phi {
            let from = |pred| inst.args.get(labels.iter().position(|label| label == pred)?).copied();
            inst.args = self.body[block].preds.iter().map(from).collect::<Option<_>>()?;
        } else {
            labels.iter().for_each(|&target| self.body[target].preds.push(block));
            self.body[block].succs.extend(labels);
        }
        Some(inst)
    }

    fn operand(&mut self, word: &str) -> Option<Value> {
        if let Some(&value) = self.values.get(word) {
            return Some(value);
        }
        let (head, tail) = word.split_once(':').unwrap_or((word, "generic"));
        let (op, ty) = if let Some(ty) = Type::from_name(head) {
            (constant(ty, tail)?, ty)
        } else if let Some(index) = word.strip_prefix("%p") {
            let index: u32 = index.parse().ok()?;
            (Op::Param(index), self.module.functions[self.function].signature.argument_types().nth(index as usize)?)
        } else if let Some(name) = word.strip_prefix('%') {
            (Op::Special(Special::all().find(|register| register.to_string() == name)?), Type::I32)
        } else {
            let space = Space::from_name(tail)?;
            (Op::Address(symbol(self.module, head)?, space), space.address_type())
        };
        Some(self.body.leaf(op, ty))
    }
}

fn constant(ty: Type, text: &str) -> Option<Op> {
    let bits = match (text.strip_prefix("0x"), ty) {
        _ if text == "undef" => return Some(Op::Undef),
        (Some(hex), _) => u64::from_str_radix(hex, 16).ok()?,
        (_, Type::F32) => text.parse::<f32>().ok()?.to_bits().into(),
        (_, Type::F64) => text.parse::<f64>().ok()?.to_bits(),
        _ => text.parse::<i128>().ok()? as u64,
    };
    Some(Op::Const(bits & ty.mask()))
}
