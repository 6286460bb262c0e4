//! Calls across sides. The host compiler says where it has chosen a marked function, and the tree of that place says
//! whether the host calls it there.

use crate::edits::TOKEN_FILE;
use crate::rewrite::{COPY_CONSTRUCTOR, HostCode, Notice, Rewritten, not_a_kernel};
use base::{Diagnostic, Kind, Warning, sym};
use sema::survey::{self, Findings, Question, Region};
use std::path::Path;
use syntax::Pos;
use syntax::outline::Span;

/// A file and a line, as the host compiler gives them.
pub(crate) type Spot<'s> = (&'s Path, u32);

/// One message of the host compiler's about a marked function.
pub(crate) struct Choice<'c> {
    pub notice: Notice,
    pub name: &'c str,
    pub spot: Spot<'c>,
    /// Where the templates around it were required.
    pub required_at: Vec<Spot<'c>>,
}

pub(crate) enum Verdict {
    Harmless,
    Wrong(Diagnostic),
    /// It depends on which of these tokens the host compiler means.
    Unclear(Vec<Pos>),
}

/// The tokens of one piece of host code at a spot.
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

    /// Whether what it does at `pos` may depend on a template's arguments.
    fn is_dependent(&self, pos: Pos) -> bool {
        let call = self.findings.calls.iter().find(|call| call.name == pos);
        call.map_or(self.code.is_templated || self.findings.has_generic_lambda, |call| call.is_dependent)
    }

    fn calls(&self, name: Pos) -> bool {
        self.findings.calls.iter().any(|call| call.name == name) && self.runs_on_host(name, self.is_dependent(name))
    }
}

impl<'a> Rewritten<'a> {
    pub(crate) fn judge(&mut self, choice: &Choice) -> Verdict {
        let (mut wrong, mut is_unanimous, mut all) = (None, true, Vec::new());
        for (code, tokens) in self.code_at(choice.spot) {
            let question = Question { targets: &tokens, wants_calls: true, ..Question::default() };
            let Ok(findings) = survey::explore(&mut self.tu, question) else { continue };
            let line = Line { code, tokens, findings };
            for pos in self.subjects(&line, choice) {
                match self.mistake(&line, pos, choice) {
                    Some(mistake) => _ = wrong.get_or_insert(mistake),
                    None => is_unanimous = false,
                }
            }
            all.extend(line.tokens);
        }
        match wrong {
            Some(mistake) if is_unanimous => Verdict::Wrong(mistake),
            Some(_) => Verdict::Unclear(all),
            None => Verdict::Harmless,
        }
    }

    fn code_at(&self, (path, number): Spot) -> Vec<(HostCode, Vec<Pos>)> {
        let (view, all) = (self.view, self.host_code.iter().copied());
        if path == Path::new(TOKEN_FILE) {
            return Vec::from_iter(all.rev().find(|code| code.span.contains(number)).map(|code| (code, vec![number])));
        }
        let on_line = |code: HostCode| code.span.range().filter(|&pos| view.is_on_line(pos, path, number)).collect();
        all.filter(|code| view.spans_line(code.span, path, number)).map(|code| (code, on_line(code))).collect()
    }

    /// What the notice may be about: the mentions of its name, or any token if the function is called without one.
    fn subjects(&self, line: &Line, choice: &Choice) -> Vec<Pos> {
        let seen = line.tokens.iter().copied().filter(|&pos| !line.is_on_device(pos));
        if !has_name(choice.name) {
            return seen.collect();
        }
        let is_named = |&pos: &Pos| self.view.spelling(pos) == choice.name;
        let calls = line.findings.calls.iter().map(|call| Span { start: call.name, end: call.end });
        let launches = line.findings.launches.iter();
        let launches = launches.filter_map(|it| Some(Span { start: it.name?, end: self.view.after(it.arguments) }));
        let uses: Vec<Span> = calls.chain(launches).filter(|span| is_named(&span.start)).collect();
        // A notice stands anywhere from the name to the end of the arguments.
        let innermost = |pos| uses.iter().filter(|span| span.contains(pos)).map(|span| span.start).max();
        let mut names: Vec<Pos> = seen.filter_map(|pos| Some(pos).filter(is_named).or(innermost(pos))).collect();
        names.dedup();
        names
    }

