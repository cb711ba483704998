//! An opponent who tries every trick, and checks all that the honest client lets out.

use std::collections::BTreeMap;

use alloy::primitives::{Address, B256, U256, Uint};
use alloy::signers::local::PrivateKeySigner;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;

use super::{MOVES, STAKE, WINS};
use crate::chain::node::dev_accounts;
use crate::chain::node::embedded::faulty::FaultyNode;
use crate::chain::series::message::SeriesMessage;
use crate::rules::commitment::Secret;
use crate::rules::moves::{Verdict, verdict};
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{Contact, SeriesState, SeriesStatus};
use crate::rules::series::transcript::{Row, Transcript};
use crate::rules::series::turn::{FIRST_MOVE, Parties, Role, Signature, Turn};

pub const ID: u64 = 1;

pub struct Cheat {
    pub seed: u64,
    pub rng: ChaCha8Rng,
    pub role: Role,
    pub wallet: PrivateKeySigner,
    pub key: PrivateKeySigner,
    pub contract: Address,
    pub contact: Contact,
    /// It gets an opening turn posted, and answers only as that clock runs out.
    pub waits_for_last_block: bool,
    pub quits_when_losing: bool,
    /// The honest player always chooses rock, and the cheat does the same.
    pub seeks_ties: bool,
    pub memory: Memory,
}

#[derive(Default)]
pub struct Memory {
    pub is_connected: bool,
    pub to_send: Vec<SeriesMessage>,
    /// The honest player's first move is out, so an absence would void a throw.
    pub has_seen_a_throw: bool,
    pub second_turns: u64,
    transcript: Option<Transcript>,
    honest_turns: BTreeMap<u32, Turn>,
    /// Each with whether it was signed in the knowledge of the move that it plays against.
    own_turns: Vec<(Row, bool)>,
    highest_revealed: u32,
    concession: Option<Signature>,
    asleep_until: u64,
}

impl Cheat {
    /// `rng` picks its habits, and then its tricks.
    pub fn new(seed: u64, mut rng: ChaCha8Rng, role: Role, contract: Address) -> Self {
        let is_chain_only = rng.random_ratio(1, 6);
        Self {
            seed,
            role,
            wallet: dev_accounts::key(2),
            key: dev_accounts::key(3),
            contract,
            contact: if is_chain_only { Contact::CHAIN_ONLY } else { Contact::new(B256::repeat_byte(7), None) },
            waits_for_last_block: rng.random_ratio(1, 3),
            quits_when_losing: rng.random_ratio(1, 3),
            seeks_ties: rng.random_ratio(1, 4),
            rng,
            memory: Memory { is_connected: true, ..Memory::default() },
        }
    }

    /// For all that the honest client sends, over the line or to the node.
    pub fn observe(&mut self, message: SeriesMessage) {
        let seed = self.seed;
        let memory = &mut self.memory;
        match message {
            SeriesMessage::Turn(turn) if Role::signer_of(turn.number) != self.role => {
                let first = memory.honest_turns.entry(turn.number).or_insert_with(|| turn.clone());
                assert_eq!(*first, turn, "seed {seed}: two turns for one number");
                memory.has_seen_a_throw |= turn.number >= FIRST_MOVE;
                memory.highest_revealed = memory.highest_revealed.max(turn.number - 1);
                self.follow(turn);
            }
            SeriesMessage::Reveal(reveal) => {
                memory.has_seen_a_throw = true;
                memory.highest_revealed = memory.highest_revealed.max(reveal.number);
                memory.transcript.as_mut().map(|transcript| transcript.learn(reveal));
            }
            SeriesMessage::Concede(signature) => memory.concession = Some(signature),
            _ => {}
        }
    }

    /// Carries on from whichever of its own turns the honest one answers.
    fn follow(&mut self, turn: Turn) {
        let Some(transcript) = self.memory.transcript.as_mut().filter(|known| known.number() < turn.number) else {
            return;
        };
        let parties = transcript.parties;
        *transcript = Transcript::new(parties, self.role, WINS, MOVES);
        if turn.number >= FIRST_MOVE {
            let is_answered = |(row, _): &&(Row, bool)| parties.judge(Some(&row.turn), &turn, MOVES).is_ok();
            let (row, with_hindsight) = self.memory.own_turns.iter().find(is_answered).expect("it answers some turn");
            assert!(
                !with_hindsight,
                "seed {}: it answered a turn that was signed after its own move was out",
                self.seed
            );
            transcript.push(row.clone());
        }
        transcript.push(turn.into());
    }

    /// Once a block.
    pub fn act(&mut self, node: &FaultyNode) {
        let answer = node.read(self.contract, &ISeries::getSeriesCall { id: ID }, 0);
        let state = answer.info.state(ID);
        let block = answer.blockNumber.to::<u64>();
        if state.status != SeriesStatus::Playing {
            return self.stake(node, &state, block);
        }
        let parties = Parties {
            chain_id: crate::rules::networks::DEV_CHAIN_ID,
            contract: self.contract,
            id: ID,
            host_key: state.keys[0],
            guest_key: state.keys[1],
        };
        let transcript = self.memory.transcript.get_or_insert_with(|| Transcript::new(parties, self.role, WINS, MOVES));
        let has_lost_a_throw = transcript
            .last_throw()
            .is_some_and(|last| verdict(last.own.into(), last.other.into(), MOVES) == Verdict::Lose);
        let is_opening = self.memory.own_turns.is_empty();
        if state.deadline.is_some_and(|deadline| block >= deadline) {
            node.pool(&self.wallet, bindings::call(self.contract, &ISeries::claimCall { id: ID }));
        } else if let Some(signature) = self.memory.concession.filter(|_| self.rng.random_ratio(1, 20)) {
            node.pool(&self.wallet, bindings::close(self.contract, ID, signature));
        } else if self.waits_for_last_block && is_opening {
            self.lie_in_wait(node, &state, block);
        } else if block >= self.memory.asleep_until && !(self.quits_when_losing && has_lost_a_throw) {
            self.try_something(node, block);
        }
    }

