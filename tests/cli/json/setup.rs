//! The commands around a game: contracts, money, wallets, contacts and networks.

use serde_json::json;

use super::shapes::Shapes;
use crate::support::*;

#[test]
fn contracts_and_their_owner() {
    let table = Table::new("");
    let mut shapes = Shapes::default();

    shapes.section("Nobody has played");
    shapes.run(&table, &["deploy", "info", "rules", "owner who", "owner report", "owner collect", "withdraw"]);

    shapes.section("A match has paid a fee, and Bob's payout could not be delivered");
    table.stake(BOB, 10);
    table.run(&format!("make {PAPER}")).ok();
    table.reveal(BOB, 0);
    table.node.rpc("anvil_setCode", json!([BOB, "0xfe"]));
    table.run("show 1").ok();
    table.node.rpc("anvil_setCode", json!([BOB, "0x"]));
    shapes.run(&table, &["withdraw --account bob", "owner funds", "owner report", "owner collect"]);
    shapes.run(&table, &["owner transfer bob", "owner accept --account bob", "deploy --fee-bps 1"]);

    shapes.section("The series contract is not deployed");
    shapes.run(&Table::public(77, ""), &["deploy", "info", "owner who"]);

    insta::assert_snapshot!(shapes.text);
}

#[test]
fn nodes() {
    let home = Home::new();
    let mut shapes = Shapes::default();
    for command in ["node --port 0", "node --port 0 --host 127.0.0.1"] {
        let mut node = home.start(&format!("{command} --json"));
        shapes.add(command, &node.expect("rpc_url").signal(Signal::SIGINT).finish().json());
    }
    insta::assert_snapshot!(shapes.text);
}

#[test]
fn money_wallets_contacts_and_networks() {
    let table = Table::new("");
    let mut shapes = Shapes::default();

    shapes.section("Money");
    shapes.run(&table, &["balance", "wallet balance", "wallet transfer bob 1finney", "faucet"]);
    shapes.run(&table, &["chain block", "chain gas-price", "chain balance bob", "chain mine"]);

    shapes.section("Wallets");
    table.write("password", "a password");
    shapes.run(&table, &["wallet list", "wallet new first --password-file password"]);
    let import = format!("wallet import second --password-file password --private-key {DANA_KEY}");
    shapes.add("wallet import", &table.json(&import));
    table.write(".foundry/keystores/unreadable", "");
    shapes.run(&table, &["wallet passwd first --password-file password --new-password-file password"]);
    shapes.run(&table, &["wallet default second", "wallet list", "wallet remove first --yes"]);

    shapes.section("Contacts");
    shapes.run(&table, &["contact list", &format!("contact add dana {DANA}"), "contact list", "contact remove dana"]);

    shapes.section("Networks");
    let url = &table.node.url;
    shapes.add("network add", &table.json(&format!("network add mine --rpc-url {url} --backup-url {url}")));
    shapes.run(&table, &["network use mine", "network list", "network use practice", "network remove mine"]);

    insta::assert_snapshot!(shapes.text);
}
