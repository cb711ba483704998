//! A strategy that is someone's own program: a line of JSON in, and a move's name out.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::json;

use crate::game::rules::Moves;
use crate::util::text::{excerpt, typed};
use crate::util::waits::Wait;
use crate::{Error, Result};

const MAX_ANSWER_BYTES: u64 = 256;

pub struct Program {
    words: Vec<String>,
    running: Option<Running>,
    /// The program's move in the last throw, and the opponent's if they revealed it.
    pub last: Option<(u8, Option<u8>)>,
    /// The program's first move, if that was asked for early and has not been played.
    first_move: Option<u8>,
}

/// A clone runs a process of its own.
impl Clone for Program {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), running: None, last: None, first_move: None }
    }
}

struct Running {
    child: Child,
    /// The program's stdin and stdout. Unlike a pipe, a socket can time out.
    socket: BufReader<UnixStream>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}

impl Program {
    pub fn new(command: &str) -> Result<Self> {
        let words = shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
            Error::usage("`exec:` needs a command, with its quotes closed")
                .with_hint("for example: 'exec:python3 mine.py'")
        })?;
        Ok(Self { words, running: None, last: None, first_move: None })
    }

    fn fault(&self, what: impl std::fmt::Display) -> Error {
        Error::failed(format!("the strategy `exec:{}` {what}", typed(&self.words.join(" "))))
            .with_hint("for each line that it reads, it must print a move's name and flush its output")
    }

    pub fn start(&mut self) -> Result<()> {
        let spawn = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(Wait::ProgramAnswer.duration()))?;
            ours.set_write_timeout(Some(Wait::ProgramAnswer.duration()))?;
            let mut command = Command::new(&self.words[0]);
            command.args(&self.words[1..]).stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
            // The program must not see these variables, which lead to keys, passwords and the journal.
            let is_ours =
                |name: &std::ffi::OsStr| ["ETH_", "RPS_"].iter().any(|ours| name.to_string_lossy().starts_with(ours));
            command.env_clear().envs(std::env::vars_os().filter(|(name, _)| !is_ours(name)));
            // In a process group of its own the program does not hear Ctrl-C, and its children can be ended with it.
            std::io::Result::Ok(Running { child: command.process_group(0).spawn()?, socket: BufReader::new(ours) })
        };
        let running =
            spawn().map_err(|why| self.fault(format!("cannot be run: {why}")).with_hint("check the command"))?;
        self.running = Some(running);
        Ok(())
    }

    /// Asks for the first move now, and keeps it for `choose`.
    pub fn ask_early(&mut self, moves: &Moves) -> Result<()> {
        self.first_move = Some(self.choose(moves)?);
        Ok(())
    }

    pub fn choose(&mut self, moves: &Moves) -> Result<u8> {
        if let Some(choice) = self.first_move.take().filter(|_| self.last.is_none()) {
            return Ok(choice);
        }
        let Some(running) = &mut self.running else { return self.start().and_then(|()| self.choose(moves)) };
        let name = |choice: u8| moves.raw().get(usize::from(choice));
        let last = self.last.map(|(own, other)| json!({"move": name(own), "opponent_move": other.and_then(name)}));
        let question = format!("{}\n", json!({"moves": moves.raw(), "last": last}));
        let mut answer = Vec::new();
        let asked = running.socket.get_mut().write_all(question.as_bytes());
        match asked.and_then(|()| running.socket.by_ref().take(MAX_ANSWER_BYTES).read_until(b'\n', &mut answer)) {
            Err(why) if why.kind() == ErrorKind::WouldBlock => {
                Err(self.fault(format!("did not answer within {:?}", Wait::ProgramAnswer.duration())))
            }
            Ok(0) | Err(_) => Err(self.fault("ended without an answer")),
            Ok(_) => {
                let answer = String::from_utf8_lossy(&answer);
                let answer = answer.trim_end_matches(['\r', '\n']);
                let nonsense = || self.fault(format!("answered `{}`, which is no move", excerpt(answer)));
                moves
                    .named(answer)
                    .or_else(|| moves.named(answer.trim()))
                    .map(|choice| choice as u8)
                    .ok_or_else(nonsense)
            }
        }
    }
}
