//! `audit` names the fault that a contract has, and no other.

use serde_json::Value;

use crate::support::*;

const CHECKS: [&str; 15] = [
    "win",
    "tie",
    "changed",
    "copied",
    "stolen-reveal",
    "double-reveal",
    "early-claim",
    "silent",
    "both-silent",
    "no-opponent",
    "late-cancel",
    "third-player",
    "refused-payment",
    "paid-twice",
    "plain-transfer",
];

fn with_fault(fault: &str) -> String {
    format!("--constructor-args {fault} --artifact '{}'", forge_artifact("Faulty").display())
}

/// The names of the checks that had this result.
fn named(output: &Output, result: &str) -> Vec<String> {
    let audit: Value = serde_json::from_str(&output.stdout).unwrap();
    let checks = audit["checks"].as_array().unwrap().iter().filter(|check| check["result"] == result);
    checks.map(|check| check["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_built_in_contract_and_a_sound_one_that_is_unlike_it_pass_every_check() {
    let home = Home::new();
    for contract in ["", "--stake 3ether --fee-bps 0 --bond-bps 0 a b c d e", &with_fault("none")] {
        assert_eq!(named(&home.run(&format!("audit {contract} --json")).ok(), "safe"), CHECKS, "{contract}");
    }
    home.run("audit").ok().says("no proof");
}

#[test]
fn each_check_names_a_contract_that_has_only_its_fault() {
    let home = Home::new();
    for (fault, check) in
        CHECKS.map(|check| (check, check)).into_iter().chain([("paid-while-being-paid", "paid-twice")])
    {
        let audit = home.run(&format!("audit {} --json", with_fault(fault))).exits(1);
        assert_eq!(named(&audit, "unsafe"), [check]);
        assert_eq!(named(&audit, "skipped").is_empty(), fault != "win");
    }
}

#[test]
fn the_command_of_an_unsafe_row_shows_that_fault() {
    let home = Home::new();
    let audit = home.run(&format!("audit {} --stake 2ether", with_fault("stolen-reveal"))).exits(1);
    let command = audit.stdout.lines().find(|line| line.contains("rps demo")).unwrap();
    home.sh(command).ok().says("Carol calls showMyMove").says("Refused(rule:").says("the outsider gets 4 ETH");
}

#[test]
fn the_naive_contract_fails_as_its_lesson_says() {
    let audit = Home::new().run(&format!("audit --artifact '{}/examples/Naive.json' --json", checkout().display()));
    assert_eq!(named(&audit, "unsafe"), ["copied", "both-silent", "no-opponent", "refused-payment", "paid-twice"]);
    assert_eq!(named(&audit, "skipped"), ["late-cancel"]);
}

#[test]
fn a_secret_that_can_be_guessed_loses_on_the_real_contract() {
    let home = Home::new();
    for lesson in ["no-secret", "weak-secret"] {
        assert_eq!(home.json(&format!("demo --scenario {lesson}"))["results"], serde_json::json!(["lose", "win"]));
    }
}
