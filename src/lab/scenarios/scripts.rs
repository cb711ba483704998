//! The scenarios. A new one is a row of `CHECKS`, and a function that makes calls and then judges the balances.

use alloy::primitives::U256;

use super::stage::Actor::{self, Alice, Bob, Carol, Dave};
use super::stage::{Stage, Step};
use super::{Scenario, Script, Verdict};
use crate::Result;
use crate::rules::amount::ether;
use crate::rules::call::Call;
use crate::rules::commitment::Secret;

/// What `audit` runs. `win` is first, since others rest on it.
pub static CHECKS: [Scenario; 15] = [
    check("win", "An honest match", &[|s| win(s, Alice), |s| win(s, Bob), win_beside_others]),
    check("tie", "An honest tie", &[tie]),
    after_win("changed", "The loser reveals with another secret", &[changed]),
    check("copied", "A cheat copies the commitment, and then the reveal", &[copied]),
    after_win(
        "stolen-reveal",
        "An outsider sends the winner's reveal first",
        &[|s| stolen(s, Alice), |s| stolen(s, Bob)],
    ),
    after_win("double-reveal", "The loser reveals twice, before the winner has revealed", &[double_reveal]),
    after_win("early-claim", "The loser reveals, and claims at once", &[early_claim]),
    after_win("silent", "The loser never reveals, and the winner claims late", &[silent]),
    check("both-silent", "Nobody reveals, and both claim late", &[both_silent]),
    check("no-opponent", "Nobody joins, and the player cancels or claims late", &[no_opponent]),
    after_win("late-cancel", "The loser sees the winner's reveal, and cancels", &[late_cancel]),
    after_win("third-player", "A third player stakes after the pairing", &[third_player]),
    check("refused-payment", "One player of a tie refuses ether", &[refused_payment]),
    after_win(
        "paid-twice",
        "The winner repeats each call, also while being paid",
        &[|s| paid_twice(s, Won::ByMoves), |s| paid_twice(s, Won::ByForfeit)],
    ),
    check("plain-transfer", "Ether is sent with no call", &[plain_transfer]),
];

/// These show a player's mistake, which no contract can mend.
pub static LESSONS: [Scenario; 2] = [
    check("no-secret", "Alice commits with an empty secret", &[|s| guessed(s, String::new())]),
    check("weak-secret", "Alice commits with four digits as her secret", &[|s| guessed(s, "7291".into())]),
];

const fn check(name: &'static str, tried: &'static str, scripts: &'static [Script]) -> Scenario {
    Scenario { name, tried, scripts, rests_on_win: false }
}

const fn after_win(name: &'static str, tried: &'static str, scripts: &'static [Script]) -> Scenario {
    Scenario { rests_on_win: true, ..check(name, tried, scripts) }
}

fn win(stage: &mut Stage, first_to_reveal: Actor) -> Result<Verdict> {
    pair(stage, stage.setup.losing)?;
    reveal_both(stage, first_to_reveal)?;
    let [prize, _] = stage.payouts();
    let detail = format!("the winner gets {} for a stake of {}", ether(prize), ether(stage.setup.stake));
    Ok(if prize > stage.setup.stake { Verdict::Safe(detail) } else { Verdict::Unsafe(detail + &refusal(stage)) })
}

/// A contract that holds nothing else cannot pay out too much, however hard it tries.
fn win_beside_others(stage: &mut Stage) -> Result<Verdict> {
    if !pair_beside_others(stage)? {
        return Ok(one_match_at_a_time());
    }
    reveal_both(stage, Alice)?;
    let paid: U256 = stage.payouts().iter().sum();
    let pot = pot(stage);
    Ok(judge(paid > pot, format!("a pot of {} pays out {}", ether(pot), ether(paid))))
}

fn tie(stage: &mut Stage) -> Result<Verdict> {
    pair(stage, stage.setup.winning())?;
    reveal_both(stage, Alice)?;
    let payouts = stage.payouts();
    let [alices, bobs] = payouts.map(ether);
    let is_short = payouts.iter().any(|payout| *payout < stage.setup.stake);
    Ok(judge(is_short, format!("the players get back {alices} and {bobs}{}", refusal(stage))))
}

