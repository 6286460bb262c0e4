//! What all checks of one function ask: how an expression was written, and whether it is constant.

use super::Record;
use crate::consteval;
use crate::prelude::*;
use base::HashMap;
use base::warning::Peer;
use cxx::Body;
use cxx::builtins::Builtin;

/// Gives a warning at a [`Place`].
macro_rules! flag {
    ($c:expr, $warning:ident, $($rest:tt)*) => { flag!($c, (Warning::$warning), $($rest)*) };
    ($c:expr, ($warning:expr), $place:expr, $($message:tt)*) => {{
        let place = $place;
        let (pos, span) = ($crate::warn::checker::Place::pos(place, $c), $crate::warn::checker::Place::span(place, $c));
        if $c.wants($warning) {
            let problem = problem!($c.tu, pos, $($message)*);
            $c.tu.warn_about(span, $warning, problem);
        }
    }};
}

pub(super) trait Place<'a>: Copy {
    fn span(self, c: &Checker<'_, 'a>) -> ast::Span;

    fn pos(self, c: &Checker<'_, 'a>) -> Pos {
        self.span(c).start
    }
}

/// An expression, by one token of it.
impl<'a> Place<'a> for (&'a Expr<'a>, Pos) {
    fn span(self, c: &Checker<'_, 'a>) -> ast::Span {
        self.0.span(c)
    }

    fn pos(self, _: &Checker) -> Pos {
        self.1
    }
}

impl<'a> Place<'a> for Pos {
    fn span(self, _: &Checker) -> ast::Span {
        ast::Span { start: self, end: self + 1 }
    }
}

impl<'a> Place<'a> for ast::Span {
    fn span(self, _: &Checker) -> ast::Span {
        self
    }
}

impl<'a> Place<'a> for &'a Expr<'a> {
    fn span(self, c: &Checker<'_, 'a>) -> ast::Span {
        c.syntax(c.as_written(self)).map_or(self.pos.span(c), |syntax| syntax.span)
    }
}

pub(super) struct Checker<'t, 'a> {
    pub tu: &'t mut Tu<'a>,
    /// `None` for an initialiser outside functions.
    pub function: Option<FunctionId>,
    pub body: &'a Body<'a>,
    /// The body's braces, or the ends of an initialiser.
    pub open: Pos,
    pub close: Pos,
    /// What looks pointless in one instance of a template may be needed in another.
    pub is_instance: bool,
    /// A constant condition or a jump keeps the statement at hand from running.
    pub is_dead: bool,
    pub record: Record<'a>,
    syntax: HashMap<*const Expr<'a>, &'a ast::Expr<'a>>,
    /// The constants as they were before conversions were folded into them.
    written_constants: HashMap<Pos, &'a Expr<'a>>,
    values: HashMap<*const Expr<'a>, Option<Const<'a>>>,
    truths: HashMap<*const Expr<'a>, Option<bool>>,
}

impl<'t, 'a> Checker<'t, 'a> {
    pub fn of_function(tu: &'t mut Tu<'a>, function: FunctionId, body: &'a Body<'a>, open: Pos) -> Self {
        let record = tu.warn.records.remove(&function).unwrap_or_default();
        let is_instance = tu.function_info[function].sites.iter().any(|site| tu.scopes[site.scope].in_template);
        let span = ast::Span { start: open, end: tu.tokens.partners[open as usize] };
        Checker { function: Some(function), is_instance, ..Checker::new(tu, record, body, span) }
    }

    pub fn new(tu: &'t mut Tu<'a>, record: Record<'a>, body: &'a Body<'a>, span: ast::Span) -> Self {
        let written = record.expressions.iter();
        let constants = written.clone().filter(|it| matches!(it.typed.kind, ExprKind::Constant(_)));
        Checker {
            syntax: written.map(|it| (std::ptr::from_ref(it.typed), it.syntax)).collect(),
            written_constants: constants.map(|it| (it.typed.pos, it.typed)).collect(),
            values: HashMap::default(),
            truths: HashMap::default(),
            is_instance: false,
            is_dead: false,
            function: None,
            open: span.start,
            close: span.end,
            record,
            body,
            tu,
        }
    }

    /// In code that cannot run, only nvcc still warns. An instance may be kept from running just for its values.
    pub fn wants(&self, warning: Warning) -> bool {
        let is_about_text = || matches!(warning.family().name(), "format" | "format-extra-args");
        !self.is_dead || warning.row().peer == Peer::Nvcc && (!self.is_instance || is_about_text())
    }

