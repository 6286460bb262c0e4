//! The overriders in the instances of class templates that host code makes, which no device pass need see.

use crate::rewrite::Rewritten;
use base::{Diagnostic, HashMap, HashSet, Name};
use cxx::demangle;

/// The names of member functions. Beside telling sides, they spare most classes an analysis.
#[derive(Default)]
pub(crate) struct Members {
    /// The classes that have a member of this name for the device.
    pub for_device: HashMap<Name, HashSet<Name>>,
    /// Those that the user marks as virtual or as overriders.
    pub virtuals: HashSet<Name>,
    /// Those of the user's templates, each after its class's.
    pub of_templates: Vec<(Name, Name)>,
}

impl Rewritten<'_> {
    /// `symbols` are those that the host compiler has defined, with a virtual table for each class in question.
    pub(crate) fn check_overriders<'s>(&mut self, symbols: impl Iterator<Item = &'s str>) -> Result<(), Diagnostic> {
        let Members { for_device, virtuals, of_templates } = &self.members;
        let doubtful = of_templates.iter().filter(|(_, name)| for_device.contains_key(name) && virtuals.contains(name));
        let classes: HashSet<&str> = doubtful.map(|&(class, _)| self.view.spell(class)).collect();
        let class_of = |symbol: &str| match symbol.strip_prefix("_ZTV") {
            Some(class) => Some(format!("_Z{class}")),
            // Microsoft's table, or the locator that stands before it.
            None => ["??_7", "??_R4"].iter().any(|start| symbol.starts_with(start)).then(|| symbol.to_owned()),
        };
        for name in symbols.take_while(|_| !classes.is_empty()).filter_map(class_of) {
            if let Ok(symbol) = demangle::decode(&name, self.tu.target.host)
                && symbol.identifier(symbol.root).is_some_and(|name| classes.contains(name))
            {
                sema::overrider_across_sides(&mut self.tu, &symbol).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }
}
