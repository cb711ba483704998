//! A library for `LD_PRELOAD` that makes the folder `$SMALL_DISK` fill up as a disk of 4 MiB would. Mounting a real one needs
//! rights that some machines, such as GitHub's runners, do not give.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs;
use std::path::{Path, PathBuf};

const BLOCK: u64 = 4096;
const CAPACITY: u64 = 4 << 20;
const ENOSPC: c_int = 28;
const RTLD_NEXT: isize = -1;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> *const c_void;
    fn __errno_location() -> *mut c_int;
}

fn bytes_under(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_under(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len().next_multiple_of(BLOCK)),
    }
}

/// How many bytes can be written at `offset`, or with `None` at the file's end. It gives `None` for a file elsewhere.
fn room(descriptor: c_int, offset: Option<u64>) -> Option<u64> {
    let link = PathBuf::from(format!("/proc/self/fd/{descriptor}"));
    let disk = PathBuf::from(std::env::var_os("SMALL_DISK")?);
    let path = fs::read_link(&link).ok().filter(|path| path.starts_with(&disk))?;
    let length = fs::metadata(&link).ok()?.len();
    let held = length.next_multiple_of(BLOCK);
    // A temporary file has no name, but takes space too.
    let used = bytes_under(&disk) + if path.exists() { 0 } else { held };
    Some((held + CAPACITY.saturating_sub(used)).saturating_sub(offset.unwrap_or(length)))
}

/// Calls libc's own function with as many bytes as fit. `write` ignores the fourth argument.
unsafe fn pass_on(name: &CStr, descriptor: c_int, bytes: *const c_void, count: usize, offset: Option<u64>) -> isize {
    type Write = unsafe extern "C" fn(c_int, *const c_void, usize, u64) -> isize;
    let fitting = room(descriptor, offset).map_or(count, |room| count.min(room as usize));
    // SAFETY: both functions have this shape, and the caller vouches for `count` bytes.
    unsafe {
        if fitting == 0 && count > 0 {
            *__errno_location() = ENOSPC;
            return -1;
        }
        let real = std::mem::transmute::<*const c_void, Write>(dlsym(RTLD_NEXT, name.as_ptr()));
        real(descriptor, bytes, fitting, offset.unwrap_or(0))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, count: usize) -> isize {
    unsafe { pass_on(c"write", descriptor, bytes, count, None) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(descriptor: c_int, bytes: *const c_void, count: usize, offset: u64) -> isize {
    unsafe { pass_on(c"pwrite64", descriptor, bytes, count, Some(offset)) }
}
