//! Series between real processes.

mod commands;
mod disputes;
mod honest;
mod peer;
