//! countalloc for Rust: copy this file into a crate and declare `mod countalloc;`.
//!
//! It counts what reaches malloc, as Rust's default allocator does. Every call is harmless when
//! libcountalloc.so is not preloaded, and none allocates.
#![allow(dead_code)]

use std::marker::PhantomData;
use std::mem::size_of;
use std::os::raw::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::Once;

/// A window's totals: `struct countalloc_stats`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub ops: u64,
    pub allocs: u64,
    pub bytes: u64,
    pub frees: u64,
    pub reallocs: u64,
    pub failed: u64,
    pub net_bytes: i64,
    /// `u64::MAX` where it spans threads, unless COUNTALLOC_PEAK=1.
    pub peak_bytes: u64,
}

type Begin = unsafe extern "C" fn(*const c_char) -> *const c_char;
type Step = unsafe extern "C" fn(*mut c_void);

/// `struct countalloc_api`.
#[repr(C)]
struct Api {
    size: usize,
    active: extern "C" fn() -> c_int,
    begin: Begin,
    begin_process: Begin,
    end: unsafe extern "C" fn(*const c_char, u64),
    pause: extern "C" fn(),
    resume: extern "C" fn(),
    flush: extern "C" fn(),
    read: unsafe extern "C" fn(*const c_char, *mut Stats, usize) -> c_int,
    probe: unsafe extern "C" fn(
        *const c_char,
        Step,
        *mut c_void,
        *const c_void,
        usize,
        *mut Stats,
        usize,
    ) -> c_int,
}

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}

fn api() -> Option<&'static Api> {
    static LOOKUP: Once = Once::new();
    static FOUND: AtomicPtr<Api> = AtomicPtr::new(null_mut());
    // SAFETY: the symbol is a constant table in a library that is never unloaded, and it only grows.
    unsafe {
        LOOKUP.call_once(|| {
            let table = dlsym(null_mut(), b"countalloc_api_v1\0".as_ptr().cast());
            FOUND.store(table.cast(), Ordering::Relaxed)
        });
        FOUND.load(Ordering::Relaxed).as_ref()
    }
}

/// A C string on the stack, because a CString would be counted in the enclosing window.
fn terminated(name: &str) -> [u8; 1024] {
    let mut buffer = [0; 1024];
    assert!(
        name.len() < buffer.len() && !name.contains('\0'),
        "a window's name must be short and hold no NUL"
    );
    buffer[..name.len()].copy_from_slice(name.as_bytes());
    buffer
}

/// Whether the shim is loaded and sees this program's malloc.
pub fn active() -> bool {
    api().map_or(false, |api| (api.active)() != 0)
}

/// A window that is open until this is dropped. It is not `Send`: a thread ends its own windows.
#[must_use = "the window closes at once unless this is bound, as in `let _window = ...`"]
pub struct Scope {
    name: *const c_char, // the library's copy
    ops: u64,
}

fn open(name: &str, ops: u64, begin: Option<Begin>) -> Scope {
    let name = terminated(name);
    // SAFETY: the name is terminated, and the library copies it.
    let name = begin.map_or(std::ptr::null(), |begin| unsafe {
        begin(name.as_ptr().cast())
    });
    Scope { name, ops }
}

/// Counts the calling thread while it does `ops` units of work.
pub fn scope(name: &str, ops: u64) -> Scope {
    open(name, ops, api().map(|api| api.begin))
}

/// Counts every thread.
pub fn process_scope(name: &str, ops: u64) -> Scope {
    open(name, ops, api().map(|api| api.begin_process))
}

impl Drop for Scope {
    fn drop(&mut self) {
        if let (Some(api), false) = (api(), self.name.is_null()) {
            // SAFETY: the library's copy of a name lives as long as the process.
            unsafe { (api.end)(self.name, self.ops) }
        }
    }
}

/// Keeps this thread's events out of named windows until it is dropped.
#[must_use = "counting resumes at once unless this is bound, as in `let _pause = ...`"]
pub struct Pause(PhantomData<*const ()>);

pub fn pause() -> Pause {
    if let Some(api) = api() {
        (api.pause)()
    }
    Pause(PhantomData)
}

impl Drop for Pause {
    fn drop(&mut self) {
        if let Some(api) = api() {
            (api.resume)()
        }
    }
}

/// Writes the windows closed so far to the dump.
pub fn flush() {
    if let Some(api) = api() {
        (api.flush)()
    }
}

/// A window's totals so far, or `None` if nothing sound was measured.
pub fn read(name: &str) -> Option<Stats> {
    let mut stats = Stats::default();
    // SAFETY: the name is terminated, and the library is told the size of `stats`.
    let result = unsafe {
        (api()?.read)(
            terminated(name).as_ptr().cast(),
            &mut stats,
            size_of::<Stats>(),
        )
    };
    (result == 0).then_some(stats)
}

/// The steady-state cost of `step`, or `None` if nothing sound was measured. A panic in `step` aborts.
pub fn probe<F: FnMut()>(name: &str, mut step: F) -> Option<Stats> {
    unsafe extern "C" fn call<F: FnMut()>(step: *mut c_void) {
        unsafe { (*step.cast::<F>())() }
    }
    let (name, mut stats) = (terminated(name), Stats::default());
    let step: *mut F = &mut step;
    // SAFETY: `step` outlives the call, and null options mean the defaults.
    let result = unsafe {
        (api()?.probe)(
            name.as_ptr().cast(),
            call::<F>,
            step.cast(),
            null_mut(),
            0,
            &mut stats,
            size_of::<Stats>(),
        )
    };
    (result == 0).then_some(stats)
}
