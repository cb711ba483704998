//! Every public item of the library, used as a program would use it. If one is removed or changed, this file no longer
//! compiles. Add a new item here when it is released, and never edit a line to make the file compile again.

use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use alloy::primitives::{Address, I256, U256};
use rps::{
    Account, Chain, Error, ErrorKind, Fork, Journal, Outcome, Player, Report, SeriesOutcome, Simulation, Standing,
    Status, Terms, Throw,
};

const fn is_shareable<T: Clone + Send + Sync + Unpin + 'static>() {}
const fn is_data<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
const fn is_comparable<T: Eq>() {}
const fn is_copy<T: Copy>() {}
const fn has_default<T: Default>() {}
const fn is_error<T: std::error::Error + Display>() {}

/// Only a future that is `Send` can be given to `tokio::spawn`.
fn is_sendable_future_of<T>(_: impl Future<Output = Result<T, Error>> + Send) {}

// The traits that each type has.
const _: () = {
    is_shareable::<Account>();
    is_shareable::<Chain>();
    is_shareable::<Journal>();
    is_shareable::<Player>();

    is_data::<Error>();
    is_data::<ErrorKind>();
    is_data::<Fork>();
    is_data::<Outcome>();
    is_data::<Report>();
    is_data::<SeriesOutcome>();
    is_data::<Simulation>();
    is_data::<Standing>();
    is_data::<Status>();
    is_data::<Terms>();
    is_data::<Throw>();

    is_comparable::<ErrorKind>();
    is_comparable::<Fork>();
    is_comparable::<Outcome>();
    is_comparable::<Report>();
    is_comparable::<SeriesOutcome>();
    is_comparable::<Standing>();
    is_comparable::<Status>();
    is_comparable::<Terms>();
    is_comparable::<Throw>();

    is_copy::<ErrorKind>();
    is_copy::<Fork>();
    is_copy::<Status>();
    is_copy::<Throw>();

    has_default::<Fork>();
    has_default::<Report>();
    has_default::<Standing>();
    has_default::<Terms>();

    is_error::<Error>();
};

// The aliases and the re-exports.
const _: fn(rps::Result<u8>) -> Result<u8, Error> = |result| result;
const _: fn(rps::Result<u8, String>) -> Result<u8, String> = |result| result;
const _: fn(rps::Address) -> Address = |address| address;
const _: fn(rps::I256) -> I256 = |number| number;
const _: fn(rps::U256) -> U256 = |number| number;

// The plain functions.
const _: fn(&str) -> Result<U256, Error> = rps::parse_amount;
const _: fn(Chain, &str, Journal) -> Result<Account, Error> = Account::new;
const _: fn(&Account) -> Address = Account::address;
const _: fn(&Error) -> ErrorKind = Error::kind;
const _: fn(&Error) -> Option<&str> = Error::hint;
const _: fn(&Path) -> Result<Journal, Error> = Journal::open;
const _: fn() -> Result<Journal, Error> = Journal::in_memory;
const _: fn(u64, &[&'static str], u64) -> Simulation = Simulation::new;
const _: fn(u64, &[String], u64) -> Simulation = Simulation::new;
const _: fn(&Simulation) -> Result<Report, Error> = Simulation::run;
const _: fn(Status) -> &'static str = Status::name;

// The async functions.
const _: fn(&str) = |url| is_sendable_future_of::<Chain>(Chain::connect(url));
const _: fn() = || is_sendable_future_of::<Chain>(Chain::embedded());
const _: fn(&Account, &Terms) = |account, terms| is_sendable_future_of::<Address>(account.deploy(terms));
const _: fn(Account, Address) = |account, contract| is_sendable_future_of::<Player>(Player::new(account, contract));
const _: fn(&Player) = |player| is_sendable_future_of::<Vec<Outcome>>(player.resume());
const _: fn(&Player, &str, U256, Option<Address>) = |player, choice, stake, against| {
    is_sendable_future_of::<Outcome>(player.play(choice, stake, against));
};
const _: fn(&Player, u16, U256, Option<Address>) = |player, best_of, stake, against| {
    // The chooser may borrow, and change what it borrows.
    let mut seen: Vec<Option<Throw>> = Vec::new();
    let choose = |last| {
        seen.push(last);
        0_u8
    };
    is_sendable_future_of::<SeriesOutcome>(player.play_series(best_of, stake, against, choose));
};
const _: fn(&Player, std::rc::Rc<u8>) = |player, choice| {
    // A program that never moves the future to another thread may use a chooser that is not `Send`.
    drop(player.play_series(1, U256::ZERO, None, move |_| *choice));
};

/// Checks that a struct has these public fields, with these types.
macro_rules! has_fields {
    ($owner:ty { $($field:ident: $kind:ty),+ }) => {
        $(const _: fn($owner) -> $kind = |owner| owner.$field;)+
    };
}

has_fields!(Outcome { index: u64, result: Status, opponent_move: Option<String>, payout: U256 });
has_fields!(Report { games: u64, ties: u64, forfeits: u64, fees: U256, players: Vec<Standing> });
has_fields!(SeriesOutcome { id: u64, result: Status, throws: Vec<Throw>, payout: U256 });
has_fields!(Simulation { games: u64, players: Vec<String>, seed: u64, terms: Terms, stake: U256, gas_price: U256, fork: Fork });
has_fields!(Standing { name: String, wins: u64, net: I256, gas: u64 });
has_fields!(Terms { moves: Vec<String>, fee_bps: u16, bond_bps: u16, reveal_blocks: u32, offer_blocks: u32, min_stake: U256 });
has_fields!(Throw { own: u8, other: u8 });

#[test]
fn variants_keep_their_numbers() {
    use ErrorKind::{Failed, Journal, Refused, Reverted, Unreachable, Usage};
    assert_eq!([Usage, Unreachable, Refused, Reverted, Journal, Failed].map(|kind| kind as u8), [0, 1, 2, 3, 4, 5]);
    assert_eq!([Fork::Osaka, Fork::Amsterdam].map(|fork| fork as u8), [0, 1]);
}

#[test]
fn each_status_keeps_its_number_and_its_name() {
    use Status::{Bad, Lose, NotShowed, OpponentNotShowed, Refunded, Tie, Wait, Win};
    for status in [Lose, Tie, Win, Bad, Wait, OpponentNotShowed, NotShowed, Refunded] {
        // A program may match with no wildcard, as this does, so a new variant would break the program too.
        let released = match status {
            Lose => (0, "lose"),
            Tie => (1, "tie"),
            Win => (2, "win"),
            Bad => (3, "bad"),
            Wait => (4, "wait"),
            OpponentNotShowed => (5, "opponent_not_showed"),
            NotShowed => (6, "not_showed"),
            Refunded => (7, "refunded"),
        };
        assert_eq!((status as u8, status.name()), released);
    }
}
