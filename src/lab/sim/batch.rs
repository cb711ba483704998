//! Playing planned matches on a copy of the chain, and reading the money from balances.

use alloy::primitives::{Address, U256, hex};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use revm::context::result::ExecutionResult;

use super::Simulation;
use super::plan::{PlannedMatch, Reveals};
use super::report::{Concession, Function, PlayedMatch};
use crate::chain::artifact::Artifact;
use crate::chain::single::bindings::Rps;
use crate::lab::table::{OWNER, Snapshot, Table};
use crate::rules::commitment::Secret;
use crate::{Error, Result};

/// The matches in a batch. In the built-in contract ten outcomes share a storage slot, so with a multiple of ten the
/// batches use the same gas as one long chain would.
pub const BATCH: usize = 1000;

pub struct BatchRunner<'a> {
    start: Snapshot<'a>,
    stake: U256,
    pub concession: Concession,
    /// Whether a rational loser reveals on this contract.
    pub revealing_pays: bool,
}

fn address_of(player: u8) -> Address {
    Address::repeat_byte(0x10 + player)
}

impl<'a> BatchRunner<'a> {
    pub fn new(simulation: &Simulation, artifact: &'a Artifact) -> Result<Self> {
        let players: Vec<Address> = (0..simulation.players.len() as u8).map(address_of).collect();
        let start = Snapshot::new(artifact, &simulation.terms, simulation.fork, &players)?;
        let mut runner =
            Self { start, stake: simulation.stake, concession: Concession::default(), revealing_pays: false };
        runner.concession = runner.measure_concession()?;
        runner.revealing_pays = runner.concession.pays_at(simulation.gas_price);
        Ok(runner)
    }

    /// Plays the run's first batch, and makes the chain that it leaves the start of every other. A contract's first
    /// matches cost more gas, and so they count once.
    pub fn play_first(&mut self, plans: &[PlannedMatch]) -> Result<Vec<PlayedMatch>> {
        let mut table = self.start.table();
        let played = self.play_batch(&mut table, plans)?;
        self.start = table.snapshot();
        Ok(played)
    }

    pub fn play_on_every_core(&self, plans: &[PlannedMatch]) -> Result<Vec<PlayedMatch>> {
        let batches = plans.par_chunks(BATCH).map(|plans| self.play_batch(&mut self.start.table(), plans));
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Compares a loser who reveals with one who does not, after a first match that takes the start-up costs.
    fn measure_concession(&self) -> Result<Concession> {
        let mut table = self.start.table();
        self.play_one(&mut table, &PlannedMatch::won_by_host(Reveals::Always, 0))?;
        let conceded = self.play_one(&mut table, &PlannedMatch::won_by_host(Reveals::Always, 1))?;
        // A contract that refuses the claim may still be simulated with players who always reveal.
        let hidden = self.play_one(&mut table, &PlannedMatch::won_by_host(Reveals::Never, 2));
        let net_if_hidden = hidden.map_or(-self.stake.to::<i128>(), |hidden| hidden.net[1]);
        Ok(Concession {
            gas: (conceded.gas[1] - conceded.usage[Function::Join as usize].gas).into(),
            bond: U256::from((conceded.net[1] - net_if_hidden).max(0)),
        })
    }

    fn play_batch(&self, table: &mut Table, plans: &[PlannedMatch]) -> Result<Vec<PlayedMatch>> {
        // Players take turns, so a cost that falls on every tenth match would always fall on the same player.
        let mut order: Vec<usize> = (0..plans.len()).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(plans[0].salt_seed));
        let mut played = vec![PlayedMatch::default(); plans.len()];
        for number in order {
            played[number] = self.play_one(table, &plans[number])?;
        }
        // Only of the released contract is it known what it should hold.
        let holdings = table.machine.balance(table.contract.address);
        if table.contract.artifact.is_release() && table.view(OWNER, &Rps::ownerCollectCall {})? != holdings {
            return Err(Error::failed("ether was not conserved: the contract holds more or less than its fees"));
        }
        Ok(played)
    }

    fn play_one(&self, table: &mut Table, plan: &PlannedMatch) -> Result<PlayedMatch> {
        let contract = table.contract;
        let players = plan.players.map(address_of);
        let before = players.map(|player| table.machine.balance(player));
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(plan.salt_seed);
        let secrets = plan.moves.map(|choice| Secret { choice, salt: hex::encode(rng.random::<[u8; 32]>()) });

        let mut played = PlayedMatch { players: plan.players, moves: plan.moves, ..PlayedMatch::default() };
        let mut charge =
            |side: usize, function, result: &ExecutionResult| played.charge(side, function, result.tx_gas_used());
        let mut indexes = [U256::ZERO; 2];
        for (side, function) in [Function::Offer, Function::Join].into_iter().enumerate() {
            let commitment = table.commitment(players[side], &secrets[side])?;
            let stake = table.send(players[side], &contract.stake(self.stake, commitment))?;
            indexes[side] = contract.issued_index(players[side], &stake)?;
            charge(side, function, &stake);
        }
        table.machine.pass(1);

        let block = table.machine.block();
        let reveal = |side: usize| contract.reveal(indexes[side], &secrets[side].salt);
        let first = usize::from(plan.first_to_reveal);
        let second = 1 - first;
        charge(first, Function::Reveal, &table.send(players[first], &reveal(first))?);
        if plan.second_reveals.when(self.revealing_pays) {
            charge(second, Function::Reveal, &table.send(players[second], &reveal(second))?);
        } else {
            table.pass_deadline();
            let (call, claim) = table.claim(players[first], indexes[first], Some(indexes[second]))?;
            if !claim.is_success() {
                return Err(contract.failure(&call, &claim));
            }
            charge(first, Function::Claim, &claim);
        }
        for (side, player) in players.into_iter().enumerate() {
            if let Some((_, withdrawal)) = table.withdraw(player)? {
                charge(side, Function::Withdraw, &withdrawal);
            }
        }
        // The year of a claim is taken back. A hundred of them would outlast a contract that keeps time in 32 bits.
        table.machine.go_to(block + 1);

        let change = |side: usize| table.machine.balance(players[side]).wrapping_sub(before[side]);
        played.net = [0, 1].map(|side| change(side).wrapping_to::<u128>().cast_signed());
        if played.net[0] + played.net[1] > 0 {
            let name = &contract.artifact.name;
            return Err(Error::failed(format!(
                "ether was not conserved: {name} paid a match more than its two stakes"
            )));
        }
        Ok(played)
    }
}
