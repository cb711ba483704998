use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

const PHRASE: &str = "test test test test test test test test test test test junk";

#[test]
fn our_keystores_open_in_cast_and_casts_open_here() {
    let table = Table::new("");
    table.write("password", "\u{feff}pass word\r\n");
    let address = table.json("wallet new me --password-file password")["address"].clone();
    let file: Value = serde_json::from_str(&table.read("rps/keystores/me")).unwrap();
    assert_eq!(["n", "r", "p"].map(|name| file["crypto"]["kdfparams"][name].clone()), [262_144, 8, 1]);
    assert_eq!(table.path("rps/keystores/me").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        table.sh("cast wallet address --keystore rps/keystores/me --password 'pass word'").ok().stdout.trim(),
        address
    );
    assert_eq!(table.json("wallet balance"), json!({"address": address, "balance": "0"}));

    table.sh(&format!("cast wallet import theirs --private-key {ALICE_KEY} --unsafe-password 'pass word'")).ok();
    table.against_bob(|| table.sh(&format!("ETH_PASSWORD=password ETH_KEYSTORE_ACCOUNT=theirs rps play {PAPER}")).ok());
    table.expect_one_win();

    // As ethers spells it.
    table.write("ethers.json", table.read(".foundry/keystores/theirs").replace("\"crypto\"", "\"Crypto\""));
    assert_eq!(
        table.feed("wallet import copy --keystore ethers.json --json", "pass word\n").json()["address"],
        ALICE.to_string()
    );
    table.feed("wallet transfer bob 1wei --account copy", "wrong\n").exits(1).says("wrong password");
    table
        .sh("ETH_PASSWORD=hunter2 rps wallet transfer bob 1wei")
        .exits(1)
        .says("not the password")
        .never_says("hunter2");

    table.run("wallet remove theirs --yes").exits(1).says("never changed");
    table.feed("wallet remove me", "n\n").exits(1);
    table.run("wallet new me --password-file password").exits(1).says("exists already");
    table.feed("wallet remove me", "y\n").ok();
    table.run("wallet default theirs").ok();
    let listed = table.json("wallet list");
    let names: Vec<_> =
        listed["wallets"].as_array().unwrap().iter().map(|wallet| json!([wallet["name"], wallet["default"]])).collect();
    assert_eq!(names, [json!(["copy", false]), json!(["theirs", true])]);
}

#[test]
fn a_key_or_a_mnemonic_is_taken_unechoed_and_a_password_is_asked_once() {
    let table = Table::new("");
    for (name, secret) in [("key", &ALICE_KEY[2..]), ("phrase --mnemonic-index 1", PHRASE)] {
        let mut import = table.start_at_terminal(&format!("wallet import {name}"));
        import
            .expect("(hidden): ")
            .send(&format!("{secret}\r"))
            .expect("New password: ")
            .send("hunter2\r")
            .expect("Once more: ");
        import.send("hunter2\r").finish().ok().says(&ALICE.to_string()).never_says(secret).never_says("hunter2");
    }
    table
        .feed("wallet import typo", &PHRASE.replace("junk", "jnuk"))
        .exits(2)
        .says("not a valid mnemonic")
        .never_says("jnuk");
    let output = table.feed("", "wallet transfer bob 1finney\nhunter2\nwallet transfer bob 2finney\n").ok();
    assert_eq!(output.stderr.matches("Password for key").count(), 1);
    table.expect_money(-3, 3, 0);
}

/// Made for this test with Python's hashlib and pycryptodome. Its counter wraps around.
fn pbkdf2_keystore() -> Value {
    serde_json::from_str(include_str!("../fixtures/pbkdf2-keystore.json")).unwrap()
}

