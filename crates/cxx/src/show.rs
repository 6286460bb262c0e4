//! Types and declarations as messages spell them.

use crate::*;
use base::{Name, sym};

/// Once a text is this long, its remaining template argument lists are left out.
const LENGTH_BUDGET: usize = 240;

impl Program<'_> {
    pub fn show_type(&self, ty: Type) -> String {
        self.shown(|out| out.ty(ty))
    }

    /// With the angle brackets.
    pub fn show_args(&self, args: Args) -> String {
        self.shown(|out| out.args(args))
    }

    pub fn show_arg(&self, arg: Arg) -> String {
        self.shown(|out| out.arg(arg))
    }

    pub fn show_constant(&self, ty: Type, value: Const) -> String {
        self.shown(|out| out.constant(ty, value))
    }

    /// The qualified name and the parameters.
    pub fn show_function(&self, function: FunctionId) -> String {
        self.shown(|out| {
            out.function_name(function);
            out.parameters(self.signature_of(function));
        })
    }

    pub fn show_variable(&self, variable: VariableId) -> String {
        self.shown(|out| out.variable(variable))
    }

    /// Without its qualifier.
    pub fn show_function_name(&self, function: FunctionId) -> String {
        self.shown(|out| out.own_function_name(function))
    }

    /// Without its qualifier.
    pub fn show_class_name(&self, class: ClassId) -> Option<String> {
        let Class { name, instance, .. } = self.classes[class];
        name.map(|_| self.shown(|out| out.qualified(Parent::Namespace(NamespaceId::GLOBAL), name, "", instance)))
    }

    /// With only the classes in its qualifier.
    pub fn show_variable_in_namespace(&self, id: VariableId) -> String {
        let Variable { name, parent, instance, .. } = self.variables[id];
        let classes = self.ancestors(parent).map_while(|it| if let Parent::Class(id) = it { Some(id) } else { None });
        let own = self.shown(|out| out.qualified(Parent::Namespace(NamespaceId::GLOBAL), name, "", instance));
        classes.filter_map(|class| self.show_class_name(class)).fold(own, |inner, class| format!("{class}::{inner}"))
    }

    pub fn show_template(&self, template: TemplateId) -> String {
        self.show_arg(Arg::Template(template))
    }

    /// Empty for the global namespace.
    pub fn show_parent(&self, parent: Parent) -> String {
        self.shown(|out| out.parent(parent))
    }

    fn shown(&self, write: impl FnOnce(&mut Printer)) -> String {
        let mut printer = Printer { program: self, text: String::new() };
        write(&mut printer);
        printer.text
    }
}

struct Printer<'p, 'a> {
    program: &'p Program<'a>,
    text: String,
}

impl Printer<'_, '_> {
    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Puts a space first if the two words would run together.
    fn word(&mut self, text: &str) {
        if self.text.ends_with(|last: char| last.is_alphanumeric() || matches!(last, '_' | '>')) {
            self.put(" ");
        }
        self.put(text);
    }

