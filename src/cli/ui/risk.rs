//! The warning about money that is at risk.

use indicatif::HumanDuration;

use crate::chain::engine::Risk;
use crate::rules::amount::ether;

pub fn at_risk(Risk { amount, name, deadline, time_left }: &Risk) -> String {
    let what = name.as_deref().unwrap_or("a stake that may yet be mined");
    let amount = ether(*amount);
    let time = HumanDuration(*time_left);
    format!("{amount} is at risk in {what}: run `rps resume` well before block {deadline}, about {time} from now")
}
