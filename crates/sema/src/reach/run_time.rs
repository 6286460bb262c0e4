//! What is left of a typed tree at run time. All that is decided early is decided here, and written into a new tree:
//! which arms never run, and which expressions are constants. The walk and lowering take that tree as it is.

use super::sides;
use crate::prelude::*;
use crate::{consteval, function, leniency, variable};
use cxx::builtins::{Builtin, Language, Math, Real, Text};
use cxx::{AsmOperand, Body, Callee, Rewriter, Storage, VariableFlags};

pub(super) struct RunTime<'t, 'a> {
    pub tu: &'t mut Tu<'a>,
    user: Option<FunctionId>,
    /// Otherwise the tree is only to be checked, and folding calls would be wasted.
    is_compiled: bool,
    /// The arms of `if` statements that were left out.
    pub skipped: Vec<&'a Stmt<'a>>,
}

impl<'t, 'a> RunTime<'t, 'a> {
    pub fn new(tu: &'t mut Tu<'a>, user: Option<FunctionId>, is_compiled: bool) -> Self {
        RunTime { tu, user, is_compiled, skipped: Vec::new() }
    }

    pub fn body(&mut self, body: &'a Body<'a>) -> Sem<&'a Body<'a>> {
        self.parts_of_body(body)
    }

    /// A condition's run-time form, and its value if that is known.
    fn condition(&mut self, written: &'a Expr<'a>) -> Sem<(&'a Expr<'a>, Option<bool>)> {
        let test = self.expr(written)?;
        let value = match test.kind {
            ExprKind::Constant(&Const::Int(value)) => Some(value),
            // Its left operand has just been found to be unknown.
            ExprKind::And(..) | ExprKind::Or(..) => None,
            _ => consteval::known_integer(self.tu, test)?,
        };
        Ok((test, value.map(|value| value != 0)))
    }

