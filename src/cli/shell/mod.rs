//! The shell: the same commands at a prompt, with matches running behind it.

mod editor;
mod paste;

use std::collections::VecDeque;

use console::Term;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::editor::{Editor, Typed};
use super::commands::{Command, dispatch, resume, wallet};
use super::context::signals::Signals;
use super::context::{Background, Context, home};
use super::ui::text::quoted_operands;
use super::ui::{Ui, input, log};
use super::{guesses, help, ignored, words};
use crate::cli::context::choices::Choices;
use crate::cli::ui::risk::at_risk;
use crate::rules::amount::rounded_ether;
use crate::rules::text::{count, excerpt, typed};
use crate::{Error, Result};

const PRACTICE_WELCOME: &str = "\
This is the practice table: play money, a bot, and the real contracts on a chain
inside this process. Nothing is saved.

  rock                   one throw against the bot; `r` or `rock 0.02ether` too
  play --best-of 5       a series
  opponent predictor     a bot that reads your habits
  invite                 play a friend, who pastes the line that this prints
  help, exit

For a chain that two terminals share, run `rps node` and follow its two lines.
";

struct Shell<'a> {
    context: &'a mut Context,
    ui: Ui,
    signals: &'a Signals,
    editor: Option<Editor>,
    /// The lines of a paste that have not been run yet.
    pasted: VecDeque<String>,
    failures: u64,
}

