//! The standard CREATE2 deployer, through which an address proves a contract's code and starting state.

use alloy::consensus::{SignableTransaction, TxLegacy};
use alloy::primitives::{Address, B256, Bytes, Signature, TxKind, U256, address, bytes};

use crate::rules::call::Call;

pub const DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");
pub const DEPLOYER_CODE: Bytes = bytes!(
    "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe03601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3"
);

/// Deploys `creation_code`, with its constructor's arguments, at salt 0.
pub fn deployment(creation_code: &[u8]) -> Call {
    Call::raw(DEPLOYER.into(), U256::ZERO, [B256::ZERO.as_slice(), creation_code].concat().into())
}

pub fn address(creation_code: &[u8]) -> Address {
    DEPLOYER.create2_from_code(B256::ZERO, creation_code)
}

/// The one transaction that creates the deployer on any chain. Nobody has its sender's key, so it has one chance.
pub struct Bootstrap;

impl Bootstrap {
    pub const SENDER: Address = address!("0x3fAB184622Dc19b6109349B94811493BF2a45362");
    pub const GAS: u64 = 100_000;
    pub const GAS_PRICE: u128 = 100_000_000_000;

    pub fn call() -> Call {
        Call::script([&bytes!("604580600e600039806000f350fe")[..], &DEPLOYER_CODE].concat())
    }

    pub fn signed() -> Bytes {
        let unsigned = TxLegacy {
            gas_price: Self::GAS_PRICE,
            gas_limit: Self::GAS,
            to: TxKind::Create,
            input: Self::call().data,
            ..TxLegacy::default()
        };
        let made_up = U256::from_be_bytes([0x22; 32]);
        let mut bytes = Vec::new();
        unsigned.into_signed(Signature::new(made_up, made_up, false)).rlp_encode(&mut bytes);
        bytes.into()
    }
}

#[cfg(test)]
mod tests {
    use alloy::consensus::TxEnvelope;
    use alloy::consensus::transaction::SignerRecoverable;
    use alloy::eips::Decodable2718;

    use super::*;

    #[test]
    fn the_keyless_transaction_lands_on_the_standard_address() {
        let sender = TxEnvelope::decode_2718_exact(&Bootstrap::signed()).unwrap().recover_signer().unwrap();
        assert_eq!((sender, sender.create(0)), (Bootstrap::SENDER, DEPLOYER));
    }
}
