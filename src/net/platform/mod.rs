//! The few things that an endpoint does differently in a process and in a browser.

#[cfg(not(feature = "app"))]
mod browser;
#[cfg(feature = "app")]
mod native;
#[cfg(feature = "app")]
mod resolver;

#[cfg(not(feature = "app"))]
pub use self::browser::*;
#[cfg(feature = "app")]
pub use self::native::*;
