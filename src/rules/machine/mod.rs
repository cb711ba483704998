//! What the two state machines share: a player's `sitting`, and a knock-out's `organiser`.
//!
//! A machine does no I/O. It is given an input and the time, and answers with what to save, and what to send after that.

mod clock;
mod peers;
mod saves;

pub use self::clock::{Clock, TICK};
pub use self::peers::{FromPeer, Hangup, PeerId, ToPeer, Visitor};
pub use self::saves::{Save, Saved};
