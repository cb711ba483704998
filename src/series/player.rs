//! An account at the series contract: the checks before a stake, pairing, and handing a series to the engine.

use std::time::Duration;

use alloy::primitives::{B256, U256};
use tokio_util::sync::CancellationToken;

use super::connection::{self, Connect, connector};
use super::driver::Driver;
use super::pairing::Rivals;
use super::reconcile::{self, Unfinished};
use super::state::{Contact, Path, State};
use super::transcript::Row;
use super::turn::{Role, fresh_key};
use super::{Challenge, Ending, Entry, News, PlayerInput, Progress, SeriesContract};
use crate::engine::Quote;
use crate::error::Remedy;
use crate::game::commitment::entropy;
use crate::peer::Endpoint;
use crate::single::Player;
use crate::stakes::View;
use crate::stakes::reserve;
use crate::store::journal::Spending;
use crate::util::waits::Wait;
use crate::{Error, ErrorKind, Result};

/// In a full room, many reach for the same offer or table at once, and only one gets it each time.
const STAKE_TRIES: usize = 30;
/// The contract counts wins in a byte.
const LONGEST_SERIES: u64 = 509;

#[derive(Clone)]
pub struct SeriesPlayer {
    pub player: Player,
    pub contract: SeriesContract,
}

pub enum Start {
    New(Challenge),
    Resume(Box<Unfinished>),
}

/// Where a series was left.
pub struct Stopped {
    pub last: Progress,
    pub turns: Vec<Row>,
    /// Nothing, unless it has ended.
    pub spending: Spending,
    /// The gas of earlier tries that got no game, in wei.
    pub cost_of_misses: U256,
}

pub fn wins_in_best_of(best_of: u64) -> Result<u8> {
    let (problem, example) = match best_of {
        0 => ("a series has at least one throw".to_owned(), 1),
        _ if best_of > LONGEST_SERIES => (format!("a series is at most the best of {LONGEST_SERIES}"), LONGEST_SERIES),
        _ if best_of.is_multiple_of(2) => {
            (format!("a best of {best_of} could end level: the number must be odd"), best_of + 1)
        }
        _ => return Ok(best_of.div_ceil(2) as u8),
    };
    Err(Error::usage(problem).with_hint(format!("for example: {example}")))
}

impl SeriesPlayer {
    pub fn beside(player: &Player) -> Self {
        Self { player: player.clone(), contract: SeriesContract::for_match_contract(&player.contract) }
    }

    pub fn window(&self) -> Duration {
        self.player.timing.time_of(self.contract.terms.reveal_blocks.into())
    }

    /// The journal's unfinished series here, but for those that the engine has already.
    pub async fn unfinished(&self) -> Result<Vec<Unfinished>> {
        let account = &self.player.account;
        let mut unfinished = reconcile::unfinished(&self.contract, &account.journal, self.player.scope()).await?;
        unfinished.retain(|unfinished| !account.drives(&unfinished.entry.game_ref()));
        Ok(unfinished)
    }

    /// `stop` takes back an offer. A series that has begun ends as `input` wishes. For a new series, it is an error if
    /// nothing was staked.
    pub async fn run(
        &self,
        start: Start,
        input: &PlayerInput,
        stop: &CancellationToken,
        mut watcher: impl FnMut(News),
    ) -> Result<Stopped> {
        let challenge = match start {
            Start::New(challenge) => challenge,
            Start::Resume(unfinished) => {
                return self.drive(*unfinished, input, connector(None), None, stop, watcher).await;
            }
        };
        let missed = || Error::failed("someone else got there first, or the stake was not mined in time");
        let mut misses = Vec::new();
        for _ in 0..STAKE_TRIES {
            let (entry, endpoint) = self.begin(&challenge).await?;
            let game = entry.game_ref();
            let rivals = Rivals::new(&self.contract, entry.scope.player, challenge.clone(), entry.id);
            let unfinished = Unfinished { entry, attempts: Vec::new() };
            let stopped =
                match self.drive(unfinished, input, connector(endpoint), Some(rivals), stop, &mut watcher).await {
                    Err(error) if error.kind() == ErrorKind::Reverted && self.unfinished().await?.is_empty() => {
                        misses.push(game);
                        continue;
                    }
                    stopped => stopped?,
                };
            match stopped.last.entry.ending {
                Some(_) if stopped.last.may_repeat && !stop.is_cancelled() => misses.push(game),
                Some(Ending::Void) => break,
                _ => return Ok(Stopped { cost_of_misses: self.player.account.gas_cost_of(misses).await, ..stopped }),
            }
        }
        Err(missed().with_hint("nothing is staked; play again"))
    }

