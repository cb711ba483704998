//! The two things that a stranger's bytes can become: a message on the wire, and a record.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::message::SeriesMessage;
use crate::rules::mangling_for_tests::mangled;
use crate::rules::series::record::StakedRecord;
use crate::rules::series::transcript::Transcript;
use crate::rules::series::turn::{Parties, Reveal, Role, Turn};

const RECORD: &str = include_str!("../../../tests/fixtures/v2/series.json");

fn record() -> Value {
    serde_json::from_str(RECORD).unwrap()
}

/// The record's turns start at 2.
fn turn(number: usize) -> Turn {
    serde_json::from_value(record()["turns"][number - 2].take()).unwrap()
}

fn transcript_before(number: usize) -> Transcript {
    let record = serde_json::from_str::<StakedRecord>(RECORD).unwrap();
    let StakedRecord { chain_id, contract, host_key, guest_key, wins, .. } = record;
    let parties = Parties { chain_id, contract, id: record.series.parse().unwrap(), host_key, guest_key };
    let mut transcript = Transcript::new(parties, Role::signer_of(number as u32).other(), wins, 3);
    for earlier in 2..number {
        transcript.push(turn(earlier).into());
    }
    transcript
}

fn first_reveal() -> Reveal {
    Reveal { number: 3, choice: turn(4).choice, salt: turn(4).salt }
}

fn mangled_turn() -> impl Strategy<Value = (usize, Vec<u8>)> {
    (2usize..=4).prop_flat_map(|number| (Just(number), mangled(json!(SeriesMessage::Turn(turn(number))))))
}

proptest! {
    #![proptest_config(crate::rules::seeded())]

    #[test]
    fn a_changed_turn_is_never_admitted((number, line) in mangled_turn()) {
        let transcript = transcript_before(number);
        assert!(transcript.admits(&turn(number)));
        if let Ok(SeriesMessage::Turn(heard)) = serde_json::from_slice(&line) {
            assert_eq!(transcript.admits(&heard), heard == turn(number));
        }
    }

    #[test]
    fn a_changed_reveal_is_never_believed(line in mangled(json!(SeriesMessage::Reveal(first_reveal())))) {
        if let Ok(SeriesMessage::Reveal(heard)) = serde_json::from_slice(&line) && heard.salt.is_some() {
            assert_eq!(transcript_before(4).learn(heard.clone()), heard == first_reveal());
        }
    }

    #[test]
    fn a_changed_record_is_refused_in_plain_text_or_proves_no_other_throw(file in mangled(record())) {
        let truth = serde_json::from_str::<StakedRecord>(RECORD).unwrap().replay().unwrap().throws;
        match serde_json::from_slice::<StakedRecord>(&file).ok().map(|record| record.replay()) {
            Some(Ok(replay)) => assert!(truth.starts_with(&replay.throws)),
            Some(Err(error)) => assert!(!error.to_string().contains(char::is_control)),
            None => {}
        }
    }
}
