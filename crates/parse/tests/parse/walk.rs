//! Parses a whole translation unit with an oracle that knows names only by their spelling, and holds the outline
//! against the trees.

use crate::Unit;
use base::{Diagnostic, HashMap, Name, sym};
use syntax::Pos;
use syntax::outline::{self, Access, ClassOutline, Entry, EntryKind, ItemKind, Items, Outline};
use warpcc_parse::ast::*;
use warpcc_parse::{BuiltinForm, Context, NameClass, Oracle, Parser};

pub struct Walk<'a> {
    pub parser: Parser<'a>,
    outline: &'a Outline,
    /// What each name was declared as last, in any namespace or class.
    anywhere: HashMap<Name, NameClass>,
    /// The names of the enclosing templates, classes and blocks.
    scope: Vec<(Name, NameClass)>,
    pub problems: Vec<Diagnostic>,
    pub statements: Vec<&'a Stmt<'a>>,
}

impl<'a> Oracle<'a> for Walk<'a> {
    fn classify(&mut self, path: &Path<'a>) -> NameClass {
        let Id::Identifier(name) = path.last.id else { return NameClass::Function };
        if path
            .qualifier
            .iter()
            .any(|segment| segment.arguments.is_some() || self.in_scope(self.text(segment.pos)).is_some())
        {
            return NameClass::Unknown;
        }
        let local = self.in_scope(name).filter(|_| !path.is_qualified());
        local.or(self.anywhere.get(&name).copied()).unwrap_or(NameClass::Unknown)
    }

    fn member_is_template(&mut self, _: &'a Expr<'a>, _: bool, _: Name) -> Option<bool> {
        None
    }

    fn builtin_form(&mut self, name: Name) -> Option<BuiltinForm> {
        let text = self.parser.session.names.text(name);
        let takes_types =
            ["__is_", "__has_", "__reference_", "__builtin_bit_cast", "__builtin_va_arg", "__builtin_is_"];
        if self.anywhere.contains_key(&name) {
            None
        } else if text == "__underlying_type" {
            Some(BuiltinForm::Type)
        } else {
            takes_types.iter().any(|prefix| text.starts_with(prefix)).then_some(BuiltinForm::Value)
        }
    }

    fn classify_in_declarator(&mut self, _: &Path<'a>, _: Name) -> NameClass {
        NameClass::Unknown
    }
}

fn class_of(entry: &Entry) -> Option<NameClass> {
    Some(match entry.kind {
        kind if !kind.binds_name() || kind == EntryKind::Using || entry.qualifier.is_some() => return None,
        EntryKind::Concept => NameClass::Concept,
        kind if kind.is_type() && entry.is_template => NameClass::TypeTemplate,
        kind if kind.is_type() => NameClass::Type,
        _ if entry.is_template => NameClass::ValueTemplate,
        EntryKind::Function => NameClass::Function,
        _ => NameClass::Value,
    })
}

impl<'a> Walk<'a> {
    pub fn all(unit: &'a Unit, arena: &'a bumpalo::Bump, outline: &'a Outline) -> Self {
        let parser = Parser { session: &unit.session, tokens: &unit.preprocessed.tokens, arena, dialect: unit.dialect };
        let mut walk = Walk {
            parser,
            outline,
            anywhere: HashMap::default(),
            scope: Vec::new(),
            problems: Vec::new(),
            statements: Vec::new(),
        };
        walk.items(&outline.items, Context::Namespace);
        walk
    }

    fn text(&self, pos: Pos) -> Name {
        self.parser.tokens.tokens[pos as usize].text
    }

    fn in_scope(&self, name: Name) -> Option<NameClass> {
        self.scope.iter().rev().find(|(declared, _)| *declared == name).map(|(_, class)| *class)
    }

    fn checked<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    fn complain(&mut self, pos: Pos, message: &str) {
        self.problems.push(Diagnostic::error(self.parser.tokens.tokens[pos as usize].loc, message));
    }

    fn items(&mut self, items: &Items, context: Context) {
        for (id, item) in items.iter() {
            for entry in items.entries_of(id) {
                let known = self.anywhere.get(&entry.name).copied();
                let is_template = matches!(known, Some(NameClass::TypeTemplate | NameClass::ValueTemplate));
                let hides = known.is_none() || context == Context::Namespace && (!is_template || entry.is_template);
                self.anywhere.extend(class_of(entry).filter(|_| hides).map(|class| (entry.name, class)));
            }
            if item.kind == ItemKind::Unknown {
                self.complain(item.head, "the outline cannot read this");
            }
            let result = self.parser.declaration(self, item.span.start, context);
            let Some(declaration) = self.checked(result) else { continue };
            if declaration.span.end != item.span.end {
                self.complain(item.head, "the outline ends this elsewhere");
            }
            self.compare(declaration, items.entries_of(id));
            let depth = self.scope.len();
            self.declaration(declaration);
            self.scope.truncate(depth);
        }
    }

