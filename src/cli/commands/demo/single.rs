//! The demo of a single match.

use alloy::primitives::{B256, U256, hex};

use super::Scenario;
use super::state::{ALICE, BOB, Demo, NAMES};
use crate::Result;
use crate::chain::single::bindings;
use crate::chain::single::bindings::Rps;
use crate::chain::single::seat::Seat;
use crate::rules::amount::ether;
use crate::rules::commitment::Secret;
use crate::rules::terms::USUAL_STAKE as STAKE;
use crate::system::randomness::Randomness;

impl Demo {
    /// Gives each player's result.
    pub fn play_match(&mut self, scenario: Scenario) -> Result<[&'static str; 2]> {
        self.play(scenario)?;
        let seat = self.seat()?;
        Ok([seat.own.status.name(), seat.other.status.name()])
    }

    fn play(&mut self, scenario: Scenario) -> Result<()> {
        let alice = Randomness::System.secret(1)?;
        let bob = Randomness::System.secret(if scenario == Scenario::Tie { 1 } else { 0 })?;
        self.commit(ALICE, &alice)?;
        self.narrate("Bob sees that hash. Without the nonce he cannot tell which move it holds.");
        if scenario == Scenario::Copied {
            self.section("Bob copies her commitment");
            self.narrate("He hopes to copy her reveal as well, and so never to lose.");
            self.stake(BOB, alice.commitment())?;
        }
        self.commit(BOB, &bob)?;
        let deadline = self.seat()?.deadline;
        self.narrate(format!("They are paired. Each knows only their own move, and neither can change it.\nBoth must reveal by block {deadline}."));

        self.section("Alice reveals");
        self.reveal(ALICE, &alice.salt)?;
        self.narrate("Now Bob knows both moves, and Alice still knows only her own.");
        if scenario == Scenario::Silent {
            self.section("Bob sees that he has lost, and goes silent");
            self.narrate("Alice claims the pot at once.");
            self.send(ALICE, "claimAnExpiredMove", bindings::claim(self.contract, 0))?;
            self.machine.pass(deadline + 1 - self.machine.block());
            self.narrate(format!(
                "At block {} she claims again. Bob's silence costs him the bond.",
                self.machine.block()
            ));
            return self.send(ALICE, "claimAnExpiredMove", bindings::claim(self.contract, 0)).map(drop);
        }
        if scenario == Scenario::Changed {
            let better = Randomness::System.secret(2)?;
            self.section("Bob tries to change his move to scissors");
            self.narrate(format!(
                "He needs a nonce with which scissors gives his old hash. This try gives\n{}",
                better.commitment()
            ));
            self.reveal(BOB, &better.salt)?;
        }
        self.section("Bob reveals");
        if scenario != Scenario::Tie {
            self.narrate("He has lost, but revealing gets him the bond back.");
        }
        self.reveal(BOB, &bob.salt)
    }

    fn commit(&mut self, who: usize, secret: &Secret) -> Result<()> {
        self.section(&format!("{} commits", NAMES[who]));
        self.narrate(format!(
            "In private: the move {}, which is number {}, and a random nonce",
            self.terms.moves[usize::from(secret.choice)],
            secret.choice
        ));
        self.narrate(format!("  {}", secret.salt));
        let text = hex::encode(&secret.salt);
        self.narrate(format!(
            "The bytes hashed are the move's number, then the nonce as text:\n  {:02x} {}\n     {}",
            secret.choice,
            &text[..64],
            &text[64..]
        ));
        self.narrate(format!(
            "Their keccak256 is the commitment, sent with a stake of {}:\n  {}",
            ether(STAKE),
            secret.commitment()
        ));
        self.stake(who, secret.commitment())
    }

    fn stake(&mut self, who: usize, commitment: B256) -> Result<()> {
        self.send(who, "makeAmove", bindings::open_stake(self.contract, STAKE, commitment)).map(drop)
    }

    fn reveal(&mut self, who: usize, salt: &str) -> Result<()> {
        if self.send(who, "showMyMove", bindings::reveal(self.contract, who as u64, salt))? {
            let seat = self.seat()?;
            let found =
                [seat.own.shown, seat.other.shown][who].map(|choice| self.terms.moves[usize::from(choice)].clone());
            self.narrate(format!(
                "The contract hashes the nonce with each move, and finds {}.",
                found.unwrap_or_default()
            ));
        }
        Ok(())
    }

    fn seat(&mut self) -> Result<Seat> {
        Ok(self.machine.read(self.contract, &Rps::getMatchCall { index: U256::ZERO })?.found.seat(0))
    }
}
