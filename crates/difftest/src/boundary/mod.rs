//! Generates programs that live on the boundary between host and device. A program is a header, two CUDA files and a C++
//! file, all in a namespace of its own. Its few names are declared again and again, as every kind of thing in every kind
//! of scope, and device lambdas, kernels and host code read whatever a name means where they stand.

mod forms;
mod scopes;
mod statements;

use crate::Program;
use fastrand::Rng;
use forms::*;
use scopes::{Context, Entity, Kind, Scope, Scopes, UNUSABLE};
use std::collections::BTreeSet;
use std::mem;

pub const PRELUDE: &str = include_str!("prelude.h");

/// Each is a kernel, and kernels take most of a build's time.
const MOST_LAMBDAS: u32 = 4;

/// Names a part that a program is valid without.
pub type Part = u64;

/// Gives the program without the `dropped` parts, and the parts that it still has.
pub fn program(seed: u64, dropped: &BTreeSet<Part>) -> (Program, Vec<Part>) {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        dropped,
        parts: Vec::new(),
        scopes: Scopes(vec![Scope::default()]),
        path: format!("p{seed}"),
        closed: Vec::new(),
        place: Place { context: Context::Host, depth: 2, is_holder: false, sums: false },
        is_header: true,
        lambdas: 0,
        serial: 0,
    };
    (generator.program(seed), generator.parts)
}

/// The code that is being written.
#[derive(Clone, Copy)]
struct Place {
    context: Context,
    /// How much deeper it may nest.
    depth: u32,
    /// Device lambdas may stand here.
    is_holder: bool,
    /// Its values go to `sum`, and are not printed.
    sums: bool,
}

/// What the holes of one use of a form agree on.
#[derive(Default)]
struct Use {
    name: String,
    /// What the name means in the form's block.
    entity: Option<Entity>,
    unique: String,
    number: u32,
    word: &'static str,
    spellings: &'static str,
    template_parameter: String,
}

struct Generator<'a> {
    rng: Rng,
    dropped: &'a BTreeSet<Part>,
    parts: Vec<Part>,
    scopes: Scopes,
    /// Of the namespace that is open.
    path: String,
    /// The namespaces that have ended, by path.
    closed: Vec<(String, Scope)>,
    place: Place,
    is_header: bool,
    lambdas: u32,
    serial: u32,
}

/// The text up to the `⟩` that ends a choice, cut at its own bars, and the rest.
fn alternatives(text: &str) -> (Vec<&str>, &str) {
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '⟨' => depth += 1,
            '⟩' if depth > 0 => depth -= 1,
            '|' | '⟩' if depth == 0 => {
                all.push(&text[start..at]);
                start = at + letter.len_utf8();
                if letter == '⟩' {
                    break;
                }
            }
            _ => {}
        }
    }
    (all, &text[start..])
}

