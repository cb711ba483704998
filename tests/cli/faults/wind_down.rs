//! Every signal and a closed terminal, against every screen, every source of moves and every stage of a game.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use crate::support::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Event {
    Signal(Signal),
    ClosedTerminal,
}

const EVENTS: [Event; 5] = [
    Event::Signal(Signal::SIGINT),
    Event::Signal(Signal::SIGQUIT),
    Event::Signal(Signal::SIGTERM),
    Event::Signal(Signal::SIGHUP),
    Event::ClosedTerminal,
];

impl Event {
    fn is_interrupt(self) -> bool {
        matches!(self, Self::Signal(Signal::SIGINT | Signal::SIGQUIT))
    }
}

/// What is on the screen, and who chooses the moves.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Player {
    Typing,
    Piping,
    Strategy,
    Bot,
    TypingInShell,
    AtShellsPrompt,
    WatchingBoard,
}

const PLAYERS: [Player; 7] = [
    Player::Typing,
    Player::Piping,
    Player::Strategy,
    Player::Bot,
    Player::TypingInShell,
    Player::AtShellsPrompt,
    Player::WatchingBoard,
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    StakeOnItsWay,
    /// The stake is on its way, and the opponent's is mined right after it.
    StakeJoinedAtOnce,
    Offered,
    /// The opponent's stake is in the pool, and is mined before the cancel.
    CancelOvertaken,
    Playing,
}

const STAGES: [Stage; 5] =
    [Stage::StakeOnItsWay, Stage::StakeJoinedAtOnce, Stage::Offered, Stage::CancelOvertaken, Stage::Playing];

/// Gives the process once its stake is in the pool.
fn start(pair: &Pair, game: Game, player: Player) -> Process {
    // Three confirmations hold a game still until the test mines blocks.
    let flags = "--confirmations 3";
    let unchosen = if game == Game::Match { "play --stake 0.01ether" } else { "play --best-of 1 --stake 0.01ether" };
    let mut process = match player {
        Player::Typing => pair.start_at_terminal(&format!("{unchosen} {flags}")),
        Player::Piping => pair.start(&format!("{unchosen} {flags}")),
        Player::Strategy => pair.start_at_terminal(&format!("{} {flags}", game.play("paper"))),
        Player::Bot => pair.start_at_terminal(&format!("{} --max-games 1 {flags}", game.bot("0.01ether"))),
        Player::TypingInShell | Player::AtShellsPrompt | Player::WatchingBoard => {
            let command = if player == Player::TypingInShell { unchosen.into() } else { game.play("paper") };
            let mut shell = pair.start_at_terminal(flags);
            shell.expect("> ").send(&format!("{command}\n"));
            shell
        }
    };
    if game == Game::Match && matches!(player, Player::Typing | Player::Piping | Player::TypingInShell) {
        process.expect("(hidden)").send("paper\n");
    }
    pair.node.await_pool(1);
    if player == Player::WatchingBoard {
        process.expect("> ").send("watch\n").expect("Standings");
    }
    process
}

/// Brings the game to the stage. Gives the opponent's process, if they come before the events.
fn reach(pair: &Pair, game: Game, stage: Stage) -> Option<Process> {
    if matches!(stage, Stage::StakeOnItsWay | Stage::StakeJoinedAtOnce) {
        return None;
    }
    pair.node.mine(1);
    if stage == Stage::Offered {
        return None;
    }
    let opponent = pair.start_opponent(game);
    pair.node.await_pool(1);
    if stage == Stage::Playing {
        pair.node.mine(1);
    }
    Some(opponent)
}

fn wind_down(game: Game, player: Player, stage: Stage, events: [Event; 2]) {
    let case = format!("{game:?} {player:?} {stage:?} {events:?}");
    let mut pair = Pair::on("--order fifo", "");
    let line_to_node = Arc::new(RwLock::new(()));
    let shared = line_to_node.clone();
    let _proxy = pair.table.behind(move |request: &Request| {
        let _open = shared.read().unwrap();
        if request.log_range().is_some() { request.forward_with_logs() } else { never_stalling(request) }
    });
    pair.node.automine(false);
    let mut process = start(&pair, game, player);
    let mut opponent = reach(&pair, game, stage);
    for event in events {
        match event {
            Event::Signal(signal) => process.signal(signal),
            Event::ClosedTerminal => process.close_terminal(),
        };
        std::thread::sleep(Duration::from_millis(50));
    }
    if stage == Stage::StakeJoinedAtOnce {
        // SIGSTOP would not hold the player, since a terminal that closes late sends SIGCONT.
        let _held = line_to_node.write().unwrap();
        pair.node.mine(1);
        opponent = Some(pair.start_opponent(game));
        eventually(|| "the join".into(), || pair.node.pool().iter().any(|pooled| number(&pooled["value"]) > 0));
    }

    let mine_until_over = || {
        pair.node.mine(1);
        std::thread::sleep(Duration::from_millis(100));
        process.has_ended() && !pair.has_live_game(game)
    };
    eventually(|| format!("the end of {case}"), mine_until_over);
    assert!(matches!(process.finish().code, Some(0 | 1)), "{case}");
    // Random moves can win, lose or tie. A forfeit would cost ten finneys, and an absence one.
    let [gain] = pair.node.gains([ALICE]);
    let fair_gains = if opponent.is_some() { vec![8 * FINNEY, -9 * FINNEY] } else { vec![0] };
    assert!(fair_gains.contains(&gain), "{case}: {gain}");
}

/// Each pair of events in both orders, apart from two interrupts, which are meant to leave.
fn pairs_of_events() -> Vec<[Event; 2]> {
    let pairs = EVENTS.into_iter().flat_map(|first| EVENTS.map(|second| [first, second]));
    pairs.filter(|pair| !pair.iter().all(|event| event.is_interrupt())).collect()
}

/// Every player at every stage. The pairs of events are dealt out in turn, starting with the pair at `shift`.
fn cases(shift: usize) -> Vec<(Player, Stage, [Event; 2])> {
    let pairs = pairs_of_events();
    let situations = STAGES.into_iter().flat_map(|stage| PLAYERS.map(|player| (player, stage)));
    situations.zip(shift..).map(|((player, stage), place)| (player, stage, pairs[place % pairs.len()])).collect()
}

pub fn no_signal_or_closed_terminal_abandons_a_stake(game: Game) {
    // Every fourth case still has each player and each stage.
    for (player, stage, events) in cases(0).into_iter().step_by(4) {
        wind_down(game, player, stage, events);
    }
}

pub fn nor_does_any_pair_of_them_at_any_stage(game: Game) {
    std::thread::scope(|scope| {
        for shift in [1, 8, 15] {
            scope.spawn(move || {
                for (player, stage, events) in cases(shift) {
                    wind_down(game, player, stage, events);
                }
            });
        }
    });
}
