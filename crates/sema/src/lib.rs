//! On-demand C++ analysis.
