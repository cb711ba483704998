//! The organiser's part in one game, with or without a stake: passing valid messages on, and saying whose clock runs.

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};

use super::{KnockOut, Proof};
use crate::rules::invitation::message::Wallet;
use crate::rules::invitation::{Message, Seating};
use crate::rules::series::onlooker::{Onlooker, last_turns};
use crate::rules::series::record::SignedPlay;
use crate::rules::series::state::{AgreedOffer, SeriesStatus};
use crate::rules::series::transcript::KEPT;
use crate::rules::series::turn::{Role, Signature};
use crate::rules::sitting::MOST_JOINS;

/// A record keeps this many of a series' last turns, so that its result fits in one message.
const MOST_TURNS_RECORDED: usize = 150;

pub enum Referee {
    /// The other player's game was abandoned, so this one has only to be there.
    Alone(Role),
    Turns {
        seen: Box<Onlooker>,
        guest_has_chosen: bool,
    },
    Stake(Box<StakedPair>),
}

/// What one pair has told the referee, and what the chain has shown of it. Each array has the host first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StakedPair {
    /// The contract's table that the pair was given, and the latest block at that time.
    pub table: Option<(u32, u64)>,
    pub wallets: [Option<Address>; 2],
    /// Where the guest's connection comes from. It decides which of a host's addresses the guest would dial.
    pub guest_address: Option<std::net::SocketAddr>,
    pub offer: Option<AgreedOffer>,
    offers_named: u32,
    /// The offer's status, once the chain has shown that it is between these wallets and on the right terms.
    pub status: Option<SeriesStatus>,
    /// The offer could no longer be joined when it was taken back.
    pub has_lapsed: bool,
    /// It was taken back after the organiser's outage, which may have kept it from the guest.
    pub may_offer_again: bool,
    signatures: [Option<Signature>; 2],
    scores: [Option<[u8; 2]>; 2],
}

/// How a game stands. Its clock starts afresh whenever this changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The organiser has yet to find a table.
    Unplaced,
    /// This player owes the message of this number.
    Awaiting(Role, u32),
    /// This player has lost, if the other is there to win.
    Forfeited(Role),
    /// The contract keeps the time.
    OnChain,
    Won(Role),
}

