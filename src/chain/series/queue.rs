//! Taking turns to stake, when several players want the same series at once.
//!
//! The contract gives each id to one offer and each offer to one guest, so of those who stake together all but one
//! revert. Those reverted transactions are in the blocks for all to see, and their order makes a *queue*. The first
//! players in it each join one of the waiting offers, and the next makes a new offer. A newcomer waits until the queue is
//! empty. So a player's first transaction may revert, but not their second.

use std::collections::BTreeSet;
use std::time::Duration;

use alloy::primitives::{Address, U256};
use alloy::sol_types::SolInterface;
use tokio::time::{Instant, sleep};

use super::SeriesContract;
use super::pairing::{Pairing, choose_offer, suitable_offers};
use crate::Result;
use crate::chain::node::{Chain, MinedCall};
use crate::chain::notice::Notice;
use crate::chain::stakes::{Request, Staker};
use crate::rules::series::bindings::ISeries::ISeriesCalls;
use crate::rules::series::turn::Role;

/// The search for the queue's start goes back no further than this.
const MOST_BLOCKS: u64 = 128;
/// It ends earlier at a stretch of this many blocks with no stake.
const LONGEST_GAP: u64 = 4;
/// Players this far back in the queue read the chain less often.
const FRONT: usize = 4;

/// One transaction that tried to stake.
#[derive(Clone, Copy)]
struct QueuedStake {
    player: Address,
    role: Role,
    id: u64,
    /// The stake and the wins. `None` for an offer that admits only one guest.
    terms: Option<(U256, u8)>,
}

impl QueuedStake {
    fn of(call: &MinedCall) -> Option<Self> {
        let (role, id, wins) = match ISeriesCalls::abi_decode(&call.input).ok()? {
            ISeriesCalls::open(open) => (Role::Host, open.id, open.guest.is_zero().then_some(open.wins)),
            ISeriesCalls::join(join) => (Role::Guest, join.id, Some(join.wins)),
            _ => return None,
        };
        Some(Self { player: call.from, role, id, terms: wins.map(|wins| (call.value, wins)) })
    }
}

struct OfferQueue {
    terms: (U256, u8),
    waiting: Vec<Address>,
    /// Each id with whether it is its offer or its join that has been taken.
    taken: BTreeSet<(u64, bool)>,
}

impl OfferQueue {
    fn new(terms: (U256, u8)) -> Self {
        Self { terms, waiting: Vec::new(), taken: BTreeSet::new() }
    }

    /// The first transaction for a place counts as having got it, which saves asking for receipts.
    fn note(&mut self, stake: QueuedStake) {
        if self.taken.insert((stake.id, stake.role == Role::Host)) {
            self.waiting.retain(|player| *player != stake.player);
        } else if stake.terms == Some(self.terms) && !self.waiting.contains(&stake.player) {
            self.waiting.push(stake.player);
        }
    }

    fn place_of(&self, player: Address) -> Option<usize> {
        self.waiting.iter().position(|waiting| *waiting == player)
    }

    /// `None` while the player must wait. `offers` has the lowest id first.
    fn turn_of(&self, player: Address, offers: &[u64]) -> Option<Pairing> {
        match self.place_of(player) {
            Some(place) => (place <= offers.len()).then(|| Pairing::Queued(offers.get(place).copied())),
            None => self.waiting.is_empty().then_some(Pairing::Search),
        }
    }
}

/// Waits until the player's stake is unlikely to meet another's, and gives how to pair then.
pub async fn await_turn(
    player: &Staker<SeriesContract>,
    request: &Request<SeriesContract>,
    has_missed: bool,
) -> Pairing {
    let pairing = request.options.pairing;
    let is_for_anyone = request.against.is_zero() && request.only.is_none();
    // A failed read only ends the wait, since the contract keeps the stake safe in any race.
    match pairing {
        Pairing::Rematch if player.account.address() > request.against => {
            _ = await_opponents_offer(player, request).await;
            pairing
        }
        Pairing::Search if is_for_anyone => wait_in_queue(player, request, has_missed).await.unwrap_or(pairing),
        _ => pairing,
    }
}

/// Of two players who want a rematch, the one with the lower address offers. The other gives them time to.
async fn await_opponents_offer(player: &Staker<SeriesContract>, request: &Request<SeriesContract>) -> Result<()> {
    let chain = &player.contract.chain;
    let patience = player.timing.time_to_land();
    let started = Instant::now();
    let mut has_told = false;
    while started.elapsed() < patience {
        let live = player.contract.live(chain.head().await?.number).await?;
        if choose_offer(request, player.account.address(), &live).is_some() {
            break;
        }
        if !has_told {
            has_told = true;
            chain.notify(Notice::AwaitingRematchOffer { patience });
        }
        sleep(player.timing.poll() / 4).await;
    }
    Ok(())
}

