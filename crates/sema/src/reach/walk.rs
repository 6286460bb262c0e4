//! The walk over one typed tree. It skips just what lowering skips.

use super::{Use, sides, textures};
use crate::prelude::*;
use crate::{class, consteval, function, layout, special, variable, vtable};
use cxx::{AddressBase, Body, Callee, Member, Storage, VariableFlags};

/// What the `return` statements seen so far name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Returned {
    Nothing,
    Local(VariableId),
    Various,
}

pub(super) struct Walk<'t, 'a> {
    pub tu: &'t mut Tu<'a>,
    user: Option<FunctionId>,
    returned: Returned,
    /// Otherwise the walk only checks the sides of the functions that it meets.
    pub follows_calls: bool,
    /// Those functions, and where they are used.
    pub callees: Vec<(FunctionId, Pos)>,
}

impl<'t, 'a> Walk<'t, 'a> {
    pub fn new(tu: &'t mut Tu<'a>, user: Option<FunctionId>) -> Self {
        Walk { tu, user, returned: Returned::Nothing, follows_calls: true, callees: Vec::new() }
    }

    pub fn body(&mut self, function: FunctionId, body: &'a Body<'a>) -> Sem<()> {
        body.initializers.iter().try_for_each(|initializer| self.expr(initializer.value))?;
        for initializer in body.initializers {
            if let cxx::Subobject::Field(path) = initializer.target {
                path.iter().try_for_each(|&field| self.class(self.tu.fields[field].class, initializer.value.pos))?;
            }
        }
        self.statements(body.statements)?;
        if let Returned::Local(variable) = self.returned {
            self.tu.device.named_results.insert(function, variable);
        }
        Ok(())
    }

