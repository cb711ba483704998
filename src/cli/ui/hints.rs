//! The library's remedies, as this program's flags and commands.

use crate::Error;
use crate::rules::error::Remedy;

pub fn hint(error: &Error) -> Option<String> {
    let plain = error.hint()?;
    let Some(remedy) = error.remedy() else { return Some(plain.to_owned()) };
    Some(match remedy {
        Remedy::ReachNode => format!("{plain}, or start a local node with `rps node`"),
        Remedy::OtherEndpoint => format!("{plain} with --rpc-url, or add one with --backup-url"),
        Remedy::RaiseCeiling => format!("{plain} with --max-fee"),
        Remedy::OwnKey => "make your own with `rps wallet new`".into(),
        Remedy::OtherAccount => format!("{plain} with --account"),
        Remedy::OtherRecipient => format!("{plain} with --to"),
        Remedy::PlayMoney => format!("{plain}; `rps faucet` gives play money"),
        Remedy::MoreFunds => plain.to_owned(),
        Remedy::Deploy => format!("{plain} with `rps deploy`"),
        Remedy::DeploySeries => "`rps play --best-of 3` shows what deploying it costs, and asks".into(),
        Remedy::TrustContract => format!("{plain}; if you have read its code and trust it, add --trust-contract"),
        Remedy::LongerWindow => "use a contract deployed with more --reveal-blocks".into(),
        Remedy::RandomSalt => "leave out --secret to get a fresh, random one".into(),
        Remedy::GiveSalt => format!("{plain} with `rps history`, or give the secret when `rps show` asks for it"),
        Remedy::NameFriend => "give your friend's address to --against".into(),
        Remedy::KnownNetwork => "see them with `rps network list`, or save one with `rps network add`".into(),
        Remedy::RightPassword => {
            "--password-file and ETH_PASSWORD take the path of a text file, not the password".into()
        }
        Remedy::RestoreJournal => format!("{plain}; `rps show INDEX` then asks for the secret"),
        Remedy::FreeDisk => format!("{plain}, or choose another folder with RPS_HOME"),
        Remedy::Change("moves") => "for example: rock paper scissors".into(),
        Remedy::Change("players") => "for example: --players random,cycle".into(),
        Remedy::Change(setting) => format!("change --{}", setting.replace('_', "-")),
        Remedy::Confirm => "answer y, or add --yes".into(),
        Remedy::FindIndex => "find yours with `rps history`".into(),
        Remedy::Resume => "`rps resume` carries it on, and does whatever falls due".into(),
        Remedy::See(index) => format!("see it with `rps see {index}`"),
        Remedy::Claim(index) => format!("settle it with `rps claim {index}`"),
        Remedy::Cancel(index) => format!("take the offer back now with `rps cancel {index}`"),
    })
}
