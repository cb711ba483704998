//! Several processes on one home.

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::wait::{WaitPidFlag, waitpid};

use crate::support::*;

const STANDING_BY: &str = "Another rps process is playing";

pub fn other_processes_leave_a_game_to_its_owner(game: Game) {
    let pair = Pair::new("");
    let mut owner = pair.offer(game);
    pair.feed("", "balance\n").ok().says(STANDING_BY).never_says("at risk");
    // Each of these would take the offer back, if it had the game.
    for command in ["resume".into(), format!("{} --max-games 1 --max-loss 1ether", game.bot("1finney"))] {
        pair.start(&command).expect(STANDING_BY).signal(Signal::SIGINT).finish();
    }
    let mut bystander = pair.start("resume --strategy scissors --json");
    bystander.expect(STANDING_BY);
    pair.start_opponent(game).finish().ok();
    owner.finish().ok().says("paper beats rock");
    assert_eq!(bystander.finish().json()[game.list()][0]["result"], "win");
    assert_eq!(pair.node.gains([ALICE, BOB]), [8 * FINNEY, -9 * FINNEY]);
    assert_eq!(pair.path("rps/games").read_dir().unwrap().count(), 0);
}

pub fn a_shell_takes_over_when_the_owner_dies(game: Game) {
    let pair = Pair::new("");
    let mut owner = pair.offer(game);
    let mut shell = pair.start("");
    shell.expect(STANDING_BY);
    owner.signal(Signal::SIGKILL).finish();
    shell.expect("Taking over");
    pair.start_opponent(game).finish().ok().never_says("by forfeit");
    shell.finish().ok();
    assert!(!pair.has_live_game(game));
}

/// A process that is suspended in the middle of a write would be woken by the next writer.
fn suspend_between_writes(pair: &Pair, process: &mut Process) {
    let writer_lock = std::fs::File::options().write(true).open(pair.path("rps/journal.writer")).unwrap();
    let whole_file =
        libc::flock { l_type: libc::F_WRLCK as _, l_whence: libc::SEEK_SET as _, l_start: 0, l_len: 0, l_pid: 0 };
    fcntl(&writer_lock, FcntlArg::F_SETLKW(&whole_file)).unwrap();
    process.signal(Signal::SIGSTOP);
    waitpid(process.id(), Some(WaitPidFlag::WUNTRACED)).unwrap();
}

pub fn a_suspended_owner_is_relieved_when_the_deadline_is_near(game: Game) {
    let pair = Pair::new("--reveal-blocks 80").shorten_waits("NoConnection=200,SilentOpponent=200");
    let mut owner = pair.offer(game);
    suspend_between_writes(&pair, &mut owner);
    let mut resume = pair.start(RESUME);
    resume.expect(STANDING_BY);
    let mut opponent = pair.start_opponent(game);
    opponent.expect(if game == Game::Match { "waiting for your opponent" } else { "answers within" });

    pair.node.mine(50);
    std::thread::sleep(std::time::Duration::from_millis(600));
    assert!(!resume.text().contains("revealing") && !resume.text().contains("posting"), "{}", resume.text());
    pair.node.mine(12);
    resume.finish().ok();
    opponent.finish().ok();
    owner.signal(Signal::SIGCONT).finish().ok();
    pair.expect_wins_in(game, 1);
}

pub fn a_process_that_is_suspended_in_mid_write_is_woken(game: Game) {
    let pair = Pair::new("");
    let mut play = pair.offer(game);
    // While the test holds SQLite's lock, the neighbour waits inside its write.
    let journal = rusqlite::Connection::open(pair.path("rps/journal.sqlite")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut neighbour = pair.start("wallet transfer alice 1wei --account deployer -v");
    neighbour.expect("signed");
    std::thread::sleep(std::time::Duration::from_millis(300));
    neighbour.signal(Signal::SIGSTOP);
    drop(journal);

    pair.start_opponent(game).finish().ok();
    play.finish().ok().says("paper beats rock");
    // On a busy machine the signal can come before the write, and nobody then needs to wake the process.
    neighbour.signal(Signal::SIGCONT).finish().ok();
}
