//! What stands in functions: blocks, expressions and device lambdas.

use super::forms::*;
use super::scopes::{Captures, Context, Entity, Kind, Scope, UNUSABLE};
use super::{Generator, MOST_LAMBDAS, Place};

impl Generator<'_> {
    fn deeper<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        self.at(Place { depth: self.place.depth.saturating_sub(1), ..self.place }, generate)
    }

    fn may_hold_lambda(&self) -> bool {
        self.place.is_holder && self.place.context == Context::Host && self.lambdas < MOST_LAMBDAS
    }

    pub(super) fn expression(&mut self) -> String {
        let text = self.part(|this| match this.rng.u32(..24) {
            0..3 if this.place.depth > 0 => this.deeper(|this| format!("({})", this.one_of(OPERATIONS, ""))),
            3 if this.may_hold_lambda() => this.one_of(LAUNCHES, ""),
            4 | 5 if !this.place.context.is_constant() => this.one_of(DECOYS, ""),
            6 => this.qualified_read(),
            7..10 => String::new(),
            _ => (0..3).find_map(|_| this.read()).unwrap_or_default(),
        });
        let number = self.fill("$k", "");
        if text.is_empty() { number } else { text }
    }

    pub(super) fn several_reads(&mut self) -> String {
        let reads = self.parts(3, |this| (0..4).find_map(|_| this.read()).map(|it| it + " + ").unwrap_or_default());
        reads + &self.expression()
    }

    fn read(&mut self) -> Option<String> {
        let name = self.pick(NAMES);
        let (_, Entity { kind, read }) = self.scopes.find(name)?;
        let is_variable = matches!(kind, Kind::Local | Kind::Pinned) && kind.suits(self.place.context);
        if !(is_variable && self.rng.u32(..8) == 0) && self.scopes.reach(name, self.place.context) {
            return Some(self.fill(read, name));
        }
        is_variable.then(|| self.one_of(UNEVALUATED, name))
    }

    /// A member of a namespace that has ended, with that namespace's path.
    fn closed_member(&mut self) -> Option<(String, &'static str, Entity)> {
        let (path, scope) = self.rng.choice(&self.closed)?;
        let members: Vec<_> =
            NAMES.iter().filter_map(|&name| Some((path.clone(), name, *scope.names.get(name)?))).collect();
        self.rng.choice(members)
    }

    fn qualified_read(&mut self) -> String {
        let member = self.closed_member().filter(|(.., entity)| entity.kind.suits(self.place.context));
        member.map(|(path, name, entity)| self.fill(entity.read, &format!("{path}::{name}"))).unwrap_or_default()
    }

    fn using(&mut self) -> Option<String> {
        let (path, name, entity) = self.closed_member()?;
        if self.rng.bool() && self.scopes.may_declare(name) {
            self.scopes.bind(name, entity);
            return Some(format!("using {path}::{name};\n"));
        }
        // The directive's names are as good as members of some enclosing namespace, and may be ambiguous there.
        let (_, scope) = self.closed.iter().find(|(known, _)| *known == path)?.clone();
        for (name, entity) in scope.names {
            let has_namesake = self.scopes.find(&name).is_some();
            self.scopes.bind(&name, if has_namesake { UNUSABLE } else { entity });
        }
        Some(format!("using namespace {path};\n"))
    }

    fn local_declaration(&mut self) -> String {
        let own = match self.place.context {
            Context::Host if self.may_hold_lambda() && self.rng.u32(..3) == 0 => CLOSURES,
            Context::Host => HOST_LOCALS,
            Context::Device => DEVICE_LOCALS,
            _ => LOCALS,
        };
        let using = (self.rng.u32(..6) == 0).then(|| self.using()).flatten();
        using.unwrap_or_else(|| self.deeper(|this| this.declare_one_of(&[CONSTANTS, LOCALS, LOCALS, LOCALS, own])))
    }

    /// Its names go to the innermost scope, since they may not repeat those of the statement or function that it belongs to.
    pub(super) fn block(&mut self) -> String {
        format!("{{\n{}}}", self.statements())
    }

    fn statements(&mut self) -> String {
        let count = self.rng.u32(..=if self.place.is_holder { 3 } else { 1 });
        let declarations = self.parts(count, Self::local_declaration);
        let last = self.last_statement();
        // By now the names of the inner scopes have their outer meaning again.
        let after = self.part(|this| match this.rng.u32(..8) {
            0 => this.local_declaration(),
            1 => this.observation() + "\n",
            _ => String::new(),
        });
        format!("{declarations}{last}\n{after}")
    }

    pub(super) fn last_statement(&mut self) -> String {
        let nested = self.part(|this| {
            if this.place.depth == 0 || this.rng.u32(..3) < if this.place.is_holder { 1 } else { 2 } {
                return None;
            }
            let is_for_host = this.place.context == Context::Host && this.rng.u32(..6) == 0;
            let (kind, form, read) = this.pick(if is_for_host { HOST_STATEMENTS } else { STATEMENTS });
            let (text, _) = this.inside(Scope::default(), |this| {
                let name = this.free_name(NAMES);
                let mut using = this.start(&name);
                this.scopes.bind(&name, UNUSABLE);
                using.entity = Some(Entity { kind, read });
                this.deeper(|this| this.fill_for(form, &mut using))
            });
            Some(text)
        });
        let observation = self.part(|this| if nested.is_none() { Some(this.observation()) } else { None });
        nested.or(observation).unwrap_or_else(|| ";".to_owned())
    }

    fn observation(&mut self) -> String {
        if self.place.sums {
            let forms = if self.place.context == Context::Host { &SUMS[..2] } else { SUMS };
            self.one_of(forms, "")
        } else if self.may_hold_lambda() {
            format!("see({});", self.one_of(LAUNCHES, ""))
        } else {
            self.fill("see($E);", "")
        }
    }

    /// `ending` takes the sum.
    pub(super) fn function_body(&mut self, context: Context, parameter: &str, ending: &str) -> String {
        self.inside(Scope::default(), |this| this.summing(context, parameter, ending)).0
    }

    fn summing(&mut self, context: Context, parameter: &str, ending: &str) -> String {
        let statements = self.at(Place { context, depth: 1, is_holder: false, sums: true }, Self::statements);
        format!("{{\nint sum = {parameter};\n{statements}{ending} sum;\n}}")
    }

    pub(super) fn lambda(&mut self, context: Context) -> String {
        self.lambdas += 1;
        let is_device = context == Context::Device;
        let (style, initial) =
            (self.rng.u32(..10), self.at(Place { is_holder: false, ..self.place }, Self::expression));
        let captures = Some(Captures { are_allowed: style > 0, ..Captures::default() });
        let ((own, parameter, body), scope) = self.inside(Scope { captures, ..Scope::default() }, |this| {
            // nvcc has these only in a lambda that is for the device alone.
            let own = (is_device && style == 1).then(|| this.free_name(NAMES));
            own.iter().for_each(|name| this.scopes.bind(name, Entity { kind: Kind::Opaque, read: "@" }));
            let parameter = if this.rng.bool() { this.free_name(NAMES) } else { "x".to_owned() };
            this.scopes.bind(&parameter, Entity { kind: Kind::Local, read: "@" });
            let body = this.summing(context, &parameter, "return");
            (own, parameter, body)
        });
        let mut listed: Vec<String> = scope.captures.into_iter().flat_map(|captures| captures.needed).collect();
        let copies_object = listed.iter().any(|name| name == "this") && self.rng.bool();
        // A name that the lambda lists cannot be declared in its outermost block too.
        let may_list = !listed.iter().any(|name| scope.names.contains_key(name));
        match style {
            0 => listed.clear(),
            2..5 if may_list => listed.retain(|name| !copies_object || name != "this"),
            _ => listed = vec!["=".to_owned()],
        }
        listed.extend((copies_object && style > 0).then(|| "*this".to_owned()));
        listed.extend(own.map(|name| format!("{name} = {initial}")));
        let head = match listed.join(", ") {
            list if !is_device => format!("[{list}] ⟨__host__ __device__|BOTH⟩ (int @)"),
            list if list == "=" => "⟨LAMBDA|[=] __device__|[=] DEVICE⟩ (⟨int|int|auto|const int&⟩ @)".to_owned(),
            list => format!("[{list}] __device__ (int @)"),
        };
        self.fill(&format!("{head} ⟨||-> int |noexcept ⟩"), &parameter) + &body
    }
}
