//! The demo of a series that ends in a dispute.

use alloy::primitives::{Address, Uint};
use alloy::signers::local::PrivateKeySigner;

use super::state::{ALICE, BOB, Demo};
use crate::Result;
use crate::cli::report::results::throw_in_words;
use crate::rules::amount::ether;
use crate::rules::networks::DEV_CHAIN_ID;
use crate::rules::series::bindings;
use crate::rules::series::bindings::ISeries;
use crate::rules::series::state::{Contact, SeriesState};
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{Parties, Role, Turn};
use crate::rules::terms::USUAL_STAKE as STAKE;
use crate::system::randomness::Randomness;

const WINS: u8 = 2;
/// Alice's move and Bob's: a tie, and two wins for her.
const THROWS: [[u8; 2]; 3] = [[0, 0], [1, 0], [2, 1]];

impl Demo {
    /// Gives each player's result.
    pub fn play_series(&mut self) -> Result<[&'static str; 2]> {
        let keys = [Randomness::System.key()?, Randomness::System.key()?];
        let parties = self.stake_on_series(&keys)?;
        self.section("They throw, with no transaction at all");
        self.narrate("Alice signs a commitment. Bob signs his move, in clear. Alice reveals, and\nsigns the score with her next commitment.");
        let turns = self.throw_off_chain(parties, &keys)?;
        let post = |demo: &mut Self, who, number: usize| {
            let last = number.checked_sub(3).map(|before| &turns[before]);
            demo.send(who, "play", bindings::play(parties.contract, parties.id, last, &turns[number - 2]))
        };

        self.section("Bob has lost, but will not sign that he concedes");
        self.narrate("Instead he posts his turn 5, from when the score was still 0-0.");
        post(self, BOB, 5)?;
        let deadline = self.series(parties.id)?.deadline.unwrap_or_default();
        self.narrate(format!("That starts a clock. If Alice posts nothing by block {deadline}, she forfeits."));
        self.section("Bob tries to post a score of his own invention");
        let invented = Turn { guest_wins: WINS, ..turns[5].clone() };
        let invented = Turn { signature: parties.turn(&invented).sign(&keys[BOB]), ..invented };
        self.send(BOB, "play", bindings::play(parties.contract, parties.id, Some(&turns[4]), &invented))?;
        self.section("Alice posts the last turn, with the one of Bob's that it answers");
        self.narrate("The contract checks both signatures, her nonce and the score.");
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
        self.section("Both stake once, on the best of three");
        self.narrate(format!("Each sends {}, and names a key that is made for this series alone.", ether(STAKE)));
        let open =
            ISeries::openCall { id, hostKey: host_key, guest: Address::ZERO, wins: WINS, joinBy: soon, contact, route };
        self.send(ALICE, "open", bindings::call(contract, &open).paying(STAKE))?;
        let join = ISeries::joinCall { id, hostKey: host_key, guestKey: guest_key, wins: WINS, mineBy: soon };
        self.send(BOB, "join", bindings::call(contract, &join).paying(STAKE))?;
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
                self.narrate(format!("Turns {} and {number}: {throw}. Alice {won}, Bob {lost}.", number - 1));
            }
        }
        Ok(turns)
    }

    fn series(&mut self, id: u64) -> Result<SeriesState> {
        Ok(self.machine.read(self.contract, &ISeries::getSeriesCall { id })?.info.state(id))
    }
}
