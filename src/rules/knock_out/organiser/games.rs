//! The organiser's running games: starting each when its players are known, keeping its clock, and announcing its end.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Organiser;
use crate::Result;
use crate::rules::invitation::{Message, Proposal};
use crate::rules::knock_out::referee::{Referee, Stage, StakedPair};
use crate::rules::knock_out::{Event, Proof};
use crate::rules::machine::{PeerId, Save, Saved};
use crate::rules::series::state::{AgreedOffer, SeriesStatus};
use crate::rules::series::turn::Role;

pub struct RunningGame {
    referee: Referee,
    /// The host first. One is missing if the game before theirs was abandoned.
    players: [Option<usize>; 2],
    stage: Stage,
    /// When that stage began.
    since: Duration,
    /// An outage that ended after this time may be why an offer has lapsed.
    clear_since: Duration,
    told_score: [u8; 2],
}

/// What the organiser needs to know of the chain.
pub struct ChainQuery {
    /// How many pairs lack a table, and the tables that others have been given.
    pub unplaced: usize,
    pub reserved: BTreeSet<u32>,
    /// By game.
    pub pairs: Vec<(usize, StakedPair)>,
}

#[derive(Debug)]
pub struct ChainView {
    pub block: u64,
    /// The block as the contract counts it.
    pub contract_block: u64,
    pub free_tables: Vec<u32>,
    /// Each game's offer that the chain has shown to be the pair's, with its status.
    pub series: Vec<(usize, AgreedOffer, SeriesStatus)>,
    /// How long a transaction may take.
    pub time_to_land: Duration,
    /// The contract's window.
    pub window: Duration,
}

fn list_of(game: usize) -> String {
    format!("game {game}")
}

impl Organiser {
    pub(super) fn restore_games(&mut self, saved: &Saved) -> Result<()> {
        self.open_games();
        for (number, game) in &mut self.games {
            let list = list_of(*number);
            match &mut game.referee {
                Referee::Alone(_) => {}
                Referee::Turns { seen, .. } => seen.catch_up(&saved.list(&list)?).map_err(|_| Saved::damaged())?,
                Referee::Stake(pair) => *pair = saved.one(&list)?.unwrap_or_default(),
            }
        }
        Ok(())
    }

    /// `None` while no game has a stake.
    pub fn chain_query(&self) -> Option<ChainQuery> {
        let staked = self.games.iter().filter_map(|(number, game)| match &game.referee {
            Referee::Stake(pair) => Some((*number, StakedPair::clone(pair))),
            _ => None,
        });
        let pairs: Vec<_> = staked.collect();
        let unplaced = pairs.iter().filter(|(_, pair)| pair.table.is_none()).count();
        let reserved = pairs.iter().filter_map(|(_, pair)| pair.reserved_table()).collect();
        (!pairs.is_empty()).then_some(ChainQuery { unplaced, reserved, pairs })
    }

    fn open_games(&mut self) {
        let Some(bracket) = &self.knock_out.bracket else { return };
        let open = (0..bracket.games().len()).filter_map(|number| Some((number, bracket.open(number)?)));
        for (number, players) in Vec::from_iter(open.filter(|(number, _)| !self.games.contains_key(number))) {
            let referee = match (players, &*self.knock_out.terms.series) {
                ([Some(host), Some(guest)], Proposal::Series(terms)) => {
                    let seen = Box::new(terms.onlooker(&self.knock_out.meeting(number, [host, guest])));
                    Referee::Turns { seen, guest_has_chosen: false }
                }
                ([Some(_), Some(_)], _) => Referee::Stake(Box::default()),
                ([host, _], _) => Referee::Alone(if host.is_some() { Role::Host } else { Role::Guest }),
            };
            let (stage, since) = (referee.stage(), self.clock.now());
            let game = RunningGame { stage, referee, players, since, clear_since: since, told_score: [0, 0] };
            self.games.insert(number, game);
            self.brief_both(number);
        }
    }

    fn brief_both(&mut self, game: usize) {
        self.brief(game, Role::Host);
        self.brief(game, Role::Guest);
    }

    pub(super) fn brief_again(&mut self, player: usize) {
        if let Some((game, role)) = self.game_of(player) {
            self.brief(game, role);
        }
    }

    fn brief(&mut self, game: usize, role: Role) {
        let Some((seating, messages)) = self.games[&game].referee.briefing(role) else { return };
        self.send_to(game, role, Message::Start { game, seating });
        for message in messages {
            self.send_to(game, role, Message::Play { game, message: Box::new(message) });
        }
    }

    fn game_of(&self, player: usize) -> Option<(usize, Role)> {
        let games = self.knock_out.bracket.as_ref()?.games();
        self.games.keys().find_map(|number| Some((*number, games[*number].role_of(player)?)))
    }

    fn send_to(&mut self, game: usize, role: Role, message: Message) {
        if let Some(client) =
            role.own_first(self.games[&game].players)[0].and_then(|player| self.players[player].client)
        {
            self.send(client, message);
        }
    }

