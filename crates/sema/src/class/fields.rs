//! Non-static data members and anonymous classes [class.mem].

use super::{Definition, Holder};
use crate::lookup::{self, Want, home};
use crate::memo::Boundary;
use crate::prelude::*;
use crate::types::{self, Specified};
use crate::{attribute, expr, init, parsing, point, site, variable, verify};
use syntax::outline::Item;

pub(crate) fn plain(class: ClassId, name: Option<Name>, ty: Type, pos: Pos) -> cxx::Field {
    cxx::Field {
        name,
        class,
        index: 0,
        pos,
        ty,
        access: Access::Public,
        bit_width: None,
        alignment: None,
        type_alignment: None,
        is_packed: false,
        is_mutable: false,
        no_unique_address: false,
        has_initializer: false,
    }
}

pub(crate) fn declare<'a>(tu: &mut Tu<'a>, class: ClassId, entry: &Entry, site: Site<'a>) -> Sem<FieldId> {
    let (env, (specs, declarator)) = (Env::at(site.scope), site.require_declarator(tu)?);
    let Specified::Type(base, typedef_alignment) = types::specified(tu, env, specs)? else {
        return fail!(tu, entry.pos, "the type of the member {} needs template arguments", entry.name);
    };
    let ty = types::of_declarator(tu, env, base, specs, &declarator.declarator)?;
    let bit_width = declarator.bit_width.map(|width| expr::integer_constant(tu, env, width)).transpose()?;
    if bit_width.is_some_and(|width| width < 0 || tu.int_format(ty).is_none()) {
        return fail!(tu, entry.pos, "the bit-field needs an integral type and a width that is not negative");
    }
    if bit_width.is_some() && tu.target.host.bit_fields_are_unsigned && tu.int_format(ty).is_some_and(|it| it.1) {
        return unsupported!(
            tu,
            entry.pos,
            "with '-funsigned-bitfields', device code can use only unsigned bit-fields"
        );
    }
    if let Some(found) = attribute::find(tu, site.attributes(), "property")
        && tu.target.host.is_microsofts()
    {
        return unsupported!(tu, found.pos, "a class with a Microsoft property is not supported in device code");
    }
    let field = cxx::Field {
        access: home::access_of(site::item(tu, site.scope, entry)),
        bit_width: bit_width.map(|width| width as u32),
        alignment: attribute::alignment(tu, env, site.attributes())?,
        type_alignment: types::inherited_alignment(tu, base, typedef_alignment, ty),
        is_packed: attribute::find(tu, site.attributes(), "packed").is_some(),
        is_mutable: specs.specifiers.contains(ast::Specifiers::MUTABLE),
        no_unique_address: tu
            .target
            .host
            .overlap_attribute()
            .and_then(|name| attribute::find(tu, site.attributes(), name))
            .is_some(),
        has_initializer: declarator.initializer.is_some(),
        ..plain(class, Some(entry.name).filter(|&name| name != sym::EMPTY), ty, entry.pos)
    };
    let field = tu.fields.push(field);
    crate::debug::note_specifiers(tu, env, cxx::Declared::Field(field), specs);
    verify::spaces::ignored(tu, site.attributes(), "a member that is not static");
    verify::declaration(tu, entry.pos, |tu| verify::class::field(tu, field));
    crate::warn::note_marks(tu, crate::warn::Marked::Field(field), site.attributes());
    if let Some(initializer) = declarator.initializer {
        tu.field_initializers.insert(field, initializer);
    }
    Ok(field)
}

/// All of them, in order. Their types are complete.
pub(crate) fn fields<'a>(tu: &mut Tu<'a>, class: ClassId, pos: Pos) -> Sem<&'a [FieldId]> {
    super::complete(tu, class, pos)?;
    let Some(definition) = tu.class_info[class].definition else { return Ok(tu.classes[class].fields) };
    tu.memoized(
        Boundary::Instantiation,
        class,
        pos,
        |tu| &mut tu.class_info[class].fields,
        |tu| list(tu, class, definition),
    )
}

