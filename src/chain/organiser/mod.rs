//! The driver that joins a knock-out's organiser to the connections, the journal and the chain. It decides nothing.

mod reader;

use std::pin::pin;

use futures_util::future::{Fuse, FusedFuture, FutureExt};
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};

pub use self::reader::ChainReader;
use crate::Result;
use crate::net::Switchboard;
use crate::rules::knock_out::organiser::{Input, Organiser, Outputs};
use crate::rules::machine::TICK;
use crate::store::journal::SittingStore;
use crate::system::clock;
use crate::system::waits::Wait;

pub struct OrganiserDriver<F> {
    pub machine: Organiser,
    pub store: SittingStore,
    pub switchboard: Switchboard,
    /// For a knock-out with a stake.
    pub reader: Option<ChainReader>,
    /// Whether the organiser's own network is down.
    pub is_offline: F,
}

impl<F: Fn() -> bool> OrganiserDriver<F> {
    /// Returns once the knock-out is over, or `commands` is closed. Gives whether a later process can carry it on.
    pub async fn run(self, mut commands: mpsc::UnboundedReceiver<Input>) -> Result<bool> {
        let Self { mut machine, store, mut switchboard, reader, is_offline } = self;
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut reading = pin!(Fuse::terminated());
        while !machine.is_over() || machine.awaits_returns() {
            if reading.is_terminated()
                && let Some((reader, query)) = reader.as_ref().zip(machine.chain_query())
            {
                reading.set(Box::pin(reader.read(query)).fuse());
            }
            let input = tokio::select! {
                biased;
                _ = ticks.tick() => if machine.has_broken_connections() && is_offline() { Input::Offline } else { Input::Tick },
                command = commands.recv(), if !machine.is_over() => match command {
                    Some(input) => input,
                    None => break,
                },
                view = &mut reading, if !reading.is_terminated() => Input::Chain(view.ok()),
                Ok((id, news)) = switchboard.next() => Input::Peer(id, news),
            };
            let Outputs { saves, sends } = machine.handle(input, clock::since_epoch());
            store.save(saves, Vec::new()).await?;
            for (peer, reply) in sends {
                switchboard.send(peer, reply);
            }
        }
        // Players who hear no goodbye go on dialling.
        let can_go_on = machine.has_drawn() && !machine.is_over();
        if !can_go_on {
            switchboard.say_goodbye_to_all();
            switchboard.close(Wait::Peer.duration()).await;
            store.delete();
        }
        Ok(can_go_on)
    }
}
