//! The demo of a series that ends in a dispute.

use alloy::primitives::{Address, U256, Uint};
use alloy::signers::local::PrivateKeySigner;

use super::Ending;
use super::narration::Narration;
use crate::Result;
use crate::chain::abi;
use crate::chain::explain::Explained;
use crate::chain::node::embedded::{Fork, Machine, World};
use crate::cli::report::results::throw_in_words;
use crate::lab::scenarios::stage::Actor;
use crate::lab::table::OWNER;
use crate::rules::amount::ether;
use crate::rules::call::Call;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{Contact, SeriesState};
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{Parties, Role, Turn};
use crate::rules::terms::Terms;
use crate::system::randomness::Randomness;

const WINS: u8 = 2;
/// Alice's move and Bob's: a tie, and two wins for her.
const THROWS: [[u8; 2]; 3] = [[0, 0], [1, 0], [2, 1]];

const PLAYERS: [Actor; 2] = [Actor::Alice, Actor::Bob];
const ALICE: usize = 0;
const BOB: usize = 1;

struct Demo<'a> {
    machine: Machine,
    contract: Address,
    terms: &'a Terms,
    stake: U256,
    gas: [u64; 2],
    narration: Narration,
}

pub fn play(terms: &Terms, stake: U256) -> Result<(Narration, [Ending; 2])> {
    terms.check_stake(stake)?;
    let mut world = World::new();
    // Each player starts with exactly the stake and pays nothing for gas, so their final balance is their payout.
    for player in PLAYERS {
        world.fund(player.address(), stake);
    }
    let mut machine = Machine::new(world, Fork::Osaka, 1);
    let (contract, _) = machine.deploy(OWNER, &bindings::creation_code(OWNER, terms))?;
    let mut demo = Demo { machine, contract, terms, stake, gas: [0; 2], narration: Narration::new(contract) };
    let results = demo.play_series()?;
    let endings = [ALICE, BOB].map(|side| {
        let who = PLAYERS[side];
        Ending {
            who,
            result: Some(results[side]),
            staked: stake,
            payout: demo.machine.balance(who.address()),
            gas: demo.gas[side],
        }
    });
    Ok((demo.narration, endings))
}

impl Demo<'_> {
    /// Gives each player's result.
    fn play_series(&mut self) -> Result<[&'static str; 2]> {
        let keys = [Randomness::System.key()?, Randomness::System.key()?];
        let parties = self.stake_on_series(&keys)?;
        self.narration.chapter("They throw, with no transaction at all");
        self.narration.say("Alice signs a commitment. Bob signs his move, in clear. Alice reveals, and signs the score with her next commitment.");
        let turns = self.throw_off_chain(parties, &keys)?;
        let post = |demo: &mut Self, who, number: usize| {
            let last = number.checked_sub(3).map(|before| &turns[before]);
            demo.send(who, bindings::play(parties.contract, parties.id, last, &turns[number - 2]))
        };

        self.narration.chapter("Bob has lost, but will not sign that he concedes");
        self.narration.say("Instead he posts his turn 5, from when the score was still 0-0.");
        post(self, BOB, 5)?;
        let deadline = self.series(parties.id)?.deadline.unwrap_or_default();
        self.narration.say(format!("That starts a clock. If Alice posts nothing by block {deadline}, she forfeits."));
        self.narration.chapter("Bob tries to post a score of his own invention");
        let invented = Turn { guest_wins: WINS, ..turns[5].clone() };
        let invented = Turn { signature: parties.turn(&invented).sign(&keys[BOB]), ..invented };
        self.send(BOB, bindings::play(parties.contract, parties.id, Some(&turns[4]), &invented))?;
        self.narration.chapter("Alice posts the last turn, with the one of Bob's that it answers");
        self.narration.say("The contract checks both signatures, her nonce and the score.");
        post(self, ALICE, 8)?;

        let status = self.series(parties.id)?.status;
        Ok([Role::Host, Role::Guest].map(|role| status.result(role).name()))
    }

    fn stake_on_series(&mut self, keys: &[PrivateKeySigner; 2]) -> Result<Parties> {
        let contract = self.contract;
        let [host_key, guest_key] = keys.each_ref().map(|key| key.address());
        let id = self.machine.read(contract, &ISeries::nextIdCall { table: 0 })?;
        let soon = Uint::from(self.machine.block() + 50);
        let Contact { endpoint: contact, route } = Contact::CHAIN_ONLY;
        self.narration.chapter("Both stake once, on the best of three");
        self.narration
            .say(format!("Each sends {}, and names a key that is made for this series alone.", ether(self.stake)));
        let open =
            ISeries::openCall { id, hostKey: host_key, guest: Address::ZERO, wins: WINS, joinBy: soon, contact, route };
        self.send(ALICE, bindings::call(contract, &open).paying(self.stake))?;
        let join = ISeries::joinCall { id, hostKey: host_key, guestKey: guest_key, wins: WINS, mineBy: soon };
        self.send(BOB, bindings::call(contract, &join).paying(self.stake))?;
        Ok(Parties { chain_id: DEV_CHAIN_ID, contract, id, host_key, guest_key })
    }

    /// Plays every throw, and gives the signed turns. The first of them is turn 2.
    fn throw_off_chain(&mut self, parties: Parties, keys: &[PrivateKeySigner; 2]) -> Result<Vec<Turn>> {
        let moves = self.terms.check()?;
        let mut sides = [Role::Host, Role::Guest].map(|role| Transcript::new(parties, role, WINS, moves.count()));
        let mut turns = Vec::new();
        let choices = THROWS.as_flattened().iter().copied().map(Some).chain([None]);
        for (who, choice) in [ALICE, BOB].into_iter().cycle().zip(choices) {
            let row =
                sides[who].answer(choice.map(|choice| Randomness::System.secret(choice)).transpose()?, &keys[who]);
            turns.push(row.turn.clone());
            sides[1 - who].push(row.turn.clone().into());
            sides[who].push(row);
            let alices = &sides[ALICE];
            let [won, lost] = sides[ALICE].score();
            if let Some(throw) = alices.last_throw().filter(|_| who == ALICE) {
                let number = alices.number();
                let throw = throw_in_words(&moves, throw);
                self.narration.say(format!("Turns {} and {number}: {throw}. Alice {won}, Bob {lost}.", number - 1));
            }
        }
        Ok(turns)
    }

    fn send(&mut self, who: usize, call: Call) -> Result<()> {
        let from = PLAYERS[who].address();
        let result = self.machine.run(from, &call).map_err(crate::Error::failed)?;
        if result.is_success() {
            self.gas[who] += result.tx_gas_used();
        }
        self.narration.transaction(self.machine.block(), &Explained::of_result(&abi::SERIES, from, &call, &result));
        Ok(())
    }

    fn series(&mut self, id: u64) -> Result<SeriesState> {
        Ok(self.machine.read(self.contract, &ISeries::getSeriesCall { id })?.info.state(id))
    }
}
