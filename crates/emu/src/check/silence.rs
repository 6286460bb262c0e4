//! Rules by which a user silences reports that they know.

use std::path::Path;

use crate::code::Site;
use crate::fault::{FaultKind, demangled};
use crate::memory::Memory;

const CHECKS: [(&str, FaultKind); 5] = [
    ("race", FaultKind::Race),
    ("uninitialised", FaultKind::Uninitialised),
    ("barrier", FaultKind::BarrierMismatch),
    ("mask", FaultKind::WarpMask),
    ("stack", FaultKind::StackOverflow),
];

/// Each rule is a check, and a file, a file and line, or a kernel; or nothing, for everywhere.
#[derive(Default)]
pub struct Silenced(Vec<(FaultKind, String)>);

impl Silenced {
    /// Reads `CHECK[:PLACE]`, separated by commas.
    pub fn parse(rules: &str) -> Result<Silenced, String> {
        let parse = |rule: &str| {
            let (check, place) = rule.split_once(':').unwrap_or((rule, ""));
            let names = || CHECKS.map(|(name, _)| name).join(", ");
            let unknown = || format!("`{check}` is not a check that can be silenced: choose from {}", names());
            let &(_, kind) = CHECKS.iter().find(|(name, _)| *name == check).ok_or_else(unknown)?;
            Ok((kind, place.to_owned()))
        };
        rules
            .split(',')
            .map(str::trim)
            .filter(|rule| !rule.is_empty())
            .map(parse)
            .collect::<Result<_, _>>()
            .map(Silenced)
    }
}

/// Whether a place is the end of `path:line` or of its path, in whole components.
fn names_position(place: &str, position: &str) -> bool {
    let path = position.rsplit_once(':').map_or(position, |(path, _)| path);
    [position, path].iter().any(|whole| Path::new(whole).ends_with(place))
}

/// Whether a place is a kernel's name, with or without its namespaces.
fn names_kernel(place: &str, kernel: &str) -> bool {
    let name = demangled(kernel).replace("(anonymous namespace)::", "");
    let name = name.split(['(', '<']).next().unwrap_or_default();
    place == kernel || name.strip_suffix(place).is_some_and(|before| before.is_empty() || before.ends_with([' ', ':']))
}

impl Memory {
    /// Whether a race is silenced by the line of the host's code that takes part in it.
    pub fn silences_race_at(&self, position: &str) -> bool {
        let mut rules = self.silenced.get().into_iter().flat_map(|rules| &rules.0);
        rules.any(|(kind, place)| *kind == FaultKind::Race && names_position(place, position))
    }

    /// Whether a report is silenced, given the sites and the kernels' symbols that it would name.
    pub(crate) fn is_silenced(&self, kind: FaultKind, sites: &[&Site], kernels: &[&str]) -> bool {
        let rules = self.silenced.get().map_or(&[][..], |rules| &rules.0);
        rules.iter().filter(|rule| rule.0 == kind).any(|(_, place)| {
            let mut positions = sites.iter().flat_map(|site| site.positions());
            place.is_empty()
                || kernels.iter().any(|kernel| names_kernel(place, kernel))
                || positions.any(|(position, _)| names_position(place, &position))
        })
    }
}
