//! How the assembly for each object format defines symbols and sections. What is done with them is written once.

mod symbols;

pub(crate) use symbols::{Binding, Symbols, data_size, names_symbols, symbols_in};

use target::ObjectFormat;

/// The directives that differ. A `{}` stands for a symbol.
pub struct Syntax {
    pub(crate) format: ObjectFormat,
    /// What the compiler puts before each name.
    pub(crate) prefix: &'static str,
    /// What starts a label that the object does not list.
    pub(crate) label: &'static str,
    /// Keeps a symbol from other shared libraries.
    hidden: &'static str,
    /// Lets a symbol stay undefined.
    weak_reference: &'static str,
    /// Defines a local symbol with sixteen zero bytes.
    blank: &'static str,
    pub(crate) strings: &'static str,
    /// For constants that hold addresses.
    pub(crate) tables: &'static str,
    pub(crate) managed_slots: &'static str,
    pub wrapper: &'static str,
    pub fatbin: &'static str,
    pub relocatable_fatbin: &'static str,
    pub module_ids: &'static str,
    /// The flags of a section that the linker leaves out.
    pub unlinked: Option<&'static str>,
}

const ELF: Syntax = Syntax {
    format: ObjectFormat::Elf,
    prefix: "",
    label: ".L",
    hidden: "\t.hidden {}\n",
    weak_reference: "\t.weak {}\n",
    blank: "\t.local {}\n\t.comm {},16,8\n",
    strings: ".rodata",
    tables: ".data.rel.ro,\"aw\"",
    managed_slots: "__nv_managed_data__,\"aw\"",
    wrapper: ".nvFatBinSegment,\"aw\"",
    fatbin: ".nv_fatbin,\"a\",%progbits",
    relocatable_fatbin: "__nv_relfatbin,\"a\",%progbits",
    module_ids: "__nv_module_id,\"a\"",
    unlinked: Some("\"e\",%progbits"),
};

/// A DLL exports only what it is told to.
const COFF: Syntax = Syntax {
    format: ObjectFormat::Coff,
    hidden: "",
    blank: "\t.lcomm {},16\n",
    strings: ".rdata,\"dr\"",
    tables: ".rdata,\"dr\"",
    managed_slots: ".data$managed,\"w\"",
    wrapper: ".nvFatBinSegment,\"dw\"",
    fatbin: ".nv_fatbin,\"dr\"",
    relocatable_fatbin: "__nv_relfatbin,\"dr\"",
    module_ids: "__nv_module_id,\"dr\"",
    unlinked: Some("\"dn\""),
    ..ELF
};

const MACH_O: Syntax = Syntax {
    format: ObjectFormat::MachO,
    prefix: "_",
    label: "L",
    hidden: "\t.private_extern {}\n",
    weak_reference: "\t.weak_reference {}\n",
    blank: "\t.lcomm {},16,3\n",
    strings: "__TEXT,__cstring,cstring_literals",
    tables: "__DATA,__const",
    managed_slots: "__DATA,__data",
    wrapper: "__NV_CUDA,__fatbin",
    fatbin: "__NV_CUDA,__nv_fatbin",
    relocatable_fatbin: "__NV_CUDA,__nv_relfatbin",
    module_ids: "__NV_CUDA,__nv_module_id",
    unlinked: None,
};

/// MinGW reaches another file's variable through a pointer of this name, of which the linker keeps one.
pub(crate) const POINTER_PREFIX: &str = ".refptr.";

impl Syntax {
    pub fn of(format: ObjectFormat) -> &'static Syntax {
        match format {
            ObjectFormat::Elf => &ELF,
            ObjectFormat::Coff => &COFF,
            ObjectFormat::MachO => &MACH_O,
        }
    }

    /// A symbol as the language mangles it.
    pub(crate) fn name<'t>(&self, symbol: &'t str) -> &'t str {
        let bare = symbol.trim_matches('"');
        bare.strip_prefix(self.prefix).unwrap_or(bare)
    }

    /// Defines `label` as what the runtime is given to register a fatbin.
    pub(crate) fn wrap(&self, label: &str, fatbin: &str) -> String {
        format!("\t.section {}\n\t.balign 8\n{label}:\n\t.long 0x466243b1, 1\n\t.quad {fatbin}, 0\n", self.wrapper)
    }

    pub(crate) fn hide(&self, symbol: &str) -> String {
        self.hidden.replace("{}", symbol)
    }

    pub(crate) fn refer_weakly(&self, symbol: &str) -> String {
        self.weak_reference.replace("{}", symbol)
    }

    pub(crate) fn define_blank(&self, symbol: &str) -> String {
        self.blank.replace("{}", symbol)
    }

    /// The prelude, with the names and attributes that this format has.
    pub(crate) fn adapt(&self, prelude: String) -> String {
        match self.format {
            ObjectFormat::Elf => prelude,
            ObjectFormat::Coff => prelude.replace("visibility(\"hidden\")", "unused"),
            ObjectFormat::MachO => prelude.replace("__asm__(\"", "__asm__(\"_"),
        }
    }
}
