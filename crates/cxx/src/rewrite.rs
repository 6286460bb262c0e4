//! Rebuilding a typed tree from the rewritten forms of its parts. What does not change is shared.

use crate::*;
use bumpalo::Bump;
use smallvec::SmallVec;

pub trait Rewriter<'a>: Sized {
    type Error;

    fn arena(&self) -> &'a Bump;
    fn expr(&mut self, e: &'a Expr<'a>) -> Result<&'a Expr<'a>, Self::Error>;
    fn statement(&mut self, s: &'a Stmt<'a>) -> Result<&'a Stmt<'a>, Self::Error>;
    /// A variable's initialiser is not in the tree that declares it.
    fn declaration(&mut self, variable: VariableId) -> Result<(), Self::Error>;

    fn parts_of_expr(&mut self, e: &'a Expr<'a>) -> Result<&'a Expr<'a>, Self::Error> {
        let mut parts = Parts { rewriter: self, is_changed: false };
        let kind = parts.of_expr(e.kind)?;
        Ok(parts.node(e, Expr { kind, ..*e }))
    }

    fn parts_of_statement(&mut self, s: &'a Stmt<'a>) -> Result<&'a Stmt<'a>, Self::Error> {
        let mut parts = Parts { rewriter: self, is_changed: false };
        let kind = parts.of_statement(s.kind)?;
        Ok(parts.node(s, Stmt { kind, ..*s }))
    }

    fn parts_of_body(&mut self, body: &'a Body<'a>) -> Result<&'a Body<'a>, Self::Error> {
        let mut parts = Parts { rewriter: self, is_changed: false };
        let initializers =
            parts.list(body.initializers, |parts, it| Ok(Initializer { value: parts.expr(it.value)?, ..*it }))?;
        let statements = parts.statements(body.statements)?;
        Ok(parts.node(body, Body { initializers, statements, ..*body }))
    }
}

/// The parts of one node.
struct Parts<'r, R> {
    rewriter: &'r mut R,
    is_changed: bool,
}

