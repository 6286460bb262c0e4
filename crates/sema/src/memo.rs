//! Laziness in one place: remembered answers, cycles, the depth limit and the instantiation chain.

use crate::point;
use crate::prelude::*;

const DEEPEST_QUERY: u32 = 4096;

/// So many tokens apart, two places are not worth a note each.
const SAME_DECLARATION: Pos = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Memo<T> {
    #[default]
    Unasked,
    Running,
    Done(T),
    Failed(Fail),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Boundary {
    /// Substitution: a failure stays as it is.
    Immediate,
    /// Instantiation leaves the immediate context, so a failure becomes fatal.
    Instantiation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Lasting,
    /// It rests on a premature question: one about something that is not declared, or not worked out, yet.
    ForNow,
}

#[derive(Default)]
pub(crate) struct State {
    premature_questions: u32,
    depth: u32,
}

impl<'a> Tu<'a> {
    /// Marks the answers in hand as [`Answer::ForNow`].
    pub(crate) fn note_premature(&mut self) {
        self.memo.premature_questions += 1;
    }

    #[inline]
    pub(crate) fn watched<T>(&mut self, work: impl FnOnce(&mut Tu<'a>) -> T) -> (T, Answer) {
        let before = self.memo.premature_questions;
        let result = work(self);
        (result, if self.memo.premature_questions == before { Answer::Lasting } else { Answer::ForNow })
    }

    /// For work whose premature questions have no bearing on the answers in hand.
    #[inline]
    pub(crate) fn unwatched<T>(&mut self, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
        let before = self.memo.premature_questions;
        let result = work(self);
        self.memo.premature_questions = before;
        result
    }

    /// Fills a cache: `store` gets the answer if it lasts.
    #[inline]
    pub(crate) fn cached<T: Copy>(
        &mut self,
        work: impl FnOnce(&mut Tu<'a>) -> Sem<T>,
        store: impl FnOnce(&mut Tu<'a>, T),
    ) -> Sem<T> {
        let (result, answer) = self.watched(work);
        if let (Ok(value), Answer::Lasting) = (result, answer) {
            store(self, value);
        }
        result
    }

    /// Answers a question about `subject`, asked at `pos`, once.
    #[inline]
    pub(crate) fn memoized<T: Copy>(
        &mut self,
        boundary: Boundary,
        subject: impl Into<Detail<'a>>,
        pos: Pos,
        slot: impl for<'t> Fn(&'t mut Tu<'a>) -> &'t mut Memo<T>,
        compute: impl FnOnce(&mut Tu<'a>) -> Sem<T>,
    ) -> Sem<T> {
        let memo = slot(self);
        match *memo {
            Memo::Done(value) => return Ok(value),
            Memo::Failed(fail) => return Err(fail),
            Memo::Running => return Err(self.cycle(subject.into(), pos)),
            Memo::Unasked => *memo = Memo::Running,
        }
        let subject = subject.into();
        let _span = (boundary == Boundary::Instantiation)
            .then(|| self.session.sources.trace.span("template", || self.show(subject)));
        let work = |tu: &mut Tu<'a>| point::tentatively(tu, boundary == Boundary::Immediate, compute);
        let (result, answer) = self.watched(|tu| tu.nested(pos, work));
        let result = result.map_err(|fail| self.leave(boundary, fail, subject, pos));
        *slot(self) = match result {
            Ok(value) => Memo::Done(value),
            Err(_) if answer == Answer::ForNow => Memo::Unasked,
            Err(fail) => Memo::Failed(fail),
        };
        result
    }

    /// Counts towards the depth limit.
    pub(crate) fn nested<T>(&mut self, pos: Pos, compute: impl FnOnce(&mut Tu<'a>) -> Sem<T>) -> Sem<T> {
        if self.memo.depth == DEEPEST_QUERY {
            return over_limit!(
                self,
                pos,
                "templates or statements nest deeper than the limit of {}",
                DEEPEST_QUERY as usize
            );
        }
        self.memo.depth += 1;
        let result = point::not_before(self, pos, |tu| crate::volume::counted(tu, pos, compute));
        self.memo.depth -= 1;
        result
    }

    #[cold]
    fn cycle(&mut self, subject: Detail<'a>, pos: Pos) -> Fail {
        point::completeness::note_cycle(self, subject);
        let problem = problem!(self, pos, "{} is needed before it is complete", subject);
        self.premature(problem)
    }

    #[cold]
    fn leave(&mut self, boundary: Boundary, fail: Fail, subject: Detail<'a>, pos: Pos) -> Fail {
        let fail = match fail {
            Fail::IllFormed(_) if boundary == Boundary::Immediate => return fail,
            Fail::IllFormed(problem) if !self.problems[problem].is_premature => Fail::Fatal(problem),
            _ => fail,
        };
        let context = match subject {
            Detail::Function(function) if self.functions[function].pos == pos => {
                // The error's own line says as much, unless there are template arguments.
                if !self.scopes[self.function_info[function].scope].in_template {
                    return fail;
                }
                problem!(self, pos, "in {}", subject)
            }
            Detail::Name(name)
                if self.token(pos).text == name
                    && self.problems[fail.problem()].pos.abs_diff(pos) < SAME_DECLARATION =>
            {
                return fail;
            }
            _ => problem!(self, pos, "in {}, required here", subject),
        };
        self.with_context(fail, context)
    }
}
