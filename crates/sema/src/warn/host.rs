//! Host code that takes one side's memory for the other's. It has no typed tree, so only plain forms are seen.

use super::file::backwards;
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::problem::ProblemId;
use crate::survey::locals::{self, Local, Source};
use crate::survey::{self, Question, Region};
use ast::ExprKind as Syntax;
use base::{HashSet, Origin};
use cxx::Storage;
use syntax::outline::Span;

/// `code` has the user's declarations that the host may run, and `launches` the position of each `<<<`.
pub fn check_host_code(tu: &mut Tu, code: &[Span], launches: &[Pos]) {
    let names = device_variable_names(tu);
    if tu.target.default_device || names.is_empty() && launches.is_empty() {
        return;
    }
    // Host memory that has been registered may be the device's too.
    let registers = tu.intern("cudaHostRegister");
    let launches = if code.iter().flat_map(|span| span.range()).any(|pos| tu.token(pos).text == registers) {
        &[]
    } else {
        launches
    };
    for &span in code {
        let is_target = |pos: &Pos| {
            names.contains(&tu.token(*pos).text)
                || tu.token(*pos).text == sym::SHL && launches.binary_search(pos).is_ok()
        };
        let targets: Vec<Pos> = span.range().filter(is_target).collect();
        let question = Question { targets: &targets, wants_expressions: true, ..Question::default() };
        let Ok(findings) = crate::reach::quietly(tu, |tu| survey::explore(tu, question)) else { continue };
        for &(env, e) in findings.expressions.iter().filter(|(env, _)| !env.unevaluated) {
            let is_around = |span: ast::Span| (span.start..span.end).contains(&e.span.start);
            if !findings
                .regions
                .iter()
                .any(|&(span, region)| is_around(span) && matches!(region, Region::Device | Region::Unevaluated))
            {
                Host { tu, env, names: &names, code: span }.expression(e);
            }
        }
    }
}

fn device_variable_names(tu: &Tu) -> HashSet<Name> {
    let spaces = ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::SHARED;
    let items = tu
        .outline
        .items
        .iter()
        .filter(|(_, item)| item.flags.intersects(spaces) && item.body.is_none() && !tu.is_system(item.head));
    let entries = items.flat_map(|(id, _)| tu.outline.items.entries_of(id));
    entries.filter(|entry| entry.kind == EntryKind::Variable).map(|entry| entry.name).collect()
}

fn is_assignment(operator: Name) -> bool {
    sym::operator_function(operator).is_some_and(|function| (sym::OP_ASSIGN..=sym::OP_PIPE_ASSIGN).contains(&function))
        || matches!(operator, sym::SHL_ASSIGN | sym::SHR_ASSIGN)
}

/// Whether a type that ends with this token is surely no reference.
fn ends_plain_type(last: Name) -> bool {
    use sym::*;
    matches!(last, INT | UNSIGNED | LONG | SHORT | CHAR | BOOL | FLOAT | DOUBLE | STAR)
}

fn without_casts<'a>(e: &'a ast::Expr<'a>) -> &'a ast::Expr<'a> {
    match e.kind {
        Syntax::Paren(inner) | Syntax::Cast(_, _, inner) => without_casts(inner),
        _ => e,
    }
}

struct Host<'h, 'a> {
    tu: &'h mut Tu<'a>,
    env: Env,
    names: &'h HashSet<Name>,
    code: Span,
}