    fn compare(&mut self, declaration: &Declaration, entries: &[Entry]) {
        let DeclarationKind::Simple(specs, declarators) = declaration.kind else { return };
        for declared in declarators {
            let Some(name) = declared.declarator.name else { continue };
            let is_function = matches!(declared.declarator.derivations.last(), Some(Derivation::Function(_)));
            let is_constructor = matches!((specs.ty, name.last.id), (TypeSpec::None, Id::Identifier(_)));
            let agrees = |entry: &Entry| {
                entry.pos == name.last.pos
                    // Only name lookup settles an entry that is in doubt.
                    && (entry.is_in_doubt || entry.open.is_some() == is_function)
                    && (entry.name == sym::CONSTRUCTOR || entry.kind == EntryKind::DeductionGuide) == is_constructor
            };
            if !entries.iter().any(agrees) {
                self.complain(name.last.pos, "the outline reads this declarator differently");
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'a>) {
        for parameter in declaration.heads.iter().flat_map(|head| head.parameters) {
            let class = match parameter.kind {
                TemplateParameterKind::Type(_) => NameClass::Type,
                TemplateParameterKind::Template(_) => NameClass::TypeTemplate,
                TemplateParameterKind::Value(_) => NameClass::Value,
            };
            self.scope.extend(parameter.name.map(|name| (name, class)));
        }
        match declaration.kind {
            DeclarationKind::Alias { name, .. } => self.scope.push((name, NameClass::Type)),
            DeclarationKind::Simple(specs, declarators) => {
                self.type_definition(specs.ty);
                let is_typedef = specs.specifiers.contains(Specifiers::TYPEDEF);
                declarators.iter().for_each(|declared| self.declarator(declared, is_typedef));
            }
            _ => {}
        }
    }

    fn type_definition(&mut self, ty: TypeSpec<'a>) {
        match ty {
            TypeSpec::Enum(&EnumSpec { body: Some(open), .. }) => {
                let result = self.parser.enumerators(self, open);
                for enumerator in self.checked(result).unwrap_or_default() {
                    self.anywhere.entry(enumerator.name).or_insert(NameClass::Value);
                }
            }
            TypeSpec::Class(&ClassSpec { name, bases, body: Some(open), .. }) => {
                let name = name.map(|path| self.text(path.last.pos));
                self.scope.extend(name.map(|name| (name, NameClass::Type)));
                if let Some(pos) = bases {
                    let result = self.parser.bases(self, pos);
                    self.checked(result);
                }
                let ClassOutline { items, .. } = outline::skim_class(
                    self.parser.tokens,
                    &self.parser.session.names,
                    self.outline,
                    open,
                    name.unwrap_or(sym::EMPTY),
                    Access::Public,
                );
                let depth = self.scope.len();
                self.scope.extend(items.entries().iter().filter_map(|entry| Some((entry.name, class_of(entry)?))));
                self.scope[depth..].sort_by_key(|(_, class)| *class == NameClass::ValueTemplate);
                self.items(&items, Context::Class(name));
                self.scope.truncate(depth);
            }
            _ => {}
        }
    }

    fn declarator(&mut self, declared: &InitDeclarator<'a>, is_typedef: bool) {
        let Some(Derivation::Function(function)) = declared.declarator.derivations.last() else {
            let name = declared.declarator.name.and_then(Path::identifier);
            return self
                .scope
                .extend(name.map(|name| (name, if is_typedef { NameClass::Type } else { NameClass::Value })));
        };
        let Some(FunctionBody::Block { initializers, open, .. }) = declared.body else { return };
        let names = function.parameters.iter().filter_map(|parameter| parameter.declarator.name?.identifier());
        self.scope.extend(names.map(|name| (name, NameClass::Value)));
        if let Some(pos) = initializers {
            let result = self.parser.member_initializers(self, pos);
            self.checked(result);
        }
        self.statement(open);
    }

    /// Gives the statement's end.
    fn statement(&mut self, pos: Pos) -> Option<Pos> {
        let result = self.parser.statement(self, pos);
        let statement = self.checked(result)?;
        self.statements.push(statement);
        let depth = self.scope.len();
        let inner = match statement.kind {
            StmtKind::Declaration(declaration) => {
                self.declaration(declaration);
                return Some(statement.span.end);
            }
            StmtKind::Block(open) | StmtKind::Try(open) => {
                let mut next = Some(open + 1);
                while let Some(pos) = next.filter(|&pos| self.text(pos) != sym::R_BRACE) {
                    next = self.statement(pos);
                }
                [None, None]
            }
            StmtKind::For { init: Some(Stmt { kind: StmtKind::Declaration(variable), .. }), body, .. } => {
                self.declaration(variable);
                [Some(body), None]
            }
            StmtKind::If { then, otherwise, .. } | StmtKind::IfConsteval { then, otherwise, .. } => {
                [Some(then), otherwise]
            }
            StmtKind::Switch { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::Do { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::RangeFor { body, .. } => [Some(body), None],
            StmtKind::Labeled(_, next) => [next, None],
            _ => [None, None],
        };
        for pos in inner.into_iter().flatten() {
            self.statement(pos);
        }
        self.scope.truncate(depth);
        Some(statement.span.end)
    }
}
