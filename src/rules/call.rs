//! A transaction that is not yet priced or signed.

use alloy::primitives::{Address, B256, Bytes, TxKind, U256, keccak256};
use alloy::sol_types::{SolCall, SolValue};

use crate::{Error, ErrorKind};

/// Puts a contract's revert data into words, if it knows them.
pub type Explain = fn(&[u8]) -> Option<Error>;

#[derive(Clone)]
pub struct Call {
    pub to: TxKind,
    pub value: U256,
    pub data: Bytes,
    /// Gas on top of the estimate, for a call that can take a dearer path once mined.
    pub allowance: u64,
    /// Stands in for an estimate, for a call that cannot succeed until another's transaction has been mined.
    pub assumed_gas: Option<u64>,
    /// The first signing's tip in place of the node's advice, for a call that must go before another's, or after it.
    pub tip: Option<u128>,
    /// If this is set, each signing works the value out afresh, and `value` serves only for the estimate.
    pub sweep: Option<Box<Sweep>>,
    explain: Explain,
}

/// A transfer of whatever the balance holds once the transfer's own gas is paid for. Sums are in wei.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// What stays in the account, beside that gas.
    pub keep: U256,
    pub most: U256,
}

impl Call {
    pub fn new(contract: Address, call: &impl SolCall, explain: Explain) -> Self {
        Self { explain, ..Self::raw(contract.into(), U256::ZERO, call.abi_encode().into()) }
    }

    pub fn raw(to: TxKind, value: U256, data: Bytes) -> Self {
        Self { to, value, data, allowance: 0, assumed_gas: None, tip: None, sweep: None, explain: |_| None }
    }

    pub fn transfer(to: Address, value: U256) -> Self {
        Self::raw(to.into(), value, Bytes::new())
    }

    pub fn sweep(to: Address, sweep: Sweep) -> Self {
        Self { sweep: Some(Box::new(sweep)), ..Self::transfer(to, U256::ONE) }
    }

    /// A *blank*: an empty transaction that only spends a nonce. It goes to the zero address, since the account itself
    /// may have code.
    pub fn blank() -> Self {
        Self::transfer(Address::ZERO, U256::ZERO)
    }

    /// Code to run as a constructor, in a call or an estimate.
    pub fn script(code: Vec<u8>) -> Self {
        Self::raw(TxKind::Create, U256::ZERO, code.into())
    }

    pub fn paying(self, value: U256) -> Self {
        Self { value, ..self }
    }

    pub fn allowing(self, allowance: u64) -> Self {
        Self { allowance, ..self }
    }

    pub fn assuming_gas(self, gas: u64) -> Self {
        Self { assumed_gas: Some(gas), ..self }
    }

    pub fn tipping(self, tip: Option<u128>) -> Self {
        Self { tip, ..self }
    }

    /// The call's *intent*: a hash that is the same for every signing of it, whatever the nonce and fees. The journal
    /// stores it.
    pub fn intent(&self) -> B256 {
        // No account can pay `U256::MAX`, so no other call has a sweep's intent.
        let value = if self.sweep.is_some() { U256::MAX } else { self.value };
        keccak256((self.to.into_to().unwrap_or_default(), value, self.data.clone()).abi_encode_packed())
    }

    pub fn reverted(&self, data: &[u8]) -> Error {
        let unknown = || Error::failed("the recipient refuses, and gives no reason that this program knows");
        (self.explain)(data).unwrap_or_else(|| unknown().with_hint("check the address")).with_kind(ErrorKind::Reverted)
    }
}
