//! The compilation unit, its functions and its variables, in DWARF 2 with the address classes of NVIDIA's PTX writer's
//! guide.

use super::scopes::{self, Described, Home};
use super::sections::Section;
use crate::Unit;
use base::{HashMap, IdVec, Loc};
use gimli::constants::*;
use gimli::write::{
    Address, AttributeValue as Value, DwarfUnit, Expression, LineProgram, LineString, Sections, UnitEntryId,
};
use gimli::{Encoding, Format, SectionId};
use ir::debug::{EntityId, Kind, Role, ScopeData, VariableId};
use ir::{FuncId, Reachable, Space, Storage, Symbol};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 2 };

pub fn address_class(space: Space) -> Value {
    Value::Data1(match space {
        Space::Constant => 4,
        Space::Global => 5,
        Space::Local => 6,
        Space::Param => 7,
        Space::Shared => 8,
        Space::Generic => 12,
    })
}

pub struct Writer<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    pub dwarf: DwarfUnit,
    pub entries: IdVec<EntityId, UnitEntryId>,
    /// For each function's declaration, the entry that holds its local types and template parameters.
    pub definitions: HashMap<EntityId, UnitEntryId>,
    /// What the inlined copies of a function refer to.
    origins: HashMap<EntityId, UnitEntryId>,
    reachable: &'u Reachable,
    symbols: Vec<String>,
}

pub fn emit(out: &mut String, unit: &mut Unit, reachable: &Reachable) -> gimli::write::Result<()> {
    let (module, functions) = (unit.module, std::mem::take(&mut unit.debug.functions));
    let (entries, definitions, origins, symbols) = Default::default();
    let mut writer =
        Writer { unit, dwarf: DwarfUnit::new(ENCODING), entries, definitions, origins, reachable, symbols };
    writer.compilation_unit();
    writer.entries = module.debug.entities.ids().map(|_| writer.dwarf.unit.reserve()).collect::<Vec<_>>().into();
    functions.iter().for_each(|function| writer.function(function));
    module.debug.entities.ids().for_each(|id| writer.entity(id));
    for (id, global) in module.globals.iter().filter(|&(id, _)| reachable.globals[id]) {
        if let Some(variable) = global.variable.filter(|_| global.initializer.is_some())
            && let Role::Global { namespace, symbol } = &module.debug.variables[variable].role
        {
            let parent = namespace.map_or(writer.dwarf.unit.root(), |namespace| writer.entries[namespace]);
            let entry = writer.variable(parent, None, variable, Home::Symbol(Symbol::Global(id)));
            writer.set(entry, DW_AT_MIPS_linkage_name, Value::String(symbol.clone().into()));
            writer.set_flag(entry, DW_AT_external, global.linkage != ir::Linkage::Internal);
        }
    }
    let mut sections = Sections::new(Section::new());
    writer.dwarf.write(&mut sections)?;
    sections.debug_abbrev.emit(out, SectionId::DebugAbbrev, &writer.symbols);
    sections.debug_info.emit(out, SectionId::DebugInfo, &writer.symbols);
    Ok(())
}