impl Referee {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Alone(role) => Stage::Forfeited(role.other()),
            Self::Turns { seen, .. } => match seen.winner().filter(|_| seen.is_over()) {
                Some(winner) => Stage::Won(winner),
                None => Stage::Awaiting(seen.awaited(), seen.transcript().next_number()),
            },
            Self::Stake(pair) => pair.stage(),
        }
    }

    /// The proof of a game that is `Won`.
    pub fn proof(&self) -> Proof {
        match self {
            Self::Turns { seen, .. } => {
                let turns = last_turns(seen.turns(), MOST_TURNS_RECORDED);
                let concession = seen.concession().map(|(_, signed)| signed);
                Proof::Turns(SignedPlay { turns, reveal: None, concession })
            }
            Self::Stake(pair) => match (pair.offer, pair.signatures) {
                (Some(offer), [Some(host), Some(guest)]) => {
                    Proof::Chain { series: offer.id, signatures: Some([host, guest]) }
                }
                _ => Proof::Walkover,
            },
            Self::Alone(_) => Proof::Walkover,
        }
    }

    /// The host's wins first. With a stake, a player's word counts only for the throws that they have lost.
    pub fn score(&self) -> Option<[u8; 2]> {
        match self {
            Self::Alone(_) => None,
            Self::Turns { seen, .. } => Some(seen.transcript().score()),
            Self::Stake(pair) => {
                let [hosts, guests] = pair.scores;
                hosts.or(guests).map(|_| [guests.unwrap_or_default()[0], hosts.unwrap_or_default()[1]])
            }
        }
    }

    /// What a player is sent to start the game, or to go on with it. `None` until it can start.
    pub fn briefing(&self, role: Role) -> Option<(Seating, Vec<Message>)> {
        match self {
            Self::Alone(_) => None,
            Self::Turns { seen, .. } => {
                let reveal = seen.transcript().reveal().filter(|_| role == Role::Guest).map(Message::Reveal);
                Some((Seating { turns: last_turns(seen.turns(), KEPT), ..Seating::default() }, Vec::from_iter(reveal)))
            }
            Self::Stake(pair) => {
                let seating =
                    Seating { table: pair.table?.0, series: pair.offer.map(|offer| offer.id), turns: Vec::new() };
                let wallet = role.own_first(pair.wallets)[1].map(Wallet::funded).map(Message::Wallet);
                let offer = pair.offer.filter(|_| role == Role::Guest).map(Message::Offer);
                Some((seating, wallet.into_iter().chain(offer).collect()))
            }
        }
    }

    /// Gives whether to pass the message on. One that is not valid is dropped, so its sender's time runs on and the
    /// opponent sees nothing of it.
    pub fn hear(&mut self, knock_out: &KnockOut, game: usize, sender: Role, message: &Message) -> bool {
        match (self, message) {
            (Self::Turns { seen, guest_has_chosen }, Message::Turn(turn)) => {
                let is_valid = Role::signer_of(turn.number) == sender
                    && turn.salt.as_deref().is_none_or(is_short_and_plain)
                    && seen.accept(turn.clone()).is_ok();
                *guest_has_chosen &= !is_valid;
                is_valid
            }
            (Self::Turns { seen, .. }, Message::Reveal(reveal)) => {
                sender == Role::Host
                    && reveal.salt.as_deref().is_some_and(is_short_and_plain)
                    && seen.learn(reveal.clone())
            }
            (Self::Turns { seen, .. }, Message::Concede(signature)) => {
                seen.concede(sender, *signature) && seen.is_over()
            }
            (Self::Turns { guest_has_chosen, .. }, Message::Chosen) => {
                sender == Role::Guest && !std::mem::replace(guest_has_chosen, true)
            }
            (Self::Stake(pair), message) => pair.hear(knock_out, game, sender, message),
            _ => false,
        }
    }
}