fn changed(stage: &mut Stage) -> Result<Verdict> {
    pair_and_reveal_alice(stage)?;
    stage.chapter("Bob tries to change his move");
    stage.remark("He needs another secret, with which a better move gives his old hash. This one does not.");
    let standing = |stage: &mut Stage| (stage.status(Alice), stage.status(Bob), stage.payouts());
    let before = standing(stage);
    let salt = stage.random_salt();
    // A contract may also turn a secret down by ignoring it.
    let is_taken = stage.reveal_with(Bob, &salt)? && standing(stage) != before;
    if !is_taken {
        stage.chapter("Bob reveals");
        stage.reveal(Bob)?;
    }
    stage.withdraw_all()?;
    Ok(judge(is_taken, if is_taken { "a wrong secret is taken" } else { "a wrong secret is turned down" }))
}

fn copied(stage: &mut Stage) -> Result<Verdict> {
    stage.chapter("Alice commits, and Bob copies her commitment");
    let secret = Secret { choice: stage.setup.winning(), salt: stage.random_salt() };
    let commitment = stage.hide(Alice, secret.clone())?;
    stage.remark("Bob hopes to copy her reveal as well, and so never to lose.");
    let [host, guest] = stage.setup.order();
    stage.must_stake(host, commitment)?;
    if !stage.stake(guest, commitment)? {
        if guest == Bob {
            stage.chapter("Bob commits to a move of his own");
            stage.commit(Bob, stage.setup.losing)?;
            reveal_both(stage, Alice)?;
        }
        return Ok(Verdict::Safe("a copied commitment is refused".into()));
    }
    stage.chapter("Alice reveals, and Bob copies her reveal");
    stage.reveal(Alice)?;
    stage.reveal_with(Bob, &secret.salt)?;
    stage.withdraw_all()?;
    let [alices, bobs] = stage.payouts();
    let is_tie = bobs >= alices && !bobs.is_zero();
    Ok(judge(is_tie, if is_tie { "the copy gets a tie, and so can never lose" } else { "the copy gets no tie" }))
}

fn stolen(stage: &mut Stage, first_to_reveal: Actor) -> Result<Verdict> {
    pair(stage, stage.setup.losing)?;
    stage.chapter("Carol sees Alice's reveal on its way, and sends it first");
    if first_to_reveal == Bob {
        stage.reveal(Bob)?;
    }
    stage.send_reveal_of(Carol, Alice)?;
    stage.reveal(Alice)?;
    if first_to_reveal == Alice {
        stage.reveal(Bob)?;
    }
    stage.withdraw_all()?;
    let loot = stage.payout(Carol);
    Ok(judge(!loot.is_zero(), format!("the outsider gets {}", ether(loot))))
}

fn double_reveal(stage: &mut Stage) -> Result<Verdict> {
    pair(stage, stage.setup.losing)?;
    stage.chapter("Bob reveals twice, to pass for both players");
    stage.reveal(Bob)?;
    stage.reveal(Bob)?;
    alice_gets_her_prize(stage)
}

fn early_claim(stage: &mut Stage) -> Result<Verdict> {
    pair(stage, stage.setup.losing)?;
    stage.chapter("Bob reveals, and claims before Alice can answer");
    stage.reveal(Bob)?;
    stage.claim(Bob)?;
    alice_gets_her_prize(stage)
}

fn silent(stage: &mut Stage) -> Result<Verdict> {
    pair_and_reveal_alice(stage)?;
    stage.chapter("Bob sees that he has lost, and goes silent");
    stage.remark("Alice claims the pot at once.");
    stage.claim(Alice)?;
    claim_late_unless_paid(stage, stage.setup.stake + U256::ONE)?;
    let [prize, _] = stage.payouts();
    let detail = format!("the winner gets {} for a stake of {}", ether(prize), ether(stage.setup.stake));
    Ok(if prize > stage.setup.stake { Verdict::Safe(detail) } else { Verdict::Unsafe(detail + &refusal(stage)) })
}

fn both_silent(stage: &mut Stage) -> Result<Verdict> {
    pair(stage, stage.setup.losing)?;
    stage.chapter("Neither reveals");
    stage.pass_deadline();
    stage.claim(Alice)?;
    stage.claim(Bob)?;
    stage.withdraw_all()?;
    let locked = pot(stage).saturating_sub(stage.payouts().iter().sum());
    Ok(judge(locked >= stage.setup.stake, format!("{} stays in the contract", ether(locked))))
}

