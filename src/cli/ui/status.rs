//! A line that says what is being waited for.

use super::{Spinner, Ui};

/// It is rewritten in place where the terminal can do that. Elsewhere each new text gets a line of its own.
pub struct StatusLine {
    ui: Ui,
    spinner: Option<Spinner>,
    last: String,
}

impl StatusLine {
    pub fn new(ui: &Ui) -> Self {
        Self { ui: ui.clone(), spinner: ui.spinner(), last: String::new() }
    }

    pub fn show(&mut self, text: String) {
        if text == self.last {
            return;
        }
        match &self.spinner {
            Some(spinner) => spinner.show(text.clone()),
            None if text.is_empty() => {}
            None => self.ui.news(&text),
        }
        self.last = text;
    }
}
