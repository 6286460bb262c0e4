//! The PTX calling convention: function heads, parameters, calls and returns.

use crate::function::{Emitter, Operand, halves};
use crate::memory::memory_type;
use crate::registers::Register;
use crate::{Unit, linkage_prefix, put, statement};
use ir::{FuncId, Function, Op, Passing, Symbol, Type, Value};
use target::Target;

/// A kernel's scalars keep their width. Other functions' take at least 32 bits.
fn declaration(passing: Passing, name: &str, for_kernel: bool) -> String {
    match passing {
        Passing::Bytes { size, align } => format!(".param .align {} .b8 {name}[{}]", align.bytes(), size.max(1)),
        Passing::Scalar { ty: Type::I128, .. } => format!(".param .align 16 .b8 {name}[16]"),
        Passing::Scalar { ty, .. } if for_kernel => format!(".param .{} {name}", memory_type(ty)),
        Passing::Scalar { ty, .. } => format!(".param .b{} {name}", ty.bits().max(32)),
    }
}

pub fn head(out: &mut String, unit: &Unit, id: FuncId, function: &Function) {
    let is_kernel = function.kernel.is_some();
    out.push_str(linkage_prefix(function.linkage, function.body.is_some(), unit.target));
    out.push_str(if is_kernel { ".entry " } else { ".func " });
    if let Some(result) = function.signature.result {
        put!(out, "({}) ", declaration(result, "__result", false));
    }
    put!(out, "{}(", function.name);
    for (index, param) in (0..).zip(&function.signature.params) {
        let name = unit.symbol_name(Some(id), Symbol::Param(index));
        let separator = if index == 0 { "" } else { "," };
        put!(out, "{separator}\n\t{}", declaration(param.passing, &name, is_kernel));
    }
    out.push_str("\n)");
}

pub fn kernel_directives(out: &mut String, kernel: ir::Kernel, target: &Target) {
    let positive = |count: Option<u32>| count.filter(|&count| count > 0);
    let has_clusters = target.arch.sm >= 90;
    let dimensions = [
        ("reqntid", kernel.block_dims),
        (
            "maxntid",
            positive(kernel.max_threads).filter(|_| kernel.block_dims.is_none()).map(|threads| [threads, 1, 1]),
        ),
        ("reqnctapercluster", kernel.cluster_dims.or(kernel.block_dims.map(|_| [1; 3])).filter(|_| has_clusters)),
    ];
    let counts = [
        ("minnctapersm", kernel.min_blocks),
        ("maxnreg", kernel.max_registers),
        ("maxclusterrank", kernel.max_cluster_blocks.filter(|_| has_clusters)),
    ];
    if kernel.block_dims.is_some() && has_clusters {
        out.push_str("\n.blocksareclusters");
    }
    if kernel.explicit_cluster && has_clusters {
        out.push_str("\n.explicitcluster");
    }
    for (name, dimensions) in dimensions {
        dimensions.into_iter().for_each(|[x, y, z]| put!(out, "\n.{name} {x}, {y}, {z}"));
    }
    for (name, count) in counts {
        positive(count).into_iter().for_each(|count| put!(out, "\n.{name} {count}"));
    }
}

impl Emitter<'_, '_> {
    pub fn read_param(&mut self, value: Value, index: u32) {
        let to = self.register(value);
        self.receive(self.body[value].ty, to, &self.symbol_name(Symbol::Param(index)), 0);
    }

    fn receive(&mut self, ty: Type, to: Register, name: &str, offset: u64) {
        match ty {
            Type::I128 => statement!(self, "ld.param.v2.u64 {{{to}, {}}}, [{name}]", to.high()),
            Type::I1 => {
                let byte = self.registers.fresh(Type::I8);
                statement!(self, "ld.param.u8 {byte}, [{name}];\n\tsetp.ne.s16 {to}, {byte}, 0");
            }
            _ => statement!(self, "ld.param.{} {to}, [{name}+{offset}]", memory_type(ty)),
        }
    }

    /// Takes the pieces of one parameter or result from `values`.
    fn send(&mut self, passing: Passing, name: &str, values: &mut std::slice::Iter<Value>) {
        for ((offset, ty), &value) in passing.pieces().zip(values) {
            let from = self.in_register(value);
            match passing {
                Passing::Scalar { ty: Type::I128, .. } => {
                    let [low, high] = halves(Operand::Register(from));
                    statement!(self, "st.param.v2.u64 [{name}], {{{low}, {high}}}");
                }
                Passing::Scalar { signed, .. } if ty.bits() < 32 => {
                    let (word, letter) = (self.registers.fresh(Type::I32), if signed { 's' } else { 'u' });
                    match ty {
                        Type::I1 => statement!(self, "selp.b32 {word}, 1, 0, {from}"),
                        _ => statement!(self, "cvt.{letter}32.{letter}{} {word}, {from}", ty.bits()),
                    }
                    statement!(self, "st.param.b32 [{name}], {word}");
                }
                _ => statement!(self, "st.param.{} [{name}+{offset}], {from}", memory_type(ty)),
            }
        }
    }

    pub fn ret(&mut self, values: &[Value]) {
        if let Some(result) = self.function.signature.result {
            self.send(result, "__result", &mut values.iter());
        }
        statement!(self, "ret");
    }

    pub fn call(&mut self, value: Value) {
        let (module, inst) = (self.unit.module, &self.body[value]);
        let (signature, callee) = match inst.op {
            Op::Call(id, _) => (&module.functions[id].signature, module.functions[id].name.clone()),
            Op::CallIndirect(id) => {
                (&module.signatures[id], self.in_register(inst.args[inst.args.len() - 1]).to_string())
            }
            op => unreachable!("{op:?} is no call"),
        };
        self.code.push_str("\t{\n");
        let names: Vec<String> = (0..signature.params.len()).map(|index| format!("__argument_{index}")).collect();
        let mut values = inst.args.iter();
        for (param, name) in signature.params.iter().zip(&names) {
            statement!(self, "{}", declaration(param.passing, name, false));
            self.send(param.passing, name, &mut values);
        }
        if let Some(result) = signature.result {
            statement!(self, "{}", declaration(result, "__returned", false));
        }
        let (returned, names) = (if signature.result.is_some() { "(__returned), " } else { "" }, names.join(", "));
        if let Op::Call(..) = inst.op {
            statement!(self, "call.uni {returned}{callee}, ({names})");
        } else {
            self.unit.serial += 1;
            let prototype = format!("__prototype_{}", self.unit.serial);
            let result = signature.result.map_or(String::new(), |result| declaration(result, "_", false));
            let params: Vec<_> = signature.params.iter().map(|param| declaration(param.passing, "_", false)).collect();
            statement!(self, "{prototype}: .callprototype ({result}) _ ({})", params.join(", "));
            statement!(self, "call {returned}{callee}, ({names}), {prototype}");
        }
        for (index, (offset, ty)) in (0..).zip(signature.result.into_iter().flat_map(Passing::pieces)) {
            if let Some(result) = self.registers.output(self.body, value, index) {
                let to = self.register(result);
                self.receive(ty, to, "__returned", offset);
            }
        }
        self.code.push_str("\t}\n");
    }
}
