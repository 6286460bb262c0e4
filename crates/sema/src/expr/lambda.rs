//! Lambdas [expr.prim.lambda]. The call operator is declared like a member function, from a declaration made for it.

use super::capture::{self, Capture};
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{class, function, template, variable};
use cxx::Body;

pub(crate) struct Closure<'a> {
    pub lambda: &'a ast::Lambda<'a>,
    /// Where the lambda stands.
    pub env: Env,
    /// Declares the init-captures, and is the call operator's.
    pub scope: ScopeId,
    pub captures: Vec<Capture<'a>>,
    /// Nothing more can be captured.
    pub is_sealed: bool,
    call: &'a [Overload],
    conversion: Option<&'a [Overload]>,
    /// A generic lambda's conversion functions so far, by the call operator that each leads to.
    instance_conversions: Vec<(FunctionId, FunctionId)>,
}

const FLAGS: FunctionFlags = FunctionFlags::LAMBDA.union(FunctionFlags::CONSTEXPR).union(FunctionFlags::INLINE);

pub(super) fn check<'a>(tu: &mut Tu<'a>, env: Env, lambda: &'a ast::Lambda<'a>) -> Sem<&'a Expr<'a>> {
    let (class, pos) = (create(tu, env, lambda), lambda.span.start);
    crate::verify::declaration(tu, pos, |tu| crate::verify::block::captures(tu, lambda));
    tu.instances.unevaluated_lambdas += u32::from(env.unevaluated);
    capture::add_written(tu, class)?;
    match declare_call(tu, class)? {
        Callable::Function(function) => _ = function::body(tu, function)?,
        // A generic lambda's body is checked later, but its captures have to be known now.
        Callable::Template(_) => capture::add_mentioned(tu, class)?,
    }
    let initializers = seal(tu, class);
    Ok(tu.prvalue(ExprKind::Aggregate(initializers), tu.classes[class].ty, pos))
}

pub(crate) fn closure<'t, 'a>(tu: &'t mut Tu<'a>, class: ClassId) -> &'t mut Closure<'a> {
    tu.class_info[class].closure.as_mut().expect("the class is a closure")
}

/// A closure type with no captures and no call operator yet.
pub(crate) fn create<'a>(tu: &mut Tu<'a>, env: Env, lambda: &'a ast::Lambda<'a>) -> ClassId {
    let class = class::create(tu, None, tu.owner(env), lambda.span.start, class::Source::Instance);
    let scope = tu.new_block(env).scope;
    tu.scopes[scope].owner = Parent::Class(class);
    tu.classes[class].is_closure = true;
    let info = &mut tu.class_info[class];
    info.completion = Memo::Done(class::Completion::Defined);
    info.closure = Some(Box::new(Closure {
        lambda,
        env: Env::at(env.scope),
        scope,
        captures: Vec::new(),
        is_sealed: false,
        call: &[],
        conversion: None,
        instance_conversions: Vec::new(),
    }));
    class
}

/// Makes the captures so far the class's fields, and gives their initialisers.
pub(crate) fn seal<'a>(tu: &mut Tu<'a>, class: ClassId) -> &'a [&'a Expr<'a>] {
    closure(tu, class).is_sealed = true;
    let (fields, initializers): (Vec<_>, Vec<_>) =
        closure(tu, class).captures.iter().map(|capture| (capture.field, capture.initializer)).unzip();
    tu.classes[class].fields = tu.list(&fields);
    tu.list(&initializers)
}

fn call_site<'a>(tu: &Tu<'a>, lambda: &'a ast::Lambda<'a>, scope: ScopeId) -> Site<'a> {
    let has_object =
        lambda.function.parameters.first().is_some_and(|first| first.specs.specifiers.contains(ast::Specifiers::THIS));
    let is_const = !has_object && !lambda.specifiers.intersects(ast::Specifiers::MUTABLE | ast::Specifiers::STATIC);
    let function = tu.alloc(ast::FunctionDeclarator {
        qualifiers: if is_const { Qualifiers::CONST } else { Qualifiers::empty() },
        ..*lambda.function
    });
    let span = ast::Span { start: lambda.span.start, end: lambda.span.start };
    let specs = tu.alloc(ast::DeclSpecs {
        span,
        specifiers: lambda.specifiers,
        qualifiers: Qualifiers::empty(),
        ty: ast::TypeSpec::Auto { decltype: false, constraint: None },
        explicit_condition: None,
        attributes: lambda.attributes,
    });
    let declarator = ast::InitDeclarator {
        declarator: ast::Declarator {
            span,
            name: None,
            name_place: span.start,
            derivations: tu.list(&[ast::Derivation::Function(function)]),
            attributes: &[],
        },
        bindings: &[],
        requires: lambda.requires,
        asm_label: None,
        bit_width: None,
        is_final: false,
        is_override: false,
        initializer: None,
        body: Some(ast::FunctionBody::Block { initializers: None, open: lambda.body, is_try: false }),
    };
    let (heads, kind) = (
        lambda.head.map_or(&[][..], std::slice::from_ref),
        ast::DeclarationKind::Simple(specs, tu.list(&[declarator])),
    );
    Site::new(scope, tu.alloc(ast::Declaration { span: lambda.span, heads, kind }), 0)
}