    fn stake(&self, node: &FaultyNode, state: &SeriesState, block: u64) {
        let key = self.key.address();
        let soon = Uint::from(block + 200);
        let Contact { endpoint: contact, route } = self.contact;
        let open =
            ISeries::openCall { id: ID, hostKey: key, guest: Address::ZERO, wins: WINS, joinBy: soon, contact, route };
        let join = ISeries::joinCall { id: ID, hostKey: state.keys[0], guestKey: key, wins: WINS, mineBy: soon };
        let call = match (self.role, state.status) {
            (Role::Host, SeriesStatus::Unknown) => bindings::call(self.contract, &open),
            (Role::Guest, SeriesStatus::Offered) => bindings::call(self.contract, &join),
            _ => return,
        };
        node.pool(&self.wallet, call.paying(U256::from(STAKE)));
    }

    fn lie_in_wait(&mut self, node: &FaultyNode, state: &SeriesState, block: u64) {
        match (state.deadline, self.memory.honest_turns.get(&2)) {
            (None, Some(commitment)) => self.post(node, &commitment.clone()),
            (Some(deadline), _) if block + 2 >= deadline => {
                let Some(turn) = self.sign_next() else { return };
                if self.rng.random() {
                    self.post(node, &turn)
                } else {
                    self.memory.to_send.push(SeriesMessage::Turn(turn))
                }
                self.memory.asleep_until = if self.rng.random() { u64::MAX } else { 0 };
            }
            _ => {}
        }
    }

    fn try_something(&mut self, node: &FaultyNode, block: u64) {
        let latest =
            |cheat: &mut Self| cheat.sign_next().or_else(|| cheat.memory.transcript.as_ref()?.own_latest().cloned());
        let (turn, is_posted) = match self.rng.random_range(0..24) {
            0..8 => (latest(self), false),
            8 | 9 => (latest(self), true),
            10..14 => (self.sign_again(), self.rng.random_ratio(1, 4)),
            14 => (self.any_turn(), true),
            15 => (self.any_turn(), false),
            16 => (latest(self).map(|turn| self.with_invented_score(turn)), self.rng.random()),
            17 => return self.memory.is_connected = self.rng.random_ratio(3, 4),
            18 => return self.memory.asleep_until = block + self.rng.random_range(0..20) * self.rng.random_range(0..4),
            _ => return,
        };
        match turn {
            Some(turn) if is_posted => self.post(node, &turn),
            turn => self.memory.to_send.extend(turn.map(SeriesMessage::Turn)),
        }
    }

    fn sign_next(&mut self) -> Option<Turn> {
        let transcript = self.memory.transcript.as_mut().filter(|transcript| transcript.is_own_turn())?;
        let mut secret = random_secret(&mut self.rng);
        if self.seeks_ties {
            secret.choice = 0;
        }
        let row = transcript.answer(Some(secret), &self.key);
        transcript.push(row.clone());
        self.memory.own_turns.push((row.clone(), false));
        Some(row.turn)
    }

    /// A second turn for its latest number, with another move or another commitment.
    fn sign_again(&mut self) -> Option<Turn> {
        let memory = &mut self.memory;
        let mut row = memory.own_turns.last()?.0.clone();
        let secret = random_secret(&mut self.rng);
        match self.role {
            Role::Guest => row.turn.choice = secret.choice,
            Role::Host => (row.turn.commitment, row.secret) = (secret.commitment(), Some(secret)),
        }
        row.turn.signature = memory.transcript.as_ref()?.parties.turn(&row.turn).sign(&self.key);
        memory.own_turns.push((row.clone(), memory.highest_revealed >= row.turn.number));
        memory.second_turns += 1;
        Some(row.turn)
    }

    fn with_invented_score(&self, turn: Turn) -> Turn {
        let [host_wins, guest_wins] = self.role.own_first([WINS + 1, 0]);
        let turn = Turn { host_wins, guest_wins, ..turn };
        Turn { signature: self.memory.transcript.as_ref().unwrap().parties.turn(&turn).sign(&self.key), ..turn }
    }

    fn held(&self) -> impl Iterator<Item = &Turn> {
        self.memory.honest_turns.values().chain(self.memory.own_turns.iter().map(|(row, _)| &row.turn))
    }

    fn any_turn(&mut self) -> Option<Turn> {
        let ready =
            self.memory.transcript.as_ref().filter(|_| self.role == Role::Guest).map(|own| own.ready(&self.key).turn);
        self.held().cloned().chain(ready).collect::<Vec<_>>().into_iter().choose(&mut self.rng)
    }

    fn post(&self, node: &FaultyNode, turn: &Turn) {
        let last = self.held().find(|last| last.number + 1 == turn.number);
        node.pool(&self.wallet, bindings::play(self.contract, ID, last, turn));
    }
}

fn random_secret(rng: &mut ChaCha8Rng) -> Secret {
    Secret { choice: rng.random_range(0..MOVES as u8), salt: B256::new(rng.random()).to_string() }
}
