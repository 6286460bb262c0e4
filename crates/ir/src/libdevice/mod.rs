//! NVIDIA's math library, which toolkits ship as LLVM 3.8 bitcode. Only the bodies that are asked for are decoded.

mod bitstream;
mod function;
mod intrinsics;
mod types;

pub use intrinsics::intrinsic;

use crate::{FuncId, Global, GlobalId, Initializer, Inlining, Linkage, Module, Signature, Storage};
use base::HashMap;
use bitstream::{BlockInfo, BlockRef, Cursor, Entry};
use target::Target;
use types::{Constant, TypeIndex, Types};

mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const SYMBOLS: u64 = 14;
    pub const TYPES: u64 = 17;
}

/// What a module-level value number stands for.
enum Item {
    Variable { initializer: u64 },
    Function { is_defined: bool, is_internal: bool, body: Option<BlockRef> },
    Constant(Constant),
}

struct Entity {
    name: String,
    ty: TypeIndex,
    item: Item,
}

pub struct Library {
    bytes: Vec<u8>,
    info: BlockInfo,
    types: Types,
    entities: Vec<Entity>,
    numbers: HashMap<String, usize>,
}

impl Library {
    pub fn parse(bytes: &[u8]) -> Result<Library, String> {
        let mut library = Library {
            bytes: bytes.to_vec(),
            info: BlockInfo::default(),
            types: Types::default(),
            entities: Vec::new(),
            numbers: HashMap::default(),
        };
        let read = bytes.starts_with(b"BC\xc0\xde").then(|| library.read_module(bytes)).flatten();
        read.map(|()| library).ok_or_else(|| "it is damaged, or is not LLVM 3.8 bitcode".into())
    }

    fn read_module(&mut self, bytes: &[u8]) -> Option<()> {
        let no_info = BlockInfo::default();
        let mut cursor = Cursor::open(bytes, &no_info, BlockRef::FILE);
        let module = loop {
            match cursor.entry()? {
                Entry::Block(module) if module.kind == block::MODULE => break module,
                Entry::Block(_) => {}
                _ => return None,
            }
        };
        let (mut cursor, mut bodies) = (Cursor::open(bytes, &no_info, module), Vec::new());
        loop {
            match cursor.entry()? {
                Entry::Record(code) => self.read_declaration(code, &cursor.operands)?,
                Entry::Block(body) if body.kind == block::FUNCTION => bodies.push(body),
                Entry::Block(inner) => self.read_table(inner)?,
                Entry::End => break,
            }
        }
        let mut bodies = bodies.into_iter();
        for entity in &mut self.entities {
            if let Item::Function { is_defined: true, body, .. } = &mut entity.item {
                *body = Some(bodies.next()?);
            }
        }
        Some(())
    }

    fn read_declaration(&mut self, code: u64, operands: &[u64]) -> Option<()> {
        const INTERNAL: u64 = 3;
        let (ty, item) = match (code, operands) {
            (1, &[version]) => return (version == 1).then_some(()),
            (7, &[ty, _, initializer, ..]) => (ty, Item::Variable { initializer: initializer.wrapping_sub(1) }),
            (8, &[ty, _, is_prototype, linkage, ..]) => {
                (ty, Item::Function { is_defined: is_prototype == 0, is_internal: linkage == INTERNAL, body: None })
            }
            _ => return Some(()),
        };
        self.entities.push(Entity { name: String::new(), ty, item });
        Some(())
    }

    fn read_table(&mut self, table: BlockRef) -> Option<()> {
        let cursor = Cursor::open(&self.bytes, &self.info, table);
        match table.kind {
            block::INFO => self.info = BlockInfo::read(&self.bytes, table)?,
            block::TYPES => self.types = Types::read(cursor)?,
            block::CONSTANTS => {
                let entity = |(ty, constant)| Entity { name: String::new(), ty, item: Item::Constant(constant) };
                self.entities.extend(types::read_constants(cursor)?.into_iter().map(entity));
            }
            block::SYMBOLS => cursor.each_record(&mut |code, operands| {
                let ((1, [number, name @ ..]) | (3, [number, _, name @ ..])) = (code, operands) else { return None };
                self.entities.get_mut(*number as usize)?.name = types::text(name);
                self.numbers.insert(types::text(name), *number as usize);
                Some(())
            })?,
            _ => {}
        }
        Some(())
    }

    fn definition(&self, name: &str) -> Option<(&Entity, BlockRef, bool)> {
        let entity = &self.entities[*self.numbers.get(name)?];
        let Item::Function { body, is_internal, .. } = entity.item else { return None };
        Some((entity, body?, is_internal))
    }

    /// The functions that the library defines.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entities.iter().map(|entity| entity.name.as_str()).filter(|name| self.definition(name).is_some())
    }

    /// `None` unless the library defines `name`.
    pub fn signature(&self, name: &str) -> Option<Signature> {
        self.types.signature(self.definition(name)?.0.ty)
    }

    /// Gives a declared function the library's body, if it has one, and declares the functions that this calls.
    /// The body's tests of `target` are constants, and their branches are still to be folded.
    pub fn define(&self, module: &mut Module, function: FuncId, target: &Target) -> Result<bool, String> {
        let name = &module.functions[function].name;
        let Some((entity, block, is_internal)) = self.definition(name) else { return Ok(false) };
        let unreadable = || format!("cannot read `{}` from libdevice", entity.name);
        let (own, declared) =
            (self.types.signature(entity.ty).ok_or_else(unreadable)?, &module.functions[function].signature);
        if !own.argument_types().eq(declared.argument_types()) || own.result_type() != declared.result_type() {
            return Err(format!("`{name}` is declared with other types than libdevice gives it"));
        }
        let body = function::read(self, module, target, entity.ty, block).ok_or_else(unreadable)?;
        let function = &mut module.functions[function];
        // The library has inlined all of its helpers but those that it wants to stay calls.
        function.inlining = if is_internal { Inlining::Never } else { Inlining::Always };
        (function.body, function.linkage) = (Some(body), Linkage::Internal);
        Ok(true)
    }

    fn data(&self, variable: &Entity) -> Option<&[u64]> {
        let Item::Variable { initializer } = variable.item else { return None };
        if let Item::Constant(Constant::Data(data)) = &self.entities.get(initializer as usize)?.item {
            Some(data)
        } else {
            None
        }
    }

    /// The module's copy of one of the library's tables.
    fn table(&self, module: &mut Module, variable: &Entity) -> Option<GlobalId> {
        if let Some((id, _)) = module.globals.iter().find(|(_, global)| global.name == variable.name) {
            return Some(id);
        }
        let width = self.types.scalar(self.types.element(variable.ty)?)?.size() as usize;
        let bytes = self.data(variable)?.iter().flat_map(|element| element.to_le_bytes().into_iter().take(width));
        let size = self.types.size(variable.ty)?;
        Some(module.globals.push(Global {
            initializer: Some(Initializer { bytes: bytes.collect(), relocations: Vec::new() }),
            immutable: true,
            ..Global::new(&variable.name, Storage::Global, size, crate::Align::new(16))
        }))
    }
}