    fn mistake(&self, line: &Line, pos: Pos, choice: &Choice) -> Option<Diagnostic> {
        let name = choice.name;
        let message = match choice.notice {
            Notice::Function if !has_name(name) => "only a __global__ function can be launched, not an object".into(),
            Notice::Function if line.findings.launches.iter().any(|it| it.name == Some(pos)) => not_a_kernel(name),
            Notice::Kernel if line.calls(pos) => format!("the kernel '{name}' must be launched with <<<...>>>"),
            Notice::Function | Notice::Kernel => return None,
            Notice::Device => return self.device_call(line, pos, choice),
        };
        Some(Diagnostic::error(self.view.token(pos).loc, message).with_kind(Kind::WrongSide))
    }

    fn device_call(&self, line: &Line, pos: Pos, choice: &Choice) -> Option<Diagnostic> {
        let (view, name, is_dependent) = (self.view, choice.name, line.is_dependent(pos));
        let kind = name.strip_prefix('(').map(|kind| kind.trim_end_matches(')'));
        let is_run = if has_name(name) { line.calls(pos) } else { line.runs_on_host(pos, is_dependent) };
        let mut pos = is_run.then_some(pos)?;
        if let Some((member, class)) = kind.and_then(|kind| kind.split_once(" of ")) {
            // nvcc refuses a constructor or a destructor only where an object's class is named. A launch beside that may copy.
            let is_here = |made: &Span| match member {
                COPY_CONSTRUCTOR => made.contains(pos),
                _ => view.line(made.start) == view.line(pos),
            };
            let mut made = line.findings.constructions.iter().copied().filter(is_here).map(|made| made.start);
            pos = made.find(|&made| view.spelling(made) == class && line.runs_on_host(made, is_dependent))?;
        }
        let caller = if line.runs_on_host(pos, true) { "__host__" } else { "__host__ __device__" };
        let (callee, loc) = (kind.map_or(format!("'{name}'"), |kind| format!("this {kind}")), view.token(pos).loc);
        Some(if line.code.is_templated && is_dependent && self.may_be_avoided(choice) {
            let message = format!("if the host runs this call of {callee}, a __device__ function, the program stops");
            Diagnostic::warning(Warning::DeviceCallOnHost, loc, message)
        } else {
            let message = format!("a {caller} function cannot call {callee}, which is a __device__ function");
            Diagnostic::error(loc, message).with_kind(Kind::WrongSide)
        })
    }

    /// nvcc builds a host template's dependent call of a device function. The program works if a branch, in the template
    /// or on the way to it, leads round the call.
    fn may_be_avoided(&self, choice: &Choice) -> bool {
        let branches = |pos| {
            let text = self.view.text(pos);
            matches!(text, sym::IF | sym::SWITCH | sym::FOR | sym::WHILE | sym::GOTO | sym::TRY)
                || matches!(text, sym::QUESTION | sym::AMP_AMP | sym::PIPE_PIPE)
        };
        let is_straight = |(code, tokens): &(HostCode, Vec<Pos>)| {
            !(code.span.start..tokens.last().copied().unwrap_or_default()).any(branches)
        };
        let all = std::iter::once(&choice.spot).chain(&choice.required_at).flat_map(|&spot| self.code_at(spot));
        let all: Vec<_> = all.collect();
        all.iter().all(|(code, _)| code.is_templated) || !all.iter().all(is_straight)
    }
}

/// A constructor, a destructor, an operator and a lambda are called without one.
fn has_name(callee: &str) -> bool {
    let is_operator = |rest: &str| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_');
    !callee.starts_with('(') && !callee.strip_prefix("operator").is_some_and(is_operator)
}
