//! What the machine gives: files, the clock, randomness, HTTP, tasks, and strategy programs. `waits` has every fixed
//! wait.

#[cfg(feature = "app")]
pub mod chooser;
pub mod clock;
#[cfg(feature = "app")]
pub mod files;
#[cfg(feature = "app")]
pub mod http;
pub mod randomness;
pub mod tasks;
pub mod waits;

/// No value here is left half-changed by a panic, so a poisoned lock is as good as any.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
