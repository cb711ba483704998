//! The process of a strategy program: its pipes, with time limits, and its end.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::system::waits::Wait;

const MAX_LINE_BYTES: u64 = 256;

pub struct Process {
    program: Child,
    /// Leads the program's process group, and kills that group soon after rps has gone, even if rps was killed.
    watchdog: Child,
    /// `None` once the program has been given the end of its input.
    input: Option<Pipe<ChildStdin>>,
    output: BufReader<Pipe<ChildStdout>>,
}

impl Process {
    pub fn start(words: &[String]) -> io::Result<Self> {
        let seconds = Wait::ProgramEnd.duration().as_secs().max(1);
        let mut watchdog = command("/bin/sh")
            .args(["-c", &format!("read -r line; sleep {seconds}; kill -s KILL 0")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Outside rps's own process group, the program does not hear Ctrl-C.
            .process_group(0)
            .spawn()?;
        let group = watchdog.id().cast_signed();
        let started = command(&words[0]).args(&words[1..]).stdout(Stdio::piped()).process_group(group).spawn();
        let mut program = started.inspect_err(|_| kill_group(&mut watchdog))?;
        let input = program.stdin.take().expect("stdin is piped");
        let output = program.stdout.take().expect("stdout is piped");
        fcntl(&input, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self { program, watchdog, input: Some(Pipe(input)), output: BufReader::new(Pipe(output)) })
    }

    pub fn write_line(&mut self, line: &str) -> io::Result<()> {
        self.input.as_mut().ok_or(ErrorKind::BrokenPipe)?.write_all(format!("{line}\n").as_bytes())
    }

    /// Gives a line without its ending. A longer line than any move's name comes in pieces.
    pub fn read_line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        if self.output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Whether the program has printed something that has not been read. This does not wait.
    pub fn has_unread_output(&mut self) -> bool {
        let can_read = !self.output.buffer().is_empty()
            || self.output.get_ref().wait_until(PollFlags::POLLIN, Duration::ZERO).is_ok();
        can_read && self.output.fill_buf().is_ok_and(|unread| !unread.is_empty())
    }

    /// Ends a program that has failed, with no time to save.
    pub fn kill(mut self) {
        let _ = self.program.kill();
    }
}

/// The program gets the end of its input and a moment to save. Then it is killed, along with its children.
impl Drop for Process {
    fn drop(&mut self) {
        self.input = None;
        let deadline = Instant::now() + Wait::ProgramEnd.duration();
        while matches!(self.program.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        kill_group(&mut self.watchdog);
        let _ = self.program.kill();
        let _ = self.program.wait();
    }
}

/// A command with a piped stdin, and without the variables that lead to keys, passwords and the journal.
fn command(program: &str) -> Command {
    let is_ours = |name: &OsStr| ["ETH_", "RPS_"].iter().any(|ours| name.to_string_lossy().starts_with(ours));
    let mut command = Command::new(program);
    command.stdin(Stdio::piped()).env_clear().envs(std::env::vars_os().filter(|(name, _)| !is_ours(name)));
    command
}

fn kill_group(leader: &mut Child) {
    let _ = killpg(Pid::from_raw(leader.id().cast_signed()), Signal::SIGKILL);
    let _ = leader.wait();
}

/// One end of a pipe. A read or a write fails with `TimedOut` if the program keeps it waiting for too long.
struct Pipe<End>(End);

impl<End: AsFd> Pipe<End> {
    fn wait_until(&self, ready: PollFlags, patience: Duration) -> io::Result<()> {
        let timeout = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
        match poll(&mut [PollFd::new(self.0.as_fd(), ready)], timeout) {
            Ok(0) => Err(ErrorKind::TimedOut.into()),
            Ok(_) => Ok(()),
            Err(Errno::EINTR) => self.wait_until(ready, patience),
            Err(errno) => Err(errno.into()),
        }
    }
}

impl Read for Pipe<ChildStdout> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_until(PollFlags::POLLIN, Wait::ProgramAnswer.duration())?;
        self.0.read(buffer)
    }
}

impl Write for Pipe<ChildStdin> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_until(PollFlags::POLLOUT, Wait::ProgramAnswer.duration())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
