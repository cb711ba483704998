//! The sitting's live stakes. Each is an ordinary staked series, which looks after itself. It has its result well before
//! its ending is confirmed, so the next game can begin meanwhile, and a reorg can still change that result.

use alloy::primitives::I256;
use serde::{Deserialize, Serialize};

use super::orders::{Decision, Opponent, Order, Placing, Settlement, StakeNews};
use super::{Event, GameResult, Interrupted, Outcome, Sitting, Stop};
use crate::Error;
use crate::rules::series::state::{AgreedOffer, SeriesStatus};
use crate::rules::series::turn::Role;
use crate::rules::terms::GAS_FOR_MISSES;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LiveStake {
    pub number: u32,
    /// In a knock-out.
    pub game: usize,
    role: Role,
    opponent: Opponent,
    row: Option<i64>,
    pub offer: Option<AgreedOffer>,
    was_mined: bool,
    pub has_begun: bool,
    /// It is not in the contract, but a reorg could yet let it in.
    has_missed: bool,
    /// Its place among the results.
    result: Option<usize>,
}

impl Sitting {
    /// The stake that has neither a result nor missed.
    pub(super) fn stake_in_play(&self) -> Option<&LiveStake> {
        self.state.stakes.iter().rfind(|stake| stake.result.is_none() && !stake.has_missed)
    }

    pub(super) fn is_staking(&self) -> bool {
        self.stake_in_play().is_some()
    }

    pub(super) fn make_stake(
        &mut self,
        game: usize,
        role: Role,
        opponent: Opponent,
        placing: Placing,
    ) -> Result<(), Stop> {
        if self.state.gas_missed >= GAS_FOR_MISSES {
            return Err(Stop::TooManyMisses);
        }
        let number = self.state.stakes_made;
        self.state.stakes_made += 1;
        self.state.stakes.push(LiveStake {
            number,
            game,
            role,
            opponent: opponent.clone(),
            row: None,
            offer: if let Placing::Join(offer) = placing { Some(offer) } else { None },
            was_mined: false,
            has_begun: false,
            has_missed: false,
            result: None,
        });
        self.stakes_ask = None;
        self.out.orders.push(Order::Stake { number, opponent, placing });
        Ok(())
    }

    /// A series that is still in play takes one of this process's yeses.
    pub(super) fn resume_stakes(&mut self) {
        for LiveStake { number, opponent, row, .. } in self.state.stakes.clone() {
            self.out.orders.push(Order::Resume { number, opponent, row });
        }
        let Some(LiveStake { game, role, opponent, .. }) = self.stake_in_play().cloned() else { return };
        self.yeses = self.yeses.saturating_sub(1);
        self.tell(Event::Began { role, opponent: opponent.person, game, is_resumed: true });
        if self.entrant.is_none() {
            self.withdraw_stakes();
        }
    }

    pub(super) fn withdraw_stakes(&mut self) {
        self.order_for_stake_in_play(|number| Order::Withdraw { number });
    }

    pub(super) fn choose_for_stake(&mut self, choice: u8) {
        self.stakes_ask = None;
        self.order_for_stake_in_play(|number| Order::Choose { number, choice });
    }

    pub(super) fn resign_stake(&mut self) {
        self.stakes_ask = None;
        self.order_for_stake_in_play(|number| Order::Resign { number });
    }

    /// A friend who is not there to move stakes on no further series.
    pub(super) fn finish_at_random(&mut self, why: Error) {
        self.stakes_ask = None;
        if self.entrant.is_none() {
            self.yeses = 0;
        }
        self.order_for_stake_in_play(|number| Order::PlayAtRandom { number });
        self.tell(Event::Setback(Stop::Failed(why.and("random moves finish the series"))));
    }

    fn order_for_stake_in_play(&mut self, order: impl FnOnce(u32) -> Order) {
        if let Some(number) = self.stake_in_play().map(|stake| stake.number).filter(|_| self.prepared.is_some()) {
            self.out.orders.push(order(number));
        }
    }

    pub(super) fn hear_of_stake(&mut self, number: u32, news: StakeNews) -> Result<(), Stop> {
        let Some(place) = self.state.stakes.iter().position(|stake| stake.number == number) else { return Ok(()) };
        let stake = &mut self.state.stakes[place];
        let is_in_play = stake.result.is_none() && !stake.has_missed;
        match news {
            StakeNews::Journalled { row } => stake.row = Some(row),
            StakeNews::Offered(offer) => {
                // An offer of an earlier process is named again with the tip that it had then.
                let offer = *stake.offer.get_or_insert(offer);
                if let Some(agreement) = self.agreement.as_mut().filter(|agreement| agreement.stake == Some(number)) {
                    agreement.offer_made(offer);
                }
            }
            StakeNews::Mined => stake.was_mined = true,
            StakeNews::Begun { series } => {
                stake.has_begun = true;
                self.state.unplayed_gift = None;
                self.state.awaits_gift = false;
                let game = stake.game;
                self.claim_series(game, series);
            }
            StakeNews::Asked(ask) if is_in_play => self.stakes_ask = ask,
            StakeNews::Score(score) if is_in_play => {
                let (game, score) = (stake.game, stake.role.own_first(score));
                self.report_score(game, score);
            }
            StakeNews::Asked(_) | StakeNews::Score(_) => {}
            StakeNews::Decided(decision) if stake.result.is_none() => return self.decide_stake(place, decision),
            StakeNews::Decided(_) => {}
            StakeNews::Missed { gas } => return self.miss_stake(place, gas),
            StakeNews::Closed(ending) => return self.close_stake(place, ending),
        }
        Ok(())
    }

