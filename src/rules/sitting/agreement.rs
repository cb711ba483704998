//! Agreeing on one series for a stake: both name their wallets, the host gives to a guest who is short, the host names an
//! offer, and both stake.

use alloy::primitives::{Address, U256};

use super::orders::{Opponent, Order, Placing, Report};
use super::{Event, Question, Sitting, Stop};
use crate::rules::invitation::message::Wallet;
use crate::rules::invitation::{Foul, Message, Person, Proposal, StakeTerms};
use crate::rules::series::state::AgreedOffer;
use crate::rules::series::turn::Role;

/// A guest may ask for this many times the gas that the host expects, since their endpoints may quote other prices.
const MOST_TIMES_THE_ESTIMATE: u64 = 4;
/// A guest follows this many of a host's offers for one series at most, since each join that reverts costs gas.
pub const MOST_JOINS: u32 = 5;
/// A host can lose the race for a table again and again.
const MOST_OFFERS: u32 = 30;

pub struct Agreement {
    /// In a knock-out.
    pub game: usize,
    pub role: Role,
    opponent: Person,
    table: u32,
    /// The wallets, as each player last named theirs. `None` while one is being checked, or awaited.
    own: Option<Wallet>,
    theirs: Option<Wallet>,
    has_named_own: bool,
    gift: Gift,
    /// The host's latest offer, and whether the host has told it or the guest has tried it.
    offer: Option<(AgreedOffer, bool)>,
    /// The number of the stake that is being tried.
    pub stake: Option<u32>,
    tries: u32,
}

/// How far a host is with a guest's request.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gift {
    None,
    Estimating,
    Asked(U256),
    Agreed(U256),
}

impl Agreement {
    /// A host's own offer is signed.
    pub fn offer_made(&mut self, offer: AgreedOffer) {
        self.offer = Some((offer, false));
    }

    /// The host's offer has lapsed, and the next takes a yes as the first did.
    pub fn offer_afresh(&mut self) {
        (self.stake, self.offer, self.tries) = (None, None, 0);
    }

    /// The organiser may have lost what it was told.
    pub fn tell_again(&mut self) {
        self.has_named_own = false;
        if let Some((_, is_told)) = self.offer.as_mut().filter(|_| self.role == Role::Host) {
            *is_told = false;
        }
    }

    fn has_funded_wallets(&self) -> bool {
        [self.own, self.theirs].iter().all(|wallet| wallet.is_some_and(|wallet| !wallet.is_short))
    }
}

impl Sitting {
    fn stake_terms(&self) -> Option<&StakeTerms> {
        if let Proposal::Stake(terms) = self.state.terms.as_ref()?.of_each_game() { Some(terms) } else { None }
    }

    /// In a knock-out, a stake of an earlier process may be in play already.
    pub(super) fn begin_agreement(&mut self, game: usize, role: Role, opponent: Person, table: u32) {
        let in_play = self.stake_in_play().filter(|stake| stake.game == game).map(|stake| (stake.number, stake.offer));
        self.agreement = Some(Agreement {
            game,
            role,
            opponent: opponent.clone(),
            table,
            own: None,
            theirs: None,
            has_named_own: false,
            gift: Gift::None,
            offer: in_play.and_then(|(_, offer)| offer).map(|offer| (offer, role == Role::Guest)),
            stake: in_play.map(|(number, _)| number),
            tries: in_play.is_some().into(),
        });
        self.due_since = None;
        if in_play.is_none() {
            self.tell(Event::Began { role, opponent, game, is_resumed: false });
            self.out.orders.push(Order::CheckFunds);
        }
    }

    pub(super) fn receive_in_agreement(&mut self, message: Message) -> Result<(), Stop> {
        let may_give = self.stake_terms().is_some_and(|terms| terms.fund) && self.entrant.is_none();
        // These can cross with whatever ended the last series.
        let Some(agreement) = &mut self.agreement else { return Ok(()) };
        let is_guest = agreement.role == Role::Guest;
        let is_short = agreement.own.is_some_and(|own| own.is_short);
        match message {
            Message::Wallet(wallet) if wallet.address.is_zero() || wallet.is_short && (is_guest || !may_give) => {
                return Err(Foul::out_of_place().into());
            }
            // An organiser repeats these for a player who has come back.
            Message::Wallet(wallet) if agreement.theirs == Some(Wallet { proof: None, ..wallet }) => return Ok(()),
            Message::Offer(offer) if agreement.offer.is_some_and(|(known, _)| known == offer) => return Ok(()),
            Message::Wallet(wallet) if agreement.theirs.is_none() => {
                agreement.theirs = Some(Wallet { proof: None, ..wallet })
            }
            Message::Gift { .. } if is_short && agreement.has_named_own => {
                agreement.own = None;
                agreement.has_named_own = false;
                self.state.awaits_gift = false;
                self.out.orders.push(Order::FindGift);
            }
            Message::Offer(offer) if is_guest => {
                agreement.offer = Some((offer, false));
                self.withdraw_stakes();
            }
            _ => return Err(Foul::out_of_place().into()),
        }
        self.due_since = None;
        Ok(())
    }

