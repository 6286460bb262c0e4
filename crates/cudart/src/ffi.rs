//! Types of the C interface. A program's pointers are trusted, as the real runtime trusts them, unless they are null.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Error, Status};

/// Where a call puts a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NOWHERE: Out<T> = Out(std::ptr::null_mut());

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) -> Status {
        if self.0.is_null() {
            return Err(Error::InvalidValue);
        }
        // SAFETY: see the module's comment.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    pub fn set_if_wanted(&self, value: T) {
        self.set(value).unwrap_or(());
    }

    /// Sets the elements of an array.
    pub fn set_all(&self, values: impl IntoIterator<Item = T>) -> Status {
        values.into_iter().enumerate().try_for_each(|(index, value)| Out(self.0.wrapping_add(index)).set(value))
    }
}

/// An argument passed by address.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn get(self) -> Status<T> {
        self.nth(0)
    }

    pub fn nth(self, index: usize) -> Status<T> {
        // SAFETY: see the module's comment.
        if self.0.is_null() { Err(Error::InvalidValue) } else { Ok(unsafe { self.0.add(index).read_unaligned() }) }
    }

    /// For an argument that is also a result.
    pub fn as_out(self) -> Out<T> {
        Out(self.0.cast_mut())
    }

    pub fn at(address: u64) -> In<T> {
        In(address as *const T)
    }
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

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Objects that the program knows by a number. No number is used twice, so a stale handle is noticed.
pub struct Handles<T>(Mutex<FxHashMap<u64, T>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Handles(Mutex::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    pub fn add(&self, value: T) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0x1000);
        let handle = NEXT.fetch_add(16, Ordering::Relaxed);
        self.insert(handle, value);
        handle
    }

    pub fn insert(&self, handle: u64, value: T) {
        lock(&self.0).insert(handle, value);
    }

    pub fn with<R>(&self, handle: u64, use_it: impl FnOnce(&mut T) -> R) -> Status<R> {
        lock(&self.0).get_mut(&handle).map(use_it).ok_or(Error::InvalidResourceHandle)
    }

    pub fn get(&self, handle: u64) -> Status<T>
    where
        T: Clone,
    {
        self.with(handle, |value| value.clone())
    }

    pub fn remove(&self, handle: u64) -> Status<T> {
        lock(&self.0).remove(&handle).ok_or(Error::InvalidResourceHandle)
    }

    pub fn entries(&self) -> Vec<(u64, T)>
    where
        T: Clone,
    {
        lock(&self.0).iter().map(|(&handle, value)| (handle, value.clone())).collect()
    }

    pub fn for_each(&self, visit: impl FnMut(&mut T)) {
        lock(&self.0).values_mut().for_each(visit);
    }
}