async fn wait_in_queue(
    player: &Staker<SeriesContract>,
    request: &Request<SeriesContract>,
    has_missed: bool,
) -> Result<Pairing> {
    let contract = &player.contract;
    let chain = contract.chain.optional();
    let own = player.account.address();
    let mut queue = OfferQueue::new((request.stake, request.options.wins));
    let mut block = chain.head().await?.number;
    // Whole blocks are large, so a newcomer reads them only if others are playing on the same terms.
    if !has_missed && !contract.live(block).await?.found.iter().any(|live| (live.stake, live.wins) == queue.terms) {
        return Ok(Pairing::Search);
    }
    for stake in recent_stakes(&chain, contract.address, block).await? {
        queue.note(stake);
    }

    let mut front = (queue.waiting.first().copied(), Instant::now());
    let mut has_told = false;
    loop {
        let is_near = queue.place_of(own).is_some_and(|place| place < FRONT);
        let mut offers = Vec::new();
        if is_near {
            let live = contract.live(block).await?;
            offers.extend(suitable_offers(request, own, &live).map(|offer| offer.id));
        }
        if let Some(pairing) = queue.turn_of(own, &offers) {
            return Ok(pairing);
        }
        if !has_told {
            has_told = true;
            chain.notify(Notice::Queued { ahead: queue.place_of(own).unwrap_or(queue.waiting.len()) });
        }

        let pause = if is_near { player.timing.poll() / 4 } else { player.timing.poll() };
        let patience = player.timing.time_to_land().saturating_sub(front.1.elapsed());
        let newest = next_block(&chain, block, pause, patience).await?;
        for number in block + 1..=newest {
            for stake in stakes_in(&chain, contract.address, number).await? {
                queue.note(stake);
            }
        }
        block = newest;
        // Whoever is first has had their time, so they have left, or their client knows no queue.
        if queue.waiting.first().copied() == front.0 && patience.is_zero() {
            queue.waiting.remove(0);
        }
        if queue.waiting.first().copied() != front.0 {
            front = (queue.waiting.first().copied(), Instant::now());
        }
    }
}

/// Gives the newest block once it is later than `last`, or else `last` once `patience` is up.
async fn next_block(chain: &Chain, last: u64, pause: Duration, patience: Duration) -> Result<u64> {
    let started = Instant::now();
    while started.elapsed() < patience {
        sleep(pause).await;
        let head = chain.head().await?.number;
        if head > last {
            return Ok(head);
        }
    }
    Ok(last)
}

/// The latest unbroken run of stakes, oldest first.
async fn recent_stakes(chain: &Chain, contract: Address, head: u64) -> Result<Vec<QueuedStake>> {
    let mut stakes = Vec::new();
    let mut gap = 0;
    for block in (head.saturating_sub(MOST_BLOCKS)..=head).rev() {
        let found = stakes_in(chain, contract, block).await?;
        gap = if found.is_empty() { gap + 1 } else { 0 };
        if gap == LONGEST_GAP {
            break;
        }
        stakes.splice(..0, found);
    }
    Ok(stakes)
}

async fn stakes_in(chain: &Chain, contract: Address, block: u64) -> Result<Vec<QueuedStake>> {
    Ok(chain
        .calls_in(block)
        .await?
        .iter()
        .filter(|call| call.to == Some(contract))
        .filter_map(QueuedStake::of)
        .collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const TERMS: (U256, u8) = (U256::ONE, 2);

    /// Players arrive in the given blocks. Their transactions take one block or two, and a block orders them at random.
    /// Gives how many of each player's reverted.
    fn crowd(arrivals: &[u32], seed: u64) -> Vec<u32> {
        let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut queue = OfferQueue::new(TERMS);
        let mut offers: Vec<u64> = Vec::new();
        let mut next_id = 1;
        let mut pool: Vec<(u32, QueuedStake)> = Vec::new();
        let mut is_busy = vec![false; arrivals.len()];
        let mut reverts = vec![0; arrivals.len()];
        for block in 0..200 {
            for (number, arrival) in arrivals.iter().enumerate() {
                let player = Address::with_last_byte(number as u8);
                let Some(pairing) = queue.turn_of(player, &offers).filter(|_| *arrival <= block && !is_busy[number])
                else {
                    continue;
                };
                let (offer, delay) = match pairing {
                    Pairing::Queued(offer) => (offer, rng.random_range(0..2)),
                    _ => (offers.first().copied(), 0),
                };
                let role = if offer.is_some() { Role::Guest } else { Role::Host };
                pool.push((
                    block + delay,
                    QueuedStake { player, role, id: offer.unwrap_or(next_id), terms: Some(TERMS) },
                ));
                is_busy[number] = true;
            }
            pool.shuffle(&mut rng);
            for (_, stake) in pool.extract_if(.., |(due, _)| *due == block) {
                let number = usize::from(stake.player[19]);
                match stake.role {
                    Role::Host if stake.id == next_id => {
                        offers.push(next_id);
                        next_id += 1;
                    }
                    Role::Guest if offers.contains(&stake.id) => offers.retain(|id| *id != stake.id),
                    _ => {
                        reverts[number] += 1;
                        is_busy[number] = false;
                    }
                }
                queue.note(stake);
            }
        }
        assert!(!is_busy.contains(&false) && pool.is_empty() && offers.len() <= 2, "{offers:?}");
        reverts
    }

    proptest! {
        #![proptest_config(crate::rules::seeded())]

        #[test]
        fn everyone_gets_to_stake_and_nobody_reverts_twice(arrivals in prop::collection::vec(0u32..6, 2..=34), seed: u64) {
            let reverts = crowd(&arrivals, seed);
            assert!(reverts.iter().all(|count| *count <= 1), "{reverts:?}");
        }
    }
}