    pub(super) fn hear_of_funds(&mut self, report: Report) -> Result<(), Stop> {
        let may_be_given = self.stake_terms().is_some_and(|terms| terms.fund) && self.entrant.is_none();
        match (report, &mut self.agreement) {
            (Report::Given(given), _) => return self.finish_gift(given.map_err(Stop::Failed)),
            (Report::GiftFound(amount), _) => self.tell(Event::GiftReceived(amount)),
            (Report::Funds { wallet, shortage: None }, Some(agreement)) => agreement.own = Some(Wallet::funded(wallet)),
            (Report::Funds { wallet, shortage: Some((lacks, _)) }, Some(agreement))
                if may_be_given && agreement.role == Role::Guest =>
            {
                agreement.own = Some(Wallet { address: wallet, is_short: true, lacks: Some(lacks), proof: None });
            }
            (Report::Funds { shortage: Some((_, error)), .. } | Report::Failed(error), Some(_)) => {
                return self.give_up_game(Stop::Failed(error));
            }
            (Report::Estimate { gas, balance }, Some(_)) => return self.judge_request(gas, balance),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn agree_on_stake(&mut self) -> Result<(), Stop> {
        self.name_own_wallet();
        self.see_to_gift()?;
        self.name_own_offer();
        self.stake_if_agreed()
    }

    fn name_own_wallet(&mut self) {
        let host_speaks_first = self.peer.as_ref().is_some_and(|peer| peer.visitor.is_current);
        let Some(agreement) = self.agreement.as_mut().filter(|agreement| !agreement.has_named_own) else { return };
        let Some(own) = agreement.own else { return };
        // The debt is journalled before the gift is asked for, and that needs the host's wallet.
        if own.is_short && host_speaks_first && agreement.theirs.is_none() {
            return;
        }
        agreement.has_named_own = true;
        let game = agreement.game;
        if own.is_short {
            self.state.awaits_gift = true;
            self.tell(Event::AwaitingGift);
        }
        let proof = self.wallet_proof.filter(|_| self.entrant.is_some());
        self.send_in_game(game, Message::Wallet(Wallet { proof, ..own }));
    }

    fn see_to_gift(&mut self) -> Result<(), Stop> {
        let is_guest_there = self.peer.as_ref().is_some_and(|peer| peer.is_up);
        let Some(agreement) = self.agreement.as_mut().filter(|_| !self.is_giving) else { return Ok(()) };
        let (Some(own), Some(theirs)) = (agreement.own, agreement.theirs) else { return Ok(()) };
        let to = theirs.address;
        match agreement.gift {
            Gift::None if own.is_short => {
                agreement.gift = Gift::Estimating;
                self.out.orders.push(Order::ExpectGift { from: to });
            }
            Gift::None if theirs.is_short => {
                if self.state.unplayed_gift.is_some_and(|(wallet, _)| wallet != to) {
                    return Err(Stop::foul("asks for another gift, and has played no series with the last"));
                }
                agreement.gift = Gift::Estimating;
                self.out.orders.push(Order::EstimateGift { to });
            }
            Gift::Agreed(amount) if is_guest_there => {
                self.state.unplayed_gift.get_or_insert((to, U256::ZERO)).1 += amount;
                self.is_giving = true;
                self.out.orders.push(Order::Give { amount, to });
            }
            _ => {}
        }
        Ok(())
    }

    /// What was given and never played for counts as the guest's, wherever it has gone.
    fn judge_request(&mut self, gas: U256, balance: U256) -> Result<(), Stop> {
        let stake = self.stake_terms().map_or(U256::ZERO, |terms| terms.stake);
        let Some(agreement) = self.agreement.as_mut().filter(|agreement| agreement.gift == Gift::Estimating) else {
            return Ok(());
        };
        let unplayed = self.state.unplayed_gift.map_or(U256::ZERO, |(_, amount)| amount);
        let most = (stake + gas * U256::from(MOST_TIMES_THE_ESTIMATE)).saturating_sub(balance.max(unplayed));
        let amount = agreement.theirs.and_then(|wallet| wallet.lacks).unwrap_or((stake + gas).saturating_sub(balance));
        if amount > most {
            return Err(Stop::foul("asks for a gift that is far more than the stake and its gas should need"));
        }
        if amount.is_zero() {
            return Err(Stop::foul("asks for a gift, but seems to lack nothing"));
        }
        let is_agreed = self.setup.gives_unasked && self.has_first_yeses;
        agreement.gift = if is_agreed { Gift::Agreed(amount) } else { Gift::Asked(amount) };
        if is_agreed {
            self.tell(Event::Giving(amount));
        }
        Ok(())
    }

    pub(super) fn gift_question(&self) -> Option<Question> {
        let agreement = self.agreement.as_ref()?;
        let Gift::Asked(amount) = agreement.gift else { return None };
        Some(Question::Give { amount, to: agreement.theirs?.address })
    }

    pub(super) fn agree_to_gift(&mut self) {
        if let Some(agreement) = &mut self.agreement
            && let Gift::Asked(amount) = agreement.gift
        {
            agreement.gift = Gift::Agreed(amount);
        }
    }

    /// The guest then looks at its wallet again, and names it afresh.
    fn finish_gift(&mut self, given: Result<U256, Stop>) -> Result<(), Stop> {
        self.is_giving = false;
        let amount = given?;
        if let Some(agreement) = &mut self.agreement
            && agreement.theirs.take_if(|wallet| wallet.is_short).is_some()
        {
            agreement.gift = Gift::None;
            self.send(Message::Gift { amount });
        }
        Ok(())
    }

    fn name_own_offer(&mut self) {
        let Some(Agreement { game, role: Role::Host, offer: Some((offer, is_told)), .. }) = &mut self.agreement else {
            return;
        };
        if !std::mem::replace(is_told, true) {
            let (game, offer) = (*game, *offer);
            self.send_in_game(game, Message::Offer(offer));
        }
    }

    /// The first try takes the player's yes. A try that never got into the contract is no stake, so the next needs none.
    fn stake_if_agreed(&mut self) -> Result<(), Stop> {
        let address = self.peer.as_ref().and_then(|peer| peer.visitor.address);
        let is_due = |agreement: &&mut Agreement| agreement.stake.is_none() && agreement.has_funded_wallets();
        let Some(agreement) = self.agreement.as_mut().filter(is_due) else { return Ok(()) };
        let placing = match (agreement.role, &mut agreement.offer) {
            (Role::Host, _) if agreement.tries == MOST_OFFERS => return Err(Stop::TooManyMisses),
            (Role::Host, _) => Placing::Offer { table: agreement.table },
            (Role::Guest, _) if agreement.tries == MOST_JOINS => {
                return Err(Stop::foul("keeps naming offers that the chain does not have"));
            }
            (Role::Guest, Some((offer, is_tried @ false))) => {
                *is_tried = true;
                Placing::Join(*offer)
            }
            (Role::Guest, _) => return Ok(()),
        };
        if agreement.tries == 0 {
            self.yeses =
                self.yeses.checked_sub(1).ok_or_else(|| Stop::foul("has called more series than were agreed"))?;
        }
        agreement.tries += 1;
        let wallet = agreement.theirs.map_or(Address::ZERO, |wallet| wallet.address);
        let opponent = Opponent { person: agreement.opponent.clone(), wallet, address };
        let (game, role) = (agreement.game, agreement.role);
        agreement.stake = Some(self.state.stakes_made);
        self.make_stake(game, role, opponent, placing)
    }

    /// How to stop if the opponent's next message does not come. `None` if that may be waiting for a person, or for a gift.
    pub(super) fn awaited_in_agreement(&self) -> Option<Stop> {
        let agreement = self.agreement.as_ref().filter(|agreement| agreement.stake.is_none())?;
        if agreement.theirs.is_none() {
            return Some(Stop::Silent);
        }
        let awaits_offer = agreement.role == Role::Guest && agreement.has_funded_wallets();
        awaits_offer.then(|| Stop::foul("said yes, but has no offer on the chain that you could join"))
    }
}
