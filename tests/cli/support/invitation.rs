use super::*;

pub const ANN: &str = "--name Ann";
pub const BEN: &str = "--name Ben";
pub const TEN_FINNEYS: &str = "--stake 0.01ether --best-of 1";

impl Process {
    /// Waits for the line that `invite` prints, and gives its ticket.
    pub fn ticket(&mut self) -> String {
        self.expect("rps join rps1").expect("\n");
        let text = self.text();
        text.split_whitespace().rfind(|word| word.starts_with("rps1")).unwrap().to_owned()
    }

    /// The line of JSON that `invite --json` prints at its start.
    pub fn way_in(&self) -> serde_json::Value {
        serde_json::from_str(self.text().lines().find(|line| line.starts_with('{')).unwrap()).unwrap()
    }
}

/// Ann invites Ben, each from a home of their own.
pub struct Friends {
    pub ann: Home,
    pub ben: Home,
}

impl Friends {
    pub fn new() -> Self {
        Self { ann: Home::new(), ben: Home::new() }
    }

    /// As `Home::shorten_waits`, for both.
    pub fn shorten_waits(mut self, waits: &str) -> Self {
        self.ann.shorten_waits(waits);
        self.ben.shorten_waits(waits);
        self
    }

    pub fn meet(&self, hosts_flags: &str, guests_flags: &str) -> [Process; 2] {
        invite_and_join([&self.ann, &self.ben], hosts_flags, guests_flags)
    }
}

impl Pair {
    /// The player, as Ann, invites the opponent to series of one throw for ten finneys.
    pub fn invite(&self, hosts_flags: &str, guests_flags: &str) -> [Process; 2] {
        invite_and_join([&self.table.home, &self.other], &format!("{TEN_FINNEYS} {hosts_flags}"), guests_flags)
    }
}

/// The connection is direct, unless the host's flags name a relay.
pub fn invite_and_join([ann, ben]: [&Home; 2], hosts_flags: &str, guests_flags: &str) -> [Process; 2] {
    let route = if hosts_flags.contains("--relay") { "" } else { "--direct" };
    let mut host = ann.start(&format!("invite {route} {ANN} {hosts_flags}"));
    let guest = ben.start(&format!("join {} {BEN} {guests_flags}", host.ticket()));
    [host, guest]
}
