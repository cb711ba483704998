//! The network between one guest and the host. It can be cut, it loses what a dead process had sent, and either side's
//! messages can be tampered with.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc::error::TryRecvError;
use tokio::time::{Instant, sleep};

use crate::net::{Conversation, Exchange};
use crate::rules::invitation::Message;
use crate::rules::machine::{FromPeer, Hangup, ToPeer, Visitor};
use crate::system::lock;

pub const HOST: usize = 0;
pub const GUEST: usize = 1;
const LATENCY: Duration = Duration::from_millis(100);
/// After this long with no sign of life, a connection counts as broken.
const IDLE: Duration = Duration::from_secs(5);

/// The running host's exchange, and who they are.
pub type Door = Arc<Mutex<Option<(Exchange, Visitor)>>>;
/// Takes a message from one side, and gives what the other receives.
pub type Tamper = Box<dyn FnMut(usize, Message) -> Vec<Message> + Send>;

#[derive(Clone)]
pub struct Wire(Arc<Mutex<State>>);

struct State {
    cut_until: Instant,
    tamper: Tamper,
    /// All that each side has really sent, in order.
    sent: Vec<(usize, Message)>,
}

enum Call {
    Unanswered,
    Broken,
    Ended,
}

impl Wire {
    pub fn new(tamper: Tamper) -> Self {
        Self(Arc::new(Mutex::new(State { cut_until: Instant::now(), tamper, sent: Vec::new() })))
    }

    pub fn cut(&self, length: Duration) {
        let until = &mut lock(&self.0).cut_until;
        *until = (Instant::now() + length).max(*until);
    }

    pub fn sent(&self) -> Vec<(usize, Message)> {
        lock(&self.0).sent.clone()
    }

    fn is_cut(&self) -> bool {
        Instant::now() < lock(&self.0).cut_until
    }

    /// Does what a guest's real dialler does.
    pub async fn dial(self, door: Door, guest: Visitor, own: Exchange) {
        let started = Instant::now();
        let mut has_connected = false;
        loop {
            sleep(LATENCY * 3).await;
            if !has_connected && started.elapsed() > Duration::from_secs(300) {
                return own.fail(crate::Error::failed("nobody answers")).await;
            }
            let Some((exchange, host)) = lock(&door).clone().filter(|_| !self.is_cut()) else { continue };
            // This outlives the guest's process, so that the host finds out that the guest has gone.
            let talking = tokio::spawn(self.clone().converse(exchange, [host, guest.clone()], own.clone()));
            match talking.await.unwrap() {
                Call::Unanswered => {}
                Call::Broken => has_connected = true,
                Call::Ended => return,
            }
        }
    }

    async fn converse(self, hosts: Exchange, [host, guest]: [Visitor; 2], guests: Exchange) -> Call {
        let mut at_host = hosts.connect(guest).await;
        match at_host.replies.recv().await {
            None => return Call::Unanswered,
            Some(ToPeer::Refuse(reason)) => {
                guests.fail(reason.explain()).await;
                return Call::Ended;
            }
            Some(_) => {}
        }
        let mut ends = [at_host, guests.connect(host).await];
        let mut in_flight = [VecDeque::new(), VecDeque::new()];
        let mut is_up = true;
        loop {
            sleep(LATENCY).await;
            for side in [HOST, GUEST] {
                if !self.take_from(side, &mut ends[side], &mut in_flight[side]) {
                    sleep(if is_up { IDLE } else { Duration::ZERO }).await;
                    self.take_from(1 - side, &mut ends[1 - side], &mut in_flight[1 - side]);
                    ends[1 - side].tell(FromPeer::Down).await;
                    return Call::Broken;
                }
            }
            if is_up == self.is_cut() {
                is_up = !is_up;
                for end in &ends {
                    end.tell(if is_up { FromPeer::Up } else { FromPeer::Down }).await;
                }
            }
            for side in [HOST, GUEST].into_iter().filter(|_| is_up) {
                while let Some(news) = in_flight[side].pop_front() {
                    let is_last = matches!(news, FromPeer::Ended(_));
                    ends[1 - side].tell(news).await;
                    if is_last {
                        return Call::Ended;
                    }
                }
            }
        }
    }

    /// Gives false once that side has gone with no goodbye.
    fn take_from(&self, side: usize, end: &mut Conversation, in_flight: &mut VecDeque<FromPeer>) -> bool {
        loop {
            match end.replies.try_recv() {
                Ok(ToPeer::Message(message)) => {
                    let mut state = lock(&self.0);
                    state.sent.push((side, message.clone()));
                    // JSON is what really travels.
                    let message = serde_json::from_value(serde_json::json!(message)).unwrap();
                    in_flight.extend((state.tamper)(side, message).into_iter().map(FromPeer::Message));
                }
                Ok(ToPeer::Goodbye) => in_flight.push_back(FromPeer::Ended(Hangup::Left)),
                Ok(ToPeer::Replace) if side == HOST => in_flight.push_back(FromPeer::Ended(Hangup::Replaced)),
                Ok(ToPeer::Admit) => {}
                Err(TryRecvError::Empty) => return true,
                Ok(_) | Err(TryRecvError::Disconnected) => return false,
            }
        }
    }
}
