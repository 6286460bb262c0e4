//! Declarations and labels in blocks.

use super::repeated;
use crate::lookup;
use crate::prelude::*;
use crate::template::dependence;
use ast::Specifiers;

/// A name that the block is about to declare, as an alias of `ty` if there is one [basic.scope.scope].
pub(crate) fn fresh_name(tu: &mut Tu, block: ScopeId, name: Name, ty: Option<Type>, pos: Pos) -> Sem<()> {
    let is_tag = |known: Type| {
        tu.names.tags.get(&(block, name)) == Some(&known)
            || tu.class_of(known).is_some_and(|class| tu.classes[class].name == Some(name))
    };
    let conflicts = match (lookup::declared_in(tu, block, name), ty) {
        (Some(Entity::Type(known) | Entity::AlignedType(known, _)), Some(ty)) => known != ty,
        (Some(Entity::Type(known)), None) => !is_tag(known),
        (known, _) => known.is_some(),
    };
    let is_outermost =
        tu.scopes[block].parent.is_some_and(|outer| matches!(tu.scopes[outer].kind, ScopeKind::CompleteClass))
            && tu.current_function(Env::at(block)).is_some_and(|function| tu.functions[function].instance.is_some());
    let own_template = tu.enclosing(block).find_map(|(_, scope)| match scope.kind {
        ScopeKind::Template { parameters, .. } if is_outermost => Some(parameters),
        _ => None,
    });
    if conflicts {
        fail!(tu, pos, "{} is declared twice", name)
    } else if own_template.is_some_and(|parameters| parameters.iter().any(|parameter| parameter.name == Some(name)))
        && super::applies(tu, pos)
    {
        fail!(tu, pos, "{} is already a template parameter", name)
    } else {
        Ok(())
    }
}

/// The outermost block of a statement's body cannot declare again what the statement's head declares in `head`.
pub(crate) fn body_names(tu: &mut Tu, head: ScopeId, body: &Stmt) -> Sem<()> {
    let (StmtKind::Block(statements), sym::L_BRACE) = (body.kind, tu.token(body.pos).text) else { return Ok(()) };
    for statement in statements {
        if let StmtKind::Declare(variable) = statement.kind
            && let Some(name) =
                tu.variables[variable].name.filter(|&name| lookup::declared_in(tu, head, name).is_some())
        {
            return fail!(tu, statement.pos, "{} is already declared by the statement around this block", name);
        }
    }
    Ok(())
}

/// The declarators of one declaration deduce one type for its `auto` [dcl.spec.auto.general].
pub(crate) fn same_deduction(tu: &mut Tu, declarators: &[ast::InitDeclarator], declared: &[Stmt]) -> Sem<()> {
    let deduced = declarators.iter().zip(declared).filter_map(|(written, statement)| {
        let StmtKind::Declare(variable) = statement.kind else { return None };
        let inner = |ty, _| tu.pointee(ty).or(tu.referent(ty));
        let ty = written.declarator.derivations.iter().try_fold(tu.variables[variable].ty, inner)?;
        Some((ty.unqualified(), statement.pos))
    });
    let all: Vec<_> = deduced.collect();
    match all.iter().find(|(ty, _)| *ty != all[0].0) {
        Some(&(ty, pos)) => fail!(tu, pos, "'auto' is deduced as {} here, but as {} before", ty, all[0].0),
        None => Ok(()),
    }
}

pub(crate) fn local_function(tu: &mut Tu, site: Site, pos: Pos) -> Sem<()> {
    match site.body() {
        Some(_) => fail!(tu, pos, "a function cannot be defined in a block"),
        None if site.specifiers().contains(Specifiers::STATIC) => {
            fail!(tu, pos, "a function that is declared in a block cannot be 'static'")
        }
        None => Ok(()),
    }
}

/// In a block, a member of a template's type parameter is a type only after `typename` [temp.res.general].
pub(crate) fn typename(tu: &mut Tu, env: Env, specs: &ast::DeclSpecs) -> Sem<()> {
    if let ast::TypeSpec::Named(path @ ast::Path { global: false, qualifier: [first, ..], .. }) = specs.ty
        && tu.token(path.span.start - 1).text != sym::TYPENAME
        && super::applies(tu, first.pos)
        && dependence::is_type_parameter(tu, env.scope, first.pos)
    {
        return fail!(tu, first.pos, "the dependent type {} needs 'typename' before it", Detail::Tokens(path.span));
    }
    Ok(())
}

/// The ranges of a switch's cases, where some have more than one value.
pub(crate) fn case_ranges(tu: &mut Tu, cases: &[(i128, i128)], pos: Pos) -> Sem<()> {
    let mut sorted: Vec<_> = cases.iter().filter(|(low, high)| low <= high).collect();
    sorted.sort_unstable();
    match sorted.windows(2).find(|pair| pair[0].1 >= pair[1].0) {
        Some(pair) => fail!(tu, pos, "two cases of the switch have the value {}", pair[1].0),
        None => Ok(()),
    }
}

/// [expr.prim.lambda.capture]
pub(crate) fn captures(tu: &mut Tu, lambda: &ast::Lambda) -> Sem<()> {
    let is_implied = |capture: &&ast::Capture| {
        Some(capture.mode) == lambda.default_capture && capture.name != sym::THIS && capture.initializer.is_none()
    };
    match (repeated(lambda.captures, |capture| capture.name), lambda.captures.iter().find(is_implied)) {
        (Some(twice), _) => fail!(tu, twice.pos, "{} is captured twice", twice.name),
        (_, Some(implied)) => fail!(tu, implied.pos, "{} is already captured in this way by default", implied.name),
        _ => Ok(()),
    }
}
