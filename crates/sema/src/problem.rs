//! Failures as values. Template libraries fail substitution all the time, so no text is made until one is shown.

use crate::Tu;
use base::{Diagnostic, Kind, Name, Warning};
use cxx::{Args, ClassId, FunctionId, Instance, Parent, TemplateId, Type, VariableId};
use parse::ast::Span;
use syntax::steering::Steering;
use syntax::{Pos, Provenance};

base::define_id! {
    pub struct ProblemId;
}

pub type Sem<T> = Result<T, Fail>;

#[derive(Clone, Copy, Debug)]
pub enum Fail {
    /// In the immediate context: a substitution failure, if something is trying one.
    IllFormed(ProblemId),
    /// An error whatever the context. Every kind but `IllFormed` is always this, or what warpcc cannot do would quietly
    /// choose another overload.
    Fatal(ProblemId),
}

impl Fail {
    pub(crate) fn problem(self) -> ProblemId {
        let (Fail::IllFormed(problem) | Fail::Fatal(problem)) = self;
        problem
    }
}

pub(crate) trait Probe<T> {
    /// Turns a substitution failure into `None`.
    fn probe(self) -> Sem<Option<T>>;
}

impl<T> Probe<T> for Sem<T> {
    fn probe(self) -> Sem<Option<T>> {
        match self {
            Ok(value) => Ok(Some(value)),
            Err(Fail::IllFormed(_)) => Ok(None),
            Err(fatal) => Err(fatal),
        }
    }
}

/// What stands for a `{}` in a message. All but text and numbers are shown in quotes.
#[derive(Clone, Copy, Debug)]
pub enum Detail<'a> {
    Text(&'a str),
    Number(i64),
    Name(Name),
    Type(Type),
    Args(Args),
    Function(FunctionId),
    Variable(VariableId),
    Template(TemplateId),
    Instance(Instance),
    /// The source's own tokens.
    Tokens(Span),
    Parent(Parent),
    Constructor(Type),
    /// The types of a call's arguments. `auto` stands for one that has none.
    Arguments(&'a [Type]),
}

macro_rules! details {
    ($($source:ty => $make:expr,)*) => {
        $(impl<'a> From<$source> for Detail<'a> {
            fn from(value: $source) -> Self {
                $make(value)
            }
        })*
    };
}

details! {
    &'a str => Detail::Text,
    i64 => Detail::Number,
    usize => |number| Detail::Number(number as i64),
    u64 => |number| Detail::Number(number as i64),
    i128 => |number| Detail::Number(number as i64),
    Name => Detail::Name,
    Type => Detail::Type,
    Args => Detail::Args,
    FunctionId => Detail::Function,
    VariableId => Detail::Variable,
    TemplateId => Detail::Template,
    Instance => Detail::Instance,
    Parent => Detail::Parent,
    ClassId => |class| Detail::Parent(Parent::Class(class)),
}

#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub pos: Pos,
    /// The tokens around `pos` that it is about.
    pub span: Option<Span>,
    /// That of the root cause.
    kind: Kind,
    text: &'static str,
    details: &'a [Detail<'a>],
    pub notes: &'a [ProblemId],
    /// If there is one, this problem only says what was being done when that one arose.
    cause: Option<ProblemId>,
    /// It comes of asking for something that is still being worked out, so it may not last.
    pub is_premature: bool,
}