impl Generator<'_> {
    fn program(&mut self, seed: u64) -> Program {
        let (header, in_header) = self.namespace_body(2);
        self.is_header = false;
        let shared = (self.scopes.clone(), self.closed.clone());
        let [declared, main, other, plain, read] = self.part(|this| {
            let (row, mut using) = (this.pick(ACROSS_FILES), this.start(""));
            if this.rng.u32(..3) == 0 { row.map(|form| this.fill_for(form, &mut using)) } else { Default::default() }
        });
        let (second, in_second) =
            self.part(|this| if this.rng.u32(..4) == 0 { this.namespace_body(1) } else { Default::default() });
        (self.scopes, self.closed) = shared;
        let (first, in_first) = self.namespace_body(3);

        let has_second = !(other.is_empty() && second.is_empty());
        let second_call = if has_second { "void second();\nsecond();\n" } else { "" };
        let read = if read.is_empty() { read } else { format!("see({read});\n") };
        let run = format!("void run() {{\n{in_header}{in_first}{second_call}{read}see(registered);\n}}\n");
        let file = |text: String| format!("#include \"p{seed}.h\"\nnamespace p{seed} {{\n{text}\n}}\n");
        let header = format!("inline int registered;\n{declared}\n#ifdef __CUDACC__\n{header}#endif\n");
        let mut beside =
            vec![(format!("p{seed}.h"), format!("#include \"prelude.h\"\nnamespace p{seed} {{\n{header}}}\n"))];
        if has_second {
            let text = format!("{other}\nnamespace {{\n{second}}}\nvoid second() {{\n{in_second}}}");
            beside.push(("second.cu".to_owned(), file(text)));
        }
        beside.extend((!plain.is_empty()).then(|| ("plain.cpp".to_owned(), file(plain))));
        Program {
            seed,
            definitions: file(format!("{main}\n{first}{run}")),
            launch: format!("report({seed}, p{seed}::run);"),
            beside,
        }
    }

    /// A part draws on numbers of its own, so that the others stay much the same without it.
    fn part<T: Default>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let part = self.rng.u64(..);
        if self.dropped.contains(&part) {
            return T::default();
        }
        self.parts.push(part);
        let outer = mem::replace(&mut self.rng, Rng::with_seed(part));
        let text = generate(self);
        self.rng = outer;
        text
    }

    fn parts(&mut self, count: u32, generate: impl Fn(&mut Self) -> String) -> String {
        (0..count).map(|_| self.part(&generate)).collect()
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn at<T>(&mut self, place: Place, generate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.place, place);
        let text = generate(self);
        self.place = outer;
        text
    }

    /// Closes the scopes that `generate` leaves open too.
    fn inside<T>(&mut self, scope: Scope, generate: impl FnOnce(&mut Self) -> T) -> (T, Scope) {
        let depth = self.scopes.0.len();
        self.scopes.0.push(scope);
        let text = generate(self);
        (text, self.scopes.0.split_off(depth).swap_remove(0))
    }

    fn unique(&mut self) -> String {
        self.serial += 1;
        format!("u{}", self.serial)
    }

    fn free_name(&mut self, names: Forms) -> String {
        let first = self.rng.usize(..names.len());
        let free = names.iter().cycle().skip(first).take(names.len()).find(|name| self.scopes.may_declare(name));
        free.map_or_else(|| self.unique(), |&name| name.to_owned())
    }

    fn start(&mut self, name: &str) -> Use {
        let (number, word, spellings) = (self.rng.u32(1..1000), self.pick(NAMES), self.pick(TYPES));
        Use { name: name.to_owned(), unique: self.unique(), number, word, spellings, ..Use::default() }
    }

    fn fill(&mut self, form: &str, name: &str) -> String {
        let mut using = self.start(name);
        self.fill_for(form, &mut using)
    }

    fn one_of(&mut self, forms: Forms, name: &str) -> String {
        let form = self.pick(forms);
        self.fill(form, name)
    }

    fn fill_for(&mut self, form: &str, using: &mut Use) -> String {
        let (mut text, mut rest) = (String::new(), form);
        while let Some(at) = rest.find(['$', '@', '⟨']) {
            text += &rest[..at];
            rest = if let Some(choice) = rest[at..].strip_prefix('⟨') {
                let (all, after) = alternatives(choice);
                let chosen = self.pick(&all);
                text += &self.fill_for(chosen, using);
                after
            } else if let Some(hole) = rest[at..].strip_prefix('$') {
                text += &self.hole(hole.as_bytes()[0], using);
                &hole[1..]
            } else {
                text += &using.name;
                &rest[at + 1..]
            };
        }
        text + rest
    }

    fn hole(&mut self, letter: u8, using: &mut Use) -> String {
        let place = self.place;
        match letter {
            // Expressions: any, one that reads several names, a constant, and one that both sides agree on.
            b'e' => self.expression(),
            b'E' => self.several_reads(),
            b's' if self.rng.bool() && place.context != Context::SameConstant => self.fill("SIDE($k, $k)", ""),
            b's' | b'c' if place.context == Context::OneSide => self.fill("$k", ""),
            b's' => self.at(Place { context: Context::Constant, ..place }, Self::expression),
            b'c' => self.at(Place { context: Context::SameConstant, ..place }, Self::expression),
            // A constant for a branch that only one side sees.
            b'z' => self.at(Place { context: Context::OneSide, ..place }, Self::expression),
            // A number, a name and the spelling of a type. The capitals stay the same throughout the form.
            b'k' => self.rng.u32(1..1000).to_string(),
            b'K' => using.number.to_string(),
            b'w' => self.pick(NAMES).to_owned(),
            b'W' => using.word.to_owned(),
            b't' => self.pick(TYPE_ARGUMENTS).to_owned(),
            b'T' => self.fill(using.spellings, ""),
            b'u' => using.unique.clone(),
            // What lets a function or a host variable stand in this file, and a kernel or a device variable.
            b'l' => self.fill(if self.is_header { "⟨static|inline⟩" } else { "⟨||static|inline⟩" }, ""),
            b'v' => self.fill(if self.is_header { "static" } else { "⟨|static⟩" }, ""),
            // A statement's block, and the same where braces are optional.
            b'b' | b'B' => {
                let before = self.scopes.innermost().names.clone();
                using.entity.inspect(|&entity| self.scopes.bind(&using.name, entity));
                let text = if letter == b'B' && self.rng.bool() { self.last_statement() } else { self.block() };
                self.scopes.innermost().names = before;
                text
            }
            // A block with no further statements inside, where nvcc does not take them all.
            b'o' => self.at(Place { depth: 0, ..place }, |this| this.hole(b'b', using)),
            // Bodies: of a function that holds lambdas, of a kernel, and of a function of `x` on either or both sides.
            b'f' => self.at(Place { context: Context::Host, depth: 3, is_holder: true, sums: false }, Self::block),
            b'O' => self.function_body(Context::Device, "x", "*out ="),
            b'D' => self.function_body(Context::Device, "x", "return +"),
            b'G' => self.function_body(Context::Host, "x", "return +"),
            b'H' => self.function_body(Context::Both, "x", "return +"),
            b'L' => self.lambda(Context::Device),
            b'J' => self.lambda(Context::Both),
            // Parameters: of a function, of a template for a type and for a number, and the last of those again.
            b'p' => self.parameter(),
            b'y' | b'n' => {
                let (name, read) = (self.free_name(NAMES), if letter == b'y' { "(int)sizeof(@)" } else { "@" });
                self.scopes.bind(&name, Entity { kind: Kind::Constant, read });
                self.scopes.innermost().template_parameters.push(name.clone());
                using.template_parameter.clone_from(&name);
                name
            }
            b'Y' => using.template_parameter.clone(),
            // Members: any, static ones, and those that a derived class can use.
            b'm' => self.members(true),
            b'M' => self.members(false),
            b'I' => self.members(true).replace("private:", "protected:"),
            _ => unreachable!("no form has the hole ${}", letter as char),
        }
    }

    /// The name is in scope in its own initialiser, where nothing may read it.
    fn declare(&mut self, (kind, form, read): Declaration, names: Forms) -> String {
        let name = self.free_name(names);
        self.scopes.bind(&name, UNUSABLE);
        let text = if kind == Kind::Holder {
            self.inside(Scope::default(), |this| this.fill(form, &name)).0
        } else {
            self.fill(form, &name)
        };
        self.scopes.bind(&name, Entity { kind, read });
        text + "\n"
    }

    fn declare_one_of(&mut self, tables: &[Declarations]) -> String {
        let table = self.pick(tables);
        let declaration = self.pick(table);
        self.declare(declaration, NAMES)
    }

    fn parameter(&mut self) -> String {
        let name = self.free_name(NAMES);
        // In parentheses, the name of a type would make it a function.
        let forms = &PARAMETERS[usize::from(self.scopes.find(&name).is_some())..];
        self.scopes.bind(&name, Entity { kind: Kind::Local, read: "@" });
        self.one_of(forms, &name)
    }

    fn members(&mut self, has_object: bool) -> String {
        let tables: &[_] = if has_object { &[CONSTANTS, MEMBERS, MEMBERS] } else { &[CONSTANTS] };
        self.parts(2, |this| {
            let table = this.pick(tables);
            let (kind, form, read) = this.pick(table);
            let name = this.free_name(NAMES);
            this.scopes.bind(&name, Entity { kind, read });
            this.fill(&form.replace("$c", "$k").replace("$s", "SIDE($k, $k)"), &name) + "\n"
        })
    }

    /// Gives declarations, and statements that use them.
    fn namespace_body(&mut self, count: u32) -> (String, String) {
        let before = self.scopes.innermost().names.clone();
        let (mut text, mut calls) = (String::new(), String::new());
        for _ in 0..count {
            let (declaration, call) = self.part(Self::namespace_member);
            text += &declaration;
            calls += &call;
        }
        if self.scopes.0.len() == 1 && count > 2 || self.rng.u32(..3) == 0 {
            text += &self.part(|this| {
                let holder = this.pick(HOLDERS);
                this.declare(holder, HOLDER_NAMES)
            });
        }
        let mut fresh = self.scopes.innermost().names.clone();
        fresh.retain(|name, _| !before.contains_key(name));
        let (mut on_host, mut on_device) = (String::new(), String::new());
        for (name, Entity { kind, read }) in fresh {
            // What nothing reads is for pruning to drop.
            let value =
                self.part(|this| if this.is_header && this.rng.bool() { None } else { Some(this.fill(read, &name)) });
            let Some(value) = value else { continue };
            on_host += &match kind {
                Kind::Holder => format!("{value}\n"),
                _ if kind.suits(Context::Host) => format!("see({value});\n"),
                _ => String::new(),
            };
            if kind.suits(Context::Device) {
                on_device += &format!("*out = mix(*out, {value});\n");
            }
        }
        let check = self.unique();
        if !on_device.is_empty() {
            text += &format!("static __global__ void {check}_kernel(int* out) {{\n*out = 0;\n{on_device}}}\n");
            on_host += &format!("{check}_kernel<<<1, 1>>>(cell);\nsee(fetch());\n");
        }
        if on_host.is_empty() {
            return (text, calls);
        }
        (format!("{text}static void {check}() {{\n{on_host}}}\n"), format!("{calls}{}::{check}();\n", self.path))
    }

    fn namespace_member(&mut self) -> (String, String) {
        match self.rng.u32(..8) {
            0 if self.scopes.0.len() < 3 => {
                let name = self.free_name(NAMESPACE_NAMES);
                self.scopes.bind(&name, UNUSABLE);
                let path = format!("{}::{name}", self.path);
                let outer = mem::replace(&mut self.path, path);
                let ((text, calls), scope) = self.inside(Scope::default(), |this| this.namespace_body(2));
                self.closed.push((mem::replace(&mut self.path, outer), scope));
                (format!("namespace {name} {{\n{text}}}\n"), calls)
            }
            choice => {
                let registers = choice < if self.is_header { 4 } else { 2 };
                let tables: &[_] = if registers {
                    &[REGISTRATIONS]
                } else {
                    &[CONSTANTS, VARIABLES, VARIABLES, FUNCTIONS, CLASSES, KERNELS]
                };
                let text = self.at(Place { depth: 1, ..self.place }, |this| this.declare_one_of(tables));
                let opening = self.fill("⟨namespace|inline namespace $u|extern \"C++\"⟩", "");
                let is_enclosed = self.rng.u32(..6) == 0 && !(self.is_header && opening == "namespace");
                (if is_enclosed { format!("{opening} {{\n{text}}}\n") } else { text }, String::new())
            }
        }
    }
}