    fn list<T: Copy>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, T)) {
        for (index, &item) in items.iter().enumerate() {
            if index > 0 {
                self.put(", ");
                if self.text.len() > 2 * LENGTH_BUDGET {
                    return self.put("...");
                }
            }
            write(self, item);
        }
    }

    fn ty(&mut self, ty: Type) {
        self.before_name(ty);
        self.after_name(ty);
    }

    fn qualifiers(&mut self, qualifiers: Qualifiers) {
        for (flag, text) in [(Qualifiers::CONST, "const"), (Qualifiers::VOLATILE, "volatile")] {
            if qualifiers.contains(flag) {
                self.word(text);
            }
        }
    }

    fn needs_parentheses(&self, inner: Type) -> bool {
        self.program.is_array(inner) || self.program.is_function(inner)
    }

    fn pointer_operator(&mut self, inner: Type, operator: &str) {
        self.before_name(inner);
        if self.needs_parentheses(inner) {
            self.word("(");
        }
        self.word(operator);
    }

    fn before_name(&mut self, ty: Type) {
        let program = self.program;
        match program.kind(ty) {
            TypeKind::Pointer(inner) => self.pointer_operator(inner, "*"),
            TypeKind::LvalueReference(inner) => self.pointer_operator(inner, "&"),
            TypeKind::RvalueReference(inner) => self.pointer_operator(inner, "&&"),
            TypeKind::MemberPointer { class, member } => {
                self.pointer_operator(member, "");
                self.ty(class);
                self.put("::*");
            }
            TypeKind::Array(element, _) | TypeKind::DependentArray(element, _) => {
                return self.before_name(element.with(ty.qualifiers()));
            }
            TypeKind::Function(signature) => return self.before_name(signature.result),
            kind => {
                self.qualifiers(ty.qualifiers());
                self.word("");
                return self.specifier(kind);
            }
        }
        self.qualifiers(ty.qualifiers());
    }

    fn after_name(&mut self, ty: Type) {
        let inner = match self.program.kind(ty) {
            TypeKind::Pointer(inner)
            | TypeKind::LvalueReference(inner)
            | TypeKind::RvalueReference(inner)
            | TypeKind::MemberPointer { member: inner, .. } => {
                self.put(if self.needs_parentheses(inner) { ")" } else { "" });
                inner
            }
            TypeKind::Array(element, length) => {
                self.put(&length.map_or("[]".into(), |length| format!("[{length}]")));
                element
            }
            TypeKind::DependentArray(element, length) => {
                self.put("[");
                self.arg(length);
                self.put("]");
                element
            }
            TypeKind::Function(signature) => {
                self.parameters(signature);
                signature.result
            }
            _ => return,
        };
        self.after_name(inner);
    }

    fn parameters(&mut self, signature: &Signature) {
        self.put("(");
        self.list(signature.parameters, Self::ty);
        if signature.variadic {
            self.put(if signature.parameters.is_empty() { "..." } else { ", ..." });
        }
        self.put(if signature.qualifiers.is_empty() { ")" } else { ") " });
        self.qualifiers(signature.qualifiers);
        self.put(match signature.ref_qualifier {
            RefQualifier::None => "",
            RefQualifier::Lvalue => " &",
            RefQualifier::Rvalue => " &&",
        });
        self.put(if signature.noexcept { " noexcept" } else { "" });
    }

    fn specifier(&mut self, kind: TypeKind) {
        match kind {
            TypeKind::Class(class) => self.parent(Parent::Class(class)),
            TypeKind::Enum(id) => {
                let declared = &self.program.enums[id];
                self.qualified(declared.parent, declared.name, "(unnamed enum)", None);
            }
            TypeKind::Complex(part) => {
                self.put("_Complex ");
                self.ty(part);
            }
            TypeKind::Vector(element, length) => {
                self.put(&format!("__vector({length}) "));
                self.ty(element);
            }
            TypeKind::Param(param) => self.param("T", param),
            TypeKind::Specialization(template, args) => {
                self.arg(template);
                self.args(args);
            }
            TypeKind::DependentMember(scope, name, args) => {
                self.put("typename ");
                self.ty(scope);
                self.put("::");
                self.put(self.program.text(name));
                args.into_iter().for_each(|args| self.args(args));
            }
            TypeKind::Opaque(spelling) => self.arg(Arg::Opaque(spelling)),
            TypeKind::Expansion(pattern) => {
                self.ty(pattern);
                self.put("...");
            }
            kind => self.put(fundamental_name(kind)),
        }
    }

    fn param(&mut self, letter: &str, param: Param) {
        self.put(&format!("{}{}", letter.repeat(usize::from(param.depth) + 1), param.index + 1));
    }

    fn qualified(&mut self, parent: Parent, name: Option<Name>, unnamed: &str, instance: Option<Instance>) {
        self.scope(parent);
        self.put(name.map_or(unnamed, |name| self.program.text(name)));
        if let Some(instance) = instance {
            let all = self.program.args(instance.args);
            self.angled(&all[..self.program.shown_arguments.get(&instance).copied().unwrap_or(all.len())]);
        }
    }

    /// The qualifier of a member of `parent`, without inline namespaces.
    fn scope(&mut self, parent: Parent) {
        match parent {
            Parent::Namespace(NamespaceId::GLOBAL) => {}
            Parent::Function(function) if self.program.functions[function].flags.contains(FunctionFlags::STAND_IN) => {}
            Parent::Namespace(namespace) if self.program.namespaces[namespace].is_inline => {
                self.program.parent_of(parent).into_iter().for_each(|outer| self.scope(outer));
            }
            _ => {
                self.parent(parent);
                self.put("::");
            }
        }
    }

    fn parent(&mut self, parent: Parent) {
        match parent {
            Parent::Namespace(namespace) => {
                let Namespace { name, parent: Some(outer), .. } = self.program.namespaces[namespace] else { return };
                self.qualified(Parent::Namespace(outer), name, "(anonymous namespace)", None);
            }
            Parent::Class(class) => {
                let class = &self.program.classes[class];
                let unnamed = if class.is_closure { "(lambda)" } else { "(unnamed)" };
                self.qualified(class.parent, class.name, unnamed, class.instance);
            }
            Parent::Function(function) => {
                self.function_name(function);
                self.put("()");
            }
        }
    }

    fn function_name(&mut self, id: FunctionId) {
        self.scope(self.program.functions[id].parent);
        self.own_function_name(id);
    }

    fn own_function_name(&mut self, id: FunctionId) {
        let program = self.program;
        let function = &program.functions[id];
        let class_name = program.class_of_method(id).and_then(|class| program.classes[class].name);
        let class_name = class_name.map_or("(unnamed)", |name| program.text(name));
        match function.name {
            sym::CONSTRUCTOR => self.put(class_name),
            sym::DESTRUCTOR => self.put(&format!("~{class_name}")),
            sym::CONVERSION => {
                self.put("operator ");
                self.ty(program.signature_of(id).result);
            }
            name => self.put(program.text(name)),
        }
        if let Some(instance) = function.instance {
            self.args(instance.args);
        }
    }

    fn variable(&mut self, variable: VariableId) {
        let variable = &self.program.variables[variable];
        let is_local = matches!(variable.parent, Parent::Function(_));
        let parent = if is_local { Parent::Namespace(NamespaceId::GLOBAL) } else { variable.parent };
        self.qualified(parent, variable.name, "(unnamed)", variable.instance);
    }

    fn args(&mut self, args: Args) {
        self.angled(self.program.args(args));
    }

    fn angled(&mut self, args: &[Arg]) {
        if self.text.len() > LENGTH_BUDGET {
            return self.put("<...>");
        }
        self.put("<");
        let written: Vec<_> = args.iter().copied().filter(|&arg| arg != Arg::Pack(Args::EMPTY)).collect();
        self.list(&written, Self::arg);
        self.put(">");
    }

    fn arg(&mut self, arg: Arg) {
        let program = self.program;
        match arg {
            Arg::Type(ty) => self.ty(ty),
            Arg::Value(ty, value) => self.constant(ty, program.constant(value)),
            Arg::Template(template) => {
                let template = &program.templates[template];
                self.qualified(template.parent, Some(template.name), "", None);
            }
            Arg::Pack(elements) => self.list(program.args(elements), Self::arg),
            Arg::ValueParam(param) => self.param("N", param),
            Arg::TemplateParam(param) => self.param("C", param),
            Arg::Opaque(spelling) => {
                program.args(spelling).iter().take(LENGTH_BUDGET / 4).for_each(|&part| self.arg(part));
            }
            Arg::Expansion(pattern) => {
                self.list(program.args(pattern), Self::arg);
                self.put("...");
            }
            Arg::Token(token) => match program.text(token) {
                text if text.starts_with(|first: char| first.is_alphanumeric() || first == '_') => self.word(text),
                text => self.put(text),
            },
        }
    }

    fn constant(&mut self, ty: Type, value: Const) {
        let program = self.program;
        match value {
            Const::Int(value) if ty.unqualified() == Type::BOOL => self.put(if value == 0 { "false" } else { "true" }),
            Const::Int(value) if program.enum_of(ty).is_some() => {
                self.ty(ty.unqualified());
                self.put(&format!("({value})"));
            }
            Const::Int(value) => self.put(&value.to_string()),
            Const::Float(bits) => {
                self.put(&format!("{:?}", program.float_format(ty).map_or(f64::NAN, |format| format.to_f64(bits))));
            }
            Const::Null => self.put("nullptr"),
            Const::Address(&Address { base: AddressBase::Variable(variable), .. }) => {
                self.put(if program.is_reference(ty) { "" } else { "&" });
                self.variable(variable);
            }
            Const::Address(&Address { base: AddressBase::Function(function), .. })
            | Const::Member(&MemberPointer { member: Member::Function(function), .. }) => {
                self.put("&");
                self.function_name(function);
            }
            Const::Member(&MemberPointer { member: Member::Field(field), .. }) => {
                self.put("&");
                self.qualified(Parent::Class(program.fields[field].class), program.fields[field].name, "", None);
            }
            _ => {
                self.ty(ty.unqualified());
                self.put("{...}");
            }
        }
    }
}

