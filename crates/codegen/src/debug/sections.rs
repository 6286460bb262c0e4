//! DWARF sections as PTX text, with the names of labels and variables where their addresses go.

use crate::put;
use gimli::write::{EndianVec, RelocateWriter, Relocation, RelocationTarget};
use gimli::{LittleEndian, SectionId};

#[derive(Clone)]
pub struct Section {
    data: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.data
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.data
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl Section {
    pub fn new() -> Section {
        Section { data: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub fn emit(&self, out: &mut String, id: SectionId, symbols: &[String]) {
        put!(out, ".section {}\n{{\n", id.name());
        let (data, mut written) = (self.data.slice(), 0);
        for relocation in &self.relocations {
            bytes(out, &data[written..relocation.offset]);
            let name = match relocation.target {
                RelocationTarget::Symbol(index) => &symbols[index],
                RelocationTarget::Section(section) => section.name(),
            };
            put!(out, ".b{} {name}\n", relocation.size * 8);
            written = relocation.offset + usize::from(relocation.size);
        }
        bytes(out, &data[written..]);
        out.push_str("}\n");
    }
}

pub fn bytes(out: &mut String, data: &[u8]) {
    for line in data.chunks(32) {
        line.iter().enumerate().for_each(|(index, byte)| put!(out, "{}{byte}", if index == 0 { ".b8 " } else { "," }));
        out.push('\n');
    }
}