    fn statements(&mut self, statements: &'a [Stmt<'a>]) -> Sem<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, s: &'a Stmt<'a>) -> Sem<()> {
        match s.kind {
            StmtKind::Expr(e) => self.expr(e),
            StmtKind::Declare(variable) => self.declaration(variable, s.pos),
            StmtKind::Block(statements) => self.statements(statements),
            StmtKind::If(condition, then, otherwise) => {
                self.expr(condition)?;
                let arms =
                    self.tu.evident_arm(condition, then, otherwise).map_or([Some(then), otherwise], |arm| [arm, None]);
                arms.into_iter().flatten().try_for_each(|arm| self.statement(arm))
            }
            StmtKind::IfConsteval(_, at_run_time) => self.statement(at_run_time),
            StmtKind::Loop(repeated) => {
                repeated.variable.map_or(Ok(()), |variable| self.declaration(variable, s.pos))?;
                self.exprs(repeated.condition.as_slice())?;
                self.exprs(repeated.step.as_slice())?;
                self.statement(repeated.body)
            }
            StmtKind::Switch { value, body, .. } => self.expr(value).and_then(|()| self.statement(body)),
            StmtKind::Return(Some(value)) => {
                self.returned = match (self.returned, self.named_result(s, value)) {
                    (Returned::Nothing, Some(variable)) => Returned::Local(variable),
                    (Returned::Local(known), Some(variable)) if known == variable => self.returned,
                    _ => Returned::Various,
                };
                self.expr(value)
            }
            StmtKind::Asm(asm) => asm.outputs.iter().chain(asm.inputs).try_for_each(|operand| {
                let is_constant = matches!(operand.constraint, "n" | "i" | "C") && self.fold(operand.value)?;
                if is_constant && self.tu.int_format(operand.value.ty).is_some() {
                    Ok(())
                } else {
                    self.expr(operand.value)
                }
            }),
            _ => Ok(()),
        }
    }

    /// The local that `return name;` may leave where it is [class.copy.elision].
    fn named_result(&self, s: &Stmt, value: &Expr) -> Option<VariableId> {
        let ExprKind::Construct { arguments: [source, ..], .. } = value.plain().kind else { return None };
        let ExprKind::Variable(id) = source.plain().kind else { return None };
        let (variable, class) = (&self.tu.variables[id], self.tu.class_of(value.ty)?);
        let is_whole_operand = (s.pos + 1..source.plain().pos).all(|pos| self.tu.token(pos).text == sym::L_PAREN);
        let is_plain_local = variable.storage == Storage::Automatic
            && !variable.flags.contains(VariableFlags::PARAMETER)
            && variable.alignment.is_none()
            && variable.ty.without(Qualifiers::CONST) == value.ty.unqualified();
        (is_whole_operand && is_plain_local && self.tu.classes[class].is_passed_by_address).then_some(id)
    }

    fn declaration(&mut self, id: VariableId, pos: Pos) -> Sem<()> {
        let (ty, flags) = (self.tu.variables[id].ty, self.tu.variables[id].flags);
        if self.tu.variables[id].storage != Storage::Automatic {
            return if flags.contains(VariableFlags::UNDEFINED) { Ok(()) } else { self.static_variable(id, pos) };
        }
        let initializer = variable::initializer(self.tu, id)?;
        self.destroyed(self.tu.variables[id].ty, pos)?;
        match self.local_value(id)?.filter(|_| !self.tu.is_reference(ty)) {
            Some(value) => self.constant(self.tu.variables[id].ty, value, pos),
            None => self.exprs(initializer.as_slice()),
        }
    }

    fn local_value(&mut self, id: VariableId) -> Sem<Option<Const<'a>>> {
        let variable = &self.tu.variables[id];
        let is_plain = self.tu.int_format(variable.ty).is_some()
            || self.tu.is_array(variable.ty) && self.tu.is_scalar(self.tu.innermost_element(variable.ty));
        let may_be_constant = variable.flags.contains(VariableFlags::CONSTEXPR) || variable.ty.is_const() && is_plain;
        if may_be_constant && variable.value.is_none() && !variable.flags.contains(VariableFlags::PARAMETER) {
            consteval::variable_value(self.tu, id)?;
        }
        Ok(self.tu.fixed_value(id))
    }

    pub fn static_variable(&mut self, id: VariableId, pos: Pos) -> Sem<()> {
        if self.tu.variables[id].flags.contains(VariableFlags::TOOLKIT_BUILTIN) {
            return self.laid_out(self.tu.variables[id].ty, pos);
        }
        if !self.follows_calls {
            // nvcc checks this only in the functions that it would export.
            let is_exported = self.user.is_some_and(|user| self.tu.functions[user].linkage == cxx::Linkage::External);
            let cxx::Variable { storage, ty, .. } = self.tu.variables[id];
            let is_plain =
                storage == Storage::Static && !ty.is_const() && self.tu.is_scalar(self.tu.innermost_element(ty));
            return if is_exported && is_plain { sides::check_variable(self.tu, id, pos) } else { Ok(()) };
        }
        if !self.tu.reach.variables.insert(id) {
            return Ok(());
        }
        self.laid_out(self.tu.variables[id].ty, pos)?;
        if let Some(handle) = textures::handle(self.tu, id) {
            self.tu.device.handles.insert(id, handle);
            return Ok(());
        }
        let initializer = variable::initializer(self.tu, id)?;
        let is_shared = self.tu.variables[id].storage == Storage::Shared;
        let value = if is_shared { None } else { consteval::variable_value(self.tu, id)? };
        sides::check_variable(self.tu, id, pos)?;
        let variable = &self.tu.variables[id];
        match value {
            Some(value) => self.constant(variable.ty, value, pos),
            None if self.tu.variable_info[id].is_initialized_by_main => self.exprs(initializer.as_slice()),
            None if matches!(variable.parent, Parent::Function(_)) && !is_shared => self.exprs(initializer.as_slice()),
            None => Ok(()),
        }
    }

    /// `is_read` tells that only the variable's value is used.
    fn variable(&mut self, id: VariableId, is_read: bool, pos: Pos) -> Sem<()> {
        let variable = &self.tu.variables[id];
        let ty = variable.ty;
        if variable.storage == Storage::Automatic {
            if !is_read {
                self.tu.device.addressed.insert(id);
            }
            // Another function's local is usable if it is constant.
            let is_foreign = Some(self.tu.variables[id].parent) != self.user.map(Parent::Function);
            let value = if is_foreign { self.local_value(id)? } else { None };
            return value.map_or(Ok(()), |value| self.constant(ty, value, pos));
        }
        if is_read && ty.is_const() && !variable.flags.contains(VariableFlags::TOOLKIT_BUILTIN) {
            consteval::variable_value(self.tu, id)?;
            if let Some(value) = self.tu.fixed_value(id) {
                return self.constant(ty, value, pos);
            }
        }
        self.static_variable(id, pos)
    }

    pub fn function(&mut self, id: FunctionId, pos: Pos) -> Sem<()> {
        function::redeclaration::gather(self.tu, id)?;
        let is_kernel = self.tu.functions[id].flags.contains(FunctionFlags::GLOBAL);
        if !is_kernel && !sides::is_on_device(self.tu, id) && !sides::is_forgiven(self.tu, id, self.user)? {
            return sides::wrong_function(self.tu, id, self.user, pos);
        }
        if self.follows_calls {
            super::enqueue(self.tu, id, Use { user: self.user, pos });
        } else {
            self.callees.push((id, pos));
        }
        Ok(())
    }

    fn class(&mut self, class: ClassId, pos: Pos) -> Sem<()> {
        if self.tu.classes[class].layout.is_some() { Ok(()) } else { layout::of_class(self.tu, class, pos) }
    }

    fn laid_out(&mut self, ty: Type, pos: Pos) -> Sem<()> {
        self.tu.class_of(self.tu.innermost_element(ty)).map_or(Ok(()), |class| self.class(class, pos))
    }

    fn pointee_laid_out(&mut self, ty: Type, pos: Pos) -> Sem<()> {
        self.laid_out(self.tu.pointee(ty).unwrap_or(ty), pos)
    }

    pub fn destroyed(&mut self, ty: Type, pos: Pos) -> Sem<()> {
        let element = self.tu.innermost_element(ty);
        if !self.tu.is_class(element) {
            return Ok(());
        }
        self.laid_out(element, pos)?;
        special::destructor(self.tu, element, pos)?.map_or(Ok(()), |destructor| self.function(destructor, pos))
    }

    fn member(&mut self, member: Member, pos: Pos) -> Sem<()> {
        match member {
            Member::Field(field) => self.class(self.tu.fields[class::fields::path_to(self.tu, field)[0]].class, pos),
            Member::Function(function) if class::is_virtual(self.tu, function)? => self.slots(function, pos),
            Member::Function(function) => self.function(function, pos),
        }
    }

    fn slots(&mut self, function: FunctionId, pos: Pos) -> Sem<()> {
        if !sides::is_on_device(self.tu, function) {
            return sides::wrong_function(self.tu, function, self.user, pos);
        }
        super::signature(self.tu, self.tu.signature_of(function), pos)?;
        self.tu.class_of_method(function).map_or(Ok(()), |class| vtable::slots(self.tu, class))
    }

    fn constant(&mut self, ty: Type, value: Const<'a>, pos: Pos) -> Sem<()> {
        self.constant_type(ty, true, pos)?;
        self.constant_value(value, pos)
    }

    /// A constant holds the vtable pointers of its complete objects.
    fn constant_type(&mut self, ty: Type, is_complete: bool, pos: Pos) -> Sem<()> {
        let Some(class) = self.tu.class_of(self.tu.innermost_element(ty)) else { return Ok(()) };
        if is_complete && self.follows_calls {
            super::vtables(self, class, pos)?;
        }
        if !self.follows_calls || !self.tu.reach.constant_classes.insert(class) {
            return Ok(());
        }
        let (bases, fields) = (self.tu.classes[class].bases, self.tu.classes[class].fields);
        bases.iter().try_for_each(|base| self.constant_type(self.tu.classes[base.class].ty, false, pos))?;
        fields.iter().try_for_each(|&field| self.constant_type(self.tu.fields[field].ty, true, pos))
    }

    fn constant_value(&mut self, value: Const<'a>, pos: Pos) -> Sem<()> {
        match value {
            Const::Address(address) => match address.base {
                AddressBase::Variable(variable) => self.variable(variable, false, pos),
                AddressBase::Function(function) => self.function(function, pos),
                _ => Ok(()),
            },
            Const::Member(pointer) => {
                pointer.conversions.iter().try_for_each(|&(derived, ..)| self.class(derived, pos))?;
                self.member(pointer.member, pos)
            }
            Const::Aggregate(parts) => parts.iter().try_for_each(|&part| self.constant_value(part, pos)),
            Const::Array { elements, filler } => {
                elements.iter().chain(filler).try_for_each(|&element| self.constant_value(element, pos))
            }
            Const::Union(_, &member) => self.constant_value(member, pos),
            _ => Ok(()),
        }
    }

    /// Records the expression's value, if it has one that is constant.
    fn fold(&mut self, e: &'a Expr<'a>) -> Sem<bool> {
        let value = consteval::try_evaluate(self.tu, e)?;
        value.into_iter().for_each(|value| self.tu.device.set_folded(e, value));
        Ok(value.is_some())
    }

    /// As nvcc does even with `-G`. Libraries count on it: one recursive call leaves a kernel's stack size unknown.
    fn fold_call(&mut self, e: &'a Expr<'a>, call: &cxx::Call<'a>) -> Sem<bool> {
        let Callee::Direct(function) = call.callee else { return Ok(false) };
        let is_closed = self.follows_calls
            && self.tu.functions[function].flags.contains(FunctionFlags::CONSTEXPR)
            && call.object.is_none()
            && !e.is_glvalue()
            && self.tu.int_format(e.ty).is_some()
            && call.arguments.iter().all(|argument| self.tu.int_format(argument.ty).is_some());
        let value = if is_closed { consteval::speculate(self.tu, e)? } else { None };
        Ok(value.map(|value| self.tu.device.set_folded(e, value)).is_some())
    }

    fn exprs(&mut self, exprs: &[&'a Expr<'a>]) -> Sem<()> {
        exprs.iter().try_for_each(|e| self.expr(e))
    }

    /// The caller destroys what initialises a parameter.
    fn arguments(&mut self, arguments: &[&'a Expr<'a>]) -> Sem<()> {
        for argument in arguments {
            if let Some(class) = self.tu.class_of(argument.ty).filter(|_| !argument.is_glvalue()) {
                self.destroyed(argument.ty, argument.pos)?;
                special::is_passed_by_address(self.tu, class)?;
            }
            self.expr(argument)?;
        }
        Ok(())
    }

    /// A glvalue of scalar type whose value is used.
    fn read(&mut self, e: &'a Expr<'a>) -> Sem<()> {
        match e.kind {
            ExprKind::Variable(variable) => self.variable(variable, true, e.pos),
            ExprKind::Convert(Conversion::Identity, operand) if !e.ty.is_volatile() => self.read(operand),
            ExprKind::Conditional(condition, then, otherwise) => self.choice(condition, [then, otherwise], Self::read),
            ExprKind::Comma(first, second) => self.expr(first).and_then(|()| self.read(second)),
            _ => self.expr(e),
        }
    }

    fn choice(
        &mut self,
        condition: &'a Expr<'a>,
        arms: [&'a Expr<'a>; 2],
        visit: fn(&mut Self, &'a Expr<'a>) -> Sem<()>,
    ) -> Sem<()> {
        self.expr(condition)?;
        match self.tu.evident_integer(condition).map(|value| arms[usize::from(value == 0)]) {
            Some(arm) if !matches!(arm.kind, ExprKind::Throw) => visit(self, arm),
            _ => arms.into_iter().try_for_each(|arm| visit(self, arm)),
        }
    }

    fn expr(&mut self, e: &'a Expr<'a>) -> Sem<()> {
        use ExprKind::*;
        if !e.is_glvalue() {
            self.laid_out(e.ty, e.pos)?;
            if (self.tu.consumes_wide_float(e) || self.tu.is_wide_float(e.ty))
                && self.fold(e)?
                && let Some(value) = self.tu.folded_from_wide_float(e)
            {
                return self.constant(e.ty, value, e.pos);
            }
        }
        match e.kind {
            Constant(&value) if e.is_glvalue() => self.constant_value(value, e.pos),
            Constant(&value) => self.constant(e.ty, value, e.pos),
            Zero | Uninitialized | String(_) | This | VariadicArguments => Ok(()),
            Variable(variable) => self.variable(variable, false, e.pos),
            Function(function) if self.calls_immediate_at_run_time(function) => {
                fatal!(self.tu, e.pos, "{} is consteval, so it has no address", function)
            }
            Function(function) => self.function(function, e.pos),
            Load(object) if self.tu.is_scalar(e.ty) && !self.tu.is_wide_float(e.ty) => self.read(object),
            Field(_, field) if self.tu.reach.host_references.contains(&field) => {
                let name = self.tu.fields[field].name.unwrap_or(sym::THIS);
                wrong_side!(self.tu, e.pos, "{} is captured by reference from host code; capture it by value", name)
            }
            Field(object, _) | ToBase(object, _) | Load(object) | Decay(object) => {
                self.pointee_laid_out(object.ty, e.pos).and_then(|()| self.expr(object))
            }
            ToDerived(object, _) => self.pointee_laid_out(e.ty, e.pos).and_then(|()| self.expr(object)),
            Deref(operand)
            | AddressOf(operand)
            | Convert(_, operand)
            | Unary(_, operand)
            | MemberDefault(operand)
            | Union(_, operand)
            | ArrayLoop { element: operand, .. } => self.expr(operand),
            Temporary(temporary) => self.destroyed(e.ty, e.pos).and_then(|()| self.expr(temporary.initializer)),
            Binary(_, left, right)
            | Compare(_, left, right)
            | Comma(left, right)
            | MemberAccess(left, right)
            | Part(left, right) => self.exprs(&[left, right]),
            And(left, right) | Or(left, right) => {
                self.expr(left)?;
                let is_decided = self.tu.evident_integer(left).is_some_and(|it| (it != 0) == matches!(e.kind, Or(..)));
                if is_decided { Ok(()) } else { self.expr(right) }
            }
            PointerOffset { pointer: left, index: right, .. }
            | PointerDifference(left, right)
            | Modify { target: left, value: right, .. } => {
                self.pointee_laid_out(left.ty, e.pos).and_then(|()| self.exprs(&[left, right]))
            }
            Assign { target, value } => self.laid_out(target.ty, e.pos).and_then(|()| self.exprs(&[target, value])),
            Conditional(condition, then, otherwise) => self.choice(condition, [then, otherwise], Self::expr),
            Call(call) if self.fold_call(e, call)? => Ok(()),
            Call(call) => self.call(call, e.pos),
            Construct { constructor, arguments, .. } => {
                self.function(constructor, e.pos).and_then(|()| self.arguments(arguments))
            }
            Aggregate(parts) => self.exprs(parts),
            Array { elements, filler } => self.exprs(elements).and_then(|()| self.exprs(filler.as_slice())),
            Let(variable, rest) => self.declaration(variable, e.pos).and_then(|()| self.expr(rest)),
            MemberPointer(member) => self.member(member, e.pos),
            ConvertMemberPointer { operand, derived, .. } => {
                self.class(derived, e.pos).and_then(|()| self.expr(operand))
            }
            New(new) => self.new_expression(new, e.pos),
            Delete(delete) => self.delete_expression(delete, e.pos),
            Statements(statements, value) => self.statements(statements).and_then(|()| self.exprs(value.as_slice())),
            Builtin { name, arguments } => self.builtin(e, name, arguments),
            Launch { kernel, configuration, arguments } => {
                self.expr(kernel)?;
                self.arguments(configuration).and_then(|()| self.exprs(arguments))
            }
            Throw if sides::traps_on_failure(self.tu, self.user, e.pos) => Ok(()),
            Throw => wrong_side!(self.tu, e.pos, "device code cannot use exceptions"),
            HostOnly(feature) => wrong_side!(self.tu, e.pos, "device code cannot use {}", feature),
        }
    }

    fn call(&mut self, call: &'a cxx::Call<'a>, pos: Pos) -> Sem<()> {
        if let Callee::Direct(function) = call.callee {
            function::redeclaration::gather(self.tu, function)?;
        }
        match call.callee {
            Callee::Direct(function) if self.tu.is_failure_handler(function) => {
                let is_allowed =
                    sides::traps_on_failure(self.tu, self.user, pos) || sides::is_on_device(self.tu, function);
                return if is_allowed { Ok(()) } else { sides::wrong_function(self.tu, function, self.user, pos) };
            }
            Callee::Direct(function) if self.tu.functions[function].flags.contains(FunctionFlags::GLOBAL) => {
                return fatal!(self.tu, pos, "the kernel {} cannot be called; launch it with <<<…>>>", function);
            }
            Callee::Direct(function) if self.calls_immediate_at_run_time(function) => {
                return fatal!(self.tu, pos, "{} is consteval, but this call is not a constant expression", function);
            }
            Callee::Direct(function) => self.function(function, pos)?,
            Callee::Virtual(function) => self.slots(function, pos)?,
            Callee::Pointer(pointer) | Callee::Member(pointer) => {
                if let TypeKind::Pointer(ty) | TypeKind::MemberPointer { member: ty, .. } = self.tu.kind(pointer.ty)
                    && let Some(signature) = self.tu.signature(ty)
                {
                    super::signature(self.tu, signature, pos)?;
                }
                self.expr(pointer)?;
            }
        }
        self.exprs(call.object.as_slice())?;
        self.arguments(call.arguments)
    }

    /// A `constexpr` caller may become immediate itself [expr.const].
    fn calls_immediate_at_run_time(&self, callee: FunctionId) -> bool {
        let has = |function: FunctionId, flag| self.tu.functions[function].flags.contains(flag);
        has(callee, FunctionFlags::CONSTEVAL) && self.user.is_some_and(|user| !has(user, FunctionFlags::CONSTEXPR))
    }

    fn new_expression(&mut self, new: &'a cxx::New<'a>, pos: Pos) -> Sem<()> {
        self.laid_out(new.allocated, pos)?;
        self.function(new.allocator, pos)?;
        self.arguments(new.arguments)?;
        self.exprs(new.count.as_slice())?;
        self.expr(new.initializer)
    }

    fn delete_expression(&mut self, delete: &'a cxx::Delete<'a>, pos: Pos) -> Sem<()> {
        self.expr(delete.pointer)?;
        let ty = self.tu.pointee(delete.pointer.ty).unwrap_or(Type::VOID);
        if delete.is_virtual {
            return special::destructor(self.tu, ty, pos)?.map_or(Ok(()), |destructor| self.slots(destructor, pos));
        }
        self.destroyed(ty, pos)?;
        self.function(delete.deallocator, pos)
    }

    fn builtin(&mut self, e: &'a Expr<'a>, name: Name, arguments: &'a [&'a Expr<'a>]) -> Sem<()> {
        match (self.tu.text(name).trim_start_matches("__builtin_"), arguments) {
            ("assume", _) => Ok(()),
            ("constant_p", [operand]) => self.fold(operand).map(drop),
            ("nan" | "nanf" | "nans" | "nansf" | "strlen", _) if self.fold(e)? => Ok(()),
            _ => {
                arguments.iter().try_for_each(|argument| self.laid_out(argument.ty, e.pos))?;
                let is_texture = self.tu.text(name) == "__nv_tex_surf_handler";
                for argument in arguments.iter().filter(|_| is_texture) {
                    self.pointee_laid_out(argument.ty, e.pos)?;
                }
                self.arguments(arguments)
            }
        }
    }
}
