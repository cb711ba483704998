//! Another client's guest, written from docs/series-protocol.md alone.

use alloy::primitives::{Address, B256, Uint, keccak256};
use alloy::signers::SignerSync;
use alloy::signers::local::PrivateKeySigner;
use alloy::sol_types::{SolValue, eip712_domain};
use serde_json::{Value, json};

use crate::support::*;

pub struct Guest {
    pub key: PrivateKeySigner,
    contract: Address,
    offer: ISeries::Info,
}

impl Guest {
    /// Bob joins series 1.
    pub fn join(pair: &Pair) -> Self {
        let (key, offer) = (PrivateKeySigner::from_bytes(&B256::repeat_byte(7)).unwrap(), pair.series(1));
        let join = ISeries::joinCall {
            id: 1,
            hostKey: offer.hostKey,
            guestKey: key.address(),
            wins: offer.wins,
            mineBy: Uint::MAX,
        };
        pair.call(BOB, join, 10 * FINNEY);
        Self { key, contract: pair.contract, offer }
    }

    fn sign(&self, key: &PrivateKeySigner, name: &str, fields: &[u8]) -> (B256, B256) {
        let domain =
            eip712_domain! { name: "rps series", version: "1", chain_id: 31337, verifying_contract: self.contract, };
        let message = keccak256([type_hash(name).as_slice(), &1u64.abi_encode(), fields].concat());
        let digest = keccak256([&[0x19, 1], domain.separator().as_slice(), message.as_slice()].concat());
        let compact = key.sign_hash_sync(&digest).unwrap().as_erc2098();
        (B256::from_slice(&compact[..32]), B256::from_slice(&compact[32..]))
    }

    pub fn answer(&self, hosts: &Value, choice: u8) -> Value {
        let ISeries::Turn { number, hostWins, guestWins, commitment, .. } = as_posted(hosts);
        let [host_wins, guest_wins, choice] = [hostWins, guestWins, choice].map(u32::from);
        let fields = (self.offer.hostKey, self.key.address(), number + 1, host_wins, guest_wins, choice, commitment);
        let (r, vs) = self.sign(&self.key, "Turn", &fields.abi_encode());
        json!({"type": "turn", "number": number + 1, "host_wins": host_wins, "guest_wins": guest_wins, "move": choice, "commitment": commitment, "r": r, "vs": vs})
    }

    /// Connects, and says hello with this key. It has read the host's hello.
    pub fn dial(&self, key: &PrivateKeySigner) -> Wire {
        let [ip @ .., high, low] = self.offer.route.0;
        assert_eq!(ip, [127, 0, 0, 1]);
        let socket = Socket::bind("rps/series/1");
        let mut call = socket.dial(self.offer.contact, u16::from_be_bytes([high, low]));
        let (r, vs) = self.sign(key, "Hello", &(self.offer.contact, socket.id()).abi_encode());
        call.send(json!({"type": "hello", "r": r, "vs": vs}));
        call.hear().inspect(|hello| assert_eq!(hello["type"], "hello"));
        call
    }
}

pub fn as_posted(turn: &Value) -> ISeries::Turn {
    let (small, word) =
        (|name: &str| turn[name].as_u64().unwrap() as u8, |name: &str| turn[name].as_str().unwrap().parse().unwrap());
    ISeries::Turn {
        number: small("number").into(),
        hostWins: small("host_wins"),
        guestWins: small("guest_wins"),
        r#move: small("move"),
        commitment: word("commitment"),
        r: word("r"),
        vs: word("vs"),
    }
}
