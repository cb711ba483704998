//! A player's or a watcher's side of a knock-out. Nothing that the organiser says is believed until it has been checked.

use alloy::primitives::{B256, U64};

use super::orders::Order;
use super::{Event, Outcome, Part, Sitting, Stop, WonBy};
use crate::rules::invitation::record::{InvitationRecord, KnockOutRecord};
use crate::rules::invitation::{Foul, KnockOutTerms, Message, Person, Proposal, Seating};
use crate::rules::knock_out::{self, KnockOut, Proof};
use crate::rules::series::turn::{FIRST_COMMITMENT, Role};

pub struct Entrant {
    knock_out: KnockOut,
    lobby: Vec<(u64, Person)>,
    /// This player's number, once they have one.
    player: Option<usize>,
    /// How many events have come in this conversation. Each conversation begins again from the first.
    events_heard: usize,
    /// A staked result that waits for the chain's word.
    unconfirmed: Option<knock_out::Event>,
}

impl Entrant {
    pub fn new(terms: KnockOutTerms) -> Self {
        Self { knock_out: KnockOut::new(terms), lobby: Vec::new(), player: None, events_heard: 0, unconfirmed: None }
    }

    pub fn awaits_chain(&self) -> bool {
        self.unconfirmed.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.knock_out.is_over()
    }

    pub fn is_still_in(&self) -> bool {
        let bracket = self.knock_out.bracket.as_ref().filter(|bracket| !bracket.is_over());
        bracket.zip(self.player).is_some_and(|(bracket, player)| !bracket.is_out(player))
    }

    /// The game that the event ends and its outcome, if that game is this player's.
    fn own_result_in(&self, event: &knock_out::Event) -> Option<(usize, Outcome)> {
        let (game, winner) = match *event {
            knock_out::Event::Decided { game, winner, .. } => (game, Some(winner)),
            knock_out::Event::Abandoned { game } => (game, None),
            _ => return None,
        };
        self.role_in(game)?;
        Some((game, if winner == self.player { Outcome::Win } else { Outcome::Lose }))
    }

    fn role_in(&self, game: usize) -> Option<Role> {
        self.knock_out.bracket.as_ref()?.games().get(game)?.role_of(self.player?)
    }
}

fn broke_a_rule(why: &str) -> Stop {
    Foul(format!("has broken the knock-out's rules: {why}")).into()
}

impl Sitting {
    /// An organiser knows the seed, and so could steer the draw with a value of their own choosing.
    fn entry_value(&self, terms: &KnockOutTerms) -> B256 {
        if self.setup.part == Part::Organiser { terms.commitment } else { self.state.entry_value }
    }

    pub(super) fn enter(&mut self) {
        let Some(entrant) = &mut self.entrant else { return };
        entrant.events_heard = 0;
        entrant.lobby.clear();
        let terms = entrant.knock_out.terms.clone();
        if self.setup.part != Part::Watcher {
            self.send(Message::Enter { value: self.entry_value(&terms), wants_record: self.setup.wants_record });
        }
    }

    pub(super) fn receive_from_organiser(&mut self, message: Message) -> Result<(), Stop> {
        let Some(entrant) = &mut self.entrant else { return Ok(()) };
        let most_seats = usize::from(entrant.knock_out.terms.players);
        match message {
            Message::Arrived { number, person } if entrant.lobby.len() < most_seats => {
                entrant.lobby.push((number, person));
                self.out.events.push(Event::Lobby(entrant.lobby.clone()));
            }
            Message::Departed { number } => {
                entrant.lobby.retain(|(seat, _)| *seat != number);
                self.out.events.push(Event::Lobby(entrant.lobby.clone()));
            }
            Message::Seated { player, is_back } => {
                if entrant.player.is_some_and(|known| Some(known) != player) {
                    return Err(broke_a_rule("your entry was changed"));
                }
                let is_news = std::mem::replace(&mut entrant.player, player) != player;
                self.out.events.extend(player.map(Event::Placed));
                if is_back || player.is_none() {
                    self.tell(Event::Seated { has_seat: player.is_some() });
                }
                self.check_draw()?;
                // A player who has restarted hears the results before hearing which of them are their own.
                return if is_news { self.end_own_games_so_far() } else { Ok(()) };
            }
            Message::Event(event) => return self.receive_event(event),
            Message::Start { game, seating } => return self.take_place(game, seating),
            Message::Play { game, message } => return self.receive_in_game(game, *message),
            _ => return Err(Foul::out_of_place().into()),
        }
        Ok(())
    }

