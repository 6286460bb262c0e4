//! Which stretches of a function's text each scope covers, and where its variables live.
//!
//! ptxas takes no lists of ranges, so a scope whose code lies in several places is described once for each.

use crate::put;
use base::HashMap;
use ir::debug::{Scope, VariableId};
use ir::{Body, FuncId, Inst, Op, Symbol, Type};

/// Code between two labels, all of it in one scope.
pub struct Stretch {
    pub scope: Scope,
    /// The index of the one around it, which comes earlier.
    pub parent: Option<usize>,
    pub labels: [usize; 2],
}

#[derive(Clone, Copy)]
pub enum Home {
    Symbol(Symbol),
    Constant(i64),
    Nowhere,
}

pub struct Described {
    pub id: FuncId,
    /// The labels are numbered from the function's start to its end.
    pub last_label: usize,
    pub stretches: Vec<Stretch>,
    pub variables: HashMap<Option<Scope>, Vec<(VariableId, Home)>>,
}

pub fn label(function: FuncId, number: usize) -> String {
    format!("$L__scope{}_{number}", function.index())
}

pub struct Scopes {
    described: Described,
    /// The stretches that have not ended, outermost first.
    open: Vec<usize>,
}

impl Scopes {
    pub fn begin(out: &mut String, id: FuncId, body: &Body) -> Scopes {
        let mut variables: HashMap<_, Vec<_>> = HashMap::default();
        for inst in body.all_values().map(|value| &body[value]) {
            let (Op::Describe(variable), Some(site)) = (inst.op, inst.site) else { continue };
            let Inst { op, ty, .. } = body[inst.args[0]];
            let home = match op {
                Op::Address(symbol, _) => Home::Symbol(symbol),
                Op::Const(bits) if ty == Type::I1 => Home::Constant(bits as i64),
                Op::Const(bits) => Home::Constant(ty.signed(bits)),
                _ => Home::Nowhere,
            };
            variables.entry(site.scope).or_default().push((variable, home));
        }
        put!(out, "{}:\n", label(id, 0));
        Scopes { described: Described { id, last_label: 0, stretches: Vec::new(), variables }, open: Vec::new() }
    }

    /// The code that follows is in `scope`.
    pub fn enter(&mut self, out: &mut String, body: &Body, scope: Option<Scope>) {
        let scope_of = |index: &usize| self.described.stretches[*index].scope;
        if self.open.last().map(scope_of) == scope {
            return;
        }
        let mut wanted: Vec<Scope> = body.enclosing(scope).collect();
        wanted.reverse();
        let kept = self.open.iter().map(scope_of).zip(&wanted).take_while(|&(open, &wanted)| open == wanted).count();
        let here = self.close(out, kept);
        for &scope in &wanted[kept..] {
            self.described.stretches.push(Stretch { scope, parent: self.open.last().copied(), labels: [here; 2] });
            self.open.push(self.described.stretches.len() - 1);
        }
    }

    pub fn end(mut self, out: &mut String) -> Described {
        self.close(out, 0);
        self.described
    }

    /// Ends all but the outermost stretches at a new label.
    fn close(&mut self, out: &mut String, kept: usize) -> usize {
        let Described { id, last_label, stretches, .. } = &mut self.described;
        *last_label += 1;
        put!(out, "{}:\n", label(*id, *last_label));
        self.open.drain(kept..).for_each(|index| stretches[index].labels[1] = *last_label);
        *last_label
    }
}