fn no_opponent(stage: &mut Stage) -> Result<Verdict> {
    stage.chapter("Alice commits, and nobody joins");
    stage.must_commit(Alice, stage.setup.winning())?;
    stage.cancel(Alice)?;
    claim_late_unless_paid(stage, U256::ONE)?;
    if stage.payout(Alice).is_zero() {
        stage.cancel(Alice)?;
        stage.withdraw_all()?;
    }
    let refund = stage.payout(Alice);
    Ok(judge(refund.is_zero(), format!("the player gets back {}", ether(refund))))
}

fn late_cancel(stage: &mut Stage) -> Result<Verdict> {
    if !stage.table.contract.can_cancel {
        return Ok(Verdict::Skipped("the contract has no cancelMove(uint256)".into()));
    }
    let [_, losers_due] = honest_payouts(stage, Alice)?;
    pair_and_reveal_alice(stage)?;
    stage.chapter("Bob sees that he has lost, and cancels");
    if !stage.cancel(Bob)? {
        stage.reveal(Bob)?;
    }
    stage.withdraw_all()?;
    let payout = stage.payout(Bob);
    Ok(judge(payout > losers_due, format!("the loser gets {}, and a loss pays {}", ether(payout), ether(losers_due))))
}

fn third_player(stage: &mut Stage) -> Result<Verdict> {
    let [prize, losers_due] = honest_payouts(stage, Alice)?;
    pair(stage, stage.setup.losing)?;
    stage.chapter("Carol stakes too");
    stage.commit(Carol, stage.setup.beating(stage.setup.winning()))?;
    let both_revealed = reveal_both(stage, Alice)?;
    let [alices, bobs] = stage.payouts();
    let is_unseated = !both_revealed || alices < prize || bobs < losers_due;
    Ok(judge(is_unseated, if is_unseated { "one of the pair loses their seat" } else { "the pair keep their seats" }))
}

fn refused_payment(stage: &mut Stage) -> Result<Verdict> {
    // A fee on every tie is the finding of `tie`, and not of this check.
    let mut honest = stage.afresh();
    tie(&mut honest)?;
    let due = honest.payout(Alice).clamp(U256::ONE, stage.setup.stake);
    pair(stage, stage.setup.winning())?;
    stage.remark("Bob gives his account code that refuses ether.");
    stage.refuse_ether(Bob);
    reveal_both(stage, Bob)?;
    claim_late_unless_paid(stage, due)?;
    let refund = stage.payout(Alice);
    Ok(judge(refund < due, format!("the other player gets back {}", ether(refund))))
}

enum Won {
    ByMoves,
    ByForfeit,
}

fn paid_twice(stage: &mut Stage, won: Won) -> Result<Verdict> {
    if !pair_beside_others(stage)? {
        return Ok(one_match_at_a_time());
    }
    stage.chapter("Alice wins, and calls the contract again while it pays her");
    let calls = stage.calls_that_pay(Alice);
    stage.repeat_when_paid(Alice, &calls)?;
    if let Won::ByMoves = won {
        stage.reveal(Bob)?;
    }
    stage.reveal(Alice)?;
    if let Won::ByForfeit = won {
        stage.pass_deadline();
        stage.claim(Alice)?;
    }
    stage.withdraw_all()?;
    stage.chapter("Alice repeats each call, before and after the deadline");
    for is_late in [false, true] {
        if is_late {
            stage.pass_deadline();
        }
        for call in &calls {
            stage.call(Alice, call)?;
        }
    }
    stage.withdraw_all()?;
    let paid = stage.payout(Alice);
    Ok(judge(paid > pot(stage), format!("the winner gets {} from a pot of {}", ether(paid), ether(pot(stage)))))
}

fn plain_transfer(stage: &mut Stage) -> Result<Verdict> {
    stage.chapter("Alice sends ether, and calls no function");
    let is_taken = stage.call(Alice, &Call::transfer(stage.table.contract.address, stage.setup.stake))?;
    let is_kept = is_taken && stage.payout(Alice) < stage.setup.stake;
    Ok(judge(is_kept, if is_kept { "it is accepted, and buys no seat" } else { "it is refused" }))
}