impl Writer<'_, '_> {
    pub fn set(&mut self, entry: UnitEntryId, name: DwAt, value: Value) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    pub fn set_flag(&mut self, entry: UnitEntryId, name: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, name, Value::Flag(true));
        }
    }

    pub fn set_declaration(&mut self, entry: UnitEntryId, name: Option<&str>, loc: Option<Loc>, ty: Option<EntityId>) {
        name.into_iter().for_each(|name| self.set(entry, DW_AT_name, Value::String(name.into())));
        loc.into_iter().for_each(|loc| self.set_place(entry, [DW_AT_decl_file, DW_AT_decl_line], loc));
        ty.into_iter().for_each(|ty| self.set(entry, DW_AT_type, Value::UnitRef(self.entries[ty])));
    }

    /// A wider one would take a block, and ptxas reads every block as an expression.
    pub fn set_constant(&mut self, entry: UnitEntryId, value: i128) {
        let value = i64::try_from(value).map(Value::Sdata).or(u64::try_from(value).map(Value::Udata));
        value.into_iter().for_each(|value| self.set(entry, DW_AT_const_value, value));
    }

    fn set_place(&mut self, entry: UnitEntryId, names: [DwAt; 2], loc: Loc) {
        let (file, line, _) = self.unit.debug.files.position(self.unit.sources, loc);
        self.set(entry, names[0], Value::Udata(file as u64));
        self.set(entry, names[1], Value::Udata(line.into()));
    }

    fn address(&mut self, name: String) -> Address {
        self.symbols.push(name);
        Address::Symbol { symbol: self.symbols.len() - 1, addend: 0 }
    }

    fn set_range(&mut self, entry: UnitEntryId, function: FuncId, labels: [usize; 2]) {
        for (name, label) in [DW_AT_low_pc, DW_AT_high_pc].into_iter().zip(labels) {
            let address = self.address(scopes::label(function, label));
            self.set(entry, name, Value::Address(address));
        }
    }

    fn compilation_unit(&mut self) {
        let (root, sources) = (self.dwarf.unit.root(), self.unit.sources);
        let text = |path: std::path::PathBuf| Value::String(path.into_os_string().into_encoded_bytes());
        self.set(root, DW_AT_producer, Value::String(concat!("warpcc ", env!("CARGO_PKG_VERSION")).into()));
        self.set(root, DW_AT_language, Value::Language(DW_LANG_C_plus_plus));
        if let Some(source) = self.unit.module.debug.source {
            self.unit.debug.files.position(sources, source);
            self.set(root, DW_AT_name, text(sources.name_in_debug_data(source)));
        }
        self.set(root, DW_AT_comp_dir, text(sources.names_in_debug_data.apply(&sources.working_folder)));
        self.set(root, DW_AT_low_pc, Value::Address(Address::Constant(0)));
        // ptxas writes the line table. This stand-in only has the unit refer to it.
        let name = || LineString::String(b"-".into());
        self.dwarf.unit.line_program = LineProgram::new(ENCODING, Default::default(), name(), None, name(), None);
        self.dwarf.unit.line_program.begin_sequence(None);
        self.dwarf.unit.line_program.end_sequence(0);
    }

    fn definition(&mut self, id: FuncId, declaration: EntityId) -> UnitEntryId {
        let (entry, module) = (self.dwarf.unit.add(self.dwarf.unit.root(), DW_TAG_subprogram), self.unit.module);
        let entity = &module.debug.entities[declaration];
        self.set(entry, DW_AT_specification, Value::UnitRef(self.entries[declaration]));
        self.set(entry, DW_AT_MIPS_linkage_name, Value::String(module.functions[id].name.clone().into()));
        self.set_declaration(entry, entity.name.as_deref(), entity.loc, entity.ty);
        self.set_flag(entry, DW_AT_external, entity.kind == Kind::Function { is_external: true });
        self.definitions.entry(declaration).or_insert(entry);
        entry
    }

    fn origin(&mut self, id: FuncId, declaration: EntityId) -> UnitEntryId {
        if let Some(&known) = self.origins.get(&declaration) {
            return known;
        }
        let entry = self.definition(id, declaration);
        self.set(entry, DW_AT_inline, Value::Inline(DW_INL_inlined));
        self.origins.insert(declaration, entry);
        entry
    }

    fn function(&mut self, described: &Described) {
        let (id, module) = (described.id, self.unit.module);
        let (Some(declaration), Some(body)) = (module.functions[id].entity, &module.functions[id].body) else { return };
        let whole = self.definition(id, declaration);
        self.set_range(whole, id, [0, described.last_label]);
        self.set(whole, DW_AT_frame_base, Value::Exprloc(Expression::raw(vec![DW_OP_call_frame_cfa.0])));
        let add_variables = |this: &mut Self, entry, scope| {
            for &(variable, home) in described.variables.get(&scope).into_iter().flatten() {
                this.variable(entry, Some(id), variable, home);
            }
        };
        add_variables(self, whole, None);
        let mut entries = Vec::new();
        for stretch in &described.stretches {
            let parent = stretch.parent.map_or(whole, |index| entries[index]);
            let entry = match body.scopes[stretch.scope] {
                ScopeData::Call { callee, at } if let Some(declaration) = module.functions[callee].entity => {
                    let (entry, origin) =
                        (self.dwarf.unit.add(parent, DW_TAG_inlined_subroutine), self.origin(callee, declaration));
                    self.set(entry, DW_AT_abstract_origin, Value::UnitRef(origin));
                    self.set_place(entry, [DW_AT_call_file, DW_AT_call_line], at.loc);
                    entry
                }
                _ => self.dwarf.unit.add(parent, DW_TAG_lexical_block),
            };
            self.set_range(entry, id, stretch.labels);
            add_variables(self, entry, Some(stretch.scope));
            entries.push(entry);
        }
    }

    fn variable(&mut self, parent: UnitEntryId, function: Option<FuncId>, id: VariableId, home: Home) -> UnitEntryId {
        let variable = &self.unit.module.debug.variables[id];
        let is_parameter = matches!(variable.role, Role::This | Role::Parameter);
        let entry = self.dwarf.unit.add(parent, if is_parameter { DW_TAG_formal_parameter } else { DW_TAG_variable });
        self.set_declaration(entry, Some(&variable.name), Some(variable.loc), variable.ty);
        self.set_flag(entry, DW_AT_artificial, variable.role == Role::This);
        match home {
            Home::Symbol(symbol) if self.has_address(symbol) => {
                let (mut location, space) = (Expression::new(), self.unit.module.space_of(symbol));
                location.op_addr(self.address(self.unit.symbol_name(function, symbol)));
                if space == Space::Local {
                    location.op_plus_uconst(0);
                }
                self.set(entry, DW_AT_address_class, address_class(space));
                self.set(entry, DW_AT_location, Value::Exprloc(location));
            }
            Home::Constant(bits) => self.set_constant(entry, bits.into()),
            Home::Symbol(_) | Home::Nowhere => {}
        }
        entry
    }

    fn has_address(&self, symbol: Symbol) -> bool {
        let Symbol::Global(id) = symbol else { return true };
        let is_handle = matches!(self.unit.module.globals[id].storage, Storage::TextureRef | Storage::SurfaceRef);
        self.reachable.globals[id] && !is_handle
    }
}
