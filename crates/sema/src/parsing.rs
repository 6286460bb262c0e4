//! Parsing on demand. A tree is made once for each position, and serves every instantiation.

use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::survey::locals;
use crate::{expr, traits};
use base::{Diagnostic, HashMap};
use parse::{BuiltinForm, Context, NameClass, Parser};
use syntax::outline::{self, ClassOutline};

#[derive(Default)]
pub(crate) struct Cache<'a> {
    declarations: HashMap<Pos, &'a ast::Declaration<'a>>,
    statements: HashMap<Pos, &'a ast::Stmt<'a>>,
    bases: HashMap<Pos, &'a [ast::BaseSpec<'a>]>,
    enumerators: HashMap<Pos, &'a [ast::Enumerator<'a>]>,
    member_initializers: HashMap<Pos, &'a [ast::MemberInitializer<'a>]>,
    arguments: HashMap<Pos, &'a [ast::TemplateArgument<'a>]>,
    expressions: HashMap<Pos, &'a ast::Expr<'a>>,
    parameters: HashMap<Pos, &'a ast::FunctionDeclarator<'a>>,
    statement_ends: HashMap<Pos, (Pos, bool)>,
    type_specifiers: HashMap<Pos, ast::TypeSpec<'a>>,
    class_outlines: HashMap<Pos, &'a ClassOutline>,
}

struct Oracle<'t, 'a> {
    tu: &'t mut Tu<'a>,
    env: Env,
    /// A failure behind an `Unknown` answer, which explains a syntax error better than the parser can.
    failure: Option<Fail>,
    has_unknown_name: bool,
}

macro_rules! parsed {
    ($($name:ident in $cache:ident: $tree:ty,)*) => {
        $(pub(crate) fn $name<'a>(tu: &mut Tu<'a>, scope: ScopeId, pos: Pos) -> Sem<$tree> {
            if let Some(&tree) = tu.parsed.$cache.get(&pos) {
                return Ok(tree);
            }
            let tree = run(tu, scope, pos, |parser, oracle| parser.$name(oracle, pos))?;
            tu.parsed.$cache.insert(pos, tree);
            Ok(tree)
        })*
    };
}

parsed! {
    statement in statements: &'a ast::Stmt<'a>,
    bases in bases: &'a [ast::BaseSpec<'a>],
    enumerators in enumerators: &'a [ast::Enumerator<'a>],
    member_initializers in member_initializers: &'a [ast::MemberInitializer<'a>],
    arguments in arguments: &'a [ast::TemplateArgument<'a>],
    expression in expressions: &'a ast::Expr<'a>,
    parameters in parameters: &'a ast::FunctionDeclarator<'a>,
    statement_end in statement_ends: (Pos, bool),
    type_specifier in type_specifiers: ast::TypeSpec<'a>,
}

/// Names are classified in `scope`. A member's `context` has its class's name.
pub(crate) fn declaration<'a>(
    tu: &mut Tu<'a>,
    scope: ScopeId,
    pos: Pos,
    context: Context,
) -> Sem<&'a ast::Declaration<'a>> {
    if let Some(&tree) = tu.parsed.declarations.get(&pos) {
        return Ok(tree);
    }
    let tree = run(tu, scope, pos, |parser, oracle| parser.declaration(oracle, pos, context))?;
    tu.parsed.declarations.insert(pos, tree);
    Ok(tree)
}

/// A namespace's declaration, and whether every name that the parser asked about was found.
pub(crate) fn declaration_with_certainty<'a>(
    tu: &mut Tu<'a>,
    scope: ScopeId,
    pos: Pos,
) -> Sem<(&'a ast::Declaration<'a>, bool)> {
    run(tu, scope, pos, |parser, oracle| {
        Ok((parser.declaration(oracle, pos, Context::Namespace)?, !oracle.has_unknown_name))
    })
}

/// A statement, and why a name that decides how it is read could not be looked up.
pub(crate) fn statement_with_doubt<'a>(
    tu: &mut Tu<'a>,
    scope: ScopeId,
    pos: Pos,
) -> Sem<(&'a ast::Stmt<'a>, Option<Fail>)> {
    if let Some(&tree) = tu.parsed.statements.get(&pos) {
        return Ok((tree, None));
    }
    let (tree, doubt) = run(tu, scope, pos, |parser, oracle| {
        Ok((parser.statement(oracle, pos)?, oracle.failure.filter(|_| oracle.has_unknown_name)))
    })?;
    if doubt.is_none() {
        tu.parsed.statements.insert(pos, tree);
    }
    Ok((tree, doubt))
}

/// What the statement at `pos` declares if its first name is a type's.
pub(crate) fn as_declaration<'a>(tu: &mut Tu<'a>, scope: ScopeId, pos: Pos) -> Option<&'a ast::Declaration<'a>> {
    run(tu, scope, pos, |parser, oracle| parser.declaration(oracle, pos, Context::Block)).ok()
}

pub(crate) fn class_outline<'a>(tu: &mut Tu<'a>, spec: &ast::ClassSpec, open: Pos) -> &'a ClassOutline {
    if let Some(&known) = tu.parsed.class_outlines.get(&open) {
        return known;
    }
    let name = spec.name.and_then(|path| lookup::identifier(&path.last)).unwrap_or(sym::EMPTY);
    let access = if spec.key == ast::ClassKey::Class { outline::Access::Private } else { outline::Access::Public };
    let skimmed = tu.outline.keep(outline::skim_class(tu.tokens, &tu.session.names, tu.outline, open, name, access));
    tu.parsed.class_outlines.insert(open, skimmed);
    skimmed
}

