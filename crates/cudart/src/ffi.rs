//! Types of the C interface. A program's pointers are trusted, as the real runtime trusts them, unless they are null.

use std::ffi::{CStr, c_char};

use device::{Error, Status, require};

/// Where a call puts a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> Out<T> {
    pub const NOWHERE: Out<T> = Out(std::ptr::null_mut());

    pub fn at(address: u64) -> Out<T> {
        Out(address as *mut T)
    }

    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    pub fn is_wanted(self) -> bool {
        !self.0.is_null()
    }

    /// Refuses a null pointer before a call has any effect.
    pub fn fill(self, make: impl FnOnce() -> Status<T>) -> Status {
        require(self.is_wanted(), Error::InvalidValue).and_then(|()| self.set(make()?))
    }

    pub fn set(self, value: T) -> Status {
        // SAFETY: see the module's comment.
        require(self.is_wanted(), Error::InvalidValue).map(|()| unsafe { self.0.write_unaligned(value) })
    }

    pub fn set_if_wanted(self, value: T) {
        self.set(value).unwrap_or(());
    }

    /// Sets the elements of an array.
    pub fn set_all(self, values: impl IntoIterator<Item = T>) -> Status {
        values.into_iter().enumerate().try_for_each(|(index, value)| Out(self.0.wrapping_add(index)).set(value))
    }
}

impl Out<u8> {
    /// As much of a text as there is room for, with a NUL.
    pub fn set_text(self, text: &str, room: i32) -> Status {
        require(room > 0, Error::InvalidValue)?;
        self.set_all(text.bytes().take(room as usize - 1).chain([0]))
    }
}

/// An argument passed by address.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn at(address: u64) -> In<T> {
        In(address as *const T)
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }

    pub fn get(self) -> Status<T> {
        self.nth(0)
    }

    pub fn nth(self, index: usize) -> Status<T> {
        // SAFETY: see the module's comment.
        if self.0.is_null() { Err(Error::InvalidValue) } else { Ok(unsafe { self.0.add(index).read_unaligned() }) }
    }

    pub fn all(self, count: usize) -> Status<Vec<T>> {
        (0..count).map(|index| self.nth(index)).collect()
    }

    /// For an argument that is also a result.
    pub fn as_out(self) -> Out<T> {
        Out(self.0.cast_mut())
    }
}

pub fn text(start: *const c_char) -> Status<String> {
    // SAFETY: see the module's comment.
    require(!start.is_null(), Error::InvalidValue).map(|()| unsafe { CStr::from_ptr(start) }.to_string_lossy().into())
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub [u32; 3]);

/// Three sizes or three coordinates.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Extent(pub [usize; 3]);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PitchedPointer {
    pub address: u64,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}