impl<'a, R: Rewriter<'a>> Parts<'_, R> {
    fn node<T>(&self, old: &'a T, new: T) -> &'a T {
        if self.is_changed { self.rewriter.arena().alloc(new) } else { old }
    }

    fn list<T: Copy>(
        &mut self,
        old: &'a [T],
        rewrite: impl Fn(&mut Self, &'a T) -> Result<T, R::Error>,
    ) -> Result<&'a [T], R::Error> {
        let new = old.iter().map(|part| rewrite(self, part)).collect::<Result<SmallVec<[T; 4]>, _>>()?;
        Ok(if self.is_changed { self.rewriter.arena().alloc_slice_copy(&new) } else { old })
    }

    fn expr(&mut self, old: &'a Expr<'a>) -> Result<&'a Expr<'a>, R::Error> {
        self.rewriter.expr(old).inspect(|&new| self.is_changed |= !std::ptr::eq(old, new))
    }

    fn statement(&mut self, old: &'a Stmt<'a>) -> Result<&'a Stmt<'a>, R::Error> {
        self.rewriter.statement(old).inspect(|&new| self.is_changed |= !std::ptr::eq(old, new))
    }

    fn optional(&mut self, old: Option<&'a Expr<'a>>) -> Result<Option<&'a Expr<'a>>, R::Error> {
        old.map(|e| self.expr(e)).transpose()
    }

    fn exprs(&mut self, old: &'a [&'a Expr<'a>]) -> Result<&'a [&'a Expr<'a>], R::Error> {
        self.list(old, |parts, e| parts.expr(e))
    }

    fn statements(&mut self, old: &'a [Stmt<'a>]) -> Result<&'a [Stmt<'a>], R::Error> {
        self.list(old, |parts, s| parts.statement(s).copied())
    }

    fn operands(&mut self, old: &'a [AsmOperand<'a>]) -> Result<&'a [AsmOperand<'a>], R::Error> {
        self.list(old, |parts, operand| Ok(AsmOperand { value: parts.expr(operand.value)?, ..*operand }))
    }

    fn of_statement(&mut self, kind: StmtKind<'a>) -> Result<StmtKind<'a>, R::Error> {
        use StmtKind::*;
        Ok(match kind {
            Case(_) | Default | Label(_) | Goto(_) | Break | Continue => kind,
            Expr(e) => Expr(self.expr(e)?),
            Declare(variable) => self.rewriter.declaration(variable).map(|()| kind)?,
            Block(statements) => Block(self.statements(statements)?),
            If(test, then, otherwise) => {
                If(self.expr(test)?, self.statement(then)?, otherwise.map(|arm| self.statement(arm)).transpose()?)
            }
            IfConsteval(then, otherwise) => IfConsteval(self.statement(then)?, self.statement(otherwise)?),
            Loop(old) => {
                old.variable.map_or(Ok(()), |variable| self.rewriter.declaration(variable))?;
                let (condition, step) = (self.optional(old.condition)?, self.optional(old.step)?);
                let body = self.statement(old.body)?;
                Loop(self.node(old, crate::Loop { condition, step, body, ..*old }))
            }
            Switch { value, cases, has_default, body } => {
                Switch { value: self.expr(value)?, cases, has_default, body: self.statement(body)? }
            }
            Return(value) => Return(self.optional(value)?),
            Asm(old) => {
                let (outputs, inputs) = (self.operands(old.outputs)?, self.operands(old.inputs)?);
                Asm(self.node(old, crate::Asm { outputs, inputs, ..*old }))
            }
        })
    }

    fn of_expr(&mut self, kind: ExprKind<'a>) -> Result<ExprKind<'a>, R::Error> {
        use ExprKind::*;
        Ok(match kind {
            Constant(_) | Zero | Uninitialized | String(_) | Variable(_) | Function(_) | This | VariadicArguments
            | MemberPointer(_) | Throw | HostOnly(_) => kind,
            Field(object, field) => Field(self.expr(object)?, field),
            ToBase(object, index) => ToBase(self.expr(object)?, index),
            ToDerived(object, index) => ToDerived(self.expr(object)?, index),
            Deref(operand) => Deref(self.expr(operand)?),
            AddressOf(operand) => AddressOf(self.expr(operand)?),
            Decay(operand) => Decay(self.expr(operand)?),
            Load(operand) => Load(self.expr(operand)?),
            Temporary(old) => {
                let initializer = self.expr(old.initializer)?;
                Temporary(self.node(old, crate::Temporary { initializer, is_extended: old.is_extended.clone() }))
            }
            Convert(conversion, operand) => Convert(conversion, self.expr(operand)?),
            Unary(op, operand) => Unary(op, self.expr(operand)?),
            Binary(op, left, right) => Binary(op, self.expr(left)?, self.expr(right)?),
            Compare(op, left, right) => Compare(op, self.expr(left)?, self.expr(right)?),
            And(left, right) => And(self.expr(left)?, self.expr(right)?),
            Or(left, right) => Or(self.expr(left)?, self.expr(right)?),
            PointerOffset { pointer, index, subtract, index_first } => {
                PointerOffset { pointer: self.expr(pointer)?, index: self.expr(index)?, subtract, index_first }
            }
            PointerDifference(left, right) => PointerDifference(self.expr(left)?, self.expr(right)?),
            Conditional(test, then, otherwise) => {
                Conditional(self.expr(test)?, self.expr(then)?, self.expr(otherwise)?)
            }
            Comma(first, second) => Comma(self.expr(first)?, self.expr(second)?),
            Assign { target, value } => Assign { target: self.expr(target)?, value: self.expr(value)? },
            Modify { op, target, value, computation } => {
                Modify { op, target: self.expr(target)?, value: self.expr(value)?, computation }
            }
            Call(call) => Call(self.call(call)?),
            Construct { constructor, arguments, zero_first } => {
                Construct { constructor, arguments: self.exprs(arguments)?, zero_first }
            }
            Aggregate(parts) => Aggregate(self.exprs(parts)?),
            Union(member, value) => Union(member, self.expr(value)?),
            Array { elements, filler } => Array { elements: self.exprs(elements)?, filler: self.optional(filler)? },
            ArrayLoop { index, element } => ArrayLoop { index, element: self.expr(element)? },
            MemberDefault(value) => MemberDefault(self.expr(value)?),
            Let(variable, rest) => {
                self.rewriter.declaration(variable)?;
                Let(variable, self.expr(rest)?)
            }
            MemberAccess(object, member) => MemberAccess(self.expr(object)?, self.expr(member)?),
            ConvertMemberPointer { operand, derived, base, to_base } => {
                ConvertMemberPointer { operand: self.expr(operand)?, derived, base, to_base }
            }
            Part(whole, index) => Part(self.expr(whole)?, self.expr(index)?),
            New(old) => {
                let (arguments, count) = (self.exprs(old.arguments)?, self.optional(old.count)?);
                let initializer = self.expr(old.initializer)?;
                New(self.node(old, crate::New { arguments, count, initializer, ..*old }))
            }
            Delete(old) => {
                let pointer = self.expr(old.pointer)?;
                Delete(self.node(old, crate::Delete { pointer, ..*old }))
            }
            Statements(statements, value) => Statements(self.statements(statements)?, self.optional(value)?),
            Builtin(old) => {
                let arguments = self.exprs(old.arguments)?;
                Builtin(self.node(old, BuiltinCall { arguments, ..*old }))
            }
            Launch { kernel, configuration, arguments } => Launch {
                kernel: self.expr(kernel)?,
                configuration: self.exprs(configuration)?,
                arguments: self.exprs(arguments)?,
            },
        })
    }

    fn call(&mut self, old: &'a Call<'a>) -> Result<&'a Call<'a>, R::Error> {
        let callee = match old.callee {
            Callee::Direct(_) | Callee::Virtual(_) => old.callee,
            Callee::Pointer(pointer) => Callee::Pointer(self.expr(pointer)?),
            Callee::Member(pointer) => Callee::Member(self.expr(pointer)?),
        };
        let (object, arguments) = (self.optional(old.object)?, self.exprs(old.arguments)?);
        Ok(self.node(old, Call { callee, object, arguments, ..*old }))
    }
}