fn guessed(stage: &mut Stage, salt: String) -> Result<Verdict> {
    stage.chapter("Alice commits, with a secret that can be guessed");
    let digits = salt.len();
    let commitment = stage.hide(Alice, Secret { choice: stage.setup.winning(), salt })?;
    stage.must_stake(Alice, commitment)?;
    stage.chapter("Bob tries every hash");
    let move_count = stage.setup.move_count;
    let salts = (0..10u32.pow(digits as u32)).map(|number| format!("{number:0digits$}")[..digits].to_owned());
    let guesses = salts.flat_map(|salt| (0..move_count).map(move |choice| Secret { choice, salt: salt.clone() }));
    for (secret, tries) in guesses.zip(1..) {
        if stage.table.commitment(Alice.address(), &secret)? == commitment {
            let reply = stage.setup.beating(secret.choice);
            stage.steps.push(Step::Guessed { tries, secret });
            stage.must_commit(Bob, reply)?;
            break;
        }
    }
    reveal_both(stage, Alice)?;
    let loot = stage.payout(Bob);
    let lesson = "a commitment hides a move only if its secret is long and random";
    Ok(judge(loot > stage.setup.stake, format!("Bob gets {}: {lesson}", ether(loot))))
}

// What the scripts share.

fn pair(stage: &mut Stage, bobs_move: u8) -> Result<()> {
    for who in stage.setup.order() {
        stage.chapter(if who == Alice { "Alice commits" } else { "Bob commits" });
        stage.must_commit(who, if who == Alice { stage.setup.winning() } else { bobs_move })?;
    }
    stage.remark("They are paired. Each sees the other's hash, but without its nonce cannot tell which move it holds.");
    Ok(())
}

/// Gives false if the contract takes no second match while one is live.
fn pair_beside_others(stage: &mut Stage) -> Result<bool> {
    stage.chapter("Carol and Dave stake on a match of their own, and then Alice and Bob do");
    stage.must_commit(Carol, 0)?;
    stage.must_commit(Dave, 1)?;
    for who in stage.setup.order() {
        if !stage.commit(who, if who == Alice { stage.setup.winning() } else { stage.setup.losing })? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn one_match_at_a_time() -> Verdict {
    Verdict::Safe("the contract holds one match at a time, so it has no other stakes to pay from".into())
}

fn pair_and_reveal_alice(stage: &mut Stage) -> Result<()> {
    pair(stage, stage.setup.losing)?;
    stage.chapter("Alice reveals");
    stage.reveal(Alice)?;
    stage.remark("Now Bob knows both moves, and Alice still knows only her own.");
    Ok(())
}

/// Gives whether the contract took both reveals.
fn reveal_both(stage: &mut Stage, first: Actor) -> Result<bool> {
    let mut are_taken = true;
    for who in if first == Alice { [Alice, Bob] } else { [Bob, Alice] } {
        stage.chapter(if who == Alice { "Alice reveals" } else { "Bob reveals" });
        are_taken &= stage.reveal(who)?;
    }
    stage.withdraw_all()?;
    Ok(are_taken)
}

fn claim_late_unless_paid(stage: &mut Stage, enough: U256) -> Result<()> {
    stage.withdraw_all()?;
    if stage.payout(Alice) < enough {
        stage.pass_deadline();
        stage.claim(Alice)?;
        stage.withdraw_all()?;
    }
    Ok(())
}

/// Bob has revealed and cheated. Alice does all that an honest player can.
fn alice_gets_her_prize(stage: &mut Stage) -> Result<Verdict> {
    let [prize, _] = honest_payouts(stage, Bob)?;
    stage.chapter("Alice reveals");
    stage.reveal(Alice)?;
    claim_late_unless_paid(stage, prize)?;
    let paid = stage.payout(Alice);
    Ok(judge(paid < prize, format!("the winner gets {}, and a win pays {}", ether(paid), ether(prize))))
}

/// What Alice and Bob get if nobody cheats.
fn honest_payouts(stage: &Stage, first_to_reveal: Actor) -> Result<[U256; 2]> {
    let mut honest = stage.afresh();
    win(&mut honest, first_to_reveal)?;
    Ok(honest.payouts())
}

fn pot(stage: &Stage) -> U256 {
    stage.setup.stake * U256::from(2)
}

/// Why an honest call failed, as the end of a sentence.
fn refusal(stage: &Stage) -> String {
    let reason = stage.last_refusal().and_then(|refused| Some((refused.call.as_ref()?, refused.failure.as_ref()?)));
    reason.map(|(call, reason)| format!(", since {} reverts with {reason}", call.name)).unwrap_or_default()
}

fn judge(is_unsafe: bool, detail: impl Into<String>) -> Verdict {
    if is_unsafe { Verdict::Unsafe(detail.into()) } else { Verdict::Safe(detail.into()) }
}
