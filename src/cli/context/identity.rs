//! Which key a command acts with, and unlocking it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use alloy::primitives::Address;
use alloy::signers::local::PrivateKeySigner;
use zeroize::Zeroizing;

use super::home::{self, ROOM, ROOM_KEY, foundry_wallets, own_wallets};
use super::options::{path_variable, variable};
use super::{Context, Network};
use crate::chain::engine::Account;
use crate::chain::games::Players;
use crate::chain::node::dev_accounts;
use crate::chain::single::MatchContract;
use crate::cli::ui::keyboard;
use crate::rules::error::Problem;
use crate::rules::networks::is_testnet_or_dev;
use crate::rules::text::{printable, typed};
use crate::store::journal::Journal;
use crate::store::room_key;
use crate::store::wallet::{self, Password};
use crate::{Error, Result};

pub const GUEST_WALLET: &str = "guest";
const PASSWORD_TRIES: u32 = 3;

/// Who acts on a dev chain when no account is named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyUse {
    Owner,
    Player,
}

/// Keys by their keystore's path, kept so that each password is asked only once.
pub type UnlockedKeys = HashMap<PathBuf, PrivateKeySigner>;

#[derive(Clone)]
pub enum KeySource {
    Key(Box<PrivateKeySigner>),
    Dev(usize),
    Keystore(PathBuf),
}

pub fn find_wallet(name: &str) -> Result<PathBuf> {
    let found = own_wallets()?.find(name)?.or_else(|| foundry_wallets()?.find(name).ok()?);
    found.ok_or_else(|| {
        let dev_only = if dev_accounts::number_of(name).is_some() {
            ": anvil's well-known keys are for dev chains only"
        } else {
            ""
        };
        Error::failed(format!("there is no account named `{}`{dev_only}", typed(name)))
            .with_hint("see yours with `rps wallet list`, or make one with `rps wallet new`")
    })
}

impl Context {
    pub fn key_source(&self, network: &Network, role: KeyUse) -> Result<KeySource> {
        let choices = &self.choices;
        let dev = network.chain.is_dev();
        let named = |name: &str| match dev_accounts::number_of(name).filter(|_| dev) {
            Some(number) => Ok(KeySource::Dev(number)),
            None => find_wallet(name).map(KeySource::Keystore),
        };
        let dev_default =
            KeySource::Dev(if role == KeyUse::Owner { dev_accounts::DEPLOYER } else { dev_accounts::ALICE });
        if network.is_practice() {
            // The practice table uses only the well-known dev keys, whatever the options name.
            return Ok(choices
                .account
                .as_deref()
                .and_then(dev_accounts::number_of)
                .map_or(dev_default, KeySource::Dev));
        }
        if let Some(picked) = &network.key {
            Ok(picked.clone())
        } else if let Some(key) = &choices.private_key {
            Ok(KeySource::Key(Box::new(wallet::parse_key(key)?)))
        } else if let Some(path) = &choices.keystore {
            Ok(KeySource::Keystore(path.clone()))
        } else if let Some(name) = &choices.account {
            named(name)
        } else if let Some(path) = path_variable("ETH_KEYSTORE") {
            Ok(KeySource::Keystore(path))
        } else if let Some(name) = variable("ETH_KEYSTORE_ACCOUNT") {
            named(&name)
        } else if let Some(name) = self.home.settings()?.account.as_ref().filter(|_| !dev || role == KeyUse::Player) {
            find_wallet(name).map(KeySource::Keystore)
        } else if dev && role == KeyUse::Owner && network.name == ROOM && home::path(ROOM_KEY)?.exists() {
            Ok(KeySource::Key(Box::new(room_key::read_or_create(&home::path(ROOM_KEY)?)?)))
        } else if dev {
            Ok(dev_default)
        } else {
            Err(Error::failed("no account is chosen")
                .with_hint("make one with `rps wallet new`, or use --account, --keystore or --private-key"))
        }
    }

    /// What to call the account at the shell's prompt.
    pub fn account_label(&self, network: &Network) -> Result<String> {
        Ok(match self.key_source(network, KeyUse::Player)? {
            KeySource::Key(key) => key.address().to_string()[..8].to_owned(),
            KeySource::Dev(number) => dev_accounts::NAMES[number].to_owned(),
            KeySource::Keystore(path) => label_of(&path),
        })
    }

    /// The player's address. `None` if no account is chosen, or if finding its address would take a password.
    pub fn known_address(&self, network: &Network) -> Option<Address> {
        self.address_in(&self.key_source(network, KeyUse::Player).ok()?)
    }

    /// `None` if finding the address would take a password.
    pub(super) fn address_in(&self, source: &KeySource) -> Option<Address> {
        match source {
            KeySource::Key(key) => Some(key.address()),
            KeySource::Dev(number) => Some(dev_accounts::named_addresses()[*number]),
            KeySource::Keystore(path) => {
                wallet::read_keystore(path).ok()?.address.or(self.keys.get(path).map(|key| key.address()))
            }
        }
    }

    /// The player's address. A password is asked only if the keystore does not name the address.
    pub async fn address(&mut self, network: &Network) -> Result<Address> {
        match self.known_address(network) {
            Some(address) => Ok(address),
            None => Ok(self.key(network, KeyUse::Player).await?.address()),
        }
    }

    pub async fn key(&mut self, network: &Network, role: KeyUse) -> Result<PrivateKeySigner> {
        self.key_from(self.key_source(network, role)?, network).await
    }