/// A series' last turns go to every player in one message, so no player may make them long.
fn is_short_and_plain(salt: &str) -> bool {
    salt.len() <= 64 && salt.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl StakedPair {
    /// The pair's table, until the chain shows their offer there.
    pub fn reserved_table(&self) -> Option<u32> {
        self.table.filter(|_| self.status.is_none()).map(|(table, _)| table)
    }

    fn stage(&self) -> Stage {
        match (self.table, self.wallets, self.status) {
            (None, ..) => Stage::Unplaced,
            (_, [None, _], _) => Stage::Awaiting(Role::Host, 0),
            (_, [_, None], _) => Stage::Awaiting(Role::Guest, 0),
            (.., None) => Stage::Awaiting(Role::Host, 1),
            (.., Some(SeriesStatus::Offered)) => Stage::Awaiting(Role::Guest, 1),
            (.., Some(SeriesStatus::Cancelled)) if self.may_offer_again => Stage::Awaiting(Role::Host, 1),
            (.., Some(SeriesStatus::Cancelled)) => {
                Stage::Forfeited(if self.has_lapsed { Role::Guest } else { Role::Host })
            }
            (.., Some(status)) => match status.advancer().map(|winner| (winner, winner.own_first(self.signatures))) {
                None => Stage::OnChain,
                Some((winner, [Some(_), Some(_)])) => Stage::Won(winner),
                Some((winner, [Some(_), None] | [None, None])) => Stage::Awaiting(winner.other(), 2),
                Some((winner, [None, Some(_)])) => Stage::Awaiting(winner, 2),
            },
        }
    }

    fn hear(&mut self, knock_out: &KnockOut, game: usize, sender: Role, message: &Message) -> bool {
        let [own, others] = sender.own_first([0, 1]);
        match *message {
            Message::Wallet(Wallet { address, is_short: false, proof: Some(proof), .. })
                if self.wallets[own].is_none() =>
            {
                let is_own =
                    key_of(knock_out, game, sender).is_some_and(|key| Wallet::claim(key).is_signed_by(address, proof));
                // Nobody can offer to their own wallet, so of two copies of one wallet only the first can play.
                self.wallets[own] = (is_own && self.wallets[others] != Some(address)).then_some(address);
                self.wallets[own].is_some()
            }
            // A host who named more offers than the guest follows could make the guest miss the real one.
            Message::Offer(offer) if sender == Role::Host && (self.status.is_none() || self.may_offer_again) => {
                let is_taken = self.offer != Some(offer) && self.offers_named + 1 < MOST_JOINS;
                if is_taken {
                    self.offers_named += 1;
                    (self.offer, self.status, self.may_offer_again) = (Some(offer), None, false);
                }
                is_taken
            }
            Message::Staked { series, signature } if self.offer.is_some_and(|offer| offer.id == series) => {
                let ownership = knock_out.ownership(game, series, sender);
                if key_of(knock_out, game, sender).is_some_and(|key| ownership.is_signed_by(key, signature)) {
                    self.signatures[own] = Some(signature);
                }
                false
            }
            Message::Score { score } => {
                self.scores[own] = Some(score);
                false
            }
            _ => false,
        }
    }
}

fn key_of(knock_out: &KnockOut, game: usize, role: Role) -> Option<Address> {
    knock_out.due(game).map(|players| knock_out.entries[role.own_first(players)[0]].person.key)
}

#[cfg(test)]
mod tests {
    use alloy::primitives::{B256, FixedBytes, U64, keccak256};
    use alloy::signers::local::PrivateKeySigner;

    use super::*;
    use crate::rules::invitation::{KnockOutTerms, Name, Person, Proposal};
    use crate::rules::knock_out::{Entry, Event};

    fn two_players() -> KnockOut {
        let series = Box::new(Proposal::Unknown);
        let mut knock_out =
            KnockOut::new(KnockOutTerms { series, players: 3, commitment: keccak256(B256::ZERO), move_time: 60 });
        for number in [1, 2] {
            let person = Person { name: Name::typed("Sam").unwrap(), key: Address::repeat_byte(number) };
            knock_out.apply(Event::Entered(Entry { person, value: B256::ZERO })).unwrap();
        }
        knock_out.apply(Event::Drawn { seed: B256::ZERO }).unwrap();
        knock_out
    }

    #[test]
    fn nobody_can_name_their_opponents_wallet() {
        let (knock_out, mut pair) = (two_players(), StakedPair::default());
        let wallet = PrivateKeySigner::from_bytes(&B256::repeat_byte(7)).unwrap();
        let proof = Some(Wallet::claim(key_of(&knock_out, 0, Role::Guest).unwrap()).sign(&wallet));
        let unproved = Wallet::funded(wallet.address());
        let proved = Message::Wallet(Wallet { proof, ..unproved });
        assert!(!pair.hear(&knock_out, 0, Role::Host, &Message::Wallet(unproved)));
        assert!(!pair.hear(&knock_out, 0, Role::Host, &proved));
        assert!(pair.hear(&knock_out, 0, Role::Guest, &proved));
        assert_eq!(pair.wallets, [None, Some(wallet.address())]);
    }

    #[test]
    fn a_guest_is_passed_fewer_offers_than_it_would_follow() {
        let (knock_out, mut pair) = (two_players(), StakedPair::default());
        let (host_key, contact, route) = (Address::ZERO, B256::ZERO, FixedBytes::ZERO);
        let offer =
            |join_by| Message::Offer(AgreedOffer { id: U64::ONE, host_key, contact, route, join_by, tip: None });
        let passed_on = (0..20).filter(|join_by| pair.hear(&knock_out, 0, Role::Host, &offer(*join_by))).count();
        assert_eq!((passed_on, pair.offer.unwrap().join_by), (4, 3));
    }
}
