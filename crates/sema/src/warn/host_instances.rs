//! Templates for both sides that only host code instantiates. nvcc checks those too.
//!
//! The calls in the source file's own functions are resolved in a unit of their own, which nothing is compiled from.

use crate::prelude::*;
use crate::survey::{self, Question, Region};
use crate::{expr, reach};
use ast::ExprKind as Syntax;
use base::{Diagnostic, HashSet};
use cxx::Callee;
use syntax::outline::{Item, Span};
use syntax::steering::Steering;

/// Host code may use a whole library, and this is only for warnings.
const MOST_CALLS: usize = 16;
const MOST_INSTANCES: usize = 32;

const BOTH: ItemFlags = ItemFlags::HOST.union(ItemFlags::DEVICE);

/// For a unit whose device code has been analysed. Only the first call gives any.
pub fn warnings_from_host_instances(tu: &mut Tu, steering: &Steering) -> Vec<Diagnostic> {
    if std::mem::replace(&mut tu.warn.has_checked_host_instances, true) || tu.target.default_device {
        return Vec::new();
    }
    let main_file = tu.loc(tu.tokens.end).file;
    let may_be_left_out = ItemFlags::TEMPLATE | ItemFlags::INLINE | ItemFlags::STATIC | ItemFlags::CONSTEXPR;
    let is_compiled_for_host = |item: &&Item| {
        !item.flags.intersects(may_be_left_out | ItemFlags::GLOBAL)
            && item.flags & BOTH != ItemFlags::DEVICE
            && tu.loc(item.head).file == main_file
    };
    let items = tu.outline.items.iter().map(|(_, item)| item);
    let bodies: Vec<Span> =
        items.filter(|item| item.body.is_some()).filter(is_compiled_for_host).filter_map(|item| item.body).collect();
    let mut names = unchecked_templates(tu, &bodies);
    if names.is_empty() {
        return Vec::new();
    }
    let mut own = Tu::new(tu.arena, tu.session, tu.tokens, tu.outline, tu.target);
    let (mut pending, mut budget) = (Vec::new(), MOST_CALLS);
    for body in bodies {
        let is_call =
            |&pos: &Pos| matches!(tu.token(pos + 1).text, sym::L_PAREN | sym::LT) && names.remove(&tu.token(pos).text);
        let targets: Vec<Pos> = body.range().filter(is_call).take(budget).collect();
        budget -= targets.len();
        pending.extend(reach::quietly(&mut own, |own| callees(own, &targets)));
    }
    let mut seen = HashSet::default();
    while let Some(id) = pending.pop().filter(|_| seen.len() < MOST_INSTANCES) {
        let cxx::Function { flags, pos, .. } = own.functions[id];
        let is_unchecked = |site: &Site| {
            own.scopes[site.scope].in_template
                && matches!(site.body(), Some(ast::FunctionBody::Block { open, .. }) if !tu.warn.checked.contains(&open))
        };
        if flags.contains(FunctionFlags::HOST | FunctionFlags::DEVICE)
            && !own.is_system(pos)
            && own.function_info[id].sites.iter().any(is_unchecked)
            && seen.insert(id)
        {
            pending.extend(reach::check_for_host(&mut own, id));
        }
    }
    super::check_bodies(&mut own);
    own.take_warnings(steering)
}

/// The names that the bodies may call such templates by, if device code has not instantiated them.
fn unchecked_templates(tu: &Tu, bodies: &[Span]) -> HashSet<Name> {
    let text = |pos: Pos| tu.token(pos).text;
    let named: HashSet<Name> = bodies.iter().flat_map(|body| body.range()).map(text).collect();
    let mut names = HashSet::default();
    for (id, item) in
        tu.outline.items.iter().filter(|(_, item)| !named.is_empty() && item.flags.contains(ItemFlags::TEMPLATE))
    {
        let entry =
            tu.outline.items.entries_of(id).first().filter(|it| !tu.is_system(item.head) && named.contains(&it.name));
        match (entry, item.body, item.class) {
            (Some(entry), Some(body), _) if item.flags.contains(BOTH) && !tu.warn.checked.contains(&body.start) => {
                names.insert(entry.name);
            }
            (Some(_), None, Some(class)) => {
                let members = crate::parsing::members_without_access(tu, class);
                for entry in members.items.entries() {
                    let Item { flags, body, .. } = members.items[entry.item];
                    if flags.contains(BOTH) && body.is_some_and(|body| !tu.warn.checked.contains(&body.start)) {
                        names.insert(entry.name);
                    }
                }
            }
            _ => {}
        }
    }
    names
}

/// The functions that host code calls by the names at `targets`, which are in one declaration.
fn callees(tu: &mut Tu, targets: &[Pos]) -> Vec<FunctionId> {
    let question = Question { targets, wants_expressions: true, ..Question::default() };
    let Ok(findings) = survey::explore(tu, question) else { return Vec::new() };
    let callee = |&(env, e): &(Env, _)| {
        let Syntax::Call(&ast::Expr { kind: Syntax::Path(path) | Syntax::Member { member: path, .. }, .. }, _) =
            ast::Expr::clone(e).kind
        else {
            return None;
        };
        let is_elsewhere = |&(span, region): &(Span, Region)| region != Region::Host && span.contains(path.last.pos);
        if env.unevaluated || !targets.contains(&path.last.pos) || findings.regions.iter().any(is_elsewhere) {
            return None;
        }
        match expr::value(tu, env, e).ok()?.kind {
            ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), .. }) => Some(id),
            _ => None,
        }
    };
    findings.expressions.iter().filter_map(callee).collect()
}
