//! What a pool's refusal of a transaction seems to ask for.

/// Every node words these differently, and the wordings change. So this is only a shortcut to what would be tried
/// anyway, and never evidence that a transaction was or was not taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// The node has the transaction already, or the nonce is spent.
    Known,
    TooCheap,
    /// The most that the transaction could cost is over the balance, or over a cap of the node's.
    TooCostly,
    TooLittleGas,
    Unclear,
}

impl Refusal {
    /// The cause to assume for the `count`th unclear refusal in a row: chance at first, and then each cause in
    /// rotation.
    pub fn guess(count: u32) -> Self {
        [Self::TooLittleGas, Self::Unclear, Self::TooCheap, Self::TooCostly][count as usize % 4]
    }

    pub fn of(message: &str) -> Self {
        let words: String = message.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
        let signs: [(Self, &[&str]); 4] = [
            (Self::Known, &["alreadyknown", "alreadyimported", "knowntransaction", "alreadyexists", "noncetoolow"]),
            (
                Self::TooCheap,
                &["underpriced", "basefee", "feetoolow", "pricetoolow", "belowminimum", "couldnotreplace"],
            ),
            (
                Self::TooCostly,
                &["insufficientfunds", "enoughfunds", "upfrontcost", "configuredcap", "overdraft", "gaslimit"],
            ),
            (Self::TooLittleGas, &["intrinsicgas", "gastoolow"]),
        ];
        let found = signs.into_iter().find(|(_, signs)| signs.iter().any(|sign| words.contains(sign)));
        found.map_or(Self::Unclear, |(refusal, _)| refusal)
    }
}

#[cfg(test)]
mod tests {
    use super::Refusal::{self, *};

    #[test]
    fn wordings_are_sorted_whatever_their_case_and_spacing() {
        for (message, refusal) in [
            ("ALREADY_EXISTS: already known", Known),
            ("AlreadyKnown", Known),
            ("replacement transaction underpriced", TooCheap),
            ("max fee per gas less than block base fee", TooCheap),
            ("insufficient funds for gas * price + value", TooCostly),
            ("tx fee (1.20 ether) exceeds the configured cap (1.00 ether)", TooCostly),
            ("intrinsic gas too low", TooLittleGas),
            ("in-flight transaction limit reached for delegated accounts", Unclear),
        ] {
            assert_eq!(Refusal::of(message), refusal, "{message}");
        }
    }
}