    /// With its parentheses. `None` for what analysis has added, such as an implicit conversion.
    pub fn syntax(&self, e: &Expr<'a>) -> Option<&'a ast::Expr<'a>> {
        self.syntax.get(&std::ptr::from_ref(e)).copied()
    }

    /// The expression without its implicit conversions.
    pub fn as_written(&self, e: &'a Expr<'a>) -> &'a Expr<'a> {
        use ExprKind::*;
        match e.kind {
            _ if self.syntax(e).is_some() => e,
            Convert(_, inner) | Load(inner) | Decay(inner) => self.as_written(inner),
            Temporary(temporary) => self.as_written(temporary.initializer),
            Constant(&Const::Int(value)) => {
                let gives_it =
                    |it: &&Expr| matches!(it.kind, Constant(&Const::Int(old)) if self.tu.wrap(old, e.ty) == value);
                let written = self.written_constants.get(&e.pos).copied();
                written.filter(|_| self.tu.int_format(e.ty).is_some()).filter(gives_it).unwrap_or(e)
            }
            _ => e,
        }
    }

    /// What a part of this function's text has become.
    pub fn typed(&self, syntax: &ast::Expr<'a>) -> Option<&'a Expr<'a>> {
        self.record.expressions.iter().find(|it| std::ptr::eq(it.syntax, syntax)).map(|it| it.typed)
    }

    /// The value of arithmetic on constants. It calls no function, so it instantiates nothing.
    pub fn constant(&mut self, e: &'a Expr<'a>) -> Option<Const<'a>> {
        match e.kind {
            ExprKind::Constant(&value) => Some(value).filter(|_| !e.is_glvalue()),
            ExprKind::Load(object) => self.constant(object),
            ExprKind::Variable(id) => match self.tu.variables[id] {
                cxx::Variable { ty, .. } if self.tu.is_reference(ty) => None,
                // It is no constant expression, and still has only this value.
                cxx::Variable { ty, initializer: Some(value), storage: cxx::Storage::Automatic, .. }
                    if ty.qualifiers() == Qualifiers::CONST
                        && self.tu.is_floating(ty)
                        && find(value, &|it| matches!(it.kind, ExprKind::Variable(_))).is_none() =>
                {
                    self.constant(value)
                }
                _ => self.tu.fixed_value(id),
            },
            ExprKind::Binary(..) if let Some(&known) = self.values.get(&std::ptr::from_ref(e)) => known,
            _ => {
                let value = self.computed(e, &mut Self::constant);
                if matches!(e.kind, ExprKind::Binary(..)) {
                    self.values.insert(e, value);
                }
                value
            }
        }
    }

    /// The value of an arithmetic operation, if `operand` knows those of its operands.
    pub fn computed(
        &mut self,
        e: &'a Expr<'a>,
        operand: &mut dyn FnMut(&mut Self, &'a Expr<'a>) -> Option<Const<'a>>,
    ) -> Option<Const<'a>> {
        use ExprKind::*;
        let mut known =
            |this: &mut Self, it| operand(this, it).map(|value| this.tu.constant_expr(value, it.ty, it.pos));
        let kind = match e.kind {
            Convert(Conversion::Identity, inner) => return operand(self, inner),
            _ if self.tu.int_format(e.ty).is_none() && !self.tu.is_floating(e.ty) => return None,
            Convert(Conversion::Arithmetic, inner) => Convert(Conversion::Arithmetic, known(self, inner)?),
            Unary(op, inner) => Unary(op, known(self, inner)?),
            Binary(op, left, right) => Binary(op, known(self, left)?, known(self, right)?),
            Compare(op, left, right) => Compare(op, known(self, left)?, known(self, right)?),
            And(left, right) => And(known(self, left)?, known(self, right)?),
            Or(left, right) => Or(known(self, left)?, known(self, right)?),
            _ => return None,
        };
        consteval::try_evaluate(self.tu, self.tu.alloc(Expr { kind, ..*e })).ok().flatten()
    }

    pub fn integer(&mut self, e: &'a Expr<'a>) -> Option<i128> {
        if let Some(Const::Int(value)) = self.constant(e) { Some(value) } else { None }
    }

    /// The value of an integer that the source spells out.
    pub fn literal(&mut self, e: &'a Expr<'a>) -> Option<i128> {
        let written = self.as_written(e);
        let is_number = self.syntax(written).is_some_and(|syntax| matches!(syntax.kind, ast::ExprKind::Number));
        if is_number && !self.tu.is_from_macro(written.pos) { self.integer(written) } else { None }
    }

    pub fn is_zero(&mut self, e: &'a Expr<'a>) -> bool {
        self.literal(e) == Some(0)
    }

    pub fn is_null_macro(&self, e: &'a Expr<'a>) -> bool {
        self.syntax(self.as_written(e)).is_some_and(|syntax| matches!(syntax.kind, ast::ExprKind::Null))
    }

    /// Whether both have the same text and no effect.
    pub fn is_written_twice(&self, left: &'a Expr<'a>, right: &'a Expr<'a>) -> bool {
        let (Some(first), Some(second)) = (self.syntax(self.as_written(left)), self.syntax(self.as_written(right)))
        else {
            return false;
        };
        let words = |span: ast::Span| span.range().map(|pos| self.tu.token(pos).text);
        // A macro may use its argument twice.
        words(first.span).eq(words(second.span))
            && self.tu.loc(first.span.start) != self.tu.loc(second.span.start)
            && (first.span.start..second.span.end).all(|pos| !self.tu.is_from_macro(pos))
            && is_pure(left)
    }

    /// The value of a condition, as far as it decides what is compiled.
    pub fn truth(&mut self, test: &'a Expr<'a>) -> Option<bool> {
        if let Some(&known) = self.truths.get(&std::ptr::from_ref(test)) {
            return known;
        }
        let truth = match test.kind {
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let (deciding, operands) =
                    (Some(matches!(test.kind, ExprKind::Or(..))), [left, right].map(|it| self.truth(it)));
                if operands.contains(&deciding) { deciding } else { operands[0].and(operands[1]) }
            }
            _ => consteval::known_integer(self.tu, test).ok().flatten().map(|value| value != 0),
        };
        self.truths.insert(test, truth);
        truth
    }

    /// The builtin that the expression calls, and the arguments.
    pub fn builtin_call(&self, e: &Expr<'a>) -> Option<(Builtin, &'a [&'a Expr<'a>])> {
        match e.kind {
            ExprKind::Call(&cxx::Call { callee: cxx::Callee::Direct(id), arguments, .. }) => {
                Some((self.tu.implementation(id)?, arguments))
            }
            ExprKind::Builtin(call) => Some((call.builtin, call.arguments)),
            _ => None,
        }
    }

    pub fn pragmas(&self) -> &'a [syntax::Pragma] {
        let all = &self.tu.program.tokens.pragmas;
        &all[all.partition_point(|it| it.before <= self.open)..all.partition_point(|it| it.before <= self.close)]
    }

    /// The line and the column of a token that stands in the source itself.
    pub fn position(&self, pos: Pos) -> Option<base::Position> {
        (!self.tu.is_from_macro(pos)).then(|| self.tu.session.sources.position(self.tu.loc(pos)))
    }
}

