//! `see HASH`: one transaction, decoded.

use alloy::primitives::B256;
use serde::Serialize;

use crate::chain::abi::{self, Abi};
use crate::chain::explain::{self, Explained};
use crate::chain::node::MinedCall;
use crate::cli::context::{Context, home};
use crate::cli::report::transactions::{self, TransactionDocument};
use crate::{Error, Result};

#[derive(Serialize)]
struct SeenTransaction {
    transaction: B256,
    block: u64,
    #[serde(flatten)]
    explained: TransactionDocument,
}

pub async fn run(context: &mut Context, hash: B256) -> Result<()> {
    let mut network = context.network().await?;
    network.load_room_names().await;
    let mined = explain::find(&network.chain, hash).await?;
    let explained = Explained::of_mined(&network.chain, &abi_for(network.chain.id(), &mined)?, &mined).await?;

    let name_of = |address| network.nickname(address).unwrap_or_else(|| address.to_string());
    let block = mined.block.unwrap_or_default().to();
    let mut lines = vec![transactions::headline(&explained, &name_of)];
    lines.extend(transactions::effects(&explained, &name_of).iter().map(|effect| format!("It {effect}")));
    lines.push(format!(
        "It is in block {block}{}.",
        mined.to.map(|to| format!(", and went to {to}")).unwrap_or_default()
    ));
    lines.extend(network.explorer_link("tx", hash).map(|link| format!("  {link}")));
    let explained = transactions::as_json(&explained);
    context.answer(SeenTransaction { transaction: hash, block, explained }, lines.join("\n"));
    Ok(())
}

/// That of a contract deployed from this home, or else that of whichever released contract has the function.
fn abi_for(chain_id: u64, mined: &MinedCall) -> Result<Abi> {
    if let Some(saved) = home::own_contracts()?.abi(chain_id, mined.to.unwrap_or_default())? {
        return serde_json::from_str(&saved.to_string())
            .map_err(|_| Error::failed("the contract's saved ABI is damaged"));
    }
    let is_of_series = abi::MATCH.call(&mined.input).is_none() && abi::SERIES.call(&mined.input).is_some();
    Ok(if is_of_series { abi::SERIES.clone() } else { abi::MATCH.clone() })
}
