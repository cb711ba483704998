//! Each player's standing, and the totals for the owner's report.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, I256, U256};

use super::ledger::{GameRecord, Ledger};
use crate::rules::amount::difference;
use crate::rules::status::Status;

#[derive(Default)]
pub struct Tally {
    pub player: Address,
    /// As the match contract counts: two for a match won and one for a tie.
    pub points: u64,
    pub series_won: u64,
    /// These three count matches and series alike.
    pub wins: u64,
    pub losses: u64,
    pub ties: u64,
    /// Wei gained or lost, before gas.
    pub net: I256,
}

/// Everyone who has finished a game, with the best player first.
pub fn standings(ledger: &Ledger) -> Vec<Tally> {
    let mut by_player: BTreeMap<Address, Tally> = BTreeMap::new();
    for record in ledger.played() {
        for (side, player) in record.players.into_iter().enumerate() {
            let standing = by_player.entry(player).or_default();
            standing.player = player;
            match record.result(side) {
                Some(Status::Win) => {
                    standing.wins += 1;
                    if record.game.is_series() {
                        standing.series_won += 1;
                    } else {
                        standing.points += 2;
                    }
                }
                Some(Status::Lose) => standing.losses += 1,
                // Only a match can be tied.
                Some(Status::Tie) => {
                    standing.ties += 1;
                    standing.points += 1;
                }
                _ => {}
            }
            let gain = record.ending.map(|ending| difference(ending.payouts[side], record.stake));
            standing.net = standing.net.saturating_add(gain.unwrap_or_default());
        }
    }
    let mut standings: Vec<Tally> = by_player.into_values().collect();
    standings.sort_by_key(|standing| std::cmp::Reverse((standing.points, standing.series_won, standing.net)));
    standings
}

/// Sums over games that were joined and have ended.
#[derive(Default)]
pub struct Totals {
    pub matches: u64,
    pub series: u64,
    pub players: u64,
    /// Both players' stakes.
    pub volume: U256,
    pub fees: U256,
}

pub fn totals(played: &[&GameRecord]) -> Totals {
    let players: BTreeSet<Address> = played.iter().flat_map(|record| record.players).collect();
    let mut totals = Totals { players: players.len() as u64, ..Totals::default() };
    for record in played {
        if record.game.is_series() {
            totals.series += 1;
        } else {
            totals.matches += 1;
        }
        totals.volume = totals.volume.saturating_add(record.stake).saturating_add(record.stake);
        totals.fees = totals.fees.saturating_add(record.ending.map_or(U256::ZERO, |ending| ending.fee));
    }
    totals
}
