//! The severity of a warning at a place: what the flags ask for, as the pragmas before that place have changed it.

use crate::{Pos, Pragma, Tokens};
use base::warning::{Action, Policy};
use base::{Diagnostic, Kind, Loc, Session, Severity, Warning};
use std::cell::{OnceCell, RefCell};

/// nvcc's pragmas and the host compilers' are pushed and popped apart.
#[derive(Clone, Copy)]
enum Stack {
    Nvcc,
    Gnu,
}

enum Directive<'a> {
    Push,
    Pop,
    /// With a number or a tag. No action restores what the flags have asked for.
    Numbered(Option<Action>, &'a str),
    /// With what follows `-W`, and the words before that in the flags that have the same effect.
    Named(&'static [&'static str], &'a str),
}

pub struct Steering<'a> {
    policy: &'a Policy,
    session: &'a Session,
    tokens: &'a Tokens,
    /// Most files have no warning, and libraries have thousands of these.
    directives: OnceCell<Vec<(Pos, Stack, Directive<'a>)>>,
    /// The policy after so many of them, as it was last asked for.
    latest: RefCell<(usize, Policy)>,
}

impl<'a> Steering<'a> {
    pub fn new(policy: &'a Policy, session: &'a Session, tokens: &'a Tokens) -> Self {
        Steering { policy, session, tokens, directives: OnceCell::new(), latest: RefCell::new((0, policy.clone())) }
    }

    /// `None` if the warning is not to be shown.
    pub fn severity(&self, warning: Warning, pos: Pos) -> Option<Severity> {
        let is_in_system_part =
            |loc: Loc| self.tokens.system_parts.get(&loc.file).is_some_and(|&start| start <= loc.offset);
        if warning != Warning::Directive
            && self.tokens.tokens.get(pos as usize).is_some_and(|token| is_in_system_part(token.loc))
        {
            return None;
        }
        let read = || self.tokens.pragmas.iter().flat_map(|pragma| self.read(pragma)).collect();
        let directives = self.directives.get_or_init(read);
        let (count, mut latest) = (directives.partition_point(|it| it.0 <= pos), self.latest.borrow_mut());
        if latest.0 != count {
            *latest = (count, self.after(&directives[..count]));
        }
        latest.1.severity(warning)
    }

    fn after(&self, directives: &[(Pos, Stack, Directive)]) -> Policy {
        let (mut in_force, mut marks) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
        for (index, (_, stack, directive)) in directives.iter().enumerate() {
            let (in_force, marks) = (&mut in_force[*stack as usize], &mut marks[*stack as usize]);
            match directive {
                Directive::Push => marks.push(in_force.len()),
                Directive::Pop => in_force.truncate(marks.pop().unwrap_or(in_force.len())),
                Directive::Numbered(..) | Directive::Named(..) => in_force.push(index),
            }
        }
        let (mut in_force, mut policy) = (in_force.concat(), self.policy.clone());
        in_force.sort_unstable();
        for index in in_force {
            match directives[index].2 {
                Directive::Numbered(Some(action), key) => {
                    Warning::numbered(key).for_each(|it| policy.obey_nvcc(it, action))
                }
                Directive::Numbered(None, key) => Warning::numbered(key).for_each(|it| policy.restore(it, self.policy)),
                Directive::Named(forms, name) => {
                    forms.iter().for_each(|form| _ = policy.obey_flag(&format!("{form}{name}")))
                }
                _ => {}
            }
        }
        policy
    }

    /// The diagnostic as it is to be shown. Outside the user's files the only warning is `#warning`.
    pub fn judge_at(&self, pos: Pos, diagnostic: Diagnostic) -> Option<Diagnostic> {
        match diagnostic.kind {
            Kind::Questionable(warning) => {
                let is_quiet = diagnostic.loc.is_some_and(|loc| self.is_system(loc)) && warning != Warning::Directive;
                Some(Diagnostic { severity: self.severity(warning, pos).filter(|_| !is_quiet)?, ..diagnostic })
            }
            _ => Some(diagnostic),
        }
    }

