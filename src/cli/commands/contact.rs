//! `contact`.

use alloy::primitives::Address;
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::ui::json::{AsString, Named};
use crate::cli::ui::layout::table;
use crate::store::wallet::parse_address;
use crate::util::text::{printable, quoted, typed};
use crate::{Error, Result};

const LONGEST_NAME: usize = 24;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give an address a name
    #[command(after_help = "Example:\n  rps contact add sam 0x70997970C51812dc3A010C7d01b50e0d17dc79C8")]
    Add { name: String, address: String },
    /// List the contacts
    #[command(after_help = "Example:\n  rps contact list")]
    List,
    /// Forget a name
    #[command(after_help = "Example:\n  rps contact remove sam")]
    Remove { name: String },
}

#[derive(Serialize)]
struct Contact<'a> {
    name: &'a str,
    address: AsString<Address>,
}

#[derive(Serialize)]
struct ContactList<'a> {
    contacts: Vec<Contact<'a>>,
}

pub fn run(context: &mut Context, command: Command) -> Result<()> {
    let contacts = context.home.settings()?.contacts.clone();
    match command {
        Command::Add { name, address } => {
            let is_plain =
                name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            if !is_plain || name.chars().count() > LONGEST_NAME {
                return Err(Error::usage(format!("`{}` cannot name a contact", typed(&name))).with_hint(format!(
                    "the name comes first: a letter, then letters, digits, - and _, {LONGEST_NAME} at most"
                )));
            }
            let address = parse_address(&address)?;
            if let Some(other) = context.names().address_of(&name).filter(|other| *other != address) {
                return Err(Error::failed(format!("{name} stands for {other} already"))
                    .with_hint("choose another name, or remove that contact first"));
            }
            context.home.save(|settings| _ = settings.contacts.insert(name.clone(), address))?;
            context.answer(Contact { name: &name, address: AsString(address) }, format!("{name}: {address}"));
        }
        Command::List => {
            let listed = contacts.iter().map(|(name, address)| Contact { name, address: AsString(*address) }).collect();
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
