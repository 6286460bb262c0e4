//! Finds the host functions whose local types or plain lambdas reach a kernel without having been reported.
//!
//! That is rare, so the rewrite leaves functions without device lambdas alone until this shows the need.

use base::HashSet;
use cxx::demangle::{self, Node, NodeId, Symbol};
use host::Rewritten;
use syntax::crossing::Crossing;
use target::HostAbi;

#[derive(Default)]
pub(super) struct Exposed {
    /// A constructor, destructor or operator has the empty name.
    pub functions: HashSet<String>,
    /// Whether an unnamed type or a plain lambda outside any function is among them.
    pub unnamed_types: bool,
}

pub(super) fn unreported(rewritten: &Rewritten, crossing: &Crossing, abi: HostAbi) -> Exposed {
    let decode = |symbol| demangle::decode(symbol, abi).ok();
    let mut reported = HashSet::default();
    let mut symbols = Vec::new();
    for marker in crossing.local_types.iter().filter_map(|symbol| decode(symbol)) {
        let arguments = marker.scope(marker.root).and_then(|class| marker.prelude_arguments(class, "local"));
        reported.extend(arguments.and_then(|arguments| Some(marker.fingerprints()[*arguments.get(1)?])));
        symbols.push(marker);
    }
    let roots = crossing
        .kernels
        .iter()
        .map(|kernel| &kernel.symbol)
        .chain(crossing.variables.iter().map(|variable| &variable.symbol));
    symbols.extend(roots.filter_map(|symbol| decode(symbol)));
    let mut found = Exposed::default();
    for symbol in &symbols {
        let prints = symbol.fingerprints();
        let (mut pending, mut seen) = (vec![symbol.root], HashSet::default());
        while let Some(node) = pending.pop() {
            if !seen.insert(node) || reported.contains(&prints[node]) {
                continue;
            }
            if symbol.prelude_arguments(node, "spare").is_some() {
                continue;
            } else if let Some(arguments) = symbol.prelude_arguments(node, "lambda") {
                pending.extend(arguments.into_iter().skip(4));
            } else if symbol.scope(node).is_some_and(|scope| is_function(rewritten, symbol, scope)) {
                let scopes = std::iter::successors(symbol.scope(node), |&scope| symbol.scope(scope));
                let outermost = scopes.filter(|&scope| is_function(rewritten, symbol, scope)).last();
                found
                    .functions
                    .insert(outermost.and_then(|function| symbol.identifier(function)).unwrap_or_default().to_owned());
            } else {
                found.unnamed_types |= symbol.has_no_stable_name(node);
                pending.extend(symbol[node].children());
            }
        }
    }
    found
}

fn is_function(rewritten: &Rewritten, symbol: &Symbol, scope: NodeId) -> bool {
    match symbol[scope] {
        Node::Function { .. } => true,
        Node::Name { scope: None, .. } => {
            symbol.identifier(scope).is_some_and(|name| rewritten.has_unmangled_function(name))
        }
        _ => false,
    }
}