    /// For a stage that knows no tokens, and has few warnings.
    pub fn judge(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        self.judge_at(diagnostic.loc.map_or(0, |loc| self.place_of(loc)), diagnostic)
    }

    /// The warnings about the pragmas themselves.
    pub fn complaints(&self) -> Vec<Diagnostic> {
        let own = self.tokens.pragmas.iter().filter(|pragma| !self.is_system(pragma.loc));
        let complain = |(before, _, directive), loc| match directive {
            Directive::Numbered(Some(Action::Error), key) if Warning::numbered(key).next().is_none() => {
                self.judge_at(before, Diagnostic::warning(Warning::UnknownDiagnostic, loc, never_given(key)))
            }
            _ => None,
        };
        own.flat_map(|pragma| self.read(pragma).into_iter().filter_map(move |it| complain(it, pragma.loc))).collect()
    }

    fn is_system(&self, loc: Loc) -> bool {
        self.session.sources.file(loc.file).origin.is_system()
    }

    /// The first token at or after `loc` in its file.
    fn place_of(&self, loc: Loc) -> Pos {
        let mut tokens = self.tokens.tokens[..self.tokens.end as usize].iter();
        let next = tokens.position(|token| token.loc.file == loc.file && token.loc.offset >= loc.offset);
        next.map_or(self.tokens.end, |pos| pos as Pos)
    }

    fn read(&self, pragma: &Pragma) -> Vec<(Pos, Stack, Directive<'a>)> {
        let word = |pos: Pos| self.session.names.text(self.tokens.tokens[pos as usize].text);
        let words: Vec<&str> = pragma.words.clone().map(word).collect();
        let (stack, directives) = match words[..] {
            ["nv_diagnostic", "push"] => (Stack::Nvcc, vec![Directive::Push]),
            ["nv_diagnostic", "pop"] => (Stack::Nvcc, vec![Directive::Pop]),
            ["GCC" | "clang", "diagnostic", "push"] => (Stack::Gnu, vec![Directive::Push]),
            ["GCC" | "clang", "diagnostic", "pop"] => (Stack::Gnu, vec![Directive::Pop]),
            ["GCC" | "clang", "diagnostic", verb, flag] => {
                let forms: &[&str] = match verb {
                    "ignored" => &["no-"],
                    "warning" => &["", "no-error="],
                    "error" | "fatal" => &["error="],
                    _ => &[],
                };
                let name = flag.trim_matches('"').strip_prefix("-W");
                (Stack::Gnu, name.map(|name| Directive::Named(forms, name)).into_iter().collect())
            }
            // nvcc took them without the prefix until CUDA 12.
            [verb, ref keys @ ..] if let Some(verb) = verb.trim_start_matches("nv_").strip_prefix("diag_") => {
                let action = Action::named(verb);
                let keys = keys.iter().filter(|key| !matches!(**key, "=" | ","));
                (Stack::Nvcc, keys.map(|key| Directive::Numbered(action, key)).collect())
            }
            _ => return Vec::new(),
        };
        directives.into_iter().map(|directive| (pragma.before, stack, directive)).collect()
    }
}

/// For a flag with one of nvcc's numbers or tags. Gives what to say if it cannot be obeyed.
pub fn obey_flag(policy: &mut Policy, key: &str, action: Action) -> Option<String> {
    Warning::numbered(key).for_each(|warning| policy.obey_nvcc(warning, action));
    (action == Action::Error && Warning::numbered(key).next().is_none()).then(|| never_given(key))
}

/// What to say when one of nvcc's diagnostics that is not in the table is to be an error.
fn never_given(key: &str) -> String {
    format!("warpcc has no warning for nvcc's diagnostic {key}, so making that an error stops no build")
}
