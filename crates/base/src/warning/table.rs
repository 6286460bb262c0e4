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
    Row { number: Some((number, tag)), tier: Tier::Default, peer: Peer::Nvcc, sees_macros: true }
}

/// nvcc passes it on from the preprocessor or from ptxas.
const UNNUMBERED: Row = Row { number: None, tier: Tier::Default, peer: Peer::Nvcc, sees_macros: true };

const fn clang(tier: Tier) -> Row {
    Row { number: None, tier, peer: Peer::Clang, sees_macros: false }
}

const fn own(tier: Tier) -> Row {
    Row { number: None, tier, peer: Peer::None, sees_macros: true }
}

impl Row {
    const fn even_in_macros(self) -> Row {
        Row { sees_macros: true, ..self }
    }

    /// nvcc gives it when it is asked to.
    const fn remark(self, number: u32, tag: &'static str) -> Row {
        Row { number: Some((number, tag)), ..self }
    }
}

use Tier::{All, Default, Extra, OnRequest};

warnings! {
    true => {
        "unused-variable unused", "A local variable, or a constant or device variable that only the source file can name, is never used" {
            UnusedVariable = nvcc(177, "declared_but_not_referenced"),
            OtherUnusedVariable = clang(Default).even_in_macros(),
        }
        "unused-but-set-variable unused", "A local variable, or a device variable that only the source file can name, is only assigned to or stepped" {
            UnreadVariable = nvcc(550, "set_but_not_used"),
            OtherUnreadVariable = clang(Default),
        }
        "unused-but-set-parameter", "A parameter is only assigned to" {
            UnreadParameter = nvcc(550, "set_but_not_used"),
        }
        "unused-parameter", "A parameter is never used" {
            UnusedParameter = clang(Extra).remark(826, "unreferenced_function_param"),
        }
        "unused-label unused", "No `goto` names a label" {
            UnusedLabel = nvcc(177, "declared_but_not_referenced"),
        }
        "unused-local-typedefs unused-local-typedef unused", "A type's name in a block is never used" {
            UnusedAlias = clang(All),
        }
        "unused-function unused", "A kernel or device function that only the source file can name is never used" {
            UnusedFunction = nvcc(177, "declared_but_not_referenced"),
        }
        "unused-value unused unused-comparison unevaluated-expression", "A statement computes a value and drops it" {
            NoEffect = nvcc(174, "expr_has_no_effect"),
            UnusedValue = clang(Default),
            UnevaluatedEffect = clang(Default),
        }
        "unused-result", "A `nodiscard` result is dropped" {
            DiscardedResult = nvcc(2809, "nodiscard_routine"),
            DiscardedObject = nvcc(2810, "nodiscard_return_type"),
            DiscardedResultWithReason = nvcc(3000, "nodiscard_routine_with_reason"),
            DiscardedObjectWithReason = nvcc(3001, "nodiscard_return_type_with_reason"),
            UnusedResult = nvcc(1650, "call_result_should_be_used"),
            DiscardedConstruction = nvcc(3002, ""),
        }
        "uninitialized uninitialized-const-reference static-self-init", "A variable or a member is read before anything can have set it" {
            UsedBeforeSet = nvcc(549, "used_before_set"),
            SurelyUnset = clang(Default).even_in_macros(),
        }
        "return-type", "A function with a result ends or returns without one" {
            MissingReturn = nvcc(940, "implicit_return_from_non_void_function"),
            ReturnWithoutValue = nvcc(117, "no_value_returned_in_non_void_function"),
        }
        "format", "The arguments of `printf` do not fit its format" {
            ArgumentMismatch = nvcc(181, "printf_arg_mismatch"),
            MissingArgument = nvcc(224, "too_few_printf_args"),
            InvalidConversion = nvcc(226, "bad_printf_format_string"),
            UnfinishedConversion = clang(Default),
            OtherIntegerType = clang(All),
            IgnoredFormatPart = clang(Default),
        }
        "format-extra-args", "`printf` has more arguments than conversions" {
            ExtraArgument = nvcc(225, "too_many_printf_args"),
        }
        "format-security", "`printf` has only a format, which is no literal" {
            VariableFormat = clang(Default),
        }
        "narrowing c++11-narrowing", "A value that is no constant narrows in braces" {
            Narrowing = nvcc(2361, ""),
        }
        "overflow constant-conversion integer-overflow literal-range bitfield-constant-conversion single-bit-bitfield-constant-conversion",
        "A constant does not fit in its type or its bit-field" {
            Truncation = nvcc(69, "integer_truncated"),
            FloatOutOfRange = nvcc(173, "float_to_integer_conversion"),
            IntegerOverflow = nvcc(61, ""),
            LiteralRange = clang(Default),
            FloatUnderflow = nvcc(221, "float_to_float_conversion"),
            CharacterOutOfRange = nvcc(27, "bad_character_value"),
            BitFieldTruncation = clang(Default).even_in_macros(),
        }
        "sign-conversion", "The conversion of a decimal constant changes its sign" {
            ChangedSign = nvcc(68, "integer_sign_change"),
        }
        "float-conversion literal-conversion implicit-const-int-float-conversion",
        "A literal changes its value between a floating type and an integer type" {
            LostFraction = clang(Default),
            RoundedInteger = clang(Default),
            RoundedMacro = clang(All),
        }
        "double-promotion", "A `float` is converted to `double` for arithmetic, which most GPUs do slowly" {
            DoublePromotion = clang(OnRequest),
        }
        "int-to-pointer-cast", "An integer that is smaller than a pointer is cast to one" {
            ShortIntegerToPointer = clang(Default),
        }
        "conversion-null null-conversion null-arithmetic", "`NULL` is used as a number" {
            NullAsNumber = clang(Default),
        }
        "write-strings writable-strings", "A string literal is converted to `char*`" {
            WritableString = nvcc(2464, ""),
        }
        "multichar", "A character literal has several characters" {
            SeveralCharacters = nvcc(1422, "multi_char_literal"),
        }
        "shift-count-overflow", "A shift count is at least the width of the type" {
            LargeShift = nvcc(63, "shift_count_too_large"),
        }
        "shift-count-negative", "A shift count is negative" {
            NegativeShift = nvcc(62, "negative_shift_count"),
        }
        "shift-negative-value", "A negative constant is shifted to the left" {
            ShiftOfNegative = clang(Default),
        }
        "shift-overflow", "A shift of a signed constant loses bits" {
            ShiftOverflow = clang(Default),
        }
        "div-by-zero division-by-zero", "A value is divided by a constant zero" {
            DivisionByZero = nvcc(39, "divide_by_zero"),
            RemainderByZero = nvcc(179, "mod_by_zero"),
        }
        "array-bounds", "A constant index, offset or size leads outside its array" {
            IndexOutOfBounds = clang(Default).even_in_macros().remark(175, "subscript_out_of_range"),
            PointerOutsideArray = nvcc(170, "pointer_outside_base_object"),
            OverflowingCopy = own(Default),
        }
        "char-subscripts", "An index is a plain `char`" {
            CharSubscript = clang(All),
        }
        "null-dereference", "A null pointer constant is read or written through" {
            NullDereference = clang(Default),
        }
        "nonnull", "A null pointer constant is passed for a `nonnull` parameter" {
            NullArgument = nvcc(1622, "call_with_null_argument"),
        }
        "pointer-arith null-pointer-arithmetic null-pointer-subtraction", "A number is added to a `void*`, or a null pointer is computed with" {
            VoidArithmetic = nvcc(1143, "nonobject_pointer_arithmetic"),
            NullArithmetic = clang(Extra),
        }
        "address-of-packed-member", "A pointer to a member of a packed class is misaligned, which a GPU faults on" {
            PackedAddress = clang(Default).even_in_macros(),
        }
        "free-nonheap-object", "The address of a variable is freed or deleted" {
            FreedVariable = clang(Default),
        }
        "invalid-offsetof", "`offsetof` is applied to a class that has no standard layout" {
            InvalidOffsetof = nvcc(1427, "offset_in_non_POD_nonstandard"),
        }
        "cast-function-type cast-function-type-mismatch", "A pointer to a function is cast to one with another result or other parameters" {
            FunctionCast = clang(Extra),
        }
        "parentheses shift-op-parentheses logical-op-parentheses bitwise-op-parentheses logical-not-parentheses parentheses-equality bitwise-conditional-parentheses",
        "`=` stands for `==` or the reverse, or operators group otherwise than they seem to" {
            AssignedConstantAsCondition = nvcc(187, "assign_where_compare_meant"),
            AssignmentAsCondition = clang(Default),
            Precedence = clang(Default),
            MixedOperators = clang(All),
            ReversedAssignment = clang(Default),
            ParenthesisedEquality = clang(All),
        }
        "type-limits tautological-constant-out-of-range-compare", "The range of a type decides a comparison" {
            UnsignedAgainstZero = nvcc(186, "unsigned_compare_with_zero"),
            UnsignedAgainstNegative = nvcc(514, "unsigned_compare_with_negative"),
            ComparisonOutOfRange = clang(Default),
        }
        "tautological-compare tautological-overlap-compare tautological-bitwise-compare tautological-negation-compare",
        "A condition has the same result for all values, as when an integer is compared with itself" {
            SelfComparison = clang(Default),
            OverlappingComparisons = clang(Default),
            DecidedByBits = clang(Default),
        }
        "sign-compare", "A signed value is compared with an unsigned one" {
            SignCompare = clang(Extra).remark(1873, ""),
        }
        "enum-compare enum-compare-switch", "Values of two enumerations are compared, also by a switch" {
            DifferentEnumerations = clang(Default).remark(2551, ""),
            CaseOfOtherEnumeration = clang(Default),
        }
        "address pointer-bool-conversion string-compare array-compare tautological-pointer-compare",
        "An address that is never null is tested, or those of arrays or string literals are compared" {
            AddressAsCondition = clang(Default),
            ComparedWithString = clang(Default),
            ComparedArrays = clang(Default),
        }
        "bool-operation bitwise-instead-of-logical", "`~` is applied to a `bool`, or `&` or `|` to two that make calls" {
            ComplementOfBool = clang(Default),
            BitwiseOnCalls = clang(All),
        }
        "int-in-bool-context", "A shift to the left is a condition" {
            ShiftAsCondition = clang(Default),
        }
        "sequence-point unsequenced", "A variable is changed and used in one operation, in no defined order" {
            Unsequenced = clang(Default),
        }
        "sizeof-array-argument sizeof-array-decay", "`sizeof` measures a pointer that looks like an array" {
            SizeOfArrayParameter = clang(Default),
            SizeOfArraySum = clang(Default),
        }
        "sizeof-pointer-div sizeof-array-div", "A quotient of sizes is no count of elements" {
            SizeOfPointerAsCount = clang(Default),
            SizeOfOtherElement = clang(Default),
        }
        "sizeof-pointer-memaccess", "`memset` or `memcpy` gets the size of its pointer" {
            SizeOfPointerAsLength = clang(Default),
        }
        "switch", "A switch over an enumeration has neither all enumerators nor a default, or a case that is none" {
            UnhandledEnumerator = clang(Default),
        }
        "switch-bool", "A switch is over a `bool`" {
            SwitchOnBool = clang(Default),
        }
        "empty-body empty-init-stmt", "A stray `;` is the body of an `if` or a loop, or stands before a condition" {
            EmptyInitStatement = clang(Extra),
            EmptyIf = clang(Default).remark(1813, ""),
            EmptyLoop = clang(Default),
        }
        "misleading-indentation", "A statement is indented as if an `if` or a loop held it" {
            MisleadingIndentation = clang(Default),
        }
        "comment", "A comment in a device function holds `/*`, or a backslash makes it swallow the next line" {
            OddComment = clang(All),
        }
        "dangling-else", "An `else` follows two `if`s without braces" {
            DanglingElse = clang(All),
        }
        "unreachable-code", "A statement follows a jump" {
            UnreachableLoop = nvcc(128, ""),
            UnreachableStatement = clang(OnRequest).remark(111, "code_is_unreachable"),
        }
        "reorder reorder-ctor", "Member initialisers are written out of order" {
            Reordered = clang(All).remark(1719, "out_of_order_ctor_init"),
        }
        "pessimizing-move", "`std::move` keeps a returned local or a temporary from being made in place" {
            PessimizingMove = clang(All),
        }
        "redundant-move", "A returned parameter would be moved without `std::move` too" {
            RedundantMove = clang(Extra),
        }
        "range-loop-construct", "The variable of a range-based `for` copies each element without need, or refers to a converted copy" {
            CopiedElement = clang(All),
        }
        "deprecated-copy deprecated-copy-with-user-provided-copy", "An implicit copy constructor or assignment is used, and the class defines the other itself" {
            HalfDefinedCopy = clang(Extra),
        }
        "mismatched-tags", "A class with device code is declared with both `struct` and `class`" {
            MismatchedTags = clang(All),
        }
        "class-conversion", "A conversion function gives its own class, so it is never called" {
            ConversionToSelf = nvcc(554, "conversion_function_not_usable"),
        }
        "missing-braces", "An aggregate within another is initialised without braces of its own" {
            MissingBraces = clang(All),
        }
        "missing-field-initializers missing-designated-field-initializers", "Braces give values to only some members of an aggregate" {
            MissingMember = clang(Extra),
        }
        "overloaded-virtual", "A member function hides a virtual one that it does not override" {
            HiddenVirtual = nvcc(997, "virtual_function_decl_hidden"),
            PartialOverride = nvcc(611, "partial_override"),
        }
        "delete-non-virtual-dtor", "An object of a polymorphic class is deleted without a virtual destructor" {
            DeleteWithoutVirtual = clang(Default),
        }
        "delete-incomplete", "A `void*` is deleted" {
            DeleteOfVoid = nvcc(852, ""),
        }
        "deprecated-declarations", "Something deprecated is used" {
            Deprecated = nvcc(1215, "deprecated_entity"),
            DeprecatedWithReason = nvcc(1444, "deprecated_entity_with_custom_message"),
            DeprecatedType = clang(Default).even_in_macros(),
        }
        "unknown-pragmas", "A pragma in a device function is unknown, or `unroll` has no loop or no positive count" {
            UnrecognizedPragma = nvcc(20199, ""),
            MisspeltPragma = clang(Default),
            UnrollWithoutLoop = nvcc(20058, ""),
            UnrollCount = nvcc(20168, ""),
            UnknownPragma = clang(All),
        }
        "ignored-qualifiers duplicate-decl-specifier", "A qualifier is repeated, or stands on a result or a cast that is no object" {
            QualifiedCast = nvcc(191, "cast_to_qualified_type"),
            RepeatedQualifier = nvcc(83, "dupl_type_qualifier"),
            QualifiedResult = nvcc(815, "useless_type_qualifier_on_return_type"),
        }
        "attributes ignored-attributes unknown-attributes",
        "An attribute is misspelt or has no effect, as a memory space on a parameter, a side on a defaulted function or `inline` on a kernel" {
            UnknownAttribute = clang(Default).even_in_macros(),
            NothingToDiscard = nvcc(2811, "nodiscard_doesnt_apply"),
            IgnoredSpace = nvcc(1835, ""),
            SidesOfDefaulted = nvcc(20012, "esa_on_defaulted_function_ignored"),
            InlineKernel = nvcc(20050, ""),
        }
        "endif-labels extra-tokens", "A directive has text after its operand" {
            ExtraTokens = UNNUMBERED,
        }
        "cpp #warnings", "`#warning` or `#pragma GCC warning`" {
            Directive = UNNUMBERED,
        }
    }
    false => {
        "sometimes-unset sometimes-uninitialized maybe-uninitialized",
        "A variable is read straight after an `if` or a switch that sets it only in some arms" {
            SometimesUnset = clang(Default),
        }
        "unused-member unused-private-field unused", "A private data member is never used" {
            UnusedMember = clang(All),
        }
        "unused-capture unused-lambda-capture unused", "A lambda never uses what it captures by name" {
            UnusedCapture = clang(All),
        }
        "skipped-initializer", "A `case` label lies past the initialisation of a variable that is in scope there" {
            SkippedInitializer = nvcc(546, "branch_past_initialization"),
        }
        "noreturn-returns invalid-noreturn", "A `noreturn` function can return" {
            NoreturnReturns = nvcc(1305, "noreturn_function_does_return"),
        }
        "returned-local return-local-addr return-stack-address dangling-field dangling",
        "A function returns the address of its own local or temporary, or a variable keeps one that has ended" {
            DanglingLocal = clang(Default),
            ReturnedPointerToLocal = nvcc(1056, "returning_ptr_to_local_variable"),
            ReturnedReferenceToLocal = nvcc(836, "returning_ref_to_local_variable"),
            ReturnedTemporary = nvcc(430, ""),
            ReturnedPartOfLocal = clang(Default).even_in_macros(),
            DanglingMember = clang(Default),
        }
        "endless-recursion infinite-recursion", "A function always calls itself" {
            EndlessRecursion = clang(Default),
        }
        "unchanged-loop-condition for-loop-analysis", "A loop changes none of the variables of its condition, or steps its counter twice" {
            UnchangedLoopCondition = clang(Default),
            SteppedTwice = clang(Default),
        }
        "self-assignment self-assign self-move", "An object is assigned or moved to itself" {
            SelfAssignment = clang(All),
            SelfMove = clang(Default),
        }
        "number-as-truth constant-logical-operand", "`&&` or `||` stands for `&` or `|`" {
            ConstantLogicalOperand = clang(Default),
        }
        "unknown-escape unknown-escape-sequence", "A backslash in a literal starts no escape sequence" {
            UnknownEscape = nvcc(192, "unrecognized_char_escape"),
        }
        "string-plus-number string-plus-int string-plus-char", "A number is added to a string literal, or a character to a string" {
            StringPlusInteger = clang(Default),
        }
        "missing-comma string-concatenation", "One element of an array of strings is two literals" {
            MissingComma = clang(Extra),
        }
        "braced-number braced-scalar-init", "A number or a pointer within an aggregate has braces of its own" {
            BracedScalar = nvcc(991, "nonstd_extra_braces"),
        }
        "small-allocation alloc-size", "`malloc` is asked for less than one object of the type that its result is cast to" {
            SmallAllocation = clang(Default),
        }
        "xor-as-power xor-used-as-pow", "`2 ^ N` or `10 ^ N` stands for a power" {
            XorAsPower = clang(Default),
        }
        "pointer-truncation pointer-to-int-cast", "A pointer is cast to a smaller integer" {
            PointerToShortInteger = nvcc(767, "pointer_conversion_loses_bits"),
        }
        "empty-declaration vexing-parse", "A declaration in a block declares nothing, or a function where an object is meant" {
            EmptyDeclaration = nvcc(64, "useless_decl"),
            VexingParse = clang(Default),
        }
        "odd-bit-field bitfield-width", "A bit-field is signed and has one bit, is wider than its type, or is too narrow for its enumeration" {
            NarrowEnumField = nvcc(229, "enum_bit_field_too_small"),
            SignedBit = nvcc(108, "signed_one_bit_field"),
            WideBitField = nvcc(959, ""),
        }
        "missing-override inconsistent-missing-override", "Only some overriders of a class say `override`" {
            MissingOverride = clang(Default),
        }
        "pure-virtual-call call-to-pure-virtual-from-ctor-dtor", "A constructor or a destructor calls a pure virtual function" {
            PureVirtualCall = nvcc(662, "call_of_pure_virtual"),
        }
        "wrong-delete mismatched-new-delete", "`delete` frees what `new[]` has made, or the reverse" {
            MismatchedDelete = clang(Default),
        }
        "transposed-memset memset-transposed-args", "`memset` gets the size in place of the value" {
            TransposedFill = clang(Default),
        }
        "redefined-macro macro-redefined", "A macro is defined again, differently" {
            RedefinedMacro = UNNUMBERED,
        }
        "unknown-diagnostic", "A pragma makes an error of a diagnostic of nvcc's that warpcc never gives" {
            UnknownDiagnostic = own(Default),
        }
        "divergent-barrier",
        "Only threads that meet a condition on `threadIdx` reach a barrier; with `-Wall`, also after a return or in a loop" {
            DivergentBarrier = own(Default),
            BarrierAfterReturn = own(All),
            BarrierInUnevenLoop = own(All),
        }
        "warp-mask", "The constant mask of a warp operation is not the set of lanes that run it" {
            WarpMask = own(Default),
        }
        "shared-constructor", "The constructor or destructor of a `__shared__` variable has work to do, and does not run" {
            SkippedSharedConstructor = nvcc(20054, ""),
            SkippedSharedInitializer = own(Default),
        }
        "cross-execution-space-call", "A `__host__ __device__` function that no kernel reaches calls a host function" {
            CrossSpaceCall = nvcc(20011, ""),
        }
        "redeclared-sides", "A function for one side is declared again for both" {
            HostRedeclaredForBoth = nvcc(20040, ""),
            DeviceRedeclaredForBoth = nvcc(20036, ""),
        }
        "device-variable-on-host", "Host code reads, writes or copies a `__device__`, `__constant__` or `__shared__` variable" {
            HostReadsDeviceVariable = nvcc(20091, ""),
            HostWritesDeviceVariable = nvcc(20092, ""),
            HostTakesSharedAddress = nvcc(20093, ""),
            HostMayUseDeviceVariable = own(Default),
        }
        "host-memory-in-kernel", "A kernel is passed an address in host memory, or a container of the host" {
            HostAddressAsArgument = own(Default),
            ContainerAsParameter = own(Default),
        }
        "local-memory", "An array or an object stays in local memory after optimisation, and why. Only a flag turns it on" {
            LocalMemory = own(OnRequest),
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
            LambdaNamesThis = own(Default),
        }
        "default-stream-launch", "A launch from the host names no stream" {
            DefaultStreamLaunch = own(OnRequest).remark(20198, ""),
        }
        "missing-launch-bounds", "A kernel has no `__launch_bounds__`" {
            MissingLaunchBounds = own(OnRequest).remark(20238, ""),
        }
    }
}
