//! Reads the DWARF of a cubin or of a host object as a debugger would.

use gimli::constants::*;
use gimli::{AttributeValue as Value, EndianSlice, LittleEndian, Reader};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use std::collections::BTreeMap;
use std::path::Path;

type Bytes = EndianSlice<'static, LittleEndian>;

pub struct Entry {
    pub tag: DwTag,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    attributes: Vec<(DwAt, Value<Bytes>)>,
}

/// Entries go by their offsets in the section.
pub struct Dwarf {
    pub entries: BTreeMap<usize, Entry>,
    /// The file, the line and the address of each row.
    pub lines: Vec<(String, u64, u64)>,
}

/// A section with its relocations applied, as if every section were loaded 4 GiB after the one before.
fn relocated(file: &object::File, name: &str) -> Bytes {
    let Some(section) = file.section_by_name(name) else { return Bytes::new(&[], LittleEndian) };
    let mut data = section.data().unwrap().to_vec();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
        let (symbol, at) = (file.symbol_by_index(symbol).unwrap(), offset as usize);
        let home = symbol.section_index().map(|index| file.section_by_index(index).unwrap());
        let is_code = home.as_ref().is_some_and(|home| home.name().unwrap().starts_with(".text"));
        let value = (symbol.address() as i64 + relocation.addend()) as u32;
        data[at..at + 4].copy_from_slice(&value.to_le_bytes());
        if let Some(home) = home.filter(|_| is_code) {
            data[at + 4..at + 8].copy_from_slice(&(home.index().0 as u32).to_le_bytes());
        }
    }
    Bytes::new(data.leak(), LittleEndian)
}

impl Dwarf {
    pub fn read(path: &Path) -> gimli::Result<Dwarf> {
        let bytes = std::fs::read(path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let sections = gimli::Dwarf::load(|id| gimli::Result::Ok(relocated(&file, id.name())))?;
        let (mut dwarf, mut units) = (Dwarf { entries: BTreeMap::new(), lines: Vec::new() }, sections.units());
        while let Some(header) = units.next()? {
            let unit = sections.unit(header)?;
            let start = unit.header.debug_info_offset().unwrap().0;
            let (mut cursor, mut open) = (unit.entries(), Vec::new());
            while let Some(read) = cursor.next_dfs()? {
                open.truncate(read.depth() as usize);
                let resolved = |value| match value {
                    Value::UnitRef(offset) => Value::Udata((start + offset.0) as u64),
                    _ => sections.attr_string(&unit, value).map_or(value, Value::String),
                };
                let attributes = read.attrs().iter().map(|it| (it.name(), resolved(it.raw_value()))).collect();
                let (id, parent) = (start + read.offset().0, open.last().copied());
                dwarf.entries.insert(id, Entry { tag: read.tag(), parent, children: Vec::new(), attributes });
                parent.into_iter().for_each(|parent| dwarf.entries.get_mut(&parent).unwrap().children.push(id));
                open.push(id);
            }
            let mut rows = unit.line_program.clone().expect("the unit has a line table").rows();
            while let Some((header, row)) = rows.next_row()? {
                let file = sections.attr_string(&unit, row.file(header).unwrap().path_name())?.to_string_lossy();
                let line = row.line().filter(|_| !row.end_sequence());
                dwarf.lines.extend(line.map(|line| (file.into_owned(), line.get(), row.address())));
            }
        }
        Ok(dwarf)
    }

    pub fn children(&self, entry: &Entry) -> impl Iterator<Item = &Entry> {
        entry.children.iter().map(|id| &self.entries[id]).collect::<Vec<_>>().into_iter()
    }

    pub fn follow(&self, entry: &Entry, name: DwAt) -> Option<&Entry> {
        entry.number(name).map(|id| &self.entries[&(id as usize)])
    }

    pub fn qualified_name(&self, entry: &Entry) -> String {
        let parent = entry.parent.map(|id| &self.entries[&id]);
        let scopes = [DW_TAG_namespace, DW_TAG_structure_type, DW_TAG_class_type, DW_TAG_union_type];
        match parent.filter(|parent| scopes.contains(&parent.tag)) {
            Some(parent) => format!("{}::{}", self.qualified_name(parent), entry.name()),
            None => entry.name(),
        }
    }

    /// The type of an entry, read from left to right. `leaf` spells those that have names.
    pub fn type_of<'d>(&'d self, entry: &Entry, leaf: &mut dyn FnMut(&'d Entry) -> String) -> String {
        let Some(ty) = self.follow(entry, DW_AT_type) else { return "void".into() };
        let mut of = |entry| self.type_of(entry, leaf);
        match ty.tag {
            DW_TAG_pointer_type => format!("*{}", of(ty)),
            DW_TAG_reference_type => format!("&{}", of(ty)),
            DW_TAG_rvalue_reference_type => format!("&&{}", of(ty)),
            DW_TAG_const_type => format!("const {}", of(ty)),
            DW_TAG_volatile_type => format!("volatile {}", of(ty)),
            DW_TAG_ptr_to_member_type => {
                format!("{}::*{}", self.follow(ty, DW_AT_containing_type).unwrap().name(), of(ty))
            }
            DW_TAG_array_type => {
                let length =
                    |range: &Entry| range.number(DW_AT_count).or(range.number(DW_AT_upper_bound).map(|it| it + 1));
                self.children(ty).map(|range| format!("[{}]", length(range).unwrap())).collect::<String>() + &of(ty)
            }
            DW_TAG_subroutine_type => {
                let parameters: Vec<_> = self.children(ty).map(&mut of).collect();
                format!("({}) -> {}", parameters.join(", "), of(ty))
            }
            _ => leaf(ty),
        }
    }
}

impl Entry {
    fn get(&self, name: DwAt) -> Option<Value<Bytes>> {
        self.attributes.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    }

    pub fn has(&self, name: DwAt) -> bool {
        self.get(name).is_some()
    }

    pub fn text(&self, name: DwAt) -> Option<String> {
        let Value::String(text) = self.get(name)? else { return None };
        Some(text.to_string_lossy().into_owned())
    }

    pub fn name(&self) -> String {
        self.text(DW_AT_name).unwrap_or_default()
    }

    pub fn bytes(&self, name: DwAt) -> Option<&'static [u8]> {
        self.get(name)?.exprloc_value().map(|expression| expression.0.slice())
    }

    pub fn number(&self, name: DwAt) -> Option<i128> {
        match self.get(name)? {
            Value::Addr(address) => Some(address.into()),
            Value::Sdata(value) => Some(value.into()),
            value => value.udata_value().map(i128::from),
        }
    }

    /// The operand of a location that begins with `operation`.
    pub fn offset(&self, name: DwAt, operation: DwOp) -> Option<i128> {
        let mut operand = Bytes::new(self.bytes(name)?.strip_prefix(&[operation.0])?, LittleEndian);
        if operation == DW_OP_fbreg {
            operand.read_sleb128().ok().map(i128::from)
        } else {
            operand.read_uleb128().ok().map(i128::from)
        }
    }

    pub fn covers(&self, address: u64) -> bool {
        let range = self.number(DW_AT_low_pc).zip(self.number(DW_AT_high_pc));
        range.is_some_and(|(low, high)| (low..high).contains(&address.into()))
    }
}
