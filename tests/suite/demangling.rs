//! Decodes what the host compilers really write.

use crate::support::{Outcome, Test, ensure, project, run, tests};
use cxx::demangle::{Id, Node, decode};
use std::process::Command;
use target::{HostAbi, HostCompilerFamily};

const GCC: HostAbi = HostAbi::X86_64_GCC;
const CLANG_14: HostAbi = HostAbi { family: HostCompilerFamily::Clang, version: 14, ..GCC };
const CLANG_22: HostAbi = HostAbi { version: 22, ..CLANG_14 };

pub fn tests() -> Vec<Test> {
    let asserting: [(&str, fn()); 5] = [
        ("constraints", substitutions_are_counted_through_constraints),
        ("constraints_that_name_their_class", a_constraint_that_names_its_own_class_counts_it_twice),
        ("dependent_members", substitutions_are_counted_through_dependent_members),
        ("static_locals", a_static_local_has_its_function_as_its_scope),
        ("damaged_symbols", a_damaged_symbol_is_an_error),
    ];
    let asserting = asserting.map(|(name, body)| {
        Test::new(format!("demangling/{name}"), move || {
            body();
            Ok(())
        })
    });
    tests![signatures_of_gcc, signatures_of_clang["clang++-22"]].into_iter().chain(asserting).collect()
}

fn signatures_of_gcc() -> Outcome {
    substitutions_are_counted_through_signatures("g++", GCC)
}

fn signatures_of_clang() -> Outcome {
    substitutions_are_counted_through_signatures("clang++-22", CLANG_22)
}

/// Each `probe` ends in two `Mark*`. The second is a substitution, which is wrong if anything before was miscounted.
fn substitutions_are_counted_through_signatures(compiler: &str, host: HostAbi) -> Outcome {
    let source = project().join("tests/signatures.cpp");
    let assembly =
        run(Command::new(compiler).args(["-std=c++20", "-w", "-S", "-o", "-"]).arg(source)).succeeds()?.stdout;
    let labels = assembly.lines().filter_map(|line| Some(line.split_once(':')?.0));
    let is_probe = |label: &&str| label.starts_with("_Z") && label.contains("probe") && label.contains("4Mark");
    let probes: Vec<_> = labels.filter(is_probe).collect();
    probes.iter().for_each(|text| assert_ends_in_two_marks(text, host));
    ensure(probes.len() >= 20, format!("only {probes:?}"))
}

fn assert_ends_in_two_marks(text: &str, host: HostAbi) {
    let symbol = decode(text, host).unwrap_or_else(|error| panic!("{text}: {error:?}"));
    let Node::Function { signature, .. } = &symbol[symbol.root] else { panic!("{text} is no function") };
    assert!(matches!(signature.parameters[..], [.., first, second] if first == second), "{text}");
}

/// What g++ 16 and clang 22 write for the same constrained templates. Older releases leave constraints out.
fn substitutions_are_counted_through_constraints() {
    let pairs = [
        ("_Z1bITnDk1JIlELi1EEvP4MarkS1_", "_Z1bITnDk1JIlELi1EEvP4MarkS2_"),
        ("_Z1cITnDkN1n1KELi1EEvP4MarkS2_", "_Z1cITnDkN1n1KELi1EEvP4MarkS2_"),
        (
            "_Z1dITkSt14convertible_toIlEiTkSt14convertible_toIcEiEvP4MarkS1_",
            "_Z1dITkSt14convertible_toIlEiTkS0_IcEiEvP4MarkS2_",
        ),
        (
            "_Z1jITkN1n1LEIlEiTkNS0_1LEIcEiTk1JIcEiTk1JIlEiEvP4MarkS2_",
            "_Z1jITkN1n1LIlEEiTkNS1_IcEEiTk1JIcEiTkS2_IlEiEvP4MarkS4_",
        ),
        (
            "_Z1kIiQaaaa1JIT_lE1LIS0_S0_E7same_asIS0_S0_EEvP4MarkS2_",
            "_Z1kIiQaaaa1JIT_lEsr1nE1LIS0_S0_Esr3stdE7same_asIS0_S0_EEvP4MarkS2_",
        ),
        (
            "_Z1mIiQrQT__Xfp_R1JIlEXfp_NRN1n1KEXfp_RSt7same_asIRS0_EEEvP4MarkS4_",
            "_Z1mIiQrQT__XfL0p_R1JIlEXfL0p_NRN1n1KEXfL0p_RSt7same_asIRS0_EEEvP4MarkS6_",
        ),
    ];
    for (of_gcc, of_clang) in pairs {
        assert_ends_in_two_marks(of_gcc, GCC);
        assert_ends_in_two_marks(of_clang, CLANG_22);
    }
}

