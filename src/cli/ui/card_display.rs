//! Drawing Wall to wall, and putting its moves into words.

use console::style;

use crate::rules::cards::game::{CardGame, Clash, End, Rank, beats};
use crate::rules::cards::record::Attack;
use crate::rules::text::count;

pub const RULES: &str = "
Each player has 20 cards, ranked 0 to 4: three in a wall, the rest in a queue.
The attacker turns over their front card and picks a card of the other's wall.
  Higher   captures it, and attacks on. The attacking card leaves the game.
           A 0 also captures a 4.
  Lower    joins the back of the defender's queue, and the turn ends.
  Equal    goes to the back of its own queue, and the next is drawn. Once every
           card there has tied, a tie counts as a loss.
Captured cards join the attacker's queue when the turn ends. A wall that falls
whole costs its owner a penalty. Walls are refilled from their owner's queue.
You lose at the penalty limit, or when you cannot refill or draw. The game is
drawn after 40 turns with no capture, or when no queued card beats any wall.";

const LABEL_WIDTH: usize = 22;

pub struct CardDisplay {
    names: [String; 2],
}

impl CardDisplay {
    pub fn new(players: &[String; 2]) -> Self {
        let name = |seat: usize| match (players[seat].as_str(), players[1 - seat].as_str()) {
            ("human", "human") => format!("Player {}", seat + 1),
            ("human", _) => "You".into(),
            (_, "human") => "Computer".into(),
            (computer, other) if computer == other => format!("{computer} {}", seat + 1),
            (computer, _) => computer.into(),
        };
        Self { names: [name(0), name(1)] }
    }

    /// For the player in this seat, against a remote friend.
    pub fn against(seat: usize, opponent: &str) -> Self {
        let mut names = [opponent.to_owned(), opponent.to_owned()];
        names[seat] = "You".into();
        Self { names }
    }

    pub fn opening(&self, game: &CardGame) -> String {
        format!("First to attack, by lot: {}.", self.names[game.attacker])
    }

    /// Both walls and the card in hand, as the attacker sees them.
    pub fn draw(&self, game: &CardGame) -> String {
        let own = game.attacker;
        let other = 1 - game.attacker;
        let places: Vec<String> = game
            .targets()
            .iter()
            .zip(1..)
            .map(|(card, place)| card.map_or("     ".into(), |_| format!(" ({place}) ")))
            .collect();
        let hand = face(Some(game.hand), None);
        let mut lines = vec![String::new(), row("", places.join(" "))];
        lines.extend(self.wall(game, other, Some(game.hand)));
        lines
            .extend(["", "In hand", ""].into_iter().zip(hand).map(|(label, part)| row(label, format!("      {part}"))));
        lines.extend(self.wall(game, own, None));
        lines.join("\n")
    }

    fn wall(&self, game: &CardGame, seat: usize, hand: Option<Rank>) -> [String; 3] {
        let side = &game.sides[seat];
        let labels = [
            self.names[seat].clone(),
            format!("queue {}", side.queue_len()),
            format!("penalties {} of {}", side.penalties, game.penalty_limit),
        ];
        let faces = side.defence.map(|card| face(card, hand));
        std::array::from_fn(|line| row(&labels[line], faces.each_ref().map(|face| face[line].as_str()).join(" ")))
    }

    pub fn narrate(&self, attack: &Attack, before: &CardGame, after: &CardGame) -> String {
        let Attack { player, card, target, outcome, .. } = *attack;
        let what = match outcome {
            Clash::Capture => style(format!("{card} captures a {target}")).green(),
            Clash::Tie => style(format!("{card} ties with a {target}, and goes to the back of the queue")).yellow(),
            Clash::Loss if card == target => {
                style(format!("{card} ties with a {target} with no other card left to try, and is lost")).red()
            }
            Clash::Loss => style(format!("{card} loses to a {target}, and joins the defender's queue")).red(),
        };
        let mut text = format!("{}: {what}.", self.names[player]);
        if after.sides[1 - player].penalties > before.sides[1 - player].penalties {
            text += &format!("\nThe whole wall has fallen! Penalty for: {}.", self.names[1 - player]);
        }
        text
    }

    pub fn ending(&self, game: &CardGame) -> String {
        let won = |winner: usize, how: &str| match self.names[winner].as_str() {
            "You" => format!("You win: {} {how}.", self.names[1 - winner]),
            name => format!(
                "{name} wins: {} {how}.",
                if self.names[1 - winner] == "You" { "you" } else { &self.names[1 - winner] }
            ),
        };
        let text = match game.end {
            None => "The game was left unfinished.".into(),
            Some(End::Penalties(winner)) => {
                won(winner, &format!("reached {}", count(game.penalty_limit.into(), "penalty point")))
            }
            Some(End::Exhaustion(winner)) => won(winner, "ran out of cards"),
            Some(End::Idle) => "A draw: 40 turns passed with no capture.".into(),
            Some(End::Deadlock) => "A draw: no queued card can beat either wall.".into(),
        };
        style(text).bold().to_string()
    }
}

/// What an attacker has typed.
pub enum Answer {
    /// The place, counted from 0.
    Attack(usize),
    Rules,
    Quit,
    /// With advice for the player.
    Wrong(String),
}

impl Answer {
    pub fn prompt(game: &CardGame) -> String {
        format!("Attack which place ({})? ? for rules, q to quit: ", standing_places(game).join(", "))
    }

    pub fn is_quit(typed: &str) -> bool {
        ["q", "quit", "exit", "resign"].contains(&typed.trim().to_lowercase().as_str())
    }

    pub fn read(typed: &str, game: &CardGame) -> Self {
        if Self::is_quit(typed) {
            return Self::Quit;
        }
        let standing = standing_places(game);
        let typed = typed.trim().to_lowercase();
        match (typed.as_str(), typed.parse::<usize>()) {
            ("?" | "help", _) => Self::Rules,
            (_, Ok(place)) if standing.contains(&typed) => Self::Attack(place - 1),
            _ => Self::Wrong(format!("No card stands there. Type the number above one: {}.", standing.join(", "))),
        }
    }
}

/// Counted from 1.
fn standing_places(game: &CardGame) -> Vec<String> {
    (1..=3).filter(|place| game.targets()[place - 1].is_some()).map(|place| place.to_string()).collect()
}

fn row(label: &str, cards: String) -> String {
    format!("  {label:LABEL_WIDTH$}{cards}").trim_end().to_owned()
}

/// A card in three lines. A target is coloured by how the card in hand would fare.
fn face(card: Option<Rank>, hand: Option<Rank>) -> [String; 3] {
    let Some(rank) = card else { return ["     ", "  ·  ", "     "].map(String::from) };
    let colour = match hand {
        None => console::Style::new(),
        Some(hand) if beats(hand, rank) => console::Style::new().green(),
        Some(hand) if hand == rank => console::Style::new().yellow(),
        Some(_) => console::Style::new().red(),
    };
    ["╭───╮".into(), format!("│ {rank} │"), "╰───╯".into()].map(|part| colour.apply_to(part).to_string())
}
