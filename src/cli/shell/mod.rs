//! The shell: the same commands at a prompt, with matches running behind it.

mod editor;

use tokio::task::JoinSet;

use crate::cli::args::{Command, WalletCommand};
use crate::cli::commands::dispatch;
use crate::cli::commands::resume;
use crate::cli::context::signals::Signals;
use crate::cli::context::{App, Background, home};
use crate::cli::shell::editor::{Editor, Typed};
use crate::cli::ui::input;
use crate::cli::ui::narrator;
use crate::cli::ui::output::{complain, news, warn};
use crate::util::text::count;
use crate::wager::Stop;
use crate::{Error, Result};

const PRACTICE_WELCOME: &str = "\
This is the practice table: play money, a bot, and the real contract on a chain
inside this process. Nothing is saved.

  play rock --stake 0.01ether    a match against the bot
  demo, sim, duel, cards         the other things to try
  help, exit

To play a person here, run `rps node` and follow its two lines. For a testnet:
`rps wallet new`, fund it, then `rps deploy --network sepolia`.
";

struct Shell<'a> {
    app: &'a mut App,
    signals: &'a Signals,
    editor: Option<Editor>,
    failures: u64,
}

pub async fn run(app: &mut App, signals: &Signals) -> Result<()> {
    app.background = Some(Background { options: app.options.clone(), stop: Stop::default(), matches: JoinSet::new() });
    resume::await_node(app).await?;
    let practice = app.target().await?.endpoint.is_none();
    let history = home().ok().filter(|_| !practice).map(|home| home.join("history"));
    let editor = input::at_terminal().then(|| Editor::new(history)).transpose()?;
    let mut shell = Shell { app, signals, editor, failures: 0 };
    if practice {
        news(PRACTICE_WELCOME);
    } else if let Err(error) = shell.greet().await {
        complain(&error);
    }
    let waits_for_matches = shell.take_commands().await;
    shell.leave(waits_for_matches).await;
    match shell.failures {
        // At a terminal, each failure has been seen.
        failures if failures > 0 && shell.editor.is_none() => {
            Err(Error::failed(format!("{} failed", count(failures, "command"))))
        }
        _ => Ok(()),
    }
}

impl Shell<'_> {
    fn background(&mut self) -> &mut Background {
        self.app.background.as_mut().expect("the shell set it")
    }

    /// Says where this is, and picks up unfinished matches.
    async fn greet(&mut self) -> Result<()> {
        let (target, game) = self.app.game().await?;
        news(format!(
            "On {}, at the contract {}.\nTry `play --stake 0.01ether`, `lobby` or `help`.",
            target.name, game.address
        ));
        self.app.account_label(&target)?;
        // Unlocking takes a password, which someone who only looks should not be asked.
        let player = self.app.address(&target).await?;
        let journal = self.app.journal(&target)?;
        if !crate::wager::take_stock(&game, &journal, player).await?.entries.is_empty() {
            news("Picking up your unfinished matches.");
            resume::run(self.app).await?;
        }
        Ok(())
    }

    /// True if a script ran out, and its matches are to be played to their end.
    async fn take_commands(&mut self) -> bool {
        let mut warned = false;
        loop {
            self.app.options = self.background().options.clone();
            self.app.stop = self.signals.next_command();
            let line = match self.read().await {
                Typed::Line(line) => line,
                Typed::Interrupt => {
                    news("Type `exit` to leave.");
                    continue;
                }
                Typed::End if self.editor.is_none() => return !self.app.stop.requested(),
                Typed::End => "exit".into(),
            };
            match line.trim() {
                "exit" | "quit" => {
                    let risks = self.risks().await;
                    if risks.is_empty() || warned || self.editor.is_none() || self.app.stop.requested() {
                        return false;
                    }
                    risks.into_iter().for_each(warn);
                    news("Type `exit` again to cancel open offers, reveal what is due, and leave.");
                    warned = true;
                }
                line => {
                    warned = false;
                    self.failures += u64::from(!self.execute(line).await);
                    if self.editor.is_none() && self.app.stop.requested() {
                        return false;
                    }
                }
            }
        }
    }

    async fn read(&mut self) -> Typed {
        if self.editor.is_none() {
            return input::next_line(&self.app.stop).await.map_or(Typed::End, Typed::Line);
        }
        let prompt = match self.app.target().await {
            Ok(target) => format!("{}@{}> ", self.app.account_label(&target).unwrap_or("nobody".into()), target.name),
            Err(error) => {
                complain(&error);
                "offline> ".into()
            }
        };
        let moves = if prompt == "offline> " { None } else { self.app.game().await.ok() };
        let moves = moves.map(|(_, game)| game.moves.names().collect()).unwrap_or_default();
        match &mut self.editor {
            Some(editor) => editor.read(prompt, moves, &self.app.stop).await,
            None => Typed::End,
        }
    }

    /// False if it failed.
    async fn execute(&mut self, line: &str) -> bool {
        let Some(mut words) = shlex::split(line) else {
            complain(&Error::usage("a quote is not closed"));
            return false;
        };
        // People paste the commands that rps prints.
        if words.first().is_some_and(|word| word == "rps") {
            words.remove(0);
        }
        if words == ["?"] {
            words[0] = "help".into();
        }
        let cli = match crate::cli::words::parse(words) {
            Ok(cli) => cli,
            Err(error) => {
                let _ = error.print();
                return !error.use_stderr();
            }
        };
        self.editor.iter().for_each(|editor| editor.remember(line, &cli));
        let Some(command) = cli.command else { return true };
        // These two save the flags that they are given, and the shell's own are not meant for that.
        let saves_flags = matches!(command, Command::Network(_) | Command::Wallet(WalletCommand::Import { .. }));
        self.app.options = if saves_flags { cli.options } else { cli.options.over(self.app.options.clone()) };
        dispatch(self.app, command).await.inspect_err(complain).is_ok()
    }

    /// What leaving now would put at risk, the matches that were only committed too.
    async fn risks(&mut self) -> Vec<String> {
        let mut risks = narrator::risks();
        match self.app.target().await {
            Ok(target) if target.endpoint.is_none() => risks.clear(),
            Ok(target) => {
                let unfinished = self.app.journal(&target).and_then(|journal| journal.unfinished()).unwrap_or_default();
                let made_here =
                    unfinished.iter().filter(|entry| self.app.made.contains(&entry.id) && entry.exposed_to.is_none());
                risks.extend(made_here.filter(|entry| !narrator::is_driven(entry)).map(|entry| {
                    format!(
                        "the stake at index {} is at risk until it is revealed or cancelled: run `rps resume`",
                        entry.index.unwrap_or_default()
                    )
                }));
            }
            Err(_) => {}
        }
        risks
    }

    async fn leave(&mut self, waits_for_matches: bool) {
        let (stop, practice) =
            (self.app.stop.clone(), self.app.target().await.is_ok_and(|target| target.endpoint.is_none()));
        if !waits_for_matches && self.editor.is_none() {
            narrator::warn_of_risks();
        }
        let background = self.app.background.as_mut().expect("the shell set it");
        // No block comes by itself at the practice table, so there is nothing to wait for.
        if !waits_for_matches || practice {
            background.stop.request();
        }
        loop {
            tokio::select! {
                ended = background.matches.join_next() => match ended {
                    Some(succeeded) => self.failures += u64::from(!succeeded.unwrap_or(false)),
                    None => break,
                },
                () = stop.wait(), if !background.stop.requested() => background.stop.request(),
            }
        }
        self.risks().await.into_iter().for_each(warn);
    }
}