fn list<'a>(tu: &mut Tu<'a>, class: ClassId, Definition { outline, scope, .. }: Definition<'a>) -> Sem<&'a [FieldId]> {
    let mut fields = Vec::new();
    for (id, item) in outline.items.iter().filter(|(_, item)| item.flags.contains(ItemFlags::FIELDS)) {
        let mut entries = outline.items.entries_of(id).iter().filter(|entry| entry.kind == EntryKind::Field).peekable();
        if entries.peek().is_none()
            && let Some(Holder::Field(field)) =
                anonymous(tu, scope, item)?.and_then(|inner| tu.class_info[inner].holder)
        {
            fields.push(field);
        }
        for entry in entries {
            if let Some(Entity::Field(field)) = home::declare(tu, scope, entry, entry.pos)? {
                fields.push(field);
            }
        }
    }
    for (index, &field) in fields.iter().enumerate() {
        tu.fields[field].index = index as u32;
        let cxx::Field { ty, pos, .. } = tu.fields[field];
        let element = tu.innermost_element(ty);
        point::declaring(tu, point::inside(tu, class, pos), |tu| types::require_complete(tu, element, pos))?;
        // This finds a class that would contain itself.
        tu.class_of(tu.innermost_element(ty)).map(|inner| self::fields(tu, inner, pos)).transpose()?;
    }
    tu.classes[class].fields = tu.list(&fields);
    Ok(tu.classes[class].fields)
}

/// The anonymous class that an item declares, with the field or variable that holds it.
fn anonymous(tu: &mut Tu, home: ScopeId, item: &Item) -> Sem<Option<ClassId>> {
    let is_key = |&pos: &Pos| matches!(tu.token(pos).text, sym::STRUCT | sym::UNION | sym::CLASS);
    let Some(key) = item.span.range().find(is_key) else { return Ok(None) };
    let ast::TypeSpec::Class(spec) = parsing::type_specifier(tu, home, key)? else { return Ok(None) };
    let ty = super::unnamed(tu, home, spec);
    let Some(inner) = tu.class_of(ty) else { return Ok(None) };
    if tu.class_info[inner].holder.is_none() {
        tu.class_info[inner].holder = Some(match tu.scopes[home].kind {
            ScopeKind::Class(class) => {
                let field = cxx::Field { access: home::access_of(item), ..plain(class, None, ty, key) };
                Holder::Field(tu.fields.push(field))
            }
            _ => {
                let site = Site::new(home, site::parse_item(tu, home, item)?, 0);
                Holder::Variable(variable::anonymous_union(tu, site, ty)?)
            }
        });
    }
    Ok(Some(inner))
}

pub(crate) fn anonymous_member<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &Entry) -> Sem<Option<Entity<'a>>> {
    let Some(inner) = anonymous(tu, home, site::item(tu, home, entry))? else { return Ok(None) };
    Ok(lookup::member::find(tu, inner, entry.name, entry.pos, Want::Any)?.map(|member| member.entity))
}

/// The anonymous members that lead to `field`, outermost first, and then the field.
pub(crate) fn path_to(tu: &Tu, field: FieldId) -> SmallVec<[FieldId; 2]> {
    let outer = |&inner: &FieldId| match tu.class_info[tu.fields[inner].class].holder {
        Some(Holder::Field(holder)) => Some(holder),
        _ => None,
    };
    let mut path: SmallVec<[FieldId; 2]> = std::iter::successors(Some(field), outer).collect();
    path.reverse();
    path
}

/// The class that `field` is the anonymous struct or union of.
pub(crate) fn anonymous_class(tu: &Tu, field: FieldId) -> Option<ClassId> {
    tu.class_of(tu.fields[field].ty).filter(|&inner| tu.class_info[inner].holder.is_some())
}

pub(crate) fn is_padding(tu: &Tu, field: FieldId) -> bool {
    tu.fields[field].name.is_none() && tu.fields[field].bit_width.is_some()
}

/// The field's default member initialiser. In it `this` points to an object of `object`.
pub(crate) fn default_initializer<'a>(tu: &mut Tu<'a>, field: FieldId, object: ClassId) -> Sem<Option<&'a Expr<'a>>> {
    let Some(&initializer) = tu.field_initializers.get(&field) else { return Ok(None) };
    let cxx::Field { class, ty, pos, name, .. } = tu.fields[field];
    let scope = super::scope(tu, class, pos)?;
    let env = Env::at(tu.this_scope(scope, ScopeKind::CompleteClass, Some(tu.classes[object].ty)));
    let key = (field, object);
    tu.memoized(
        Boundary::Instantiation,
        name.unwrap_or(sym::EMPTY),
        pos,
        |tu| tu.instances.field_defaults.entry(key).or_default(),
        |tu| {
            let analyse = |tu: &mut Tu<'a>| init::from_syntax(tu, env, ty, Some(initializer), pos);
            let initialize = |tu: &mut Tu<'a>| crate::warn::initializer(tu, (env, pos), analyse).map(Some);
            point::declaring(tu, point::of_body(tu, scope, pos), initialize)
        },
    )
}