#[derive(Default)]
pub(crate) struct Warnings {
    /// Each with the token at which pragmas decide its severity.
    pending: Vec<(Pos, Warning, ProblemId)>,
    given: base::HashSet<(Pos, &'static str)>,
}

/// A [`ProblemId`] from a position, a message and its details.
macro_rules! problem {
    ($tu:expr, $pos:expr, $text:literal $(, $detail:expr)* $(,)?) => {{
        let (pos, details) = ($pos, [$($crate::problem::Detail::from($detail)),*]);
        $tu.problem(pos, $text, &details)
    }};
}

/// An `Err` that substitution may recover from.
macro_rules! fail {
    ($($arguments:tt)*) => { Err($crate::Fail::IllFormed(problem!($($arguments)*))) };
}

/// An `Err` of the given kind, which nothing recovers from.
macro_rules! fatal_as {
    ($kind:expr, $tu:expr, $($arguments:tt)*) => {{
        let problem = problem!($tu, $($arguments)*);
        Err($tu.fatal($kind, problem))
    }};
}

/// For code that is ill-formed even during substitution.
macro_rules! fatal {
    ($($arguments:tt)*) => { fatal_as!(base::Kind::IllFormed, $($arguments)*) };
}

macro_rules! unsupported {
    ($($arguments:tt)*) => { fatal_as!(base::Kind::Unsupported, $($arguments)*) };
}

macro_rules! over_limit {
    ($($arguments:tt)*) => { fatal_as!(base::Kind::Limit, $($arguments)*) };
}

macro_rules! wrong_side {
    ($($arguments:tt)*) => { fatal_as!(base::Kind::WrongSide, $($arguments)*) };
}

/// Leaves a warning for [`Tu::take_warnings`].
macro_rules! warning {
    ($warning:expr, $tu:expr, $($arguments:tt)*) => {{
        let problem = problem!($tu, $($arguments)*);
        $tu.warn($warning, problem)
    }};
}

/// How many steps of a long instantiation chain are shown at each end.
const CHAIN_ENDS: usize = 4;
/// In tokens.
const LONGEST_QUOTE: usize = 32;

impl<'a> Tu<'a> {
    pub(crate) fn problem(&mut self, pos: Pos, text: &'static str, details: &[Detail<'a>]) -> ProblemId {
        let details = self.arena.alloc_slice_copy(details);
        let kind = Kind::IllFormed;
        self.problems.push(Problem {
            pos,
            span: None,
            kind,
            text,
            details,
            notes: &[],
            cause: None,
            is_premature: false,
        })
    }

    pub(crate) fn fatal(&mut self, kind: Kind, problem: ProblemId) -> Fail {
        self.problems[problem].kind = kind;
        Fail::Fatal(problem)
    }

    pub fn kind_of(&self, fail: Fail) -> Kind {
        self.problems[fail.problem()].kind
    }

    pub(crate) fn warn(&mut self, warning: Warning, problem: ProblemId) {
        self.warn_as_at(self.problems[problem].pos, warning, problem);
    }

    /// Only the user's own files get warnings, and a template gets each once.
    pub(crate) fn warn_as_at(&mut self, steered_at: Pos, warning: Warning, problem: ProblemId) {
        let Problem { pos, text, .. } = self.problems[problem];
        if !self.is_system(pos) && self.warnings.given.insert((pos, text)) {
            self.problems[problem].kind = Kind::Questionable(warning);
            self.warnings.pending.push((steered_at, warning, problem));
        }
    }

    /// Nothing is said where a system header's macro has given the problem's own token.
    pub(crate) fn warn_about(&mut self, span: Span, warning: Warning, problem: ProblemId) {
        self.problems[problem].span = Some(span);
        let row = warning.row();
        let is_shown = match self.token(self.problems[problem].pos).provenance {
            _ if !row.sees_macros => !self.is_from_macro(span.start),
            Provenance::SystemMacro => row.peer == base::warning::Peer::None,
            Provenance::UsersMacro | Provenance::Written => true,
        };
        if is_shown {
            self.warn(warning, problem);
        }
    }

    /// The warnings since the last call, in the order of the source.
    pub fn take_warnings(&mut self, steering: &Steering) -> Vec<Diagnostic> {
        let mut pending = std::mem::take(&mut self.warnings.pending);
        pending.sort_by_key(|&(pos, ..)| pos);
        let judge = |(pos, warning, problem)| Some((steering.severity(warning, pos)?, problem));
        let shown: Vec<_> = pending.into_iter().filter_map(judge).collect();
        if shown.is_empty() {
            return Vec::new();
        }
        // Names in the code itself must not depend on whether there has been a warning.
        let as_compiled = self.shown_arguments.clone();
        crate::template::hide_default_arguments(self);
        let draw = |(severity, problem)| Diagnostic { severity, ..self.diagnostic(Fail::Fatal(problem)) };
        let warnings = shown.into_iter().map(draw).collect();
        self.shown_arguments = as_compiled;
        warnings
    }

    /// A soft failure that asking again later may not repeat.
    pub(crate) fn premature(&mut self, problem: ProblemId) -> Fail {
        self.note_premature();
        self.problems[problem].is_premature = true;
        Fail::IllFormed(problem)
    }

    /// Adds a step to the failure's instantiation chain.
    pub(crate) fn with_context(&mut self, fail: Fail, context: ProblemId) -> Fail {
        self.problems[context].cause = Some(fail.problem());
        self.problems[context].kind = self.kind_of(fail);
        self.problems[context].is_premature = self.problems[fail.problem()].is_premature;
        match fail {
            Fail::IllFormed(_) => Fail::IllFormed(context),
            Fail::Fatal(_) => Fail::Fatal(context),
        }
    }

