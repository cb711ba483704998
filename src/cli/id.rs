//! The number by which a command names a match or a series. The two contracts count apart.

use std::str::FromStr;

use crate::chain::series::SeriesContract;
use crate::chain::single::MatchContract;
use crate::chain::stakes::View;
use crate::rules::series::state::{SeriesState, SeriesStatus};
use crate::rules::status::Status;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Id {
    Either(u64),
    /// Written with an `s` in front.
    Series(u64),
}

pub enum Found {
    Match(u64),
    Series(Box<View<SeriesState>>),
}

impl FromStr for Id {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |digits: &str| digits.parse().map_err(|_| "give a number such as 4, or s4 for a series");
        text.strip_prefix(['s', 'S']).map_or_else(|| number(text).map(Self::Either), |id| number(id).map(Self::Series))
    }
}

impl Id {
    pub fn number(self) -> u64 {
        let (Self::Either(number) | Self::Series(number)) = self;
        number
    }

    /// A bare number is a match's, unless there is no such match, or it is over and the command `suits` the series.
    pub async fn find(self, contract: &MatchContract, suits: impl Fn(&View<SeriesState>) -> bool) -> Result<Found> {
        let number = self.number();
        let block = contract.chain.head().await?.number;
        let seat = match self {
            Self::Either(index) => Some(contract.seat(index, block).await?.found),
            Self::Series(_) => None,
        };
        let is_issued = seat.is_some_and(|seat| seat.own.status != Status::Bad);
        if seat.is_some_and(|seat| is_issued && !seat.is_settled()) {
            return Ok(Found::Match(number));
        }
        if let Some(series) = SeriesContract::find(contract, block).await? {
            let view = series.state(number, block).await?;
            if view.found.status != SeriesStatus::Unknown && (!is_issued || suits(&view)) {
                return Ok(Found::Series(Box::new(view)));
            }
        }
        let unknown =
            || Error::failed(format!("there is no series {number}")).with_hint("find yours with `rps history`");
        seat.map(|_| Found::Match(number)).ok_or_else(unknown)
    }
}