    pub(super) async fn key_from(&mut self, source: KeySource, network: &Network) -> Result<PrivateKeySigner> {
        Ok(match source {
            KeySource::Key(key) => *key,
            KeySource::Dev(number) => dev_accounts::key(number),
            KeySource::Keystore(path) => {
                refuse_testnet_wallet_elsewhere(&path, network)?;
                if let Some(key) = self.keys.get(&path) {
                    return Ok(key.clone());
                }
                let (key, _) = self.unlock(&path).await?;
                self.keys.entry(path).or_insert(key).clone()
            }
        })
    }

    /// Whether a flag, a variable or the settings name the player's account.
    pub fn has_chosen_account(&self) -> bool {
        let is_in_variable = ["ETH_KEYSTORE", "ETH_KEYSTORE_ACCOUNT"].into_iter().any(|name| variable(name).is_some());
        let is_saved = self.home.settings().is_ok_and(|settings| settings.account.is_some());
        self.choices.names_account() || is_in_variable || is_saved
    }

    /// The wallet named `guest`, which is made with no password if it is missing.
    pub fn guest_wallet(&self) -> Result<KeySource> {
        let wallets = own_wallets()?;
        if wallets.find(GUEST_WALLET)?.is_none() {
            wallets.add_for_testnets(GUEST_WALLET)?;
            self.ui.news(format!(
                "You now have a wallet named {GUEST_WALLET}. It has no password, so it is only for test money."
            ));
        }
        find_wallet(GUEST_WALLET).map(KeySource::Keystore)
    }

    /// Gives the key and the password that opened it.
    pub async fn unlock(&self, path: &Path) -> Result<(PrivateKeySigner, Zeroizing<String>)> {
        let keystore = wallet::read_keystore(path)?;
        let given = if keystore.is_for_testnets {
            Some(Password::typed(Zeroizing::default()))
        } else {
            self.password_from_file()?
        };
        let (key, reading) = match given {
            Some(password) => keystore.unlock(&password)?,
            None => {
                let prompt = format!("Password for {}: ", label_of(path));
                self.until_typed_right(async || keystore.unlock(&Password::typed(self.ask_password(&prompt).await?)))
                    .await?
            }
        };
        if Password::is_garbled(&reading) {
            self.ui.warn(
                "this wallet's password has bytes that are not UTF-8, so other passwords open it too: change it with \
                 `rps wallet passwd`",
            );
        }
        Ok((key, reading))
    }

    /// Asks again after a mistyped password, if a person is typing.
    pub async fn until_typed_right<T>(&self, ask: impl AsyncFn() -> Result<T>) -> Result<T> {
        let mut tries_left = if keyboard::is_present() { PASSWORD_TRIES } else { 1 };
        loop {
            tries_left -= 1;
            match ask().await {
                Err(typo) if typo.is(Problem::WrongPassword) => {
                    if tries_left == 0 {
                        return Err(Error::failed(typo).with_hint("nothing was changed; run the command again"));
                    }
                    self.ui.warn(typo.and("try again"));
                }
                outcome => return outcome,
            }
        }
    }

    pub fn password_from_file(&self) -> Result<Option<Password>> {
        let path = self.choices.password_file.clone().or_else(|| path_variable("ETH_PASSWORD"));
        path.map(|path| Password::read(&path)).transpose()
    }

    pub async fn ask_password(&self, prompt: &str) -> Result<Zeroizing<String>> {
        self.ui.ask_hidden(prompt, "give the password with --password-file", &self.stop).await
    }

    pub async fn account(&mut self, network: &Network, role: KeyUse) -> Result<Account> {
        // A journal that cannot be opened is reported before a password is asked for.
        self.journal(network)?;
        let key = self.key(network, role).await?;
        self.account_with(network, key)
    }

    pub(super) fn account_with(&mut self, network: &Network, key: PrivateKeySigner) -> Result<Account> {
        let journal = self.journal(network)?;
        Ok(self.with_ceiling(self.accounts.open(network, key, journal)?))
    }

    /// An account for when the journal cannot be opened. Its transactions are not saved to disk.
    pub async fn account_without_journal(&mut self, network: &Network) -> Result<Account> {
        let key = self.key(network, KeyUse::Player).await?;
        Ok(self.with_ceiling(Account::with_key(network.chain.clone(), key, Journal::in_memory()?)?))
    }

    fn with_ceiling(&self, mut account: Account) -> Account {
        account.fee_ceiling = self.choices.max_fee.map_or(account.fee_ceiling, |fee| fee.saturating_to());
        account
    }

    pub async fn players(&mut self, network: &Network, contract: MatchContract) -> Result<Players> {
        let account = self.account(network, KeyUse::Player).await?;
        self.players_with(network, contract, account).await
    }

    pub async fn players_with(&self, network: &Network, contract: MatchContract, account: Account) -> Result<Players> {
        let is_own = || {
            network.is_practice()
                || home::own_contracts().is_ok_and(|own| own.has(network.chain.id(), contract.address))
        };
        let is_trusted = self.choices.trust_contract || is_own();
        Players::new(account, contract, self.chosen_confirmations(network), is_trusted).await
    }
}

fn refuse_testnet_wallet_elsewhere(path: &Path, network: &Network) -> Result<()> {
    if is_testnet_or_dev(network.chain.id())
        || !wallet::read_keystore(path).is_ok_and(|keystore| keystore.is_for_testnets)
    {
        return Ok(());
    }
    let name = label_of(path);
    Err(Error::failed(format!(
        "the wallet {name} has no password, so rps uses it only on its testnets and on dev chains"
    ))
    .with_hint("make one with `rps wallet new`, and name it with --account"))
}

fn label_of(keystore: &Path) -> String {
    printable(&keystore.file_name().unwrap_or_default().to_string_lossy())
}