pub async fn run(context: &mut Context, signals: &Signals) -> Result<()> {
    context.background = Some(Background {
        choices: context.choices.clone(),
        closing: CancellationToken::new(),
        stop: CancellationToken::new(),
        matches: JoinSet::new(),
    });
    resume::await_node(context).await?;
    let practice = context.network().await?.is_practice();
    let history = home::path("history").ok().filter(|_| !practice);
    let editor = input::at_terminal().then(|| Editor::new(history)).transpose()?;
    let mut shell = Shell { ui: context.ui.clone(), context, signals, editor, pasted: VecDeque::new(), failures: 0 };
    if practice {
        shell.ui.news(PRACTICE_WELCOME);
    } else if let Err(error) = shell.greet().await {
        shell.ui.print_error(&error);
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
        self.context.background.as_mut().expect("the shell set it")
    }

    /// Names the network and the account, and picks up unfinished games.
    async fn greet(&mut self) -> Result<()> {
        let (network, contract) = self.context.contract().await?;
        self.ui.news(format!("On {}, at the contract {}.", network.name, contract.address));
        self.context.account_label(&network)?;
        // Unlocking takes a password, which someone who only looks should not be asked.
        let player = self.context.address(&network).await?;
        let journal = self.context.journal(&network)?;
        // Unfinished games must not wait long for the balance.
        let balance = async { network.chain.balance(player, network.chain.head().await?.number).await };
        if let Ok(Ok(balance)) = tokio::time::timeout(network.chain.optional_wait(), balance).await {
            self.ui.news(format!("You are {}, with {}.", network.describe(player), rounded_ether(balance)));
        }
        self.ui
            .news(format!("Try `play {} 0.01ether`, `lobby` or `help`.", quoted_operands(&[contract.moves.name(0)])));
        if resume::is_needed(&self.ui, &contract, &journal, player).await? {
            self.ui.news("Looking after your unfinished games.");
            resume::in_shell(self.context, resume::Args::default()).await?;
        }
        Ok(())
    }

    /// Runs commands until the shell is to end. Gives true if a script ran out, whose games are then played to their end.
    async fn take_commands(&mut self) -> bool {
        let mut warned = false;
        loop {
            self.context.choices = self.background().choices.clone();
            self.context.stop = self.signals.next_command();
            let mut line = match self.read().await {
                Typed::Line(line) => line,
                Typed::Interrupt => {
                    self.ui.news("Type `exit` to leave.");
                    continue;
                }
                Typed::End if self.editor.is_none() => return !self.context.stop.is_cancelled(),
                Typed::End => "exit".into(),
            };
            // rps prints a long command on several lines, and people paste those back.
            while line.ends_with('\\')
                && let Typed::Line(more) = self.read().await
            {
                line = format!("{line}\n{more}");
            }
            match line.trim() {
                "exit" | "quit" => {
                    let risks = self.risks().await;
                    if risks.is_empty() || warned || self.editor.is_none() || self.context.stop.is_cancelled() {
                        return false;
                    }
                    for risk in risks {
                        self.ui.warn(risk);
                    }
                    self.ui.news("Type `exit` again to cancel open offers, play out what has begun, and leave.");
                    warned = true;
                }
                line => {
                    warned = false;
                    if !self.execute(line).await {
                        self.failures += 1;
                    }
                    if self.context.stop.is_cancelled() {
                        self.pasted.clear();
                        if self.editor.is_none() {
                            return false;
                        }
                    }
                }
            }
        }
    }

    async fn read(&mut self) -> Typed {
        if self.editor.is_none() {
            return input::next_line(&self.context.stop).await.map_or(Typed::End, Typed::Line);
        }
        if let Some(line) = self.pasted.pop_front() {
            return Typed::Line(line);
        }
        let prompt = match self.context.network().await {
            Ok(network) => {
                format!("{}@{}> ", self.context.account_label(&network).unwrap_or("nobody".into()), network.name)
            }
            Err(error) => {
                self.ui.print_error(&error);
                "offline> ".into()
            }
        };
        let moves = if prompt == "offline> " { None } else { self.context.contract().await.ok() };
        let moves = moves.map(|(_, contract)| contract.moves.names().collect()).unwrap_or_default();
        let Some(editor) = &mut self.editor else { return Typed::End };
        let typed = editor.read(&self.ui, prompt, moves, &self.context.stop).await;
        let Typed::Line(text) = typed else { return typed };
        self.pasted = paste::lines(&text, help::is_command).into();
        Typed::Line(self.pasted.pop_front().unwrap_or_default())
    }

    /// Runs a line's commands until one fails. Gives whether all succeeded.
    async fn execute(&mut self, line: &str) -> bool {
        let Ok(commands) = paste::commands(line).inspect_err(|error| self.ui.print_error(error)) else { return false };
        for words in commands {
            self.context.choices = self.background().choices.clone();
            if !self.run_command(words).await {
                return false;
            }
        }
        true
    }

    async fn run_command(&mut self, mut words: Vec<String>) -> bool {
        if words == ["?"] {
            words[0] = "help".into();
        }
        if words == ["clear"] {
            self.ui.flush();
            return Term::stdout().clear_screen().is_ok();
        }
        let as_json = self.context.choices.json || words.iter().any(|word| word == "--json");
        self.ui.set_json_errors(as_json);
        if let Err(error) = self.spell_out_bare_move(&mut words).await {
            self.ui.print_error(&error);
            return false;
        }
        let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        let cli = match words::parse(words) {
            Ok(cli) => cli,
            Err(error) => {
                self.ui.explain_usage(&error);
                return !error.use_stderr();
            }
        };
        if let Some(editor) = &self.editor {
            editor.remember(&line, &cli);
        }
        log::start(&self.ui, cli.options.verbose);
        let Some(command) = cli.command else { return true };
        let checked = ignored::refuse_common(&command, &cli.options).and_then(|()| Choices::check(cli.options));
        let Ok(own) = checked.inspect_err(|error| self.ui.print_error(error)) else { return false };
        // These two commands save the flags that they are given, and must not save the flags that the shell began with.
        let saves_flags = matches!(command, Command::Network(_) | Command::Wallet(wallet::Command::Import { .. }));
        self.context.choices = if saves_flags { own } else { own.over(&self.context.choices) };
        dispatch(self.context, command).await.inspect_err(|error| self.ui.print_error(error)).is_ok()
    }

    /// A move, or the start of only one, stands for `play` with that move. A command's name always wins.
    async fn spell_out_bare_move(&mut self, words: &mut Vec<String>) -> Result<()> {
        let Some(first) = words.first().filter(|first| !first.starts_with('-') && !help::is_command(first)) else {
            return Ok(());
        };
        let Ok((_, contract)) = self.context.contract().await else { return Ok(()) };
        match contract.moves.guess(first) {
            Ok(_) => words.insert(0, "play".into()),
            Err(ambiguous) if contract.moves.starting_with(first).len() > 1 => return Err(ambiguous),
            Err(_) => {
                let moves = excerpt(&contract.moves.names().collect::<Vec<_>>().join(", "));
                let hint = match guesses::meant_by(first, words).or_else(|| words::similar_command(first)) {
                    Some(command) => format!("did you mean `{command}`?"),
                    None => {
                        format!("the moves are {moves}; `play --best-of 5` starts a series, and `help` has the rest")
                    }
                };
                return Err(Error::usage(format!("`{}` is neither a move nor a command", typed(first))).with_hint(hint));
            }
        }
        Ok(())
    }

    /// What leaving now would put at risk. That includes matches that `make` has left for later.
    async fn risks(&mut self) -> Vec<String> {
        let mut risks: Vec<String> = self.context.accounts.risks_of_leaving().iter().map(at_risk).collect();
        for account in self.context.accounts.real() {
            let listed = account.at_risk().await.unwrap_or_default();
            let left_for_later = listed.iter().filter(|at_risk| !at_risk.has_owner && !at_risk.stake.revealed);
            risks.extend(left_for_later.filter_map(|at_risk| at_risk.stake.name()).map(|name| {
                format!("the stake in {name} is at risk until it is played out or cancelled: run `rps resume`")
            }));
        }
        risks
    }

    async fn leave(&mut self, waits_for_matches: bool) {
        let stop = self.context.stop.clone();
        let practice = self.context.network().await.is_ok_and(|network| network.is_practice());
        if !waits_for_matches && self.editor.is_none() {
            for risk in self.context.accounts.risks_of_leaving() {
                self.ui.warn(at_risk(&risk));
            }
        }
        let background = self.context.background.as_mut().expect("the shell set it");
        background.closing.cancel();
        // No block comes by itself at the practice table, so there is nothing to wait for.
        if !waits_for_matches || practice {
            background.stop.cancel();
        }
        loop {
            tokio::select! {
                ended = background.matches.join_next() => match ended {
                    Some(Ok(true)) => {}
                    Some(Ok(false) | Err(_)) => self.failures += 1,
                    None => break,
                },
                () = stop.cancelled(), if !background.stop.is_cancelled() => background.stop.cancel(),
            }
        }
        for risk in self.risks().await {
            self.ui.warn(risk);
        }
    }
}
