//! The kinds of game that an invitation can be for.

use alloy::primitives::B256;

use super::Preferences;
use super::cards::CardGames;
use super::results::Results;
use super::series::SeriesGames;
use super::stakes::StakedSeries;
use super::table::{Played, Table};
use crate::cli::context::Context;
use crate::cli::report::terms::warn_of_misorder;
use crate::rules::invitation::{Meeting, Proposal};
use crate::system::randomness::entropy;
use crate::{Error, Result};

/// One kind of game, with whatever lasts from one game to the next.
pub enum Games {
    Series(SeriesGames),
    Cards(CardGames),
    Staked(Box<StakedSeries>),
}

impl Games {
    /// Checks the player's strategy, and for a stake their wallet too. `host` is the host's name, or `None` for the host.
    pub async fn prepare(
        context: &mut Context,
        terms: &Proposal,
        preferences: &Preferences,
        host: Option<&str>,
    ) -> Result<Self> {
        let strategy = preferences.strategy.as_deref();
        if preferences.stake.is_some() && !matches!(terms, Proposal::Stake(_)) {
            return Err(Error::failed("the invitation is for a game with no stake").with_hint("leave out --stake"));
        }
        let games = match terms {
            Proposal::Series(terms) => Self::Series(SeriesGames::new(terms, strategy).await?),
            Proposal::Cards(terms) => Self::Cards(CardGames::new(*terms, strategy)?),
            Proposal::Stake(terms) => {
                let series = match host {
                    None => StakedSeries::for_host(context, terms, preferences).await?,
                    Some(host) => StakedSeries::for_guest(context, terms, preferences, host).await?,
                };
                return Ok(Self::Staked(Box::new(series)));
            }
            Proposal::Unknown | Proposal::KnockOut(_) => {
                return Err(Error::failed("the invitation is for a game of a newer rps").with_hint("upgrade rps"));
            }
        };
        if let Some(host) = host {
            context.ui.news(format!("{host} invites you to {}.", games.describe()));
            if let Proposal::Series(terms) = terms {
                warn_of_misorder(&context.ui, &terms.check()?);
            }
        }
        Ok(games)
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Series(games) => games.describe(),
            Self::Cards(games) => games.describe(),
            Self::Staked(games) => games.describe(),
        }
    }

    /// This player's random value for the next game.
    pub fn fresh_value(&mut self) -> Result<B256> {
        let seed = B256::new(entropy()?);
        Ok(if let Self::Cards(games) = self { games.commit_to(seed) } else { seed })
    }

    pub async fn play(&mut self, table: &mut Table<'_>, meeting: Meeting) -> Played {
        match self {
            Self::Series(games) => games.play(table, meeting).await,
            Self::Cards(games) => games.play(table, meeting).await,
            Self::Staked(games) => Box::pin(games.play(table)).await,
        }
    }

    /// Sees any stakes settled. Gives the lines about money that follow the score, and whether all was settled.
    pub async fn finish(self, context: &Context, results: &mut Results) -> (String, Result<()>) {
        match self {
            Self::Series(_) | Self::Cards(_) => (String::new(), Ok(())),
            Self::Staked(games) => games.finish(context, results).await,
        }
    }
}
