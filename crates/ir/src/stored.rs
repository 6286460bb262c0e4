//! A module as objects hold it until link time.
//!
//! It keeps all that the optimiser and the line tables need. What only a debugger needs is left out, since `-G` does not
//! optimise.

use crate::debug::ScopeData;
use crate::{Body, Module};
use base::{FileId, HashMap, IdVec, Loc, Origin, Sources};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The encoding is derived from the types, so it changes with the text that defines them. Bytes of another version must
/// not be read.
pub const VERSION: u64 = fnv(&[
    env!("CARGO_PKG_VERSION"),
    include_str!("asm.rs"),
    include_str!("body.rs"),
    include_str!("debug.rs"),
    include_str!("module.rs"),
    include_str!("op.rs"),
    include_str!("stored.rs"),
]);

const fn fnv(mut texts: &[&str]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while let [text, later @ ..] = texts {
        let mut rest = text.as_bytes();
        while let [byte, others @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), others);
        }
        texts = later;
    }
    hash
}

/// A source file without its text. In a stored [`Loc`], the offset is an index into `places`.
#[derive(Serialize, Deserialize)]
struct File {
    path: String,
    is_system: bool,
    /// Lines and columns.
    places: Vec<(u32, u32)>,
}

/// Places are kept only `with_lines`, so that otherwise the bytes do not depend on the folder.
pub fn write(mut module: Module, sources: &Sources, with_lines: bool) -> Vec<u8> {
    let mut files = IdVec::<FileId, File>::default();
    let (mut numbers, mut known) = (HashMap::default(), HashMap::default());
    let mut renumbered = |loc: Loc| {
        let (path, position) = sources.presumed(loc);
        let file = *numbers.entry(path).or_insert_with(|| {
            let path = sources.name_in_debug_data(loc).to_string_lossy().into_owned();
            files.push(File { path, is_system: sources.file(loc.file).origin.is_system(), places: Vec::new() })
        });
        files[file].places.push((position.line, position.column));
        Loc { file, offset: files[file].places.len() as u32 - 1 }
    };
    move_places(&mut module, &mut |loc| with_lines.then(|| *known.entry(loc).or_insert_with(|| renumbered(loc))));
    postcard::to_allocvec(&(files, module)).expect("a module is plain data")
}

/// Takes what [`write`] of this [`VERSION`] has given. The files that it names are added to `sources`.
pub fn read(bytes: &[u8], sources: &Sources) -> Option<Module> {
    let (files, mut module): (IdVec<FileId, File>, Module) = postcard::from_bytes(bytes).ok()?;
    let places: Vec<Vec<Loc>> = files.values().map(|file| file.add_to(sources)).collect::<Option<_>>()?;
    move_places(&mut module, &mut |loc| places.get(loc.file.index())?.get(loc.offset as usize).copied());
    module.rebuild_indices();
    Some(module)
}

impl File {
    /// Blank text stands in for its own. Its lines are only as long as their places need.
    fn add_to(&self, sources: &Sources) -> Option<Vec<Loc>> {
        let mut widths = BTreeMap::<u32, u32>::new();
        for &(line, column) in &self.places {
            widths.entry(line).and_modify(|width| *width = column.max(*width)).or_insert(column);
        }
        // `#line` can give any number, so a long gap is bridged the same way.
        const LONGEST_GAP: u32 = 1 << 16;
        let (mut text, mut starts, mut leaps) = (String::new(), HashMap::default(), Vec::new());
        let (mut row, mut current) = (1, 1);
        for (line, width) in widths {
            match line.checked_sub(current).filter(|&gap| gap <= LONGEST_GAP) {
                Some(gap) => {
                    text.extend(std::iter::repeat_n('\n', gap as usize));
                    row += gap;
                }
                None => leaps.push((row, line)),
            }
            starts.insert(line, text.len() as u32);
            text.extend(std::iter::repeat_n(' ', width as usize).chain(['\n']));
            (row, current) = (row + 1, line.saturating_add(1));
        }
        let origin = if self.is_system { Origin::System } else { Origin::User };
        let file = sources.add(self.path.as_str().into(), text, origin);
        leaps.into_iter().for_each(|(row, line)| sources.file(file).renumber(row, self.path.as_str().into(), line));
        self.places
            .iter()
            .map(|(line, column)| Some(Loc { file, offset: starts[line] + column.checked_sub(1)? }))
            .collect()
    }
}

fn move_places(module: &mut Module, moved: &mut dyn FnMut(Loc) -> Option<Loc>) {
    module.globals.values_mut().for_each(|global| global.loc = global.loc.and_then(&mut *moved));
    for function in module.functions.values_mut() {
        function.loc = function.loc.and_then(&mut *moved);
        let Some(Body { values, scopes, .. }) = &mut function.body else { continue };
        for inst in values.values_mut() {
            inst.site = inst.site.and_then(|site| Some(crate::debug::Site { loc: moved(site.loc)?, ..site }));
        }
        for scope in scopes.values_mut() {
            if let ScopeData::Call { at, .. } = *scope {
                match (moved(at.loc), scope) {
                    (Some(loc), ScopeData::Call { at, .. }) => at.loc = loc,
                    (_, scope) => *scope = ScopeData::Block { parent: at.scope },
                }
            }
        }
    }
}
