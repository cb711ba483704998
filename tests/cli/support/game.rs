//! What differs between the staked games, so that one test can run over both.

use std::sync::atomic::{AtomicBool, Ordering};

use alloy::primitives::Address;
use serde_json::json;

use super::*;

/// A series here is the best of 1, so that both games pay the same for paper against rock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Game {
    Match,
    Series,
}

impl Game {
    /// The command that stakes ten finneys, and plays this move.
    pub fn play(self, choice: &str) -> String {
        match self {
            Self::Match => format!("play {choice} --stake 0.01ether"),
            Self::Series => format!("play --best-of 1 --stake 0.01ether --strategy {choice}"),
        }
    }

    /// The command for a bot that always plays paper.
    pub fn bot(self, stake: &str) -> String {
        match self {
            Self::Match => format!("bot --stake {stake} --strategy paper"),
            Self::Series => format!("bot --stake {stake} --strategy paper --best-of 1"),
        }
    }

    /// The id of a contract's first game, as commands take it.
    pub fn first_id(self) -> &'static str {
        match self {
            Self::Match => "0",
            Self::Series => "s1",
        }
    }

    /// The key of the game's list in the JSON of `resume` and `history`.
    pub fn list(self) -> &'static str {
        match self {
            Self::Match => "matches",
            Self::Series => "series",
        }
    }
}

/// Finishes either game with paper.
pub const RESUME: &str = "resume --strategy paper";

impl Pair {
    /// The player offers a game with paper.
    pub fn offer(&self, game: Game) -> Process {
        let mut host = self.start(&game.play("paper"));
        host.expect("waiting for an opponent");
        host
    }

    /// Leaves an offer of the player's on the chain, with no process to look after it.
    pub fn offer_and_crash(&self, game: Game) {
        self.offer(game).signal(Signal::SIGKILL).finish();
    }

    /// The opponent stakes on rock, from their own home.
    pub fn start_opponent(&self, game: Game) -> Process {
        self.other.start(&game.play("rock"))
    }

    /// The opponent offers a game with rock. Gives their process, if `against_rock` cannot play it for them.
    pub fn opponent_offers(&self, game: Game) -> Option<Process> {
        if game == Game::Match {
            self.stake(self.opponent, 10);
            return None;
        }
        let mut host = self.start_opponent(game);
        host.expect("waiting for an opponent");
        Some(host)
    }

    /// The players of each live game, the host first. An open offer's guest is zero.
    pub fn live_games(&self, game: Game) -> Vec<[Address; 2]> {
        match game {
            Game::Match => self.live().iter().map(|live| live.players).collect(),
            Game::Series => {
                let page = self.read(ISeries::liveSeriesCall { cursor: 0, limit: 100 }).page;
                page.iter().map(|live| [live.host, live.guest]).collect()
            }
        }
    }

    pub fn has_live_game(&self, game: Game) -> bool {
        self.live_games(game).iter().any(|players| players.contains(&self.player))
    }

    /// How many stakes of the player's have reached either contract.
    pub fn stakes_made(&self) -> usize {
        let succeeded =
            |receipt: &&serde_json::Value| receipt["from"] == json!(self.player) && receipt["status"] == "0x1";
        let receipts = self.node.receipts();
        let sent = receipts.iter().filter(succeeded).map(|receipt| json!([receipt["transactionHash"]]));
        sent.filter(|hash| number(&self.node.rpc("eth_getTransactionByHash", hash.clone())["value"]) > 0).count()
    }

    /// Meanwhile the opponent joins each offer of the player's, and plays rock.
    pub fn against_rock<T>(&self, game: Game, work: impl FnOnce() -> T) -> T {
        if game == Game::Match {
            return self.against_bob(work);
        }
        let join_any_offer = || {
            if self.live_games(game).contains(&[self.player, Address::ZERO]) {
                self.start_opponent(game).finish().ok();
            }
        };
        meanwhile(join_any_offer, work)
    }

    /// The player's paper beat the opponent's rock this many times, and was staked no more often.
    #[track_caller]
    pub fn expect_wins_in(&self, game: Game, wins: i128) {
        let contract = if game == Game::Match { self.table.contract } else { self.contract };
        assert_eq!(self.node.gains([self.player, self.opponent]), [8 * wins * FINNEY, -9 * wins * FINNEY]);
        assert_eq!(self.node.balance(contract), wins * FINNEY);
        assert_eq!(self.stakes_made() as i128, wins);
    }

    /// Neither contract holds anything, and both players have paid only gas.
    #[track_caller]
    pub fn expect_nothing_staked(&self) {
        self.expect_money(0, 0, 0);
        self.table.expect_money(0, 0, 0);
    }
}

/// Calls `repeated` again and again on another thread, until `work` has ended or panicked.
pub fn meanwhile<T>(repeated: impl Fn() + Sync, work: impl FnOnce() -> T) -> T {
    struct Done<'a>(&'a AtomicBool);
    impl Drop for Done<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                repeated();
                std::thread::sleep(Duration::from_millis(10));
            }
        });
        let _done = Done(&done);
        work()
    })
}
