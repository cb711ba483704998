//! Series between real processes.

mod commands;
mod disputes;
mod gas;
mod honest;
mod messages;
mod peer;