/// For callers that do not ask for access. It is not kept, since its members start as public whatever the class's key.
pub(crate) fn members_without_access(tu: &Tu, class: outline::ClassBody) -> ClassOutline {
    outline::skim_class(tu.tokens, &tu.session.names, tu.outline, class.open, class.name, outline::Access::Public)
}

fn run<'a, T>(
    tu: &mut Tu<'a>,
    scope: ScopeId,
    pos: Pos,
    parse: impl FnOnce(Parser<'a>, &mut Oracle<'_, 'a>) -> Result<T, Diagnostic>,
) -> Sem<T> {
    let parser = Parser { session: tu.session, tokens: tu.tokens, arena: tu.arena, dialect: tu.target.dialect };
    // The tree is kept, so its names have to mean what they do in its own place.
    let parsed = crate::point::not_before(tu, pos, |tu| {
        let mut oracle = Oracle { tu, env: Env::at(scope).unevaluated(), failure: None, has_unknown_name: false };
        (parse(parser, &mut oracle), oracle.failure)
    });
    match parsed {
        (Ok(tree), _) => Ok(tree),
        (Err(_), Some(failure)) => Err(failure),
        (Err(error), None) => {
            let at = (pos..tu.tokens.tokens.len() as Pos).find(|&at| Some(tu.loc(at)) == error.loc);
            let message: &str = tu.arena.alloc_str(&error.message);
            fatal_as!(error.kind, tu, at.unwrap_or(pos), "{}", message)
        }
    }
}

impl<'a> Oracle<'_, 'a> {
    fn answer(&mut self, found: Sem<Option<Entity<'a>>>) -> NameClass {
        match found {
            Ok(entity) => entity.map_or(NameClass::Unknown, |entity| classify(self.tu, entity)),
            Err(failure) => {
                self.failure = self.failure.or(Some(failure));
                NameClass::Unknown
            }
        }
    }
}

fn classify(tu: &Tu, entity: Entity) -> NameClass {
    match entity {
        Entity::Namespace(_) => NameClass::Namespace,
        Entity::Injected(class) if tu.classes[class].instance.is_some() => NameClass::TypeTemplate,
        Entity::Type(_) | Entity::AlignedType(..) | Entity::Injected(_) => NameClass::Type,
        Entity::DependentTemplate(_) => NameClass::TypeTemplate,
        Entity::Template(template) => match tu.templates[template].kind {
            TemplateKind::Class | TemplateKind::Alias => NameClass::TypeTemplate,
            TemplateKind::Variable | TemplateKind::Function => NameClass::ValueTemplate,
            TemplateKind::Concept => NameClass::Concept,
        },
        Entity::Functions(overloads) => {
            let has_template = overloads.iter().any(|overload| matches!(overload.callable, Callable::Template(_)));
            if has_template { NameClass::ValueTemplate } else { NameClass::Function }
        }
        Entity::Variable(_) | Entity::Field(_) | Entity::Value(_) | Entity::Parameter(_) | Entity::Alias(_) => {
            NameClass::Value
        }
        Entity::Pack(_) | Entity::ArgumentPack(..) => NameClass::Value,
        Entity::Dependent(_) => NameClass::Unknown,
    }
}

impl<'a> parse::Oracle<'a> for Oracle<'_, 'a> {
    fn classify(&mut self, path: &ast::Path<'a>) -> NameClass {
        if let (false, Some(name)) = (path.is_qualified(), lookup::identifier(&path.last))
            && let Some(local) = locals::find(self.tu, self.env.scope, name, path.last.pos)
            && let Some(class) = self.tu.survey.all[local].class.filter(|&class| class != NameClass::Function)
        {
            return class;
        }
        // The parameter's kind tells, even of an empty pack.
        if let (false, Some(name)) = (path.is_qualified(), lookup::identifier(&path.last))
            && let Some(parameter) = lookup::template_parameter(self.tu, self.env.scope, name, path.last.pos)
            && parameter.is_pack
        {
            return match parameter.kind {
                ast::TemplateParameterKind::Type(_) => NameClass::Type,
                ast::TemplateParameterKind::Value(_) => NameClass::Value,
                ast::TemplateParameterKind::Template(_) => NameClass::TypeTemplate,
            };
        }
        let found = lookup::path(self.tu, self.env.without_access_checks(), path, Want::Any);
        let class = self.answer(found);
        self.has_unknown_name |= class == NameClass::Unknown;
        class
    }

    fn member_is_template(&mut self, object: &'a ast::Expr<'a>, arrow: bool, name: Name) -> Option<bool> {
        if self.tu.scopes[self.env.scope].is_dependent {
            return None;
        }
        let found = expr::member::entity(self.tu, self.env, object, arrow, name);
        Some(self.answer(found))
            .filter(|&class| class != NameClass::Unknown)
            .map(|class| class == NameClass::ValueTemplate)
    }

    fn builtin_form(&mut self, name: Name) -> Option<BuiltinForm> {
        traits::form(self.tu.text(name))
    }

    fn classify_in_declarator(&mut self, declarator: &ast::Path<'a>, name: Name) -> NameClass {
        let (tu, pos) = (&mut *self.tu, declarator.last.pos);
        let found = match lookup::qualifier(tu, self.env, declarator, None) {
            Ok(Some(context)) => lookup::in_context(tu, self.env, context, name, pos, Want::Any),
            // It mentions the declaration's own template parameters. Its class's scope is then the oracle's.
            _ => Ok(None),
        };
        self.answer(found)
    }
}