#[test]
fn pbkdf2_opens_and_strange_keystores_are_refused_at_once() {
    let table = Table::new("");
    let open = |keystore: &Value| {
        table.write("key.json", keystore.to_string());
        table.feed("wallet balance --keystore key.json", "pässword\n")
    };
    open(&pbkdf2_keystore()).ok().says(&ALICE.to_string());
    let scrypt = |n: u64, r: u64, p: u64| json!({"n": n, "r": r, "p": p, "dklen": 32, "salt": "00"});
    for (field, value, cause) in [
        ("/version", json!(4), "version 4"),
        ("/crypto/cipher", json!("aes-128-cbc"), "aes-128-cbc"),
        ("/crypto/kdf", json!("argon2"), "argon2"),
        ("/crypto/kdfparams/prf", json!("hmac-md5"), "hmac-md5"),
        ("/crypto/kdfparams/c", json!(4_000_000_000u64), "absurd"),
        ("/crypto/kdfparams/dklen", json!(8), "invalid"),
        ("/crypto/kdfparams", scrypt(1 << 40, 8, 1), "absurd"),
        ("/crypto/kdfparams", scrypt(1024, u64::MAX, u64::MAX), "absurd"),
        ("/crypto/kdfparams", scrypt(1000, 8, 1), "invalid"),
        ("/crypto/ciphertext", json!("00"), "ciphertext"),
        ("/crypto/cipherparams/iv", json!("00".repeat(17)), "iv"),
    ] {
        let mut keystore = pbkdf2_keystore();
        if value.is_object() {
            keystore["crypto"]["kdf"] = json!("scrypt");
        }
        *keystore.pointer_mut(field).unwrap() = value;
        open(&keystore).exits(1).says(cause).never_says("Password for");
    }
}

