//! `demo`: one match, narrated. Every figure is read from the contract as it runs.

use alloy::primitives::{Address, B256, U256, hex};
use clap::ValueEnum;
use console::style;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::ui::layout::table;
use crate::eth::Call;
use crate::eth::embedded::{Fork, GAS_PRICE, Machine, World};
use crate::game::commitment::Secret;
use crate::game::terms::{Terms, USUAL_STAKE as STAKE};
use crate::util::amount::{ether, gwei};
use crate::util::text::grouped;
use crate::wager::bindings::{self, Rps};
use crate::wager::seat::Seat;
use crate::{ErrorKind, Result};

const NAMES: [&str; 2] = ["Alice", "Bob"];
const PLAYERS: [Address; 2] = [Address::repeat_byte(0xA1), Address::repeat_byte(0xB0)];
const OWNER: Address = Address::repeat_byte(1);
const ALICE: usize = 0;
const BOB: usize = 1;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value = "win")]
    scenario: Scenario,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// Both reveal, and one wins
    Win,
    /// Both play the same move
    Tie,
    /// The loser never reveals
    Silent,
    /// The second player copies the first one's commitment
    Copied,
    /// The loser tries to reveal another move
    Changed,
}

struct Stage {
    machine: Machine,
    contract: Address,
    terms: Terms,
    gas: [u64; 2],
    story: Vec<String>,
    scenes: usize,
}

pub fn run(context: &Context, Args { scenario }: Args) -> Result<()> {
    let mut world = World::new();
    // With exactly the stake, and gas counted apart, a balance at the end is the payout.
    PLAYERS.into_iter().for_each(|player| world.fund(player, STAKE));
    let (mut machine, terms) = (Machine::new(world, Fork::Osaka, 1), Terms::default());
    let (contract, _) = machine.deploy(OWNER, &bindings::creation_code(OWNER, &terms))?;
    let mut stage = Stage { machine, contract, terms, gas: [0; 2], story: Vec::new(), scenes: 0 };
    stage.play(scenario)?;

    let seat = stage.seat()?;
    let fee = stage.machine.read(contract, &Rps::ownerCollectCall {})?;
    let payouts = PLAYERS.map(|player| stage.machine.world().balance(player));
    let results = [seat.own.status.name(), seat.other.status.name()];
    stage.scene("The contract has paid");
    let rows = [ALICE, BOB].map(|who| {
        [NAMES[who].into(), results[who].into(), ether(STAKE), ether(payouts[who]), grouped(stage.gas[who])]
    });
    stage.tell(table(["", "Result", "Staked", "Payout", "Gas"], rows));
    let gas = stage.gas[ALICE] + stage.gas[BOB];
    stage.tell(format!(
        "The owner's fee is {}.\nAll that took {} gas: {} at {}. A contract's\nfirst match is its dearest, since later ones reuse its storage.",
        ether(fee), grouped(gas), ether(U256::from(gas * GAS_PRICE)), gwei(GAS_PRICE.into())
    ));
    stage.story.push("\nOther endings: rps demo --scenario win|tie|silent|copied|changed".into());
    let payouts = payouts.map(|payout| payout.to_string());
    context.answer(
        json!({"results": results, "payouts": payouts, "fee": fee.to_string(), "gas": gas}),
        stage.story.join("\n").trim_start(),
    );
    Ok(())
}

impl Stage {
    fn play(&mut self, scenario: Scenario) -> Result<()> {
        let alice = Secret::random(1)?;
        let bob = Secret::random(if scenario == Scenario::Tie { 1 } else { 0 })?;
        self.commit(ALICE, &alice)?;
        self.tell("Bob sees that hash. Without the nonce he cannot tell which move it holds.");
        if scenario == Scenario::Copied {
            self.scene("Bob copies her commitment");
            self.tell("He hopes to copy her reveal as well, and so never to lose.");
            self.stake(BOB, alice.commitment())?;
        }
        self.commit(BOB, &bob)?;
        let deadline = self.seat()?.deadline;
        self.tell(format!("They are paired. Each knows only their own move, and neither can change it.\nBoth must reveal by block {deadline}."));

        self.scene("Alice reveals");
        self.reveal(ALICE, &alice.salt)?;
        self.tell("Now Bob knows both moves, and Alice still knows only her own.");
        if scenario == Scenario::Silent {
            self.scene("Bob sees that he has lost, and goes silent");
            self.tell("Alice claims the pot at once.");
            self.send(ALICE, "claimAnExpiredMove", bindings::claim(self.contract, 0))?;
            self.machine.pass(deadline + 1 - self.machine.block());
            self.tell(format!("At block {} she claims again. Bob's silence costs him the bond.", self.machine.block()));
            return self.send(ALICE, "claimAnExpiredMove", bindings::claim(self.contract, 0)).map(drop);
        }
        if scenario == Scenario::Changed {
            let better = Secret::random(2)?;
            self.scene("Bob tries to change his move to scissors");
            self.tell(format!(
                "He needs a nonce with which scissors gives his old hash. This try gives\n{}",
                better.commitment()
            ));
            self.reveal(BOB, &better.salt)?;
        }
        self.scene("Bob reveals");
        if scenario != Scenario::Tie {
            self.tell("He has lost, but revealing gets him the bond back.");
        }
        self.reveal(BOB, &bob.salt)
    }

    fn commit(&mut self, who: usize, secret: &Secret) -> Result<()> {
        self.scene(&format!("{} commits", NAMES[who]));
        self.tell(format!(
            "In private: the move {}, which is number {}, and a random nonce",
            self.terms.moves[usize::from(secret.choice)],
            secret.choice
        ));
        self.tell(format!("  {}", secret.salt));
        let text = hex::encode(&secret.salt);
        self.tell(format!(
            "The bytes hashed are the move's number, then the nonce as text:\n  {:02x} {}\n     {}",
            secret.choice,
            &text[..64],
            &text[64..]
        ));
        self.tell(format!(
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
            self.tell(format!(
                "The contract hashes the nonce with each move, and finds {}.",
                found.unwrap_or_default()
            ));
        }
        Ok(())
    }

    /// False if the contract refuses.
    fn send(&mut self, who: usize, function: &str, call: Call) -> Result<bool> {
        let (block, sent) = (self.machine.block(), self.machine.send(PLAYERS[who], &call));
        self.machine.pass(1);
        let outcome = match &sent {
            Ok(result) => {
                self.gas[who] += result.tx_gas_used();
                style(format!(" {} gas", grouped(result.tx_gas_used()))).dim()
            }
            Err(error) if error.kind() == ErrorKind::Reverted => style(format!("\n  {error}")).red(),
            Err(error) => return Err(error.clone()),
        };
        self.tell(format!("> block {block}, {} calls {function}:{outcome}", NAMES[who]));
        Ok(sent.is_ok())
    }

    fn seat(&mut self) -> Result<Seat> {
        Ok(self.machine.read(self.contract, &Rps::getMatchCall { index: U256::ZERO })?.found.seat(0))
    }

    fn scene(&mut self, title: &str) {
        self.scenes += 1;
        self.story.push(format!("\n{}", style(format!("{}. {title}", self.scenes)).bold()));
    }

    fn tell(&mut self, text: impl AsRef<str>) {
        self.story.extend(text.as_ref().lines().map(|line| format!("   {line}")));
    }
}