    fn receive_in_game(&mut self, game: usize, message: Message) -> Result<(), Stop> {
        let is_playing =
            self.unfinished_game().is_some() && self.state.game.as_ref().is_some_and(|own| own.number == game);
        match message {
            Message::Score { score } => {
                if let Some(bracket) = self.entrant.as_mut().and_then(|entrant| entrant.knock_out.bracket.as_mut()) {
                    bracket.set_running_score(game, score);
                    self.out.events.push(Event::Bracket { bracket: bracket.clone(), ended: None });
                }
                Ok(())
            }
            message if is_playing && self.signing_game().is_some() => self.receive_step(message),
            message if self.agreement.as_ref().is_some_and(|agreement| agreement.game == game) => {
                self.receive_in_agreement(message)
            }
            // It can cross with the end of its game.
            _ => Ok(()),
        }
    }

    fn receive_event(&mut self, event: knock_out::Event) -> Result<(), Stop> {
        let Some(entrant) = &mut self.entrant else { return Ok(()) };
        entrant.events_heard += 1;
        if let Some(known) = entrant.knock_out.events.get(entrant.events_heard - 1) {
            return if known.says_the_same_as(&event) { Ok(()) } else { Err(broke_a_rule("an event was changed")) };
        }
        if let knock_out::Event::Decided { proof: Proof::Chain { signatures: None, .. }, .. } = event {
            return Err(broke_a_rule("a series is not the one that its players signed for"));
        }
        let Some((series, claimed)) = entrant.knock_out.claim_on_chain(&event) else { return self.apply_event(event) };
        entrant.unconfirmed = Some(event);
        self.out.orders.push(Order::ReadSeries { series, claimed });
        Ok(())
    }

    pub(super) fn confirm_result(&mut self, advancer: Option<Role>) -> Result<(), Stop> {
        let Some(entrant) = &mut self.entrant else { return Ok(()) };
        let Some(event) = entrant.unconfirmed.take().filter(|_| self.ending.is_none()) else { return Ok(()) };
        if entrant.knock_out.claim_on_chain(&event).map(|(_, role)| role) != advancer {
            return Err(broke_a_rule("a result is not the one that the chain shows"));
        }
        self.apply_event(event)
    }

    fn apply_event(&mut self, event: knock_out::Event) -> Result<(), Stop> {
        let Some(entrant) = &mut self.entrant else { return Ok(()) };
        entrant.knock_out.apply(event.clone()).map_err(broke_a_rule)?;
        let Some(bracket) = entrant.knock_out.bracket.clone() else { return Ok(()) };
        match event {
            knock_out::Event::Decided { game, .. } | knock_out::Event::Abandoned { game } => {
                self.end_own_game(&event)?;
                self.tell(Event::Bracket { bracket: bracket.clone(), ended: Some(game) });
            }
            _ => {
                let drawn = Event::Drawn { people: entrant.knock_out.people(), bracket: bracket.clone() };
                self.check_draw()?;
                self.tell(drawn);
            }
        }
        if let Some(Entrant { knock_out, .. }) = self.entrant.as_ref().filter(|_| self.setup.wants_record) {
            let record = KnockOutRecord { terms: knock_out.terms.clone(), events: knock_out.events.clone() };
            self.tell(Event::Record(Box::new(InvitationRecord::KnockOut(record))));
        }
        if bracket.is_over() { Err(Stop::Done) } else { Ok(()) }
    }

    /// The draw and the player's number can come in either order.
    fn check_draw(&mut self) -> Result<(), Stop> {
        let Some(Entrant { knock_out, player, .. }) = &self.entrant else { return Ok(()) };
        if knock_out.bracket.is_none() {
            return Ok(());
        }
        // A player who comes back may give another name.
        let own = (self.setup.identity.key.address(), self.entry_value(&knock_out.terms));
        let is_own =
            |player: usize| knock_out.entries.get(player).is_some_and(|entry| (entry.person.key, entry.value) == own);
        if !player.is_none_or(is_own) {
            return Err(broke_a_rule("your entry was changed"));
        }
        if *self.state.draw.get_or_insert(knock_out.draw) != knock_out.draw {
            return Err(broke_a_rule("the draw is not the one that you were shown before"));
        }
        Ok(())
    }

    fn end_own_games_so_far(&mut self) -> Result<(), Stop> {
        let events = self.entrant.as_ref().map(|entrant| entrant.knock_out.events.clone()).unwrap_or_default();
        events.iter().try_for_each(|event| self.end_own_game(event))
    }

