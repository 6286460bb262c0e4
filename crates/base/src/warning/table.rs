//! The one table of warnings. Flags, pragmas, messages and `docs/warnings.md` all come from it.

use super::{Family, Peer, Row, Tier};

macro_rules! warnings {
    ($($is_of_cxx:literal => { $($names:literal, $meaning:literal { $($member:ident = $row:expr,)* })* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Warning { $($($($member,)*)*)* }

        impl Warning {
            pub const ALL: &[Warning] = &[$($($(Warning::$member,)*)*)*];

            pub fn row(self) -> Row {
                match self { $($($(Warning::$member => $row,)*)*)* }
            }
        }

        pub const FAMILIES: &[Family] = &[$($(
            Family { names: $names, is_of_cxx: $is_of_cxx, meaning: $meaning, members: &[$(Warning::$member),*] },
        )*)*];
    };
}

const fn nvcc(number: u32, tag: &'static str) -> Row {
    Row { number: Some((number, tag)), tier: Tier::Default, peer: Peer::Nvcc }
}

/// nvcc passes it on from the preprocessor or from ptxas.
const UNNUMBERED: Row = Row { number: None, tier: Tier::Default, peer: Peer::Nvcc };

const fn own(tier: Tier) -> Row {
    Row { number: None, tier, peer: Peer::None }
}

impl Row {
    /// nvcc gives it when it is asked to.
    const fn remark(self, number: u32, tag: &'static str) -> Row {
        Row { number: Some((number, tag)), ..self }
    }
}

use Tier::{Default, OnRequest};

warnings! {
    true => {
        "return-type", "A function with a result ends or returns without one" {
            ReturnWithoutValue = nvcc(117, "no_value_returned_in_non_void_function"),
        }
        "attributes ignored-attributes", "A memory space stands on a parameter or a data member" {
            IgnoredSpace = nvcc(1835, ""),
        }
        "cpp #warnings", "`#warning` or `#pragma GCC warning`" {
            Directive = UNNUMBERED,
        }
    }
    false => {
        "redefined-macro macro-redefined", "A macro is defined again, differently" {
            RedefinedMacro = UNNUMBERED,
        }
        "unknown-diagnostic", "A pragma makes an error of a diagnostic of nvcc's that warpcc never gives" {
            UnknownDiagnostic = own(Default),
        }
        "undefined-device-variable", "Without `-rdc=true`, a device variable that is only declared gets a copy in the file" {
            UndefinedDeviceVariable = nvcc(20044, ""),
        }
        "warp-operation-without-sync", "A shuffle or a vote has no mask" {
            WarpOperationWithoutSync = UNNUMBERED,
        }
        "device-call-on-host", "A host template holds a dependent call of a `__device__` function, which stops the program if it runs" {
            DeviceCallOnHost = own(Default),
        }
        "unconfirmed-layouts", "The host compiler could not report the classes that cross to the device" {
            UnconfirmedLayouts = own(Default),
        }
        "ext-lambda-captures-this", "A lambda for the device captures the host's `this`" {
            LambdaCapturesThis = own(Default).remark(20178, ""),
        }
        "default-stream-launch", "A launch from the host names no stream" {
            DefaultStreamLaunch = own(OnRequest).remark(20198, ""),
        }
        "missing-launch-bounds", "A kernel has no `__launch_bounds__`" {
            MissingLaunchBounds = own(OnRequest).remark(20238, ""),
        }
    }
}
