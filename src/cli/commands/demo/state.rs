//! The chain, the two players, and the narration so far.

use alloy::primitives::Address;
use console::style;

use crate::chain::node::embedded::{Fork, Machine, World};
use crate::rules::call::Call;
use crate::rules::terms::{Terms, USUAL_STAKE};
use crate::rules::text::grouped;
use crate::{ErrorKind, Result};

pub const NAMES: [&str; 2] = ["Alice", "Bob"];
pub const PLAYERS: [Address; 2] = [Address::repeat_byte(0xA1), Address::repeat_byte(0xB0)];
pub const OWNER: Address = Address::repeat_byte(1);
pub const ALICE: usize = 0;
pub const BOB: usize = 1;

pub struct Demo {
    pub machine: Machine,
    pub contract: Address,
    pub terms: Terms,
    pub gas: [u64; 2],
    pub narration: Vec<String>,
    sections: usize,
}

impl Demo {
    pub fn new(creation_code: &[u8], terms: Terms) -> Result<Self> {
        let mut world = World::new();
        // Each player starts with exactly the stake and pays nothing for gas, so their final balance is their payout.
        for player in PLAYERS {
            world.fund(player, USUAL_STAKE);
        }
        let mut machine = Machine::new(world, Fork::Osaka, 1);
        let (contract, _) = machine.deploy(OWNER, creation_code)?;
        Ok(Self { machine, contract, terms, gas: [0; 2], narration: Vec::new(), sections: 0 })
    }

    /// Sends a player's call and narrates it. Gives false if the contract refuses the call.
    pub fn send(&mut self, who: usize, function: &str, call: Call) -> Result<bool> {
        let block = self.machine.block();
        let sent = self.machine.send(PLAYERS[who], &call);
        self.machine.pass(1);
        let outcome = match &sent {
            Ok(result) => {
                self.gas[who] += result.tx_gas_used();
                style(format!(" {} gas", grouped(result.tx_gas_used()))).dim()
            }
            Err(error) if error.kind() == ErrorKind::Reverted => style(format!("\n  {error}")).red(),
            Err(error) => return Err(error.clone()),
        };
        self.narrate(format!("> block {block}, {} calls {function}:{outcome}", NAMES[who]));
        Ok(sent.is_ok())
    }

    pub fn section(&mut self, title: &str) {
        self.sections += 1;
        self.narration.push(format!("\n{}", style(format!("{}. {title}", self.sections)).bold()));
    }

    pub fn narrate(&mut self, text: impl AsRef<str>) {
        self.narration.extend(text.as_ref().lines().map(|line| format!("   {line}")));
    }
}