    fn if_statement(
        &mut self,
        test: &'a Expr<'a>,
        then: &'a Stmt<'a>,
        otherwise: Option<&'a Stmt<'a>>,
    ) -> Sem<StmtKind<'a>> {
        let (test, value) = self.condition(test)?;
        let arms = value.map(|value| if value { (Some(then), otherwise) } else { (otherwise, Some(then)) });
        if let Some((taken, skipped)) = arms.filter(|(_, skipped)| !skipped.is_some_and(Stmt::has_label)) {
            self.skipped.extend(skipped);
            return taken.map_or(Ok(StmtKind::Block(&[])), |taken| self.only(taken));
        }
        Ok(StmtKind::If(test, self.statement(then)?, otherwise.map(|arm| self.statement(arm)).transpose()?))
    }

    /// An arm has a scope of its own.
    fn only(&mut self, arm: &'a Stmt<'a>) -> Sem<StmtKind<'a>> {
        Ok(StmtKind::Block(std::slice::from_ref(self.statement(arm)?)))
    }

    /// Operands that become text of the instruction are constants, if they can be.
    fn asm(&mut self, asm: &'a cxx::Asm<'a>) -> Sem<&'a cxx::Asm<'a>> {
        let mut inputs = asm.inputs.to_vec();
        for AsmOperand { value, .. } in inputs.iter_mut().filter(|input| matches!(input.constraint, "n" | "i" | "C")) {
            *value = self.constant(value)?.unwrap_or(value);
        }
        Ok(self.tu.alloc(cxx::Asm { inputs: self.tu.list(&inputs), ..*asm }))
    }

    fn constant(&mut self, e: &'a Expr<'a>) -> Sem<Option<&'a Expr<'a>>> {
        Ok(consteval::try_evaluate(self.tu, e)?.map(|value| self.tu.constant_expr(value, e.ty, e.pos)))
    }

    /// The variable's value, if it has one for all its life.
    fn fixed_value(&mut self, id: VariableId) -> Sem<Option<Const<'a>>> {
        let cxx::Variable { ty, flags, storage, .. } = self.tu.variables[id];
        let is_plain = storage != Storage::Automatic
            || self.tu.int_format(ty).is_some()
            || self.tu.is_array(ty) && self.tu.is_scalar(self.tu.innermost_element(ty));
        if (flags.contains(VariableFlags::CONSTEXPR) || ty.is_const() && is_plain)
            && !flags.intersects(VariableFlags::PARAMETER | VariableFlags::TOOLKIT_BUILTIN)
        {
            consteval::variable_value(self.tu, id)?;
        }
        Ok(self.tu.fixed_value(id).filter(|_| !self.tu.is_reference(ty)))
    }

    /// The value of a scalar glvalue. Only a `Load` directly of a variable leaves that variable's address unused.
    fn read(&mut self, load: &'a Expr<'a>, object: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        let kind = match object.kind {
            ExprKind::Variable(variable) if let Some(value) = self.fixed_value(variable)? => {
                return Ok(self.tu.constant_expr(value, load.ty, load.pos));
            }
            ExprKind::Convert(Conversion::Identity, operand) if operand.is_glvalue() && !object.ty.is_volatile() => {
                return self.read(load, operand);
            }
            ExprKind::Conditional(test, then, otherwise) => {
                let read = |this: &mut Self, arm: &'a Expr<'a>| {
                    if arm.is_glvalue() { this.read(load, arm) } else { this.expr(arm) }
                };
                return self.choice(load, test, [then, otherwise], read);
            }
            ExprKind::Comma(first, second) if second.is_glvalue() => {
                ExprKind::Comma(self.expr(first)?, self.read(load, second)?)
            }
            _ => match (self.expr(object)?, load.kind) {
                (object, ExprKind::Load(written)) if std::ptr::eq(object, written) => return Ok(load),
                (object, _) => ExprKind::Load(object),
            },
        };
        Ok(self.with_kind(load, kind))
    }

    fn choice(
        &mut self,
        whole: &'a Expr<'a>,
        test: &'a Expr<'a>,
        arms: [&'a Expr<'a>; 2],
        rewrite: impl Fn(&mut Self, &'a Expr<'a>) -> Sem<&'a Expr<'a>>,
    ) -> Sem<&'a Expr<'a>> {
        let (test, value) = self.condition(test)?;
        if let Some(arm) =
            value.map(|value| arms[usize::from(!value)]).filter(|arm| !matches!(arm.kind, ExprKind::Throw))
        {
            return rewrite(self, arm);
        }
        let kind = ExprKind::Conditional(test, rewrite(self, arms[0])?, rewrite(self, arms[1])?);
        Ok(self.with_kind(whole, kind))
    }

    fn logical(&mut self, whole: &'a Expr<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        let is_or = matches!(whole.kind, ExprKind::Or(..));
        Ok(match self.condition(left)? {
            (_, Some(value)) if value == is_or => self.tu.boolean(value, whole.pos),
            (_, Some(_)) => self.expr(right)?,
            (left, None) => {
                let right = self.expr(right)?;
                self.with_kind(whole, if is_or { ExprKind::Or(left, right) } else { ExprKind::And(left, right) })
            }
        })
    }

    fn call(&mut self, e: &'a Expr<'a>, call: &cxx::Call<'a>) -> Sem<&'a Expr<'a>> {
        let Callee::Direct(function) = call.callee else { return self.parts_of_expr(e) };
        // As nvcc does even with `-G`. Libraries count on it: one recursive call leaves a kernel's stack size unknown.
        let is_closed = self.is_compiled
            && self.tu.functions[function].flags.contains(FunctionFlags::CONSTEXPR)
            && call.object.is_none()
            && !e.is_glvalue()
            && self.tu.int_format(e.ty).is_some()
            && call.arguments.iter().all(|argument| self.tu.int_format(argument.ty).is_some());
        if is_closed && let Some(value) = consteval::known_integer(self.tu, e)? {
            return Ok(self.tu.int(value, e.ty, e.pos));
        }
        function::redeclaration::gather(self.tu, function)?;
        let traps = sides::is_failure_handler(self.tu, function)
            && (leniency::traps_on_failure(self.tu, self.user, e.pos) || sides::is_on_device(self.tu, function));
        if traps { Ok(self.with_kind(e, ExprKind::Throw)) } else { self.parts_of_expr(e) }
    }

    fn builtin(&mut self, e: &'a Expr<'a>, call: &cxx::BuiltinCall<'a>) -> Sem<&'a Expr<'a>> {
        match (call.builtin, call.arguments) {
            (Builtin::Language(Language::Assume), _) => Ok(self.with_kind(e, ExprKind::Uninitialized)),
            (Builtin::Language(Language::IsConstantEvaluated), _) => Ok(self.tu.boolean(false, e.pos)),
            (Builtin::Language(Language::IsConstant), [operand]) => {
                let is_constant = self.constant(operand)?.is_some();
                Ok(self.tu.int(is_constant.into(), e.ty, e.pos))
            }
            (Builtin::Math(Math::Real(Real::Nan | Real::Nans)) | Builtin::Text(Text::Length), _)
                if let Some(constant) = self.constant(e)? =>
            {
                Ok(constant)
            }
            _ => self.parts_of_expr(e),
        }
    }

    /// Whether the prvalue is a wide float or comes from one, so that device code may have it only as a constant.
    fn involves_wide_float(&self, e: &Expr) -> bool {
        let operands = match &e.kind {
            ExprKind::Convert(Conversion::Arithmetic, operand) => std::slice::from_ref(operand),
            ExprKind::Call(call) if !e.ty.is_void() => call.arguments,
            ExprKind::Construct { arguments, .. } => arguments,
            _ => &[],
        };
        let wrapped = |ty| match self.tu.class_of(ty).map(|class| self.tu.classes[class].fields) {
            Some(&[only]) => self.tu.fields[only].ty,
            _ => ty,
        };
        self.tu.is_wide_float(e.ty) && !matches!(e.kind, ExprKind::Uninitialized)
            || operands.iter().any(|operand| self.tu.is_wide_float(wrapped(operand.ty)))
    }

    fn with_kind(&self, e: &Expr<'a>, kind: ExprKind<'a>) -> &'a Expr<'a> {
        self.tu.alloc(Expr { kind, ..*e })
    }
}