pub(crate) fn declare_call(tu: &mut Tu, class: ClassId) -> Sem<Callable> {
    let Closure { lambda, scope, .. } = *closure(tu, class);
    let (site, parent, pos) = (call_site(tu, lambda, scope), Parent::Class(class), lambda.span.start);
    let callable = if lambda.head.is_some() || placeholder::is_abbreviated(lambda.function) {
        let template = template::create(
            tu,
            scope,
            None,
            cxx::Template { name: sym::OP_CALL, parent, pos, kind: TemplateKind::Function, pattern: None },
        );
        tu.template_info[template].sites.push(site);
        tu.template_info[template].flags = FLAGS;
        Callable::Template(template)
    } else {
        let ty = function::declared_type(tu, site)?.0;
        let function = function::create(tu, site, sym::OP_CALL, parent, ty, pos)?;
        tu.functions[function].flags |= FLAGS;
        tu.function_info[function].is_gathered = true;
        Callable::Function(function)
    };
    closure(tu, class).call = tu.list(&[Overload { home: Some(class), ..Overload::free(callable) }]);
    Ok(callable)
}

/// A closure's own member functions. Any other class has none here.
pub(crate) fn members<'a>(tu: &mut Tu<'a>, class: ClassId, name: Name) -> Sem<&'a [Overload]> {
    let Some(&Closure { lambda, call, conversion, .. }) = tu.class_info[class].closure.as_deref() else {
        return Ok(&[]);
    };
    match (name, call, conversion) {
        (sym::OP_CALL, ..) => Ok(call),
        (sym::CONVERSION, _, Some(known)) => Ok(known),
        (sym::CONVERSION, &[Overload { callable: Callable::Function(call), .. }], _)
            if lambda.default_capture.is_none()
                && lambda.captures.is_empty()
                && tu.functions[call].kind != FunctionKind::ExplicitObject =>
        {
            let conversion = Overload {
                home: Some(class),
                ..Overload::free(Callable::Function(to_function_pointer(tu, class, call)?))
            };
            let all = tu.list(&[conversion]);
            closure(tu, class).conversion = Some(all);
            Ok(all)
        }
        _ => Ok(&[]),
    }
}

/// The conversion function with which a generic lambda without captures becomes the function pointer `target`.
pub(crate) fn generic_conversion(
    tu: &mut Tu,
    env: Env,
    source: Type,
    target: Type,
    pos: Pos,
) -> Sem<Option<FunctionId>> {
    let Some(class) = tu.class_of(source).filter(|&class| tu.classes[class].is_closure) else { return Ok(None) };
    let Closure { lambda, call, .. } = *closure(tu, class);
    let signature = tu.pointee(target).and_then(|function| tu.signature(function));
    let has_captures = lambda.default_capture.is_some() || !lambda.captures.is_empty();
    let (&[Overload { callable: Callable::Template(template), .. }], Some(_), false) = (call, signature, has_captures)
    else {
        return Ok(None);
    };
    let Some(call) = template::function::for_type(tu, env, template, &[], signature, pos).probe()? else {
        return Ok(None);
    };
    if let Some(&(_, known)) = closure(tu, class).instance_conversions.iter().find(|known| known.0 == call) {
        return Ok(Some(known));
    }
    let conversion = to_function_pointer(tu, class, call)?;
    closure(tu, class).instance_conversions.push((call, conversion));
    Ok(Some(conversion))
}

fn returning<'a>(tu: &mut Tu<'a>, function: FunctionId, parameters: &'a [VariableId], value: &'a Expr<'a>) {
    let statements = tu.list(&[Stmt { kind: StmtKind::Return(Some(value)), pos: value.pos }]);
    let body = Body { parameters, initializers: &[], statements, name: value.pos, end: value.pos };
    tu.functions[function].body = Some(tu.alloc(body));
}

/// The conversion function, which gives a static function that calls `call` on an empty closure.
fn to_function_pointer(tu: &mut Tu, class: ClassId, call: FunctionId) -> Sem<FunctionId> {
    let (pos, scope, parent) = (tu.functions[call].pos, closure(tu, class).scope, Parent::Class(class));
    let full = function::full_type(tu, call, pos)?;
    let full =
        types::function::changed(tu, full, |signature| Signature { qualifiers: Qualifiers::empty(), ..signature });
    let (plain, name) = (types::function::with_noexcept(tu, full, false), tu.intern("_FUN"));
    let invoker = function::synthesize(tu, name, parent, plain, FunctionKind::Free, FLAGS, scope, pos);
    let (env, parameters) = (function::body_env(tu, invoker, scope), variable::parameters(tu, invoker));
    let forward =
        |&parameter: &VariableId| match (tu.variable_expr(parameter, pos), tu.kind(tu.variables[parameter].ty)) {
            (value, TypeKind::LvalueReference(_)) => Operand::Expr(value),
            (value, _) => tu.xvalue(value).into(),
        };
    let arguments: Vec<_> = parameters.iter().map(forward).collect();
    let object = tu.glvalue(tu.prvalue(ExprKind::Aggregate(&[]), tu.classes[class].ty, pos));
    let result = super::call::finish(tu, env, call, Some(object), &arguments, false, pos)?;
    returning(tu, invoker, parameters, result);

    let pointer = tu.address_of(tu.lvalue(ExprKind::Function(invoker), full, pos));
    let ty = tu.function_type(Signature { qualifiers: Qualifiers::CONST, ..Signature::new(pointer.ty, &[]) });
    let conversion = function::synthesize(tu, sym::CONVERSION, parent, ty, FunctionKind::Method, FLAGS, scope, pos);
    tu.function_info[conversion].noexcept = Memo::Done(true);
    returning(tu, conversion, &[], pointer);
    Ok(conversion)
}
