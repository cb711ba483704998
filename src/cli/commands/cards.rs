//! `cards`: one game at the terminal, or a tournament.

use std::path::PathBuf;

use clap::ValueEnum;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::context::home::change_profile;
use crate::cli::ui::card_display::{Answer, CardDisplay, RULES};
use crate::cli::ui::layout::progress_bar;
use crate::cli::ui::text::quoted_operands;
use crate::cli::values::{path, record_file};
use crate::lab::card_tournament;
use crate::rules::cards::deal::sha256;
use crate::rules::cards::game::CardGame;
use crate::rules::cards::players::Computer;
use crate::rules::cards::record::{Attack, GameResult, SoloCardRecord};
use crate::rules::text::grouped;
use crate::system::randomness::hex_key;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The penalty points that lose the game
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    pub penalties: u8,
    /// Who plays
    #[arg(long, value_name = "A,B", value_enum, value_delimiter = ',', default_value = "human,search")]
    pub players: Vec<CardPlayer>,
    /// Play a tournament of this many games between computers
    #[arg(long, value_name = "N", conflicts_with = "record", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    pub games: Option<u64>,
    /// Repeat a tournament or a game. Whoever knows it can work out the deal
    #[arg(long)]
    pub seed: Option<u64>,
    /// Save the game, for `rps verify`
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub record: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CardPlayer {
    Human,
    Random,
    Greedy,
    Heuristic,
    Search,
}

impl CardPlayer {
    pub fn computer(self) -> Option<Computer> {
        match self {
            Self::Human => None,
            Self::Random => Some(Computer::Random),
            Self::Greedy => Some(Computer::Greedy),
            Self::Heuristic => Some(Computer::Heuristic),
            Self::Search => Some(Computer::Search(Default::default())),
        }
    }

    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// The counts are the first player's.
#[derive(Serialize)]
struct TournamentResult {
    games: u64,
    wins: u64,
    draws: u64,
    losses: u64,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let players: [CardPlayer; 2] =
        args.players.as_slice().try_into().map_err(|_| {
            Error::usage("--players takes exactly two").with_hint("for example: --players human,search")
        })?;
    // With --json and no record to save, a single game is reported as a tournament of one.
    let games = args.games.or((context.choices.json && args.record.is_none()).then_some(1));
    let Some(games) = games else { return one_game(context, players, &args).await };
    let [Some(first), Some(second)] = players.map(CardPlayer::computer) else {
        return Err(
            Error::usage("--games and --json are for computers only").with_hint("for example: --players search,greedy")
        );
    };
    run_tournament(context, players, [first, second], games, &args)
}

fn run_tournament(
    context: &Context,
    players: [CardPlayer; 2],
    computers: [Computer; 2],
    games: u64,
    args: &Args,
) -> Result<()> {
    let bar = progress_bar(games, "games");
    let stop = &context.stop;
    let score = card_tournament::play(computers, games, args.seed.unwrap_or(0), args.penalties, || {
        bar.inc(1);
        !stop.is_cancelled()
    });
    drop(bar);
    let score = score.ok_or_else(|| Error::failed("interrupted"))?;
    let [first, second] = players.map(CardPlayer::name);
    let [wins, draws, losses] = [score.wins, score.draws, score.losses]
        .map(|n| format!("{} ({:.1}%)", grouped(n), n as f64 * 100.0 / games as f64));
    context.answer(
        TournamentResult { games, wins: score.wins, draws: score.draws, losses: score.losses },
        format!(
            "{first} against {second}, {} games with seats swapped:\nwins {wins}, draws {draws}, losses {losses}",
            grouped(games)
        ),
    );
    context.ui.news(format!(
        "{first} took {:.3} ms a decision.",
        score.thinking.as_secs_f64() * 1e3 / score.decisions.max(1) as f64
    ));
    Ok(())
}

async fn one_game(context: &Context, players: [CardPlayer; 2], args: &Args) -> Result<()> {
    let file = record_file(args.record.clone())?;
    if players.contains(&CardPlayer::Human) {
        let show = |rules: String| _ = context.narrate(rules);
        // The practice table saves nothing, not even that the rules have been seen.
        if context.connections.practice.is_some() { show(RULES.trim_start().into()) } else { explain_rules_once(show) }
    }
    let seed = args.seed.map_or_else(hex_key, |seed| Ok(sha256(&seed.to_string())))?;
    context.narrate(format!("Wall to wall. The computer commits to its seed:\nCommitment: {}", sha256(&seed)));
    let text = if players.contains(&CardPlayer::Human) {
        context.ui.ask_on(context.game_stream(), "Type anything to mix into the shuffle: ", &context.stop).await
    } else {
        Some(String::new())
    };
    let mut record =
        SoloCardRecord::begin(players.map(CardPlayer::name), args.penalties, seed, text.clone().unwrap_or_default());
    let mut game = CardGame::new(&record.deal, args.penalties);
    // The computer's random choices are independent of the deal, unless --seed asks for a repeatable game.
    let mut rng = args.seed.map_or_else(rand::make_rng, Xoshiro256PlusPlus::seed_from_u64);
    let display = CardDisplay::new(&record.players);
    let mut computers = players.map(CardPlayer::computer);
    if text.is_some() {
        context.narrate(display.opening(&game));
    }
    while text.is_some() && game.end.is_none() && !context.stop.is_cancelled() {
        let place = match computers[game.attacker] {
            Some(computer) => computer.choose(&game.public_view(), &mut rng),
            None => match ask_target(context, &display, &game).await {
                Some(place) => place,
                None => break,
            },
        };
        if let Some(defender) = &mut computers[1 - game.attacker] {
            defender.watch(&game.public_view(), place);
        }
        let before = game;
        if let Some(attack) = Attack::make(&mut game, place) {
            context.narrate(display.narrate(&attack, &before, &game));
            record.attacks.push(attack);
        }
    }
    record.finish(&game);
    context.narrate(format!("\n{}\nSeed:   {}\nDigest: {}", display.ending(&game), record.seed, record.digest));
    if let Some(file) = file {
        file.write_text(&record.to_text())?;
        let path = &file.path;
        context.narrate(format!("Saved. Check it with `rps verify {}`.", quoted_operands(&[path.to_string_lossy()])));
    }
    if context.choices.json {
        let [wins, draws, losses] = [GameResult::FirstWins, GameResult::Draw, GameResult::SecondWins]
            .map(|result| u64::from(record.result == result));
        context.answer(TournamentResult { games: wins + draws + losses, wins, draws, losses }, "");
    }
    Ok(())
}

/// Asks which place to attack. `None` if the player leaves.
async fn ask_target(context: &Context, display: &CardDisplay, game: &CardGame) -> Option<usize> {
    context.narrate(display.draw(game));
    loop {
        match Answer::read(&context.ui.ask_on(context.game_stream(), &Answer::prompt(game), &context.stop).await?, game)
        {
            Answer::Attack(place) => return Some(place),
            Answer::Quit => return None,
            Answer::Rules => context.narrate(format!("{RULES}\n{}", display.draw(game))),
            Answer::Wrong(advice) => context.narrate(advice),
        };
    }
}

/// Calls `show` with the rules, unless this home's player has been shown them before.
pub fn explain_rules_once(show: impl FnOnce(String)) {
    let mut has_seen = false;
    // If the profile cannot be saved, the rules are only shown again next time.
    let _ = change_profile(|profile| has_seen = std::mem::replace(&mut profile.has_seen_card_rules, true));
    if !has_seen {
        show(format!("{}\n", RULES.trim_start()));
    }
}