    /// The error starts at the user's own line, if the chain that led to it has one.
    pub fn diagnostic(&self, fail: Fail) -> Diagnostic {
        let mut chain = self.chain(fail.problem());
        let root = chain.remove(0);
        let users = chain.iter().find(|step| !self.is_system(step.pos)).filter(|_| self.is_system(root.pos));
        let place = self.loc(users.unwrap_or(&root).pos);
        let mut diagnostic = Diagnostic::error(place, self.message(&root)).with_kind(root.kind);
        diagnostic.range = self.range(users.unwrap_or(&root));
        if users.is_some() {
            diagnostic = diagnostic.with_note(self.loc(root.pos), "the error arises here");
        }
        for &note in root.notes {
            let note = self.chain(note);
            let texts: Vec<_> = [note.last(), note.first().filter(|_| note.len() > 1)]
                .into_iter()
                .flatten()
                .map(|problem| self.message(problem))
                .collect();
            diagnostic = diagnostic.with_note(self.loc(note[note.len() - 1].pos), texts.join(": "));
        }
        for (index, step) in chain.iter().enumerate() {
            if index < CHAIN_ENDS || index + CHAIN_ENDS >= chain.len() {
                diagnostic = diagnostic.with_note(self.loc(step.pos), self.message(step));
            } else if index == CHAIN_ENDS {
                diagnostic = diagnostic.with_note(None, format!("{} more steps", chain.len() - 2 * CHAIN_ENDS));
            }
        }
        diagnostic
    }

    /// The bytes of the problem's tokens, if the source has them as they are.
    fn range(&self, problem: &Problem) -> Option<std::ops::Range<u32>> {
        let (first, last) = problem.span.map_or((problem.pos, problem.pos), |span| (span.start, span.end - 1));
        let (place, start, end) = (self.loc(problem.pos), self.loc(first), self.loc(last));
        let length = self.text(self.token(last).text).len() as u32;
        let is_within = (end.offset + length) as usize <= self.session.sources.file(end.file).text.len();
        ((start..=end).contains(&place) && start.file == end.file && is_within && !self.is_from_macro(last))
            .then_some(start.offset..end.offset + length)
    }

    /// The root cause last.
    pub(crate) fn steps(&self, outermost: ProblemId) -> impl Iterator<Item = ProblemId> {
        std::iter::successors(Some(outermost), |&step| self.problems[step].cause)
    }

    /// The root cause first.
    fn chain(&self, outermost: ProblemId) -> Vec<Problem<'a>> {
        let mut chain: Vec<_> = self.steps(outermost).map(|step| self.problems[step]).collect();
        chain.reverse();
        chain
    }

    fn message(&self, problem: &Problem) -> String {
        let mut details = problem.details.iter();
        let mut pieces = problem.text.split("{}");
        let mut message = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            message.extend(details.next().map(|&detail| self.show(detail)));
            message.push_str(piece);
        }
        message
    }

    pub(crate) fn show(&self, detail: Detail) -> String {
        let quoted = match detail {
            Detail::Text(text) => return text.into(),
            Detail::Number(number) => return number.to_string(),
            Detail::Constructor(ty) => return format!("the constructor of '{}'", self.show_type(ty)),
            Detail::Arguments(types) => {
                let show = |&ty: &Type| if ty == Type::AUTO { "...".into() } else { self.show_type(ty) };
                return format!("({})", types.iter().map(show).collect::<Vec<_>>().join(", "));
            }
            Detail::Name(name) => self.text(name).into(),
            Detail::Tokens(span) => {
                let tokens = span.range().take(LONGEST_QUOTE).map(|pos| self.token(pos));
                let words = tokens.flat_map(|token| [if token.space_before { " " } else { "" }, self.text(token.text)]);
                let is_cut = (span.end - span.start) as usize > LONGEST_QUOTE;
                words.skip(1).chain(is_cut.then_some(" ...")).collect()
            }
            Detail::Type(ty) => self.show_type(ty),
            Detail::Args(args) => self.show_args(args),
            Detail::Function(function) => self.show_function(function),
            Detail::Variable(variable) => self.show_variable(variable),
            Detail::Template(template) => self.text(self.templates[template].name).into(),
            Detail::Instance(Instance { template, args }) => {
                format!("{}{}", self.text(self.templates[template].name), self.show_args(args))
            }
            Detail::Parent(parent) => self.show_parent(parent),
        };
        format!("'{quoted}'")
    }
}