    /// Gives whether the stake is the one that the present agreement is for, and if so ends that agreement.
    fn end_agreement_for(&mut self, number: u32) -> bool {
        self.agreement.take_if(|agreement| agreement.stake == Some(number)).is_some()
    }

    fn decide_stake(&mut self, place: usize, decision: Decision) -> Result<(), Stop> {
        let stake = self.state.stakes[place].clone();
        // Only a reorg could call for more moves, and the player may be in another game by then.
        self.out.orders.push(Order::PlayAtRandom { number: stake.number });
        self.state.stakes[place].result = Some(self.add_result(stake.result_of(decision)));
        if self.entrant.is_some() && decision.status == SeriesStatus::Cancelled {
            // The organiser's outage may have kept the offer from the guest. The yes was for every round's series.
            self.yeses += 1;
            if let Some(agreement) = self.agreement.as_mut().filter(|agreement| agreement.stake == Some(stake.number)) {
                agreement.offer_afresh();
            }
        }
        let was_agreed = self.end_agreement_for(stake.number);
        if decision.outcome != Outcome::Unfinished {
            // A friend may see the series end, and leave, before this player has seen it begin.
            if let Some(ending) = self.ending.as_mut().filter(|ending| ending.interrupted == Interrupted::Offer) {
                ending.interrupted = Interrupted::Nothing;
            }
            return Ok(());
        }
        let unplayed = Stop::Unplayed;
        match &mut self.ending {
            Some(ending) if ending.interrupted == Interrupted::Nothing && self.entrant.is_none() => {
                ending.stop = unplayed
            }
            None if was_agreed => return self.give_up_game(unplayed),
            _ => {}
        }
        Ok(())
    }

    fn miss_stake(&mut self, place: usize, gas: u64) -> Result<(), Stop> {
        let stake = &mut self.state.stakes[place];
        if std::mem::replace(&mut stake.has_missed, true) {
            return Ok(());
        }
        self.state.gas_missed += gas;
        let LiveStake { number, role, was_mined, result, .. } = *stake;
        if let Some(place) = result {
            let told = self.results[place].clone();
            let stake = told.stake.map(|settlement| Settlement { net: I256::ZERO, ..settlement });
            self.correct(place, GameResult { outcome: Outcome::Unfinished, stake, ..told });
        }
        let Some(agreement) = self.agreement.as_mut().filter(|agreement| agreement.stake == Some(number)) else {
            return Ok(());
        };
        if was_mined {
            // A reorg has undone a stake that had taken its yes.
            return self.give_up_game(Stop::Undone);
        }
        agreement.stake = None;
        if role == Role::Guest {
            self.tell(Event::StakeMissed);
        }
        Ok(())
    }

    fn close_stake(&mut self, place: usize, ending: Result<Option<(Decision, u64)>, Error>) -> Result<(), Stop> {
        let outcome = match ending {
            Ok(None) => self.miss_stake(place, 0),
            Ok(Some((decision, gas))) => {
                if decision.status == SeriesStatus::Cancelled {
                    self.state.gas_missed += gas;
                }
                let stake = &self.state.stakes[place];
                match stake.result {
                    Some(told) => {
                        self.correct(told, stake.result_of(decision));
                        Ok(())
                    }
                    None => self.decide_stake(place, decision),
                }
            }
            Err(error) => self.fail_stake(place, error),
        };
        self.state.stakes.remove(place);
        outcome
    }

    /// A stake that may still be at risk matters more than why the games stopped.
    fn fail_stake(&mut self, place: usize, error: Error) -> Result<(), Stop> {
        self.end_agreement_for(self.state.stakes[place].number);
        let Some(ending) = &mut self.ending else { return self.give_up_game(Stop::Failed(error)) };
        ending.interrupted = Interrupted::Nothing;
        let earlier = std::mem::replace(&mut ending.stop, Stop::Failed(error));
        if !matches!(earlier, Stop::Done | Stop::Left) {
            self.tell(Event::Setback(earlier));
        }
        Ok(())
    }

    fn correct(&mut self, place: usize, result: GameResult) {
        let told = &self.results[place];
        if (told.outcome, told.stake) != (result.outcome, result.stake) {
            self.tell(Event::Corrected(result.clone()));
        }
        self.change_result(place, result);
    }
}

impl LiveStake {
    fn result_of(&self, Decision { outcome, how, score, settlement, .. }: Decision) -> GameResult {
        let opponent = self.opponent.person.clone();
        GameResult {
            game: self.game,
            opponent,
            outcome,
            how,
            score: Some(score),
            throws: Vec::new(),
            stake: Some(settlement),
        }
    }
}
