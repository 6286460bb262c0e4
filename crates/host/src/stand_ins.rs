//! The host's stand-ins for device functions are their file's own: no other file may get one in place of a real function,
//! and none needs another's.

use crate::object::{Syntax, names_symbols, symbols_in};
use crate::rewrite::Rewritten;
use base::{HashSet, sym};
use cxx::demangle::{self, Id, Node, NodeId, Symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StandIn {
    Trap,
    /// A constructor or a destructor, whose initialisers the host may run.
    Special,
}

impl Rewritten<'_> {
    /// The symbols of device functions that the assembly names.
    pub(crate) fn stand_ins<'t>(&mut self, assembly: &'t [u8], syntax: &Syntax) -> Vec<(&'t str, StandIn)> {
        let lines = assembly.split(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok());
        let words = lines.filter(|line| names_symbols(line)).flat_map(symbols_in).map(|(word, _)| word);
        let mut seen = HashSet::default();
        let mut found = Vec::new();
        for word in words.filter(|word| word.len() > 1 || word.starts_with(char::is_alphabetic)) {
            let Some(name) = word.trim_matches('"').strip_prefix(syntax.prefix) else { continue };
            if !demangle::is_mangled(name, self.tu.target.host) {
                found.extend(
                    (self.device_c_functions.contains(name) && seen.insert(word)).then_some((word, StandIn::Trap)),
                );
            } else if !self.device_functions.is_empty() && seen.insert(word) {
                found.extend(self.mangled_stand_in(name).map(|kind| (word, kind)));
            }
        }
        found
    }

    fn mangled_stand_in(&mut self, word: &str) -> Option<StandIn> {
        let symbol = demangle::decode(word, self.tu.target.host).ok()?;
        let Node::Function { name, .. } = symbol[symbol.root] else { return None };
        let (names, id) = (&self.view.session.names, last_id(&symbol, name)?);
        let is_special = matches!(id, Id::Constructor | Id::Destructor);
        let name = match id {
            _ if is_special => names.intern(symbol.identifier(symbol.scope(name)?)?),
            Id::Identifier(text) => names.intern(text),
            Id::Operator(code) => cxx::mangle::operator_named(code)?.0,
            Id::Conversion(_) => sym::CONVERSION,
            _ => return None,
        };
        let is_stand_in = self.device_functions.contains(&name) && sema::is_device_function(&mut self.tu, &symbol);
        is_stand_in.then_some(if is_special { StandIn::Special } else { StandIn::Trap })
    }
}

fn last_id<'s>(symbol: &'s Symbol, name: NodeId) -> Option<&'s Id<'s>> {
    match &symbol[name] {
        Node::Name { id, .. } => Some(id),
        &Node::Specialization(template, _) => last_id(symbol, template),
        _ => None,
    }
}