impl<'a> Host<'_, 'a> {
    fn expression(&mut self, e: &'a ast::Expr<'a>) {
        match e.kind {
            Syntax::Binary(operator, left, right) if is_assignment(operator) => {
                self.access(left, true);
                self.access(right, false);
                if operator == sym::ASSIGN {
                    self.object(left, Warning::HostWritesDeviceVariable, true);
                    self.object(right, Warning::HostMayUseDeviceVariable, false);
                }
            }
            Syntax::Binary(sym::COMMA, ..) => {}
            // The other operand may be an object that takes a reference, as a stream does.
            Syntax::Binary(sym::SHR, left, _) => self.access(left, false),
            Syntax::Binary(_, left, right) => [left, right].into_iter().for_each(|it| self.access(it, false)),
            Syntax::Prefix(sym::PLUS_PLUS | sym::MINUS_MINUS, operand) | Syntax::Postfix(_, operand) => {
                self.access(operand, true)
            }
            Syntax::Prefix(sym::AMP, operand) => self.address(operand),
            Syntax::Prefix(sym::MINUS | sym::BANG | sym::TILDE | sym::STAR, operand)
            | Syntax::Conditional { condition: operand, .. } => self.access(operand, false),
            Syntax::Index(base, [index]) => {
                self.access(index, false);
                if self.designated(base).is_some_and(|(_, ty)| self.tu.is_pointer(ty)) {
                    self.access(base, false);
                } else if self.is_value_of_statement(e.span) {
                    self.copy(e);
                }
            }
            // An element may be for a reference.
            Syntax::Braced(elements) => {
                for element in elements {
                    if let Some((id, _)) = self.designated(element).filter(|&(_, ty)| self.tu.is_arithmetic(ty)) {
                        self.tell(element, id, Warning::HostMayUseDeviceVariable, false);
                    }
                }
            }
            Syntax::Cast(_, ty, operand)
                if ty.derivations.is_empty() && self.tu.token(ty.span.start).text != sym::VOID =>
            {
                self.access(operand, false)
            }
            Syntax::Call(callee, arguments) => {
                for (index, argument) in arguments.iter().enumerate() {
                    if self.designated(argument).is_some() && self.takes_reference(callee, index) == Some(false) {
                        self.copy(argument);
                    }
                    self.copied(callee, argument);
                }
            }
            Syntax::Launch { kernel, configuration, arguments } => {
                configuration.iter().chain(arguments).for_each(|it| self.copy(it));
                for (index, argument) in arguments.iter().enumerate() {
                    let is_bound = self.takes_reference(kernel, index) == Some(true);
                    self.kernel_argument(argument, is_bound);
                }
            }
            _ if self.is_value_of_statement(e.span) => self.copy(e),
            _ => {}
        }
    }

    /// Whether it is a whole condition, or initialises or is returned as what is no reference.
    fn is_value_of_statement(&mut self, span: ast::Span) -> bool {
        let tokens = &self.tu.program.tokens.tokens;
        let text = |pos: Pos| tokens[pos as usize].text;
        let is_reference = |pos: Pos| matches!(text(pos), sym::AMP | sym::AMP_AMP | sym::DECLTYPE);
        match (text(span.start - 1), text(span.end)) {
            (sym::L_PAREN, sym::R_PAREN) => {
                matches!(text(span.start - 2), sym::IF | sym::WHILE | sym::SWITCH)
                    || ends_plain_type(text(span.start - 3))
            }
            (sym::SEMI, sym::SEMI) => {
                let open = backwards(self.tu, span.start).find(|&pos| matches!(text(pos), sym::L_PAREN | sym::L_BRACE));
                open.is_some_and(|pos| text(pos - 1) == sym::FOR)
            }
            (sym::ASSIGN, sym::SEMI | sym::COMMA) => {
                !is_reference(span.start - 3) && text(span.start - 2) != sym::R_BRACKET
            }
            (sym::RETURN, sym::SEMI) => {
                let begins_lambda = |pos: Pos| text(pos) == sym::L_BRACE && is_reference(pos - 1);
                self.returns_value() && !(self.code.start + 1..span.start).any(begins_lambda)
            }
            _ => false,
        }
    }

    /// Whether the head before the code says that the result is no reference.
    fn returns_value(&mut self) -> bool {
        let tokens = &self.tu.program.tokens.tokens;
        let text = |pos: Pos| tokens[pos as usize].text;
        let head = backwards(self.tu, self.code.start)
            .take_while(|&pos| !matches!(text(pos), sym::SEMI | sym::L_BRACE | sym::R_BRACE));
        let opens = head.filter(|&pos| text(pos) == sym::R_PAREN).map(|pos| self.tu.tokens.partners[pos as usize]);
        let Some(open) = opens.filter(|&pos| pos > 2 && text(pos - 1) != sym::ATTRIBUTE).last() else { return false };
        match text(open - 2) {
            sym::AUTO => text(self.code.start - 1) == sym::R_PAREN,
            last if ends_plain_type(last) => true,
            _ if text(open - 3) == sym::COLON_COLON => false,
            last => {
                let segment = ast::Segment { pos: open - 2, id: ast::Id::Identifier(last), arguments: None };
                let env = self.env;
                let found =
                    crate::reach::quietly(self.tu, |tu| lookup::require_segment(tu, env, None, &segment, Want::Any));
                matches!(found, Ok(Entity::Type(ty)) if !self.tu.is_reference(ty))
            }
        }
    }

    /// `None` unless all overloads agree, and none is a template.
    fn takes_reference(&mut self, callee: &'a ast::Expr<'a>, index: usize) -> Option<bool> {
        let Syntax::Path(path) = callee.kind else { return None };
        let answer = |overload: &Overload, tu: &Tu| {
            let parameters = tu.signature_of(overload.callable.as_function()?).parameters;
            Some(parameters.get(index).is_some_and(|&ty| tu.is_reference(ty)))
        };
        let (first, others) = self.entity(path)?.overloads().split_first()?;
        answer(first, self.tu).filter(|&it| others.iter().all(|other| answer(other, self.tu) == Some(it)))
    }

    fn entity(&mut self, path: &'a ast::Path<'a>) -> Option<Entity<'a>> {
        let env = self.env;
        crate::reach::quietly(self.tu, |tu| lookup::path(tu, env, path, Want::Any)).ok().flatten()
    }

    fn local(&mut self, path: &ast::Path) -> Option<Local<'a>> {
        let id = locals::find(self.tu, self.env.scope, path.identifier()?, path.last.pos)?;
        Some(self.tu.survey.all[id])
    }

    /// The device variable that the expression is, or is a member or an element of, and the expression's type.
    fn designated(&mut self, e: &'a ast::Expr<'a>) -> Option<(VariableId, Type)> {
        match e.kind {
            Syntax::Paren(inner) => self.designated(inner),
            Syntax::Index(array, _) => self.designated(array).and_then(|(id, ty)| Some((id, self.tu.element(ty)?))),
            Syntax::Member { object, arrow: false, member } => {
                let (id, ty) = self.designated(object)?;
                let found = lookup::member::find(
                    self.tu,
                    self.tu.class_of(ty)?,
                    member.identifier()?,
                    member.last.pos,
                    Want::Any,
                );
                let Entity::Field(field) = found.ok()??.entity else { return None };
                Some((id, self.tu.fields[field].ty))
            }
            Syntax::Path(path) if self.names.contains(&lookup::key(&path.last)) && self.local(path).is_none() => {
                let Entity::Variable(id) = self.entity(path)? else { return None };
                let cxx::Variable { storage, ty, .. } = self.tu.variables[id];
                matches!(storage, Storage::Device | Storage::Constant | Storage::Shared).then_some((id, ty))
            }
            _ => None,
        }
    }

    /// A number or a pointer that is read or written, or an array that decays.
    fn access(&mut self, e: &'a ast::Expr<'a>, is_written: bool) {
        let warning = if is_written { Warning::HostWritesDeviceVariable } else { Warning::HostReadsDeviceVariable };
        match self.designated(e) {
            Some((_, ty)) if self.tu.is_array(ty) => self.address(e),
            Some((id, ty)) if self.tu.is_scalar(ty) => self.tell(e, id, warning, is_written),
            _ => {}
        }
    }

    /// An object of a class that is copied as bytes.
    fn object(&mut self, e: &'a ast::Expr<'a>, warning: Warning, is_written: bool) {
        let Some((id, class)) = self.designated(e).and_then(|(id, ty)| Some((id, self.tu.class_of(ty)?))) else {
            return;
        };
        let is_plain = |tu: &mut Tu<'a>| {
            crate::types::require_complete(tu, tu.classes[class].ty, e.span.start)?;
            // Another operator may take the right operand.
            let has_assignment =
                tu.class_info[class].definition.is_some_and(|it| !it.outline.names.get(sym::OP_ASSIGN).is_empty());
            Sem::Ok(!has_assignment && crate::special::is_trivially_copyable(tu, class)?)
        };
        if matches!(crate::reach::quietly(self.tu, is_plain), Ok(true)) {
            self.tell(e, id, warning, is_written);
        }
    }

    /// A value of any type. An object may be for a constructor that takes a reference.
    fn copy(&mut self, e: &'a ast::Expr<'a>) {
        self.access(e, false);
        self.object(e, Warning::HostMayUseDeviceVariable, false);
    }

    fn tell(&mut self, e: &'a ast::Expr<'a>, id: VariableId, warning: Warning, is_written: bool) {
        let cxx::Variable { storage, ty, .. } = self.tu.variables[id];
        // The host's copy of a constant has the same value.
        if self.tu.innermost_element(ty).is_const() {
            return;
        }
        let space = crate::verify::spaces::spelling(storage);
        let (verb, advice) =
            if is_written { ("writes", "cudaMemcpyToSymbol") } else { ("reads", "cudaMemcpyFromSymbol") };
        let problem = problem!(
            self.tu,
            e.span.start,
            "host code {} only its own copy of the {} variable {}; use {}",
            verb,
            space,
            id,
            advice
        );
        self.give(e.span, warning, problem);
    }

    /// nvcc says nothing outside functions, or of a template until it is instantiated.
    fn give(&mut self, span: Span, warning: Warning, problem: ProblemId) {
        let is_in_function = matches!(self.tu.token(self.code.start).text, sym::L_BRACE | sym::COLON | sym::TRY);
        let is_sure = is_in_function && !self.tu.scopes[self.env.scope].in_template;
        self.tu.warn_about(span, if is_sure { warning } else { Warning::HostMayUseDeviceVariable }, problem);
    }

    fn address(&mut self, object: &'a ast::Expr<'a>) {
        if let Some((id, _)) =
            self.designated(object).filter(|&(id, _)| self.tu.variables[id].storage == Storage::Shared)
        {
            let problem =
                problem!(self.tu, object.span.start, "the __shared__ variable {} has no address on the host", id);
            self.give(object.span, Warning::HostTakesSharedAddress, problem);
        }
    }

    /// The device variable that the expression points into.
    fn addressed_variable(&mut self, e: &'a ast::Expr<'a>) -> Option<VariableId> {
        match e.kind {
            Syntax::Prefix(sym::AMP, object) => self.designated(object),
            _ => self.designated(e).filter(|&(_, ty)| self.tu.is_array(ty)),
        }
        .map(|(id, _)| id)
    }

    /// An argument of a function that copies or fills memory.
    fn copied(&mut self, callee: &'a ast::Expr<'a>, argument: &'a ast::Expr<'a>) {
        let (Some(id), Syntax::Path(path)) = (self.addressed_variable(without_casts(argument)), callee.kind) else {
            return;
        };
        let function = self.entity(path).into_iter().flat_map(Entity::functions).next();
        let name =
            function.filter(|&it| self.tu.is_system(self.tu.functions[it].pos)).and_then(|it| self.tu.global_name(it));
        let is_copy =
            |name: &str| ["cudaMemcpy", "cudaMemset", "memcpy", "memset"].iter().any(|start| name.starts_with(start));
        let is_constant = self.tu.innermost_element(self.tu.variables[id].ty).is_const();
        if name.is_some_and(|name| is_copy(name) && !name.contains("Symbol")) && !is_constant {
            let advice = "cudaMemcpyToSymbol, cudaMemcpyFromSymbol or cudaGetSymbolAddress";
            let problem = problem!(
                self.tu,
                argument.span.start,
                "this is the address of the host's copy of {}; use {}",
                id,
                advice
            );
            self.tu.warn_about(argument.span, Warning::HostMayUseDeviceVariable, problem);
        }
    }

    /// `is_bound` tells that the parameter is a reference.
    fn kernel_argument(&mut self, argument: &'a ast::Expr<'a>, is_bound: bool) {
        let (e, span) = (without_casts(argument), argument.span);
        let addressed =
            if let Syntax::Prefix(sym::AMP, object) = e.kind { Some(object) } else { is_bound.then_some(e) };
        let on_device = self.addressed_variable(e);
        let is_on_host = match addressed {
            Some(object) => self.is_on_host(object),
            None => self.points_to_host(e),
        };
        let problem = match (on_device, is_on_host) {
            (Some(id), _) => problem!(
                self.tu,
                span.start,
                "this is the address of the host's copy of {}; use cudaGetSymbolAddress",
                id
            ),
            (None, true) => problem!(self.tu, span.start, "this passes an address in host memory to a kernel"),
            (None, false) => return,
        };
        self.tu.warn_about(span, Warning::HostAddressAsArgument, problem);
    }

    /// The declaration of a host function's own variable, other than a parameter.
    fn declaration(&mut self, e: &ast::Expr) -> Option<(&'a ast::DeclSpecs<'a>, &'a ast::InitDeclarator<'a>)> {
        let Syntax::Path(path) = e.kind else { return None };
        let Source::Declarator(site, None) = self.local(path)?.source else { return None };
        site.declarator().filter(|(_, declared)| declared.bindings.is_empty())
    }

    /// The type of a variable of the host that is no parameter, if the declaration tells it.
    fn variable_type(&mut self, e: &'a ast::Expr<'a>) -> Option<Type> {
        let Syntax::Path(path) = e.kind else { return None };
        let is_analysed = self
            .local(path)
            .is_none_or(|local| matches!(local.source, Source::Declarator(..)) && !local.may_be_deduced());
        let Entity::Variable(id) = if is_analysed { self.entity(path) } else { None }? else { return None };
        Some(self.tu.variables[id].ty)
            .filter(|_| matches!(self.tu.variables[id].storage, Storage::Automatic | Storage::Static))
    }

    /// Whether it is a `std::vector`, or a `std::array` that is a variable of its own.
    fn keeps_elements_on_host(&mut self, e: &'a ast::Expr<'a>) -> bool {
        let (own, parameter) = (self.variable_type(e), self.parameter_type(e));
        let class = own.or(parameter).and_then(|ty| self.tu.class_of(self.tu.non_reference(ty)));
        let is_standard = |tu: &Tu, class: ClassId| tu.origin(tu.classes[class].pos) == Origin::StandardLibrary;
        let instance =
            class.filter(|&class| is_standard(self.tu, class)).and_then(|class| self.tu.classes[class].instance);
        instance.is_some_and(|it| match (self.tu.text(self.tu.templates[it.template].name), self.tu.args(it.args)) {
            // Another allocator may give pinned or managed memory.
            ("vector", &[_, Arg::Type(allocator)]) => {
                self.tu.class_of(allocator).is_some_and(|it| is_standard(self.tu, it))
            }
            ("array", _) => own.is_some_and(|ty| !self.tu.is_reference(ty)),
            _ => false,
        })
    }

    /// Without its declarator, if that makes at most a reference of it.
    fn parameter_type(&mut self, e: &ast::Expr) -> Option<Type> {
        let Syntax::Path(path) = e.kind else { return None };
        let Local { source: Source::Parameter(parameter), scope, .. } = self.local(path)? else { return None };
        let is_plain = matches!(parameter.declarator.derivations, [] | [ast::Derivation::LvalueReference(_)]);
        let ty = |tu: &mut Tu<'a>| crate::types::of_specs(tu, Env::at(scope), parameter.specs).ok();
        is_plain.then(|| crate::reach::quietly(self.tu, ty))?
    }

    fn is_on_host(&mut self, object: &'a ast::Expr<'a>) -> bool {
        match object.kind {
            Syntax::Paren(inner) => self.is_on_host(inner),
            Syntax::Index(array, _) => self.points_to_host(array) || self.keeps_elements_on_host(array),
            _ => self.variable_type(object).is_some_and(|ty| !self.tu.is_reference(ty)),
        }
    }

    fn points_to_host(&mut self, e: &'a ast::Expr<'a>) -> bool {
        if let Syntax::Call(&ast::Expr { kind: Syntax::Member { object, arrow: false, member }, .. }, []) = e.kind {
            return member.identifier().is_some_and(|name| self.tu.text(name) == "data")
                && self.keeps_elements_on_host(object);
        }
        if let Syntax::Binary(sym::PLUS, pointer, _) = e.kind {
            return self.points_to_host(without_casts(pointer));
        }
        let Some((_, declared)) = self.declaration(e) else {
            return self.variable_type(e).is_some_and(|ty| self.tu.is_array(ty));
        };
        match (declared.declarator.derivations.last(), declared.initializer) {
            (Some(ast::Derivation::Array(_)), _) => true,
            (_, Some(ast::Initializer::Equals(value))) => {
                let name = self.tu.token(e.span.start).text;
                let may_change = |pos: Pos| {
                    let [before, own, after] = [pos - 1, pos, pos + 1].map(|pos| self.tu.token(pos).text);
                    own == name && pos != e.span.start && (before == sym::AMP || after == sym::ASSIGN)
                };
                !(value.span.end..self.code.end).any(may_change) && self.allocates(without_casts(value))
            }
            _ => false,
        }
    }

    /// A class may have an `operator new` that gives managed memory.
    fn allocates(&mut self, e: &'a ast::Expr<'a>) -> bool {
        match e.kind {
            Syntax::New(new) => new.placement.is_empty() && sym::is_keyword(self.tu.token(new.ty.span.start).text),
            Syntax::Call(&ast::Expr { kind: Syntax::Path(path), .. }, _) => {
                let mut functions = self.entity(path).into_iter().flat_map(Entity::functions);
                functions.any(|id| matches!(self.tu.global_name(id), Some("malloc" | "calloc")))
            }
            _ => false,
        }
    }
}