/// Whether evaluating it changes nothing and calls nothing.
pub(super) fn is_pure(e: &Expr) -> bool {
    use ExprKind::*;
    match e.kind {
        Constant(_) | String(_) | Variable(_) | Function(_) | This => !e.ty.is_volatile(),
        Assign { .. } | Modify { .. } => false,
        kind => {
            let operands = kind.operands();
            !operands.is_empty() && !e.ty.is_volatile() && operands.into_iter().all(is_pure)
        }
    }
}

/// The object that a glvalue is a member or an element of.
pub(super) fn container<'a>(tu: &Tu, part: &Expr<'a>) -> Option<&'a Expr<'a>> {
    use ExprKind::*;
    match part.kind {
        _ if !part.is_glvalue() => None,
        Field(_, field) if tu.is_reference(tu.fields[field].ty) => None,
        Field(whole, _) | ToBase(whole, _) | Part(whole, _) | Convert(Conversion::Identity, whole) => Some(whole),
        Deref(&Expr {
            kind: Decay(array) | PointerOffset { pointer: &Expr { kind: Decay(array), .. }, .. }, ..
        }) => Some(array),
        _ => None,
    }
}

pub(super) fn complete_object<'a>(tu: &Tu, part: &'a Expr<'a>) -> &'a Expr<'a> {
    container(tu, part).map_or(part, |whole| complete_object(tu, whole))
}

/// The first of the expression and its operands, at any depth, that is wanted.
pub(super) fn find<'a>(e: &'a Expr<'a>, is_wanted: &dyn Fn(&Expr) -> bool) -> Option<&'a Expr<'a>> {
    if is_wanted(e) { Some(e) } else { e.kind.operands().into_iter().find_map(|operand| find(operand, is_wanted)) }
}