    pub(super) async fn drive(
        &self,
        Unfinished { entry, attempts }: Unfinished,
        input: &PlayerInput,
        connect: Connect,
        rivals: Option<Rivals>,
        stop: &CancellationToken,
        watcher: impl FnMut(News),
    ) -> Result<Stopped> {
        let account = &self.player.account;
        let last =
            account.run(Driver::new(self, entry, input.clone(), connect, rivals), attempts, stop, watcher).await?;
        let entry = last.entry.clone();
        let booking = account.spending_on(entry.game_ref(), Wait::Receipt.duration());
        let spending = if entry.ending.is_some() { booking.await } else { Default::default() };
        let turns = account.journal.off_thread(move |journal| journal.all_turns(&entry)).await?;
        Ok(Stopped { last, turns, spending, cost_of_misses: U256::ZERO })
    }

    /// Fails unless the balance covers the stake, and a series that is forced onto the chain. Gives what a turn there
    /// is likely to cost, and how many of them it allowed for.
    pub async fn check(&self, Challenge { stake, wins, against, .. }: &Challenge) -> Result<(U256, u32)> {
        self.player.check(*stake, *against).await?;
        let account = &self.player.account;
        let turns = 4 * u32::from(*wins) + 4;
        let check = || async {
            let quote = account.quote(0, account.chain.head().await?).await?;
            self.require_funds(&quote, *stake + reserve::for_one_game(account, &quote, turns).await).await?;
            Ok((quote.likely(reserve::turn_gas(account, quote.head).await), turns))
        };
        crate::single::reconcile::with_reserve_released(account, || async {
            match check().await {
                Err::<_, Error>(error) if !error.is_outage() && reconcile::release_ended(self).await.is_ok() => {
                    check().await
                }
                outcome => outcome,
            }
        })
        .await
    }

    async fn require_funds(&self, quote: &Quote, unlisted: U256) -> Result<()> {
        let purpose = "the stake, with gas for a dispute on the chain,";
        reserve::require_funds_to_stake(&self.player.account, quote, unlisted, purpose).await
    }

    /// Makes every check, finds an offer or a table, and makes the key durable. Nothing has been sent yet.
    async fn begin(&self, challenge: &Challenge) -> Result<(Entry, Option<Endpoint>)> {
        let account = &self.player.account;
        let chain = &self.contract.chain;
        self.check(challenge).await?;
        let (head, origin) = tokio::try_join!(chain.head(), chain.refresh_origin())?;
        if !chain.has_code(self.contract.address, head.number).await? {
            return Err(
                Error::failed("this contract has no series contract beside it yet").with_remedy(Remedy::DeploySeries)
            );
        }
        let live = self.contract.live(head.number).await?;
        let offer = challenge.choose(account.address(), &live);
        if let (None, Some(id)) = (offer, challenge.only) {
            return Err(Error::failed(format!("the offer of series {id} is gone")).with_hint("nothing is staked"));
        }
        let mut entry = Entry { origin, ..self.entry_for(challenge, offer, &live)? };
        let mut endpoint = None;
        if offer.is_none() {
            entry.id = self.contract.next_id(head.number).await?;
            if challenge.connection.path != Path::Chain {
                let (listening, contact) = connection::listen(&challenge.connection, entry.endpoint_key).await?;
                endpoint = Some(listening);
                entry.contact = contact;
            }
        }
        let entry = account.journal.off_thread(move |journal| journal.add_series(entry)).await?;
        // Another stake may have passed the same check meanwhile. The reserve now counts both.
        if let Err(error) = async { self.require_funds(&account.quote(0, head).await?, U256::ZERO).await }.await {
            account.journal.off_thread(move |journal| journal.write(|database| entry.abandon(database))).await?;
            return Err(error);
        }
        Ok((entry, endpoint))
    }

    /// A guest's is complete. A host's lacks its id and its contact.
    pub(super) fn entry_for(
        &self,
        challenge: &Challenge,
        offer: Option<&State>,
        live: &View<Vec<State>>,
    ) -> Result<Entry> {
        let key = fresh_key()?;
        let mine_by = match offer.and_then(|offer| offer.deadline) {
            Some(join_by) => join_by.min(self.contract.chain.mine_by(live.block, self.player.timing)),
            None => live.next_block + u64::from(self.contract.terms.offer_blocks),
        };
        Ok(Entry {
            row: 0,
            scope: self.player.scope(),
            origin: self.contract.chain.origin(),
            contract: self.contract.address,
            id: offer.map_or(0, |offer| offer.id),
            role: if offer.is_some() { Role::Guest } else { Role::Host },
            host_key: offer.map_or(key.address(), |offer| offer.keys[0]),
            key,
            endpoint_key: B256::new(entropy()?),
            stake: challenge.stake,
            wins: challenge.wins,
            against: challenge.against,
            mine_by,
            contact: offer.map_or(Contact::CHAIN_ONLY, |offer| offer.contact),
            relays: challenge.connection.relays.iter().map(ToString::to_string).collect(),
            was_seen: false,
            opponent: None,
            opponent_key: None,
            concession: None,
            last_reveal: None,
            ending: None,
        })
    }
}
