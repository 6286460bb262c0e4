//! The host side of a CUDA file: rewrite, launch stubs and registration.
