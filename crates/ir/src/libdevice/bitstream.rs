//! LLVM's bitstream container: nested blocks of records, which abbreviations may compress.

use base::HashMap;

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// The next field describes the elements.
    Array,
    Char6,
    Blob,
}

type Abbreviation = Vec<Field>;

/// The abbreviations that every block of a kind starts with.
#[derive(Default)]
pub struct BlockInfo(HashMap<u64, Vec<Abbreviation>>);

/// A block that has been stepped over, and can be opened at any time.
#[derive(Clone, Copy)]
pub struct BlockRef {
    pub kind: u64,
    id_width: u32,
    start: usize,
}

pub enum Entry {
    /// The operands are in [`Cursor::operands`].
    Record(u64),
    Block(BlockRef),
    End,
}

/// Reads one block. `None` means that the stream is damaged.
pub struct Cursor<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    id_width: u32,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    pub operands: Vec<u64>,
}

impl BlockRef {
    /// What follows the magic number.
    pub const FILE: BlockRef = BlockRef { kind: u64::MAX, id_width: 2, start: 32 };
}

impl BlockInfo {
    pub fn read(bytes: &[u8], block: BlockRef) -> Option<BlockInfo> {
        let (mut info, none, mut kind) = (BlockInfo::default(), BlockInfo::default(), 0);
        let mut cursor = Cursor::open(bytes, &none, block);
        loop {
            let entry = cursor.entry()?;
            info.0.entry(kind).or_default().append(&mut cursor.own);
            match entry {
                Entry::Record(1) => kind = *cursor.operands.first()?,
                Entry::End => return Some(info),
                _ => {}
            }
        }
    }
}

impl<'a> Cursor<'a> {
    pub fn open(bytes: &'a [u8], info: &'a BlockInfo, block: BlockRef) -> Cursor<'a> {
        let inherited = info.0.get(&block.kind).map_or(&[][..], Vec::as_slice);
        Cursor { bytes, position: block.start, id_width: block.id_width, inherited, own: vec![], operands: vec![] }
    }

    fn fixed(&mut self, width: u32) -> Option<u64> {
        let rest = self.bytes.get(self.position / 8..)?;
        if width > 32 || rest.len() * 8 < self.position % 8 + width as usize {
            return None;
        }
        let word = match rest.first_chunk() {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        Some(value)
    }

    fn variable(&mut self, width: u32) -> Option<u64> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let (chunk, more) = (self.fixed(width)?, 1 << width.checked_sub(1)?);
            value |= (chunk & !more).checked_shl(shift)?;
            if chunk & more == 0 {
                return Some(value);
            }
            shift += width - 1;
        }
    }

    /// A number of things that take at least a bit each.
    fn count(&mut self, width: u32) -> Option<u64> {
        self.variable(width).filter(|&count| count / 8 < self.bytes.len() as u64)
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    pub fn entry(&mut self) -> Option<Entry> {
        self.operands.clear();
        loop {
            match self.fixed(self.id_width)? {
                0 => return Some(Entry::End),
                1 => return self.step_over_block().map(Entry::Block),
                2 => self.define_abbreviation()?,
                3 => {
                    let (code, count) = (self.variable(6)?, self.count(6)?);
                    self.repeat(Field::Variable(6), count)?;
                    return Some(Entry::Record(code));
                }
                id => return self.abbreviated(id as usize - 4).map(Entry::Record),
            }
        }
    }

    /// Calls `visit` with the code and operands of each record, and ignores inner blocks.
    pub fn each_record(mut self, visit: &mut dyn FnMut(u64, &[u64]) -> Option<()>) -> Option<()> {
        loop {
            match self.entry()? {
                Entry::Record(code) => visit(code, &self.operands)?,
                Entry::Block(_) => {}
                Entry::End => return Some(()),
            }
        }
    }

    fn step_over_block(&mut self) -> Option<BlockRef> {
        let (kind, id_width) = (self.variable(8)?, self.variable(4)? as u32);
        self.align();
        let words = self.fixed(32)? as usize;
        let start = self.position;
        self.position += words * 32;
        Some(BlockRef { kind, id_width, start })
    }

    fn define_abbreviation(&mut self) -> Option<()> {
        let mut fields = Vec::new();
        for _ in 0..self.count(5)? {
            fields.push(match if self.fixed(1)? == 1 { 0 } else { self.fixed(3)? } {
                0 => Field::Literal(self.variable(8)?),
                1 => Field::Fixed(self.variable(5)? as u32),
                2 => Field::Variable(self.variable(5)? as u32),
                3 => Field::Array,
                4 => Field::Char6,
                5 => Field::Blob,
                _ => return None,
            });
        }
        self.own.push(fields);
        Some(())
    }

    fn field(&self, abbreviation: usize, index: usize) -> Option<Field> {
        let fields = self.inherited.get(abbreviation).or_else(|| self.own.get(abbreviation - self.inherited.len()))?;
        fields.get(index).copied()
    }

    fn abbreviated(&mut self, abbreviation: usize) -> Option<u64> {
        let code = self.scalar(self.field(abbreviation, 0)?)?;
        let mut index = 1;
        while let Some(field) = self.field(abbreviation, index) {
            match field {
                Field::Array => {
                    index += 1;
                    let count = self.count(6)?;
                    self.repeat(self.field(abbreviation, index)?, count)?;
                }
                Field::Blob => {
                    let count = self.count(6)?;
                    self.align();
                    self.repeat(Field::Fixed(8), count)?;
                    self.align();
                }
                field => self.repeat(field, 1)?,
            }
            index += 1;
        }
        Some(code)
    }

    fn repeat(&mut self, field: Field, count: u64) -> Option<()> {
        for _ in 0..count {
            let operand = self.scalar(field)?;
            self.operands.push(operand);
        }
        Some(())
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Literal(value) => Some(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => Some(CHAR6[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => None,
        }
    }
}
