//! Gives the linker the library's C functions.

#![no_main]

use warpcc_nvrtc as _;