impl<'a> Rewriter<'a> for RunTime<'_, 'a> {
    type Error = Fail;

    fn arena(&self) -> &'a bumpalo::Bump {
        self.tu.arena
    }

    fn expr(&mut self, e: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
        if !e.is_glvalue()
            && self.involves_wide_float(e)
            && let Some(constant) = self.constant(e)?
        {
            return Ok(constant);
        }
        match e.kind {
            ExprKind::Load(object) if self.tu.is_scalar(e.ty) && !self.tu.is_wide_float(e.ty) => self.read(e, object),
            // A lambda or a local class may use another function's constant.
            ExprKind::Variable(id) if self.tu.variables[id].storage == Storage::Automatic => {
                self.fixed_value(id).map(|_| e)
            }
            ExprKind::Conditional(test, then, otherwise) => self.choice(e, test, [then, otherwise], Self::expr),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => self.logical(e, left, right),
            ExprKind::Call(call) => self.call(e, call),
            ExprKind::Builtin(call) => self.builtin(e, call),
            ExprKind::Throw if !leniency::traps_on_failure(self.tu, self.user, e.pos) => {
                Ok(self.with_kind(e, ExprKind::HostOnly("exceptions")))
            }
            _ => self.parts_of_expr(e),
        }
    }

    fn statement(&mut self, s: &'a Stmt<'a>) -> Sem<&'a Stmt<'a>> {
        let kind = match s.kind {
            StmtKind::If(test, then, otherwise) => self.if_statement(test, then, otherwise)?,
            StmtKind::IfConsteval(_, at_run_time) => self.only(at_run_time)?,
            StmtKind::Asm(asm) => {
                let kind = StmtKind::Asm(self.asm(asm)?);
                return self.parts_of_statement(self.tu.alloc(Stmt { kind, ..*s }));
            }
            _ => return self.parts_of_statement(s),
        };
        Ok(self.tu.alloc(Stmt { kind, ..*s }))
    }

    fn declaration(&mut self, id: VariableId) -> Sem<()> {
        let Some(written) = variable::initializer(self.tu, id)? else { return Ok(()) };
        let cxx::Variable { storage, ty, .. } = self.tu.variables[id];
        let initializer = match storage {
            Storage::Automatic if let Some(value) = self.fixed_value(id)? => {
                Some(self.tu.constant_expr(value, ty, written.pos))
            }
            Storage::Automatic => Some(self.expr(written)?),
            // The others' constant values are in place when the module is loaded.
            _ if consteval::variable_value(self.tu, id)?.is_some() => None,
            _ => Some(self.expr(written)?),
        };
        let known = &mut self.tu.variables[id].run_time_initializer;
        *known = if self.is_compiled { initializer } else { known.or(initializer) };
        Ok(())
    }
}
