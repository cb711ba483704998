//! The test vectors of both protocol pages. They were made with `cast`, and not with this code.

use alloy::primitives::{Address, B64, B256, keccak256};
use alloy::signers::local::PrivateKeySigner;

use crate::rules::commitment::Secret;
use crate::rules::invitation::cards::{HashChain, SignedCardGame};
use crate::rules::invitation::greeting::{Greeting, KeyProof};
use crate::rules::invitation::{CardTerms, KnockOutTerms, Meeting, Message, Person, Proposal, SeriesTerms, Ticket};
use crate::rules::knock_out::{Entry, Event, KnockOut};
use crate::rules::name::Name;
use crate::rules::series::turn::{Parties, Turn};
use crate::rules::signing::Signature;

const ENDPOINTS: [B256; 2] = [B256::repeat_byte(0xaa), B256::repeat_byte(0xbb)];

fn keys() -> [PrivateKeySigner; 2] {
    [1, 2].map(|byte| PrivateKeySigner::from_bytes(&B256::repeat_byte(byte)).unwrap())
}

/// The last column of the page's table of vectors.
fn vectors_in(page: &str) -> Vec<&str> {
    let rows = page.split_once("## Test vectors").unwrap().1.lines().filter(|line| line.ends_with("` |"));
    rows.map(|row| row.rsplit('`').nth(1).unwrap()).collect()
}

fn halves(Signature { r, vs }: Signature) -> [String; 2] {
    [r.to_string(), vs.to_string()]
}

#[test]
fn the_series_protocol_gives_what_the_client_signs() {
    let [host, guest] = keys();
    let contract = Address::repeat_byte(0x11);
    let parties =
        Parties { chain_id: 11_155_111, contract, id: 1, host_key: host.address(), guest_key: guest.address() };
    let commitment = Secret { choice: 1, salt: "a".repeat(64) }.commitment();
    let turn = Turn { number: 7, host_wins: 1, choice: 2, commitment, ..Turn::default() };

    let mut made = vec![format!("{:#x}", host.address()), format!("{:#x}", guest.address()), commitment.to_string()];
    made.extend(halves(parties.turn(&turn).sign(&guest)));
    made.extend(halves(parties.concession().sign(&guest)));
    made.extend(halves(parties.hello(ENDPOINTS).sign(&host)));
    assert_eq!(made, vectors_in(include_str!("../../../../docs/series-protocol.md")));
}

#[test]
fn the_invitation_protocol_gives_what_the_client_makes() {
    let [ann, ben] = keys();
    let person = |name, key: &PrivateKeySigner| Person { name: Name::typed(name).unwrap(), key: key.address() };
    let meeting =
        Meeting { players: [person("Ann", &ann), person("Ben", &ben)], values: [0x33, 0x44].map(B256::repeat_byte) };
    let series = SeriesTerms { moves: crate::Terms::default().moves, wins: 2 };
    let cards = CardTerms { penalties: 3 };

    let mut ticket =
        Ticket { endpoint: ENDPOINTS[0], secret: B64::repeat_byte(0x77), addresses: Vec::new(), relays: Vec::new() };
    let mut made = vec![ticket.to_string()];
    ticket.addresses.push("192.168.1.20:8080".parse().unwrap());
    made.push(ticket.to_string());
    made.extend(halves(KeyProof::digest(&meeting.players[0], ENDPOINTS).sign(&ann)));
    made.push(format!("{:#x}", series.parties(&meeting).contract));
    made.push(cards.hash(&meeting).to_string());
    made.extend(halves(
        SignedCardGame::new(cards, &meeting).sign(None, &HashChain::from_seed(B256::ZERO), &ann).signature,
    ));

    let seed = B256::repeat_byte(0x55);
    let series = Box::new(Proposal::Series(series));
    let mut knock_out = KnockOut::new(KnockOutTerms { series, players: 3, commitment: keccak256(seed), move_time: 60 });
    for (person, value) in meeting.players.into_iter().zip(meeting.values) {
        knock_out.apply(Event::Entered(Entry { person, value })).unwrap();
    }
    knock_out.apply(Event::Drawn { seed }).unwrap();
    made.push(knock_out.meeting(0, [0, 1]).values[0].to_string());
    assert_eq!(made, vectors_in(include_str!("../../../../docs/invitation-protocol.md")));
}

#[test]
fn the_page_has_an_example_of_each_message_and_each_is_written_as_shown() {
    let page = include_str!("../../../../docs/invitation-protocol.md")
        .replace("\"HASH\"", &format!("\"0x{}\"", "33".repeat(32)))
        .replace("\"ADDRESS\"", &format!("\"0x{}\"", "44".repeat(20)));
    let mut kinds = std::collections::BTreeSet::new();
    for line in page.lines().filter(|line| line.starts_with("{\"type\"")) {
        let shown: serde_json::Value = serde_json::from_str(line).unwrap();
        let written = match serde_json::from_str::<Greeting>(line) {
            Ok(greeting) => serde_json::json!(greeting),
            Err(_) => serde_json::json!(serde_json::from_str::<Message>(line).unwrap()),
        };
        assert_eq!(written, shown);
        kinds.extend(
            [&shown, &shown["message"]].iter().filter_map(|message| message["type"].as_str().map(String::from)),
        );
    }
    assert_eq!(kinds.len(), 24, "{kinds:?}");
}
