//! Playing planned matches on a copy of the chain, and auditing the money.

use alloy::primitives::{Address, U256, hex};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::plan::PlannedMatch;
use super::{CLAIM, JOIN, OFFER, REVEAL, Simulation, Usage};
use crate::chain::node::embedded::{Machine, World};
use crate::chain::single::bindings;
use crate::chain::single::bindings::Rps;
use crate::rules::call::Call;
use crate::rules::commitment::Secret;
use crate::{Error, Result};

/// One match's outcome, as read from the chain. Each pair holds the host's value, then the guest's.
#[derive(Default)]
pub struct PlayedMatch {
    pub players: [u8; 2],
    /// The change in balance. Gas is free here, and counted apart.
    pub net: [i128; 2],
    pub fee: u128,
    pub gas: [u32; 2],
    /// Calls and gas for each of the report's functions.
    pub usage: [Usage<u32>; 4],
}

#[derive(Clone)]
pub struct BatchRunner<'a> {
    simulation: &'a Simulation,
    world: World,
    block: u64,
    contract: Address,
    next_index: u64,
}

fn address_of(player: u8) -> Address {
    Address::repeat_byte(0x10 + player)
}

impl<'a> BatchRunner<'a> {
    pub fn new(simulation: &'a Simulation) -> Result<Self> {
        let mut world = World::new();
        for player in 0..simulation.players.len() as u8 {
            world.fund(address_of(player), U256::from(u128::MAX));
        }
        let mut machine = Machine::new(world, simulation.fork, 1);
        let owner = Address::repeat_byte(1);
        let (contract, _) = machine.deploy(owner, &bindings::creation_code(owner, &simulation.terms))?;
        Ok(Self { simulation, world: machine.world().clone(), block: 1, contract, next_index: 0 })
    }

    /// The gas of a loser's reveal. It is measured in a second match, because a contract's first match costs more.
    pub fn concession_gas(&self) -> Result<u64> {
        let plan =
            PlannedMatch { players: [0, 1], moves: [1, 0], first_to_reveal: 0, second_reveals: true, salt_seed: 0 };
        let (played, _) = self.play(&[plan, plan])?;
        Ok((played[1].gas[1] - played[1].usage[JOIN].gas).into())
    }

    /// Plays the plans on a copy of the chain. Gives their outcomes, and a runner that starts from the resulting chain.
    pub fn play(&self, plans: &[PlannedMatch]) -> Result<(Vec<PlayedMatch>, Self)> {
        let mut machine = Machine::new(self.world.clone(), self.simulation.fork, self.block);
        let indices = (self.next_index..).step_by(2);
        let played = plans
            .iter()
            .zip(indices)
            .map(|(plan, index)| self.play_one(&mut machine, plan, index))
            .collect::<Result<_>>()?;
        if machine.read(self.contract, &Rps::ownerCollectCall {})? != machine.balance(self.contract) {
            return Err(Error::failed("ether was not conserved: the contract holds more or less than its fees"));
        }
        let next_index = self.next_index + 2 * plans.len() as u64;
        Ok((played, Self { world: machine.world().clone(), block: machine.block(), next_index, ..*self }))
    }

    fn play_one(&self, machine: &mut Machine, plan: &PlannedMatch, index: u64) -> Result<PlayedMatch> {
        let holders = [address_of(plan.players[0]), address_of(plan.players[1]), self.contract];
        let before = holders.map(|holder| machine.balance(holder));
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(plan.salt_seed);
        let secrets = plan.moves.map(|choice| Secret { choice, salt: hex::encode(rng.random::<[u8; 32]>()) });

        let mut played = PlayedMatch { players: plan.players, ..PlayedMatch::default() };
        let mut send = |machine: &mut Machine, side: usize, function: usize, call: Call| -> Result<()> {
            let gas = machine.send(holders[side], &call)?.tx_gas_used() as u32;
            played.gas[side] += gas;
            played.usage[function].calls += 1;
            played.usage[function].gas += gas;
            Ok(())
        };
        for (side, function) in [OFFER, JOIN].into_iter().enumerate() {
            let secret = &secrets[side];
            send(
                machine,
                side,
                function,
                bindings::open_stake(self.contract, self.simulation.stake, secret.commitment()),
            )?;
        }
        let reveal = |side: usize| bindings::reveal(self.contract, index + side as u64, &secrets[side].salt);
        let first = usize::from(plan.first_to_reveal);
        send(machine, first, REVEAL, reveal(first))?;
        if plan.second_reveals {
            send(machine, 1 - first, REVEAL, reveal(1 - first))?;
        } else {
            machine.pass(u64::from(self.simulation.terms.reveal_blocks) + 1);
            send(machine, first, CLAIM, bindings::claim(self.contract, index))?;
        }
        machine.pass(1);

        let [host, guest, fee] =
            [0, 1, 2].map(|i| machine.balance(holders[i]).wrapping_sub(before[i]).wrapping_to::<u128>().cast_signed());
        if host + guest + fee != 0 || fee < 0 {
            return Err(Error::failed(format!("ether was not conserved in the match at index {index}")));
        }
        Ok(PlayedMatch { net: [host, guest], fee: fee.cast_unsigned(), ..played })
    }
}