    /// Only a walkover may differ from a series that this player has seen to its end. That can happen after an outage, or
    /// with a stake that came too late for the knock-out.
    fn end_own_game(&mut self, event: &knock_out::Event) -> Result<(), Stop> {
        let Some((game, announced)) = self.entrant.as_ref().and_then(|entrant| entrant.own_result_in(event)) else {
            return Ok(());
        };
        let proof = if let knock_out::Event::Decided { proof, .. } = event { proof } else { &Proof::Walkover };
        self.agreement.take_if(|agreement| agreement.game == game);
        if self.stake_in_play().is_some_and(|stake| stake.game == game) {
            self.withdraw_stakes();
        }
        if self.unfinished_game().is_some() && self.state.game.as_ref().is_some_and(|own| own.number == game) {
            if let (Proof::Turns(signed), Some(playing)) = (proof, &mut self.game) {
                // The proof has been checked, so any steps that this player lacks matter only for the screen.
                let steps =
                    signed.turns.iter().cloned().map(Message::Turn).chain(signed.concession.map(Message::Concede));
                let _ = playing.signed.merge(turns_before(&signed.turns), steps.collect());
            }
            if !self.end_if_decided() {
                self.end_game(announced, if *proof == Proof::Walkover { WonBy::Walkover } else { WonBy::Resignation });
            }
        }
        let Some(place) = self.results.iter().rposition(|result| result.game == game) else { return Ok(()) };
        let seen = self.results[place].clone();
        if seen.outcome == announced || seen.outcome == Outcome::Unfinished {
            return Ok(());
        }
        if *proof != Proof::Walkover {
            return Err(Stop::foul("has announced another result than your series had"));
        }
        self.tell(Event::Overruled);
        // A staked series' result is that of its money.
        if seen.stake.is_none() {
            self.change_result(place, super::GameResult { outcome: announced, how: WonBy::Walkover, ..seen });
        }
        Ok(())
    }

    fn take_place(&mut self, game: usize, seating: Seating) -> Result<(), Stop> {
        let Some(entrant) = &self.entrant else { return Ok(()) };
        let (Some(players), Some(role)) = (entrant.knock_out.due(game), entrant.role_in(game)) else {
            return Err(Foul::out_of_place().into());
        };
        let meeting = entrant.knock_out.meeting(game, players);
        if let Proposal::Stake(_) = *entrant.knock_out.terms.series {
            let [_, opponent] = role.own_first(meeting.players);
            self.take_place_for_stake(game, role, opponent, seating.table);
            return Ok(());
        }
        // A player's games have rising numbers, and only the latest one's steps are kept.
        match self.state.game.as_ref().map(|begun| begun.number) {
            Some(latest) if latest > game => {
                return Err(broke_a_rule("a series that you have played was called again"));
            }
            Some(latest) if latest == game => {}
            _ => self.begin_game(game, role, meeting, B256::ZERO),
        }
        let known_to_organiser = turns_before(&seating.turns) + seating.turns.len();
        self.merge_steps(turns_before(&seating.turns), seating.turns.into_iter().map(Message::Turn).collect())?;
        if let Some(peer) = &mut self.peer {
            peer.has_resumed = true;
        }
        let unheard: Vec<Message> =
            self.game.iter().flat_map(|game| game.signed.steps_from(known_to_organiser)).collect();
        for step in unheard {
            self.send_in_game(game, step);
        }
        Ok(())
    }

    fn take_place_for_stake(&mut self, game: usize, role: Role, opponent: Person, table: u32) {
        if let Some((_, series)) = self.state.staked_game.filter(|(staked, _)| *staked == game) {
            self.claim_series(game, series);
        }
        // An offer that lapsed has a result too, in which no money has moved.
        let has_moved_money = |result: &super::GameResult| result.stake.is_some_and(|stake| !stake.net.is_zero());
        let was_played = self.state.staked_game.is_some_and(|(staked, _)| staked >= game)
            || self.results.iter().any(|result| result.game == game && has_moved_money(result));
        match &mut self.agreement {
            Some(agreement) if agreement.game == game => agreement.tell_again(),
            _ if was_played => {}
            _ => self.begin_agreement(game, role, opponent, table),
        }
    }

    /// Signs that this series is the game's. Only one series is ever signed for, and only once it has both stakes.
    pub(super) fn claim_series(&mut self, game: usize, series: U64) {
        let Some(entrant) = &self.entrant else { return };
        if self.state.staked_game.is_none_or(|(staked, _)| staked < game) {
            self.state.staked_game = Some((game, series));
        }
        if let Some(role) = entrant.role_in(game).filter(|_| self.state.staked_game == Some((game, series))) {
            let signature = entrant.knock_out.ownership(game, series, role).sign(&self.setup.identity.key);
            self.send_in_game(game, Message::Staked { series, signature });
        }
    }

    /// The organiser does not see a staked series' turns.
    pub(super) fn report_score(&mut self, game: usize, score: [u8; 2]) {
        if self.entrant.is_some() {
            self.send_in_game(game, Message::Score { score });
        }
    }
}

/// How many steps of the series come before these turns.
fn turns_before(turns: &[crate::rules::series::turn::Turn]) -> usize {
    turns.first().map_or(0, |turn| turn.number.saturating_sub(FIRST_COMMITMENT) as usize)
}