fn fundamental_name(kind: TypeKind) -> &'static str {
    use IntKind::*;
    match kind {
        TypeKind::Bool => "bool",
        TypeKind::Nullptr => "std::nullptr_t",
        TypeKind::Auto { decltype: false } => "auto",
        TypeKind::Auto { decltype: true } => "decltype(auto)",
        TypeKind::Int(Char) => "char",
        TypeKind::Int(SignedChar) => "signed char",
        TypeKind::Int(UnsignedChar) => "unsigned char",
        TypeKind::Int(WChar) => "wchar_t",
        TypeKind::Int(Char8) => "char8_t",
        TypeKind::Int(Char16) => "char16_t",
        TypeKind::Int(Char32) => "char32_t",
        TypeKind::Int(Short) => "short",
        TypeKind::Int(UnsignedShort) => "unsigned short",
        TypeKind::Int(Int) => "int",
        TypeKind::Int(UnsignedInt) => "unsigned int",
        TypeKind::Int(Long) => "long",
        TypeKind::Int(UnsignedLong) => "unsigned long",
        TypeKind::Int(LongLong) => "long long",
        TypeKind::Int(UnsignedLongLong) => "unsigned long long",
        TypeKind::Int(Int128) => "__int128",
        TypeKind::Int(UnsignedInt128) => "unsigned __int128",
        TypeKind::Float(FloatKind::BFloat) => "__bf16",
        TypeKind::Float(FloatKind::Half) => "_Float16",
        TypeKind::Float(FloatKind::Float) => "float",
        TypeKind::Float(FloatKind::Double) => "double",
        TypeKind::Float(FloatKind::LongDouble) => "long double",
        TypeKind::Float(FloatKind::Quad) => "__float128",
        _ => "void",
    }
}
