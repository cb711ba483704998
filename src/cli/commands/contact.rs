//! `contact`: names that the user gives to addresses.

use std::collections::BTreeSet;

use alloy::primitives::Address;
use serde::Serialize;

use crate::chain::history::Extent;
use crate::cli::context::Context;
use crate::cli::ui::json::{AsString, Named};
use crate::cli::ui::layout::table;
use crate::cli::ui::text::quoted;
use crate::rules::name::Name;
use crate::rules::text::{printable, trim_pasted, typed};
use crate::store::wallet::PastedAddress;
use crate::{Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give an address a name
    #[command(after_help = "Example:\n  rps contact add sam 0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    Add {
        name: String,
        /// The whole address, or the shortened one that rps showed for a player
        address: String,
    },
    /// List the contacts
    #[command(after_help = "Example:\n  rps contact list")]
    List,
    /// Forget a name
    #[command(after_help = "Example:\n  rps contact remove sam")]
    Remove { name: String },
}

#[derive(Serialize)]
struct ContactDocument<'a> {
    name: &'a str,
    address: AsString<Address>,
}

#[derive(Serialize)]
struct ContactList<'a> {
    contacts: Vec<ContactDocument<'a>>,
}

pub async fn run(context: &mut Context, command: Command) -> Result<()> {
    let contacts = context.home.settings()?.contacts.clone();
    match command {
        Command::Add { name, address } => {
            let unfit = || Error::usage(format!("`{}` cannot name a contact", typed(&name)));
            let name =
                Name::typed(&name).map_err(|why| unfit().and(why).with_hint("the name comes first"))?.to_string();
            // Wherever a person is named, an address can stand instead.
            if name.to_lowercase().starts_with("0x") {
                return Err(
                    Error::usage(format!("`{}` cannot name a contact", typed(&name))).with_hint("the name comes first")
                );
            }
            let address = match shortened(&address) {
                Some(start) => only_player_starting_with(context, &start).await?,
                None => PastedAddress::parse(&address)?.on_every_chain()?,
            };
            let names = context.names();
            let mut others = names.address_of(&name).into_iter().chain(names.contacts_like(&name));
            if let Some(other) = others.find(|other| *other != address) {
                return Err(Error::failed(format!("{name} stands for {other} already"))
                    .with_hint("choose another name, or remove that contact first"));
            }
            context.home.save(|settings| _ = settings.contacts.insert(name.clone(), address))?;
            context.answer(ContactDocument { name: &name, address: AsString(address) }, format!("{name}: {address}"));
        }
        Command::List => {
            let listed =
                contacts.iter().map(|(name, address)| ContactDocument { name, address: AsString(*address) }).collect();
            let text = if contacts.is_empty() {
                "No contacts yet. Add one with `rps contact add NAME ADDRESS`.".into()
            } else {
                table(
                    ["Name", "Address"],
                    contacts.iter().map(|(name, address)| [printable(name), address.to_string()]),
                )
            };
            context.answer(ContactList { contacts: listed }, text);
        }
        Command::Remove { name } if contacts.contains_key(&name) => {
            context.home.save(|settings| _ = settings.contacts.remove(&name))?;
            context.answer(Named { name: &name }, format!("Removed {}.", quoted(&name)));
        }
        Command::Remove { name } => {
            return Err(Error::failed(format!("there is no contact named `{}`", typed(&name)))
                .with_hint("see `rps contact list`"));
        }
    }
    Ok(())
}

/// The start of an address, in lower case, if the text is one that rps has shortened.
fn shortened(text: &str) -> Option<String> {
    let start = trim_pasted(text).trim_end_matches(['…', '.']).to_lowercase();
    let digits = start.strip_prefix("0x")?;
    let is_shortened = (6..=10).contains(&digits.len()) && digits.chars().all(|c| c.is_ascii_hexdigit());
    is_shortened.then_some(start)
}

/// Anyone can make an address with the same first digits, so the player's own opponents come before strangers, and
/// two candidates are refused.
async fn only_player_starting_with(context: &mut Context, start: &str) -> Result<Address> {
    let fits = |address: &Address| format!("{address:#x}").starts_with(start);
    let (network, contract) = context.contract().await?;
    let mut found: BTreeSet<Address> = context.journal(&network)?.opponents()?.into_iter().filter(fits).collect();
    if found.is_empty() {
        let history = context.history(&network, &contract, contract.chain.head().await?, Extent::All).await?;
        found = history.ledger.games.values().flat_map(|game| game.players).filter(fits).collect();
    }
    let cause = match Vec::from_iter(found)[..] {
        [only] => return Ok(only),
        [] => format!("no player's address on this contract starts with {start}"),
        [first, second, ..] => format!("several addresses start with {start}, such as {first} and {second}"),
    };
    Err(Error::failed(cause).with_hint("give the whole address; `rps see ID` shows those of a game's players"))
}
