//! C++ as data: types, declarations, typed trees and mangling.
