//! Another client, written from docs/invitation-protocol.md alone.

use alloy::primitives::{Address, B256, keccak256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;
use alloy::sol_types::{SolValue, eip712_domain};
use bech32::{Bech32m, Hrp};
use serde_json::{Value, json};

use crate::support::*;

const PROTOCOL: &str = "rps/invite/1";
const NAME: &str = "Eve";

pub struct Foreign {
    pub wire: Wire,
    /// The other side's name, key and signature.
    pub other: Value,
    sent: u64,
    received: u64,
}

fn key() -> PrivateKeySigner {
    PrivateKeySigner::from_bytes(&B256::repeat_byte(9)).unwrap()
}

fn tagged(tag: &str, fields: &[u8]) -> B256 {
    keccak256([tag.as_bytes(), fields].concat())
}

fn signed(mut object: Value, digest: B256) -> Value {
    let compact = key().sign_hash_sync(&digest).unwrap().as_erc2098();
    object["r"] = json!(B256::from_slice(&compact[..32]));
    object["vs"] = json!(B256::from_slice(&compact[32..]));
    object
}

fn proof(name: &str, own_endpoint: B256, other_endpoint: B256) -> Value {
    let digest = tagged("rps hello/1", &(own_endpoint, other_endpoint, name).abi_encode_params());
    signed(json!({"name": name, "key": key().address()}), digest)
}

fn field<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

impl Foreign {
    /// Says hello to the host of a direct ticket, and gives the answer. `change` can alter the hello first.
    pub fn knock(ticket: &str, name: &str, change: impl FnOnce(&mut Value)) -> (Wire, Value) {
        let (_, bytes) = bech32::decode(ticket).unwrap();
        assert_eq!((bytes[0], bytes[41]), (1, 4));
        let host = B256::from_slice(&bytes[1..33]);
        let socket = Socket::bind(PROTOCOL);
        let mut wire = socket.dial(host, u16::from_be_bytes([bytes[46], bytes[47]]));
        let secret = alloy::hex::encode_prefixed(&bytes[33..41]);
        let mut hello =
            json!({"type": "hello", "secret": secret, "resumes": false, "player": proof(name, socket.id(), host)});
        change(&mut hello);
        wire.send(hello);
        let answer = wire.hear().unwrap_or_default();
        (wire, answer)
    }

    pub fn join(ticket: &str) -> Self {
        let (wire, welcome) = Self::knock(ticket, NAME, |_| {});
        Self { wire, other: welcome["player"].clone(), sent: 0, received: 0 }
    }

    /// Has `home` join this client's ticket, and welcomes it under this name.
    pub fn host(home: &Home, flags: &str, name: &str) -> (Self, Process) {
        let socket = Socket::bind(PROTOCOL);
        let bytes =
            [&[1][..], socket.id().as_slice(), &[7; 8], &[4, 127, 0, 0, 1], &socket.port().to_be_bytes()].concat();
        let ticket = bech32::encode::<Bech32m>(Hrp::parse("rps").unwrap(), &bytes).unwrap();
        let guest = home.start(&format!("join {ticket} {flags}"));
        let mut wire = socket.answer();
        let hello = wire.hear_a("hello");
        wire.send(json!({"type": "welcome", "player": proof(name, socket.id(), wire.remote_id())}));
        (Self { wire, other: hello["player"].clone(), sent: 0, received: 0 }, guest)
    }

    pub fn send(&mut self, message: Value) {
        self.wire.send(json!({"received": self.received, "number": self.sent, "message": message}));
        self.sent += 1;
    }

    pub fn say_goodbye(&mut self) {
        self.wire.send(json!({"received": self.received, "bye": true}));
    }

    /// Skips messages of other kinds.
    pub fn hear(&mut self, kind: &str) -> Value {
        loop {
            let frame = self.wire.hear().unwrap_or_else(|| panic!("it hung up before a `{kind}`"));
            self.received += u64::from(frame.get("message").is_some());
            if frame["message"]["type"] == kind {
                return frame["message"].clone();
            }
        }
    }

    /// Exchanges `ready`, and gives what signs this client's turns in a series on these terms.
    pub fn agree(&mut self, terms: &Value, is_host: bool) -> Signer {
        let value = B256::repeat_byte(3);
        self.send(json!({"type": "ready", "value": value}));
        let own = (NAME.to_owned(), key().address(), value);
        let other = (field(&self.other["name"]), field(&self.other["key"]), field(&self.hear("ready")["value"]));
        let [host, guest] = if is_host { [own, other] } else { [other, own] };
        let meeting = tagged("rps meeting/1", &(host.0, host.1, host.2, guest.0, guest.1, guest.2).abi_encode_params());
        let fields = (field::<Vec<String>>(&terms["moves"]), field::<u32>(&terms["wins"]), meeting);
        Signer {
            contract: Address::from_word(tagged("rps series terms/1", &fields.abi_encode_params())),
            keys: [host.1, guest.1],
        }
    }
}

pub struct Signer {
    contract: Address,
    keys: [Address; 2],
}

impl Signer {
    pub fn turn(&self, number: u32, [host_wins, guest_wins]: [u32; 2], choice: u32, commitment: B256) -> Value {
        let domain =
            eip712_domain! { name: "rps series", version: "1", chain_id: 0, verifying_contract: self.contract, };
        let fields =
            (type_hash("Turn"), 0u64, self.keys[0], self.keys[1], number, host_wins, guest_wins, choice, commitment);
        let digest =
            keccak256([&[0x19, 1], domain.separator().as_slice(), keccak256(fields.abi_encode()).as_slice()].concat());
        let turn = json!({
            "type": "turn", "number": number, "host_wins": host_wins, "guest_wins": guest_wins, "move": choice,
            "commitment": commitment,
        });
        signed(turn, digest)
    }
}
