//! A strategy that is someone's own program: a line of JSON in, and a move's name out.

use std::io::ErrorKind;

use serde::Serialize;

use super::process::Process;
use crate::rules::moves::{Moves, Verdict};
use crate::rules::text::{excerpt, typed};
use crate::system::waits::Wait;
use crate::{Error, Result};

pub struct Program {
    /// The strategy as the player named it.
    name: String,
    words: Vec<String>,
    process: Option<Process>,
    /// The program's move in the last throw, and the opponent's if they revealed it.
    last: Option<(u8, Option<u8>)>,
    /// The program's wins, and then the opponent's.
    pub score: [u64; 2],
    pub opponent: Option<String>,
    /// The program's first move, if that was asked for early and has not been played.
    first_move: Option<u8>,
}

#[derive(Serialize)]
struct Question<'a> {
    moves: &'a [String],
    last: Option<LastThrow<'a>>,
    score: [u64; 2],
    opponent: Option<&'a str>,
}

#[derive(Serialize)]
struct LastThrow<'a> {
    r#move: Option<&'a str>,
    opponent_move: Option<&'a str>,
}

/// A clone has played nothing, and runs a process of its own.
impl Clone for Program {
    fn clone(&self) -> Self {
        Self::new(&self.name, self.words.clone())
    }
}

impl Program {
    pub fn new(name: &str, words: Vec<String>) -> Self {
        Self { name: name.into(), words, process: None, last: None, score: [0, 0], opponent: None, first_move: None }
    }

    pub fn start(&mut self) -> Result<()> {
        self.process = Some(self.new_process()?);
        Ok(())
    }

    /// Asks for the first move now, and keeps it for `choose`.
    pub fn ask_early(&mut self, moves: &Moves) -> Result<()> {
        self.first_move = Some(self.choose(moves)?);
        Ok(())
    }

    /// An opponent who hides their move has lost the throw.
    pub fn observe(&mut self, own: u8, other: Option<u8>, moves: &Moves) {
        self.last = Some((own, other));
        match other.map_or(Verdict::Win, |other| moves.verdict(own.into(), other.into())) {
            Verdict::Win => self.score[0] += 1,
            Verdict::Lose => self.score[1] += 1,
            Verdict::Draw => {}
        }
    }

    pub fn choose(&mut self, moves: &Moves) -> Result<u8> {
        if let Some(choice) = self.first_move.take().filter(|_| self.last.is_none()) {
            return Ok(choice);
        }
        let mut process = self.process.take().map_or_else(|| self.new_process(), Ok)?;
        let answer = self.ask(&mut process, moves);
        match answer {
            Ok(_) => self.process = Some(process),
            Err(_) => process.kill(),
        }
        answer
    }

    fn new_process(&self) -> Result<Process> {
        Process::start(&self.words).map_err(|why| {
            self.fault(format!("cannot be run: {}: {why}", typed(&self.words[0]))).with_hint("check the command")
        })
    }

    fn ask(&self, process: &mut Process, moves: &Moves) -> Result<u8> {
        // One line too many would make every later answer count for the wrong throw.
        if self.last.is_some() && process.has_unread_output() {
            let extra = excerpt(&process.read_line().unwrap_or_default());
            return Err(self.fault(format!("is out of step: it printed `{extra}` before it was asked")));
        }
        let asked = process.write_line(&self.question(moves));
        let answer = asked.and_then(|()| process.read_line()).map_err(|why| match why.kind() {
            ErrorKind::TimedOut => self.fault(format!("did not answer within {:?}", Wait::ProgramAnswer.duration())),
            _ => self.fault("ended without an answer"),
        })?;
        match moves.named(&answer).or_else(|| moves.named(answer.trim())) {
            Some(choice) => Ok(choice as u8),
            None => Err(self.fault(format!("answered `{}`, which is no move", excerpt(&answer)))),
        }
    }

    fn question(&self, moves: &Moves) -> String {
        let last = self.last.map(|(own, other)| LastThrow {
            r#move: moves.raw_name(own),
            opponent_move: other.and_then(|other| moves.raw_name(other)),
        });
        let question = Question { moves: moves.raw(), last, score: self.score, opponent: self.opponent.as_deref() };
        serde_json::to_string(&question).expect("it holds only text and numbers")
    }

    fn fault(&self, what: impl std::fmt::Display) -> Error {
        Error::failed(format!("the strategy `{}` {what}", typed(&self.name)))
            .with_hint("for each line that it reads, it must print one move's name and flush its output")
    }
}