    /// Whatever is passed on is saved first, so that a resumed organiser knows all that any player does.
    pub(super) fn hear_in_game(&mut self, id: PeerId, number: usize, message: Message) {
        let player = self.players.iter().position(|player| player.client == Some(id));
        let Some((_, sender)) = player.and_then(|player| self.game_of(player)).filter(|(own, _)| *own == number) else {
            return;
        };
        let Some(game) = self.games.get_mut(&number) else { return };
        let before = if let Referee::Stake(pair) = &game.referee { Some(pair.clone()) } else { None };
        let is_passed_on = game.referee.hear(&self.knock_out, number, sender, &message);
        if let (Referee::Stake(pair), Role::Guest, Some(client)) = (&mut game.referee, sender, self.clients.get(&id)) {
            pair.guest_address = client.visitor.address;
        }
        match (&game.referee, &message) {
            (Referee::Stake(pair), _) if Some(pair) != before.as_ref() => {
                self.out.saves.push(Save::put(&list_of(number), 0, pair));
            }
            (Referee::Turns { .. }, Message::Turn(turn)) if is_passed_on => {
                self.out.saves.push(Save::put(&list_of(number), turn.number as usize, turn));
            }
            _ => {}
        }
        if is_passed_on {
            self.send_to(number, sender.other(), Message::Play { game: number, message: Box::new(message) });
        }
    }

    /// A staked game's clock is read only beside the chain, so nobody loses for lateness while that cannot be read.
    pub(super) fn see_chain(&mut self, view: Option<ChainView>) {
        let now = self.clock.now();
        let mut free_tables = view.iter().flat_map(|view| view.free_tables.iter().copied());
        for number in Vec::from_iter(self.games.keys().copied()) {
            let Some(RunningGame { referee: Referee::Stake(pair), since, clear_since, .. }) =
                self.games.get_mut(&number)
            else {
                continue;
            };
            let Some(view) = &view else {
                *since = now;
                continue;
            };
            let before = pair.clone();
            pair.table = pair.table.or_else(|| Some((free_tables.next()?, view.block)));
            let shown = view.series.iter().find(|(game, offer, _)| *game == number && Some(*offer) == pair.offer);
            if let Some((_, offer, status)) = shown.filter(|(.., status)| Some(*status) != pair.status) {
                pair.status = Some(*status);
                pair.has_lapsed = view.contract_block >= offer.join_by;
                pair.may_offer_again = *status == SeriesStatus::Cancelled && self.clocks_start > *clear_since;
                if pair.may_offer_again {
                    *clear_since = self.clocks_start;
                }
            }
            if *pair != before {
                self.out.saves.push(Save::put(&list_of(number), 0, pair));
            }
            // A new offer may have been named, and dropped, before the chain showed that the last had lapsed.
            if before.table != pair.table || pair.may_offer_again && !before.may_offer_again {
                self.brief_both(number);
            }
            self.judge(number, Some(view));
        }
    }

    pub(super) fn run_games(&mut self) {
        loop {
            self.open_games();
            let announced = self.knock_out.events.len();
            for number in Vec::from_iter(self.games.keys().copied()) {
                self.judge(number, None);
            }
            if self.knock_out.events.len() == announced {
                return;
            }
        }
    }

    /// Ends the game if it is over. `view` is the chain's, if that has just been read.
    fn judge(&mut self, number: usize, view: Option<&ChainView>) {
        let Some(game) = self.games.get_mut(&number) else { return };
        let stage = game.referee.stage();
        if std::mem::replace(&mut game.stage, stage) != stage {
            game.since = self.clock.now();
        }
        let game = &self.games[&number];
        let is_staked = matches!(game.referee, Referee::Stake(_));
        let allowed = view.map(|view| self.move_time() + view.time_to_land).or((!is_staked).then(|| self.move_time()));
        let loser = match stage {
            Stage::Won(winner) => return self.end_game(number, Some(winner), game.referee.proof()),
            Stage::Forfeited(loser) => loser,
            Stage::Awaiting(late, _) if allowed.is_some_and(|allowed| self.has_run_out(allowed, game.since)) => late,
            Stage::OnChain if view.is_some_and(|view| self.have_both_gone(game, view.window)) => {
                return self.end_game(number, None, Proof::Walkover);
            }
            Stage::Unplaced | Stage::Awaiting(..) | Stage::OnChain => return,
        };
        // Only a player who is there wins by walkover. One who is away has a move's time to come back.
        match self.away_since(game, loser.other()) {
            None => self.end_game(number, Some(loser.other()), Proof::Walkover),
            Some(since) if self.has_run_out(self.move_time(), since.max(game.since)) => {
                self.end_game(number, None, Proof::Walkover);
            }
            Some(_) => {}
        }
    }

    fn away_since(&self, game: &RunningGame, role: Role) -> Option<Duration> {
        self.players[role.own_first(game.players)[0]?].away_since
    }

    fn have_both_gone(&self, game: &RunningGame, span: Duration) -> bool {
        let has_gone = |role| self.away_since(game, role).is_some_and(|since| self.has_run_out(span, since));
        has_gone(Role::Host) && has_gone(Role::Guest)
    }

    fn end_game(&mut self, number: usize, winner: Option<Role>, proof: Proof) {
        let Some(game) = self.games.remove(&number) else { return };
        self.out.saves.push(Save::clear(&list_of(number)));
        let score = game.referee.score().filter(|_| !matches!(proof, Proof::Turns(_)));
        self.announce(&match winner.and_then(|winner| winner.own_first(game.players)[0]) {
            Some(winner) => Event::Decided { game: number, winner, proof, score },
            None => Event::Abandoned { game: number },
        });
    }

    /// Scores go out once in a tick, since strategies play faster than anyone can read.
    pub(super) fn tell_scores(&mut self) {
        let changed = self.games.iter_mut().filter_map(|(number, game)| {
            let score = game.referee.score()?;
            (std::mem::replace(&mut game.told_score, score) != score).then_some((*number, score))
        });
        for (game, score) in Vec::from_iter(changed) {
            self.tell_current_clients(&Message::Play { game, message: Box::new(Message::Score { score }) });
        }
    }
}
