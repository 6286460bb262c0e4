//! Statements. A substatement is the position of its first token.

use super::{Attribute, Declaration, Expr, Span};
use base::Name;
use syntax::Pos;

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    /// With its substatements.
    pub span: Span,
    pub attributes: &'a [Attribute],
    pub kind: StmtKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Empty,
    Expr(&'a Expr<'a>),
    Declaration(&'a Declaration<'a>),
    /// By its opening brace.
    Block(Pos),
    If {
        constexpr: bool,
        init: Option<&'a Stmt<'a>>,
        condition: Condition<'a>,
        then: Pos,
        otherwise: Option<Pos>,
    },
    IfConsteval {
        negated: bool,
        then: Pos,
        otherwise: Option<Pos>,
    },
    Switch {
        init: Option<&'a Stmt<'a>>,
        condition: Condition<'a>,
        body: Pos,
    },
    While {
        condition: Condition<'a>,
        body: Pos,
    },
    Do {
        body: Pos,
        condition: &'a Expr<'a>,
    },
    For {
        init: Option<&'a Stmt<'a>>,
        condition: Option<Condition<'a>>,
        step: Option<&'a Expr<'a>>,
        body: Pos,
    },
    /// The variable is a `Simple` declaration with one declarator and no initialiser.
    RangeFor {
        init: Option<&'a Stmt<'a>>,
        variable: &'a Declaration<'a>,
        range: &'a Expr<'a>,
        body: Pos,
    },
    /// A label and the statement after it, which is missing at the end of a block.
    Labeled(Label<'a>, Option<Pos>),
    /// GNU's `__label__`. The names are in the statement's span.
    LocalLabels,
    Break,
    Continue,
    Return(Option<&'a Expr<'a>>),
    Goto(Name),
    ComputedGoto(&'a Expr<'a>),
    /// By the opening brace of the block that is tried.
    Try(Pos),
    CoReturn(Option<&'a Expr<'a>>),
    Asm(&'a Asm<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Condition<'a> {
    Expr(&'a Expr<'a>),
    /// A `Simple` declaration with one declarator.
    Declaration(&'a Declaration<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Label<'a> {
    Named(Name),
    /// `case 1:`, or `case 1 ... 3:`.
    Case(&'a Expr<'a>, Option<&'a Expr<'a>>),
    Default,
}

#[derive(Clone, Copy, Debug)]
pub struct Asm<'a> {
    pub volatile: bool,
    /// It has a colon, so `%` is special in the text.
    pub extended: bool,
    /// Adjacent string tokens, like the constraints and clobbers.
    pub text: Span,
    pub outputs: &'a [AsmOperand<'a>],
    pub inputs: &'a [AsmOperand<'a>],
    pub clobbers: &'a [Span],
}

#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'a> {
    pub name: Option<Name>,
    pub constraint: Span,
    pub value: &'a Expr<'a>,
}
