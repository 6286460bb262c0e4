//! Calls across sides. The host compiler says on which line it has chosen a marked function, and the tree of that line
//! says whether the host calls it there.

use crate::rewrite::{HostCode, Notice, Rewritten, not_a_kernel};
use base::{Diagnostic, Kind};
use sema::survey::{self, Findings, Question, Region};
use std::path::Path;
use syntax::Pos;

/// The tokens of one line of host code.
struct Line<'a> {
    code: HostCode,
    tokens: Vec<Pos>,
    findings: Findings<'a>,
}

impl Line<'_> {
    /// The host compiler gives no notice there.
    fn is_on_device(&self, pos: Pos) -> bool {
        self.findings.regions.iter().any(|&(span, region)| region == Region::Device && span.contains(pos))
    }

    /// nvcc lets a template for both sides make a call that only some of its instances could make on the host.
    fn runs_on_host(&self, pos: Pos, is_dependent: bool) -> bool {
        let mut around = self.findings.regions.iter().filter(|(span, _)| span.contains(pos));
        let mut is_for_both = self.code.is_for_both;
        let is_run = around.all(|&(_, region)| {
            is_for_both |= region == Region::HostAndDevice;
            matches!(region, Region::Host | Region::HostAndDevice)
        });
        is_run && !(is_for_both && is_dependent)
    }
}

impl<'a> Rewritten<'a> {
    /// The error for a notice about `name`, if it is one.
    pub(crate) fn judge(&mut self, (path, number): (&Path, u32), notice: Notice, name: &str) -> Option<Diagnostic> {
        let view = self.view;
        let is_named = |pos: Pos| view.spelling(pos) == name;
        for code in self.host_code.clone().into_iter().filter(|code| view.spans_line(code.span, path, number)) {
            let tokens: Vec<Pos> = code.span.range().filter(|&pos| view.is_on_line(pos, path, number)).collect();
            let is_launched = |pos: &Pos| self.launched.binary_search(pos).is_ok();
            let (launched, others): (Vec<Pos>, Vec<Pos>) =
                tokens.iter().filter(|&&pos| is_named(pos)).partition(|pos| is_launched(pos));
            let found = match notice {
                Notice::Function if name.starts_with('(') => {
                    tokens.first().map(|&pos| (pos, "only a __global__ function can be launched, not an object".into()))
                }
                Notice::Function => {
                    launched.first().filter(|_| others.is_empty()).map(|&pos| (pos, not_a_kernel(name)))
                }
                // Where a line has both, the notice may be for the launch.
                Notice::Kernel if others.is_empty() || !launched.is_empty() && self.has_function(name) => None,
                Notice::Kernel => {
                    let call = self.line(code, tokens).and_then(|line| named_call(&line, &is_named));
                    call.map(|pos| (pos, format!("the kernel '{name}' must be launched with <<<...>>>")))
                }
                Notice::Device => self.line(code, tokens).and_then(|line| self.device_call(&line, name)),
            };
            if let Some((pos, message)) = found {
                return Some(Diagnostic::error(view.token(pos).loc, message).with_kind(Kind::WrongSide));
            }
        }
        None
    }

    fn has_function(&self, name: &str) -> bool {
        self.functions.iter().any(|&(own, ..)| self.view.spell(own) == name)
    }

    fn line(&mut self, code: HostCode, tokens: Vec<Pos>) -> Option<Line<'a>> {
        let findings =
            survey::explore(&mut self.tu, Question { targets: &tokens, wants_calls: true, ..Question::default() })
                .ok()?;
        Some(Line { code, tokens, findings })
    }

    fn device_call(&self, line: &Line, name: &str) -> Option<(Pos, String)> {
        let (view, is_templated) = (self.view, line.code.is_templated || line.findings.has_generic_lambda);
        let kind = name.strip_prefix('(').map(|kind| kind.trim_end_matches(')'));
        let is_operator = name
            .strip_prefix("operator")
            .is_some_and(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'));
        let pos = if let Some((_, class)) = kind.and_then(|kind| kind.split_once(" of ")) {
            // nvcc refuses a constructor or a destructor only where an object's class is named.
            let mut made = line.findings.constructions.iter().copied().filter(|pos| line.tokens.contains(pos));
            made.find(|&pos| view.spelling(pos) == class && line.runs_on_host(pos, is_templated))?
        } else if kind.is_some() || is_operator {
            // The tree does not say which operator this is.
            let mut seen = line.tokens.iter().copied().filter(|&pos| !line.is_on_device(pos)).peekable();
            seen.peek().copied().filter(|_| seen.all(|pos| line.runs_on_host(pos, is_templated)))?
        } else {
            named_call(line, &|pos| view.spelling(pos) == name)?
        };
        let caller = if line.runs_on_host(pos, true) { "__host__" } else { "__host__ __device__" };
        let callee = kind.map_or(format!("'{name}'"), |kind| format!("this {kind}"));
        Some((pos, format!("a {caller} function cannot call {callee}, which is a __device__ function")))
    }
}

fn named_call(line: &Line, is_named: &dyn Fn(Pos) -> bool) -> Option<Pos> {
    let mut calls = line.findings.calls.iter().filter(|call| is_named(call.name) && line.tokens.contains(&call.name));
    calls.find(|call| line.runs_on_host(call.name, call.is_dependent)).map(|call| call.name)
}
