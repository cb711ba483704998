//! Wall to wall with a remote friend, on the screen.

use alloy::primitives::B256;
use clap::ValueEnum;
use rand::rngs::Xoshiro256PlusPlus;

use super::results::{GameResult, Outcome};
use super::{Played, Stop, Table};
use crate::cli::commands::cards::{CardPlayer, explain_rules_once};
use crate::cli::ui::Ui;
use crate::cli::ui::card_display::{Answer, CardDisplay, RULES};
use crate::cli::ui::keyboard::{self, Lines};
use crate::rules::cards::game::CardGame;
use crate::rules::cards::players::Computer;
use crate::rules::invitation::cards::{CardEvent, HashChain, SignedCardGame};
use crate::rules::invitation::record::{CardRecord, InvitationRecord};
use crate::rules::invitation::{CardTerms, Foul, Meeting, Message};
use crate::rules::text::{count, typed};
use crate::{Error, Result};

pub struct CardGames {
    terms: CardTerms,
    /// `None` for a person.
    computer: Option<Computer>,
    /// For the next game, or the present one.
    chain: HashChain,
}

/// One game, from one seat.
struct Seat<'a> {
    number: usize,
    ui: Ui,
    display: CardDisplay,
    chain: &'a HashChain,
    computer: Option<Computer>,
    rng: Xoshiro256PlusPlus,
    /// `None` for a computer.
    lines: Option<Lines>,
}

impl CardGames {
    pub fn new(terms: CardTerms, strategy: Option<&str>) -> Result<Self> {
        let unknown = |name| {
            Error::usage(format!("`{}` is not a player of Wall to wall", typed(name)))
                .with_hint("--strategy takes random, greedy, heuristic or search")
        };
        let player = strategy.map(|name| CardPlayer::from_str(name, true).map_err(|_| unknown(name))).transpose()?;
        Ok(Self { terms, computer: player.and_then(CardPlayer::computer), chain: HashChain::from_seed(B256::ZERO) })
    }

    pub fn describe(&self) -> String {
        format!("Wall to wall, up to {}", count(self.terms.penalties.into(), "penalty point"))
    }

    /// Makes the next game's chain, and gives its tip.
    pub fn commit_to(&mut self, seed: B256) -> B256 {
        self.chain = HashChain::from_seed(seed);
        self.chain.tip()
    }

    pub async fn play(&self, table: &mut Table<'_>, meeting: Meeting) -> Played {
        let ui = table.context.ui.clone();
        if self.computer.is_none() {
            explain_rules_once(|rules| ui.news(rules));
        }
        let [number, _] = table.role.own_first([0, 1]);
        let display = CardDisplay::against(number, &table.names[1]);
        let lines = self.computer.is_none().then(Lines::visible);
        let mut seat =
            Seat { number, ui, display, chain: &self.chain, computer: self.computer, rng: rand::make_rng(), lines };
        let mut cards = SignedCardGame::new(self.terms, &meeting);
        let stop = seat.run(table, &mut cards).await.err();

        let ended = cards.game.and_then(|game| Some((game, game.end?)));
        let result = match ended {
            Some((game, end)) => {
                seat.ui.news(seat.display.ending(&game));
                end.winner().map_or(Outcome::Draw, |winner| Outcome::for_winner(winner == number))
            }
            None => Outcome::Unfinished,
        };
        let record = InvitationRecord::Cards(CardRecord { terms: self.terms, meeting, steps: cards.steps });
        let result = GameResult { result, opponent: table.names[1].clone(), series: None, stake: None };
        Played { result: Some(result), record: Some(record), stop }
    }
}

impl Seat<'_> {
    async fn run(&mut self, table: &mut Table<'_>, cards: &mut SignedCardGame) -> Result<(), Stop> {
        while let Some(seat) = cards.seat_to_move() {
            let step = if seat == self.number {
                let place = match cards.awaiting_attack() {
                    Some(game) => Some(self.choose(table, game).await? as u8),
                    None => None,
                };
                let step = cards.sign(place, self.chain, &table.own.key);
                table.peer.link.send(Message::Step(step));
                step
            } else {
                if self.computer.is_none() && cards.awaiting_attack().is_some_and(|game| game.forced_place().is_none())
                {
                    self.ui.news(format!("Waiting for {} to choose.", table.names[1]));
                }
                let Message::Step(step) = self.hear(table).await? else { return Err(Stop::Foul(Foul::out_of_place())) };
                step
            };
            let event =
                cards.apply(step).map_err(|why| Stop::Foul(Foul(format!("sent a step that is not valid: {why}"))))?;
            if let Some((event, game)) = event.zip(cards.game) {
                self.show(&event, &game);
            }
        }
        Ok(())
    }

    /// Waits for the opponent. A place that is typed meanwhile is dropped, since the player has not seen their card yet.
    async fn hear(&mut self, table: &mut Table<'_>) -> Result<Message, Stop> {
        let Some(lines) = self.lines.as_mut().filter(|_| keyboard::is_present()) else { return table.receive().await };
        loop {
            tokio::select! {
                biased;
                line = lines.next() => {
                    if line.is_none_or(|line| Answer::is_quit(&line)) {
                        return Err(Stop::Left);
                    }
                    self.ui.news("It is not your turn yet.");
                }
                message = table.receive() => return message,
            }
        }
    }

    fn show(&mut self, event: &CardEvent, game: &CardGame) {
        let CardEvent::Attacked { attack, before } = event else { return self.ui.news(self.display.opening(game)) };
        self.ui.news(self.display.narrate(attack, before, game));
        if let Some(computer) = self.computer.as_mut().filter(|_| attack.player != self.number) {
            computer.watch(&before.public_view(), attack.place);
        }
    }

    async fn choose(&mut self, table: &mut Table<'_>, game: &CardGame) -> Result<usize, Stop> {
        if let Some(place) = game.forced_place() {
            return Ok(place);
        }
        if let Some(computer) = self.computer {
            return Ok(computer.choose(&game.public_view(), &mut self.rng));
        }
        tokio::select! {
            place = self.ask(game) => place.ok_or(Stop::Left),
            // The opponent has nothing to say while this player chooses.
            message = table.receive() => message.and(Err(Stop::Foul(Foul::out_of_place()))),
        }
    }

    /// `None` if the player leaves.
    async fn ask(&mut self, game: &CardGame) -> Option<usize> {
        let lines = self.lines.as_mut()?;
        self.ui.news(self.display.draw(game));
        loop {
            match Answer::read(&self.ui.ask_in_game(lines, &Answer::prompt(game)).await?, game) {
                Answer::Attack(place) => return Some(place),
                Answer::Quit => return None,
                Answer::Rules => self.ui.news(format!("{RULES}\n{}", self.display.draw(game))),
                Answer::Wrong(advice) => self.ui.news(advice),
            }
        }
    }
}