#[test]
fn flags_outrank_variables_which_outrank_the_selection() {
    let (first, second, mut home) = (Table::new("a b c"), Table::new("x y z"), Home::new());
    let proxy = Proxy::start(&first.node, Request::forward);
    home.run(&format!("network add first --rpc-url {} --contract {}", proxy.url, first.contract)).ok();
    home.run("network use first").ok();
    home.run("network list").says("* first").ok().says("arbitrum-sepolia").never_says(API_KEY);
    assert_eq!(home.path("rps/settings.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    home.run("info").ok().says("a, b, c").never_says(API_KEY);

    home.variables = second.variables.clone();
    home.run("info").ok().says("x, y, z");
    home.run(&format!("info --network first --contract {}", first.contract)).ok().says("a, b, c");
    home.variables = vec![("ETH_KEYSTORE", "missing".into())];
    assert_eq!(home.json("wallet balance --account bob")["address"], BOB.to_string());

    home.run("network use practice").ok();
    home.run("").ok().says("practice table");
}

#[test]
fn nothing_that_is_pasted_at_a_hidden_prompt_is_left_for_the_shell() {
    let (home, on_lines) = (Home::new(), PHRASE.replace(' ', "\r"));
    let import = |name: &str| {
        let mut process = home.sh_at_terminal(&format!(
            "rps wallet import {name} --mnemonic-index 1; echo Next:; read -r rest; echo \"[$rest]\""
        ));
        process.expect("(hidden): ");
        process
    };
    let finish = |process: &mut Process| {
        process.expect("New password: ").send("plum\rstray\r").expect("Once more: ").send("plum\rstray\rmore");
        process
            .expect("Next:")
            .send("\r")
            .expect("[]")
            .finish()
            .ok()
            .says(&ALICE.to_string())
            .never_says("test")
            .never_says("stray");
    };
    finish(import("pasted").send(&format!("{on_lines}\r")));

    let mut typed = import("typed");
    for half in ["test test test test test test\r", "test test test test test junk\r"] {
        typed.send(half).expect("empty line (hidden): ");
    }
    finish(typed.send("\r"));

    let piped = format!("{}\n\nplum\n", PHRASE.replace(' ', "\r\n"));
    assert_eq!(home.feed("wallet import piped --json", &piped).json()["address"], DEPLOYER.to_string());
}

#[test]
fn a_password_opens_what_cast_ethers_or_the_first_release_made_of_it() {
    let table = Table::new("");
    let utf16: Vec<u8> = "\u{feff}plum\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&str, &[u8]); 5] = [
        ("plum", b"plum \r\n"),
        ("plum ", b"plum \r\n"),
        ("80m2", "80m²\n".as_bytes()),
        ("plum", &utf16),
        ("a\nb", b"a\nb\n"),
    ];
    for (number, (password, file)) in cases.into_iter().enumerate() {
        table.sh(&format!("cast wallet import {number} --private-key {ALICE_KEY} --unsafe-password '{password}'")).ok();
        table.write("password", file);
        let opened = table.json(&format!("wallet balance --account {number} --password-file=~/password"));
        assert_eq!(opened["address"], ALICE.to_string());
    }
    table.write("password", b"pl\xfcm");
    table.run("wallet balance --account 0 --password-file password").exits(1).says("save it as UTF-8");
}

#[test]
fn a_new_wallet_takes_its_password_file_as_cast_does_and_never_quietly_has_none() {
    let home = Home::new();
    home.write("password", "\nplum\n");
    home.run("wallet new me --password-file password").exits(1).says("starts with a blank line");
    home.write("password", "plum \r\n");
    home.run("wallet new me --password-file password").ok().never_says("warning");
    home.sh("cast wallet address --keystore rps/keystores/me --password-file password").ok();
    home.feed("wallet new bare", "\n").ok().says("the password is empty");
}

#[test]
fn variables_from_a_dotenv_file_work_with_their_quotes_and_carriage_returns() {
    let mut table = Table::new("");
    table.write("key.json", pbkdf2_keystore().to_string());
    table.write("password", "pässword");
    let files = [
        ("ETH_KEYSTORE", "key.json"),
        ("ETH_PASSWORD", "~/password"),
        ("RPS_HOME", "elsewhere"),
        ("ETH_RPC_TIMEOUT", "9"),
    ];
    table.home.variables.extend(files.map(|(name, value)| (name, value.into())));
    for (_, value) in table.home.variables.iter_mut() {
        *value = format!("\"{value}\"\r");
    }
    table.run("withdraw").ok().says("no credit");
    assert!(table.path("elsewhere/journal.sqlite").exists());
}

#[test]
fn a_printed_command_can_be_pasted() {
    let home = Home::new();
    let saved = home.run("cards --players greedy,greedy --record \"it's \\$mine.json\"").ok();
    home.sh(saved.stdout.rsplit('`').nth(1).unwrap()).ok().says("The record holds");
}

#[test]
fn a_password_that_is_not_utf8_makes_no_new_wallet_but_opens_an_old_one() {
    let home = Home::new();
    let in_koi8 = r"printf '\336\305\322\n'";
    home.sh(&format!("{in_koi8} | rps wallet new me")).exits(1).says("not UTF-8");
    home.sh(&format!("{in_koi8} > password; rps wallet new me --password-file password")).exits(1).says("not UTF-8");
    assert_eq!(home.json("wallet list")["wallets"], json!([]));

    // The last release encrypted with one replacement character for each of those bytes.
    let old = format!(
        "cast wallet import old -k rps/keystores --private-key {DANA_KEY} --unsafe-password {}",
        "\u{fffd}".repeat(3)
    );
    home.sh(&format!("mkdir -p rps/keystores; {old}")).ok();
    home.sh(&format!("{in_koi8} | rps wallet import copy --keystore rps/keystores/old")).exits(1).says("not UTF-8");
    home.write("new", "plum");
    let changed = home.sh(&format!("{in_koi8} | rps wallet passwd old --new-password-file new"));
    changed.ok().says("other passwords open it too");
}

#[test]
fn a_password_stays_hidden_after_ctrl_z_and_fg() {
    let home = Home::new();
    let mut bash = home.sh_at_terminal("PS1='$ ' exec bash --norc");
    bash.send("rps wallet new me\n").expect("New password").send("\x1a").expect("Stopped").expect("$ ");
    // In the background it must go on running, and leave the keys to bash.
    bash.send("bg\n").expect("$ ").send("sleep 0.2; jobs\n").expect("Running").expect("$ ");
    bash.send("fg\n").expect("rps wallet new me");
    std::thread::sleep(std::time::Duration::from_millis(500));
    bash.send("blue-heron\n").expect("Once more");
    assert!(!bash.text().contains("blue-heron"), "{}", bash.text());
    bash.send("\x03").expect("$ ");
}

#[test]
fn a_mistyped_password_is_asked_for_again() {
    let home = Home::new();
    let mut new = home.start_at_terminal("wallet new");
    new.expect("New password").send("plum\r").expect("Once more").send("pulm\r").expect("differ");
    new.expect("New password").send("plum\r").expect("Once more").send("plum\r").finish().ok();
    let mut change = home.start_at_terminal("wallet passwd");
    change.expect("Password for").send("pulm\r").expect("wrong password; try again");
    change.expect("Password for").send("plum\r").expect("New password");
    assert!(!change.text().contains("--password-file"));
}

#[test]
fn deploy_says_that_it_has_no_account_before_it_prints_the_terms() {
    let (_anvil, node) = start_anvil(SEPOLIA);
    Home::new().run(&format!("deploy --rpc-url {}", node.url)).says("wallet").never_says("These terms");
}