/// What clang 22 writes for members whose constraints name their own class, or only another of its kind.
fn a_constraint_that_names_its_own_class_counts_it_twice() {
    for text in [
        "_ZN1n3BoxIcE1aIcQ4FitsINS0_IT_EETL0__EEEvS3_P4MarkS8_",
        "_ZN1n3BoxIcE1dITk4FitsINS0_IT_EEEcEEvS4_P4MarkS8_",
        "_ZN1n3BoxIcE1gIcQntsr3stdE7same_asITL0__NS0_IT_EEEEEvS4_PS1_P4MarkS9_",
        "_ZN1n3BoxIcE1iIcQ4FitsINS0_ITL0__EES1_EEEvT_P4MarkS7_",
        "_ZN1n3BoxIcE1jIcQrQNS0_IT_EETL0___XcldtfL0p_1hLi0ELi0EEEEEvS3_P4MarkS8_",
        "_ZN1n3BoxIcE2In1kIcQaa4FitsINS_3Box2InETL0__E4FitsIS4_S6_EEEvT_P4MarkS9_",
        "_ZN5OuterIcE3BoxIiE1aIcQ4FitsIN5Outer3BoxITL0__EETL1__EEEvT_P4MarkSC_",
        "_ZN5OuterIcE3BoxIiE1bIcQ4FitsIS_IT_ETL1__EEEvS4_P4MarkS9_",
        "_ZN4ManyIiLi3EJclEE1aIcQ4FitsIS_IT_XT0_EJDpT1_EETL0__EEEvS2_P4MarkS9_",
        "_ZN4PartIPiE1aIcQ4FitsIS_IPT_ETL0__EEEvS3_P4MarkS9_",
        "_ZN4PartIPiE1cIcQoo4FitsIRKS_IPT_ETL0__E4FitsIiS9_EEEvS3_P4MarkSB_",
        "_ZN4PartIiE1bIcQ4FitsIS_IPT_ETL0__EEEvS2_P4MarkS7_",
        "_ZN2TTI4PartE1aIcQ4FitsIS_IT_ETL0__EEEvT_P4MarkS9_",
        "_ZF2frIcQ4FitsI2FrIT_ETL0__EEvS0_IiES1_P4MarkS7_",
    ] {
        assert_ends_in_two_marks(text, CLANG_22);
    }
}

fn substitutions_are_counted_through_dependent_members() {
    let pairs = [
        ("_Z1bI1XEvNT_1a1b1cEPNS1_1aEP4MarkS6_", "_Z1bI1XEvNT_1a1b1cEPS2_P4MarkS7_"),
        ("_Z1cI1XEvN1FIT_E1a1b1cEP4MarkS6_", "_Z1cI1XEvN1FIT_E1a1b1cEP4MarkS8_"),
        ("_Z1dI1XEvNT_1a1tIiE1v1wEP4MarkS6_", "_Z1dI1XEvNT_1a1tIiE1v1wEP4MarkS8_"),
        ("_Z1eI1XEvNDTcvT__EE1a1b1cEP4MarkS5_", "_Z1eI1XEvNDTcvT__EE1a1b1cEP4MarkS7_"),
    ];
    for (old, new) in pairs {
        assert_ends_in_two_marks(old, CLANG_14);
        assert_ends_in_two_marks(new, CLANG_22);
    }
    assert_ends_in_two_marks("_ZN1SIJilEE1aIJiiEEEvP1BIJXsp4sameI_SUBSTPACK_T_EEEEP4MarkS8_", CLANG_14);
    assert_ends_in_two_marks("_ZN1VIJLi1ELi2EEE1bIJLi1ELi2EEEEvP1BIJXspeq_SUBSTPACK_T_EEEP4MarkS6_", CLANG_14);
}

fn a_static_local_has_its_function_as_its_scope() {
    let symbol = decode("_ZZN2ns6kernelIJiLin3EEEEvvE6marker", GCC).unwrap();
    let Node::Name { scope: Some(scope), id: Id::Identifier("marker"), .. } = symbol[symbol.root] else { panic!() };
    let Node::Function { name, .. } = symbol[scope] else { panic!() };
    let Node::Specialization(_, arguments) = &symbol[name] else { panic!() };
    let Node::Pack(elements) = &symbol[arguments[0]] else { panic!() };
    assert!(matches!(symbol[elements[1]], Node::Literal { value: "n3", .. }));
}

fn a_damaged_symbol_is_an_error() {
    for text in ["", "_Z", "_Z9short", "_Z1fS_", "_Z1fIXé", "_ZN1a", "_Z1fILi", "_Z99999999999999999999f"] {
        assert!(decode(text, GCC).is_err(), "{text}");
    }
}
