//! Initialising bases and members [class.base.init].

use crate::class::{self, fields, hierarchy};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::pack;
use crate::{init, layout, special, verify};
use cxx::{Initializer, Subobject};

/// A mem-initializer, with the scope that picks its pack's element.
#[derive(Clone, Copy)]
struct Written<'a> {
    initializer: ast::Initializer<'a>,
    env: Env,
    pos: Pos,
}

struct Plan<'a> {
    env: Env,
    class: ClassId,
    pos: Pos,
    classes: Vec<(ClassId, Written<'a>)>,
    fields: Vec<(FieldId, Written<'a>)>,
    given: &'a [&'a Expr<'a>],
    done: Vec<Initializer<'a>>,
}

pub(crate) fn initializers<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    constructor: FunctionId,
    written: &'a [ast::MemberInitializer<'a>],
) -> Sem<&'a [Initializer<'a>]> {
    with_bases(tu, env, constructor, written, &[])
}

/// Each of `given` initialises the base that has its type.
pub(crate) fn with_bases<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    constructor: FunctionId,
    written: &'a [ast::MemberInitializer<'a>],
    given: &'a [&'a Expr<'a>],
) -> Sem<&'a [Initializer<'a>]> {
    let (Some(class), pos) = (tu.class_of_method(constructor), tu.functions[constructor].pos) else { return Ok(&[]) };
    let mut plan = Plan { env, class, pos, classes: Vec::new(), fields: Vec::new(), given, done: Vec::new() };
    for initializer in written {
        pack::for_each(tu, env, initializer.expansion, initializer.path.span.start, |tu, env, _| {
            plan.note(tu, env, initializer)
        })?;
    }
    verify::declaration(tu, pos, |tu| {
        let fields: Vec<_> = plan.fields.iter().map(|&(field, written)| (field, written.pos)).collect();
        let classes: Vec<_> = plan.classes.iter().map(|&(class, written)| (class, written.pos)).collect();
        verify::function::initializers(tu, class, &fields, &classes)
    });
    if plan.classes.iter().any(|&(named, _)| named == class) {
        plan.add_class(tu, class, Subobject::Whole)?;
        return Ok(tu.list(&plan.done));
    }
    if hierarchy::has_virtual_bases(tu, class) && !crate::vtable::is_abstract(tu, class)? {
        for base in hierarchy::virtual_bases(tu, class) {
            plan.add_class(tu, base, Subobject::VirtualBase(base))?;
        }
    }
    for (index, base) in (0..).zip(tu.classes[class].bases).filter(|(_, base)| !base.is_virtual) {
        plan.add_class(tu, base.class, Subobject::Base(index))?;
    }
    plan.add_fields(tu, class)?;
    Ok(tu.list(&plan.done))
}

impl<'a> Plan<'a> {
    fn note(&mut self, tu: &mut Tu<'a>, env: Env, initializer: &ast::MemberInitializer<'a>) -> Sem<()> {
        let (path, pos) = (initializer.path, initializer.path.span.start);
        let written = Written { initializer: initializer.initializer, env, pos };
        if let Some(name) = path.identifier()
            && let Some(Entity::Field(field)) =
                lookup::member::own(tu, self.class, name, pos, Pos::MAX, Want::Any)?.map(|member| member.entity)
        {
            self.fields.push((field, written));
            return Ok(());
        }
        // A dependent base's own name is not otherwise visible.
        let entity = match (lookup::path(tu, env, path, Want::Type)?, path.identifier()) {
            (None | Some(Entity::Template(_)), Some(name))
                if let Some(member) = lookup::member::find(tu, self.class, name, pos, Want::Type)? =>
            {
                member.entity
            }
            (Some(entity), _) => entity,
            (None, _) => {
                return fail!(tu, pos, "{} is neither a member nor a base of {}", lookup::key(&path.last), self.class);
            }
        };
        let ty = lookup::type_of(tu, env, entity, &path.last)?;
        match tu.class_of(ty).filter(|&named| named == self.class || hierarchy::has_base(tu, self.class, named)) {
            Some(named) => self.classes.push((named, written)),
            None => return fail!(tu, pos, "{} is not a base of {}", ty, self.class),
        }
        Ok(())
    }

    fn add_class(&mut self, tu: &mut Tu<'a>, class: ClassId, target: Subobject<'a>) -> Sem<()> {
        let ty = tu.classes[class].ty;
        let value = match self.classes.iter().find(|&&(named, _)| named == class) {
            Some(&(_, Written { initializer, env, pos })) => init::from_syntax(tu, env, ty, Some(initializer), pos)?,
            None if let Some(given) = self.given.iter().find(|given| given.ty == ty) => given,
            None => init::default(tu, self.env, ty, self.pos)?,
        };
        let value = if self.overruns_base(tu, class, value)? {
            init::constructor::copy(tu, self.env, ty, tu.glvalue(value), true).probe()?.unwrap_or(value)
        } else {
            value
        };
        self.done.push(Initializer { target, value });
        Ok(())
    }

    /// A function returns a complete object, which may be larger than the base that it initialises.
    fn overruns_base(&self, tu: &mut Tu<'a>, base: ClassId, value: &Expr) -> Sem<bool> {
        if !matches!(value.plain().kind, ExprKind::Call(_)) || !special::is_passed_by_address(tu, base)? {
            return Ok(false);
        }
        layout::of_class(tu, base, self.pos)?;
        let layout = tu.layout(base);
        Ok(!layout.virtual_bases.is_empty() || !layout.is_empty && layout.base_size < layout.size)
    }

    fn names_inside(&self, tu: &Tu, field: FieldId) -> bool {
        self.fields.iter().any(|&(named, _)| fields::path_to(tu, named).contains(&field))
    }

    /// `holder` is the class itself or an anonymous class in it.
    fn add_fields(&mut self, tu: &mut Tu<'a>, holder: ClassId) -> Sem<()> {
        let all = class::fields(tu, holder, self.pos)?;
        let is_union = tu.classes[holder].is_union;
        let named = all.iter().copied().find(|&field| is_union && self.names_inside(tu, field));
        let has_default =
            |inner: ClassId| tu.classes[inner].fields.iter().any(|&member| tu.fields[member].has_initializer);
        let active = named.or_else(|| {
            all.iter().copied().find(|&field| is_union && fields::anonymous_class(tu, field).is_some_and(has_default))
        });
        for &field in all.iter().filter(|&&field| active.is_none_or(|active| active == field)) {
            let ty = tu.fields[field].ty;
            let value = if let Some(inner) = fields::anonymous_class(tu, field) {
                if !is_union || active.is_some() {
                    self.add_fields(tu, inner)?;
                }
                continue;
            } else if let Some(&(_, Written { initializer, env, pos })) =
                self.fields.iter().find(|&&(named, _)| named == field)
            {
                let value = init::from_syntax(tu, env, ty, Some(initializer), pos)?;
                if tu.is_reference(ty) {
                    // As in C++03 and g++, a temporary lives until the constructor returns.
                    init::extend_temporaries(value);
                }
                value
            } else if let Some(default) = fields::default_initializer(tu, field, self.class)? {
                default
            } else if is_union || fields::is_padding(tu, field) {
                continue;
            } else {
                if tu.is_scalar(ty) {
                    verify::variable::default_initialized(tu, self.env, ty, self.pos)?;
                }
                init::default(tu, self.env, ty, self.pos)?
            };
            self.done.push(Initializer { target: Subobject::Field(tu.list(&fields::path_to(tu, field))), value });
        }
        Ok(())
    }
}
