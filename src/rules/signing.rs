//! Signing what players say to each other.

use alloy::consensus::crypto::secp256k1::{recover_signer, sign_message};
use alloy::primitives::{Address, B256, keccak256};
use alloy::signers::local::PrivateKeySigner;
use serde::{Deserialize, Serialize};

/// A signature in the compact form of EIP-2098.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub r: B256,
    pub vs: B256,
}

/// A hash that names what kind of thing it is of. A key signs nothing else, so never a stranger's raw bytes.
#[derive(Clone, Copy)]
pub struct Digest(B256);

impl Digest {
    pub fn eip712(domain_separator: B256, message: B256) -> Self {
        Self(keccak256([&[0x19, 1], domain_separator.as_slice(), message.as_slice()].concat()))
    }

    /// For messages that no contract reads. No tag starts as an EIP-712 message does.
    pub fn tagged(tag: &'static str, fields: &[u8]) -> Self {
        Self(keccak256([tag.as_bytes(), fields].concat()))
    }

    pub fn hash(self) -> B256 {
        self.0
    }

    pub fn sign(self, key: &PrivateKeySigner) -> Signature {
        let compact = sign_hash(key, self.0).as_erc2098();
        Signature { r: B256::from_slice(&compact[..32]), vs: B256::from_slice(&compact[32..]) }
    }

    pub fn is_signed_by(self, key: Address, Signature { r, vs }: Signature) -> bool {
        let signature = alloy::primitives::Signature::from_erc2098(&[r.0, vs.0].concat());
        recover_signer(&signature, self.0).is_ok_and(|signer| signer == key)
    }
}

/// alloy uses libsecp256k1 here if that is built in, while the key's own method always uses the slower k256.
pub fn sign_hash(key: &PrivateKeySigner, hash: B256) -> alloy::primitives::Signature {
    sign_message(key.to_bytes(), hash).expect("a valid key signs any hash")
}
