//! The text of a demo: numbered chapters, with remarks and transactions under them.

use alloy::primitives::Address;
use console::style;

use crate::chain::explain::Explained;
use crate::cli::report::transactions;
use crate::cli::ui::layout::width;
use crate::lab::scenarios::stage::Actor;

const INDENT: &str = "   ";

pub struct Narration {
    contract: Address,
    lines: Vec<String>,
    chapters: usize,
}

impl Narration {
    pub fn new(contract: Address) -> Self {
        Self { contract, lines: Vec::new(), chapters: 0 }
    }

    pub fn chapter(&mut self, title: &str) {
        self.chapters += 1;
        self.lines.push(format!("\n{}", style(format!("{}. {title}", self.chapters)).bold()));
    }

    pub fn say(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            self.wrap(line, "", "");
        }
    }

    pub fn transaction(&mut self, block: u64, transaction: &Explained) {
        let contract = self.contract;
        let name_of = |address: Address| match Actor::ALL.into_iter().find(|actor| actor.address() == address) {
            Some(actor) => actor.name().into(),
            None if address == contract => "the contract".into(),
            None if address.is_zero() => "0x0".into(),
            None => address.to_string(),
        };
        self.wrap(&format!("block {block}, {}", transactions::headline(transaction, &name_of)), "> ", "    ");
        for effect in transactions::effects(transaction, &name_of) {
            let first = self.lines.len();
            self.wrap(&effect, "  ", "    ");
            for line in &mut self.lines[first..] {
                let plain = style(line.clone());
                *line = if transaction.failure.is_some() { plain.red() } else { plain.dim() }.to_string();
            }
        }
    }

    /// Hashes are never broken, so that they can be copied.
    fn wrap(&mut self, text: &str, first_margin: &str, margin: &str) {
        let [first_margin, margin] = [first_margin, margin].map(|margin| format!("{INDENT}{margin}"));
        let options = textwrap::Options::new(width()).initial_indent(&first_margin).subsequent_indent(&margin);
        self.lines.push(textwrap::fill(text, options.break_words(false)));
    }

    pub fn into_text(self) -> String {
        self.lines.join("\n").trim_start().to_owned()
    }
}
