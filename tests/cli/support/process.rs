use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
pub use nix::sys::signal::Signal;
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use super::{checkout, eventually};

/// One person's machine: an empty home, and nothing of the environment that the tests run in.
pub struct Home {
    folder: TempDir,
    pub variables: Vec<(&'static str, String)>,
    /// Added to every command that `start` runs.
    pub flags: String,
}

impl Home {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new(), flags: String::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Shortens waits of `src/system/waits.rs`, in milliseconds: `NoConnection=2000,Receipt=100`.
    pub fn shorten_waits(&mut self, waits: &str) {
        self.variables.push(("RPS_TEST_WAITS", waits.into()));
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of `sh`, with `rps` and the pinned tools on its path.
    pub fn command(&self, line: &str) -> Command {
        let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_rps")).parent().unwrap().display().to_string();
        let path = format!("{binaries}:{}:{}", checkout().join(".tools/bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).current_dir(self.folder.path()).env_clear();
        command
            .env("PATH", path)
            .env("HOME", self.folder.path())
            .env("RPS_HOME", self.path("rps"))
            .env("TERM", "xterm");
        command.envs(self.variables.clone());
        // SAFETY: the call is safe between fork and exec. The tests may have been started with these ignored.
        unsafe {
            command.pre_exec(|| {
                for signal in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM, Signal::SIGHUP] {
                    nix::sys::signal::signal(signal, nix::sys::signal::SigHandler::SigDfl)?;
                }
                Ok(())
            });
        }
        command
    }

    pub fn start(&self, arguments: &str) -> Process {
        Process::piped(self.command(&format!("exec rps {arguments} {}", self.flags)))
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.start(arguments).finish()
    }

    pub fn feed(&self, arguments: &str, input: &str) -> Output {
        self.start(arguments).send(input).finish()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).json()
    }

    pub fn sh(&self, line: &str) -> Output {
        Process::piped(self.command(line)).finish()
    }

    /// Starts it on a pseudo-terminal of 80 columns, where stdout and stderr are one.
    pub fn start_at_terminal(&self, arguments: &str) -> Process {
        self.sh_at_terminal(&format!("exec rps {arguments}"))
    }

    pub fn sh_at_terminal(&self, line: &str) -> Process {
        let pty = openpty(&Winsize { ws_row: 40, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        // Unlike the originals, clones are closed on exec.
        let (master, slave) =
            (File::from(pty.master.try_clone().unwrap()), || Stdio::from(pty.slave.try_clone().unwrap()));
        drop(pty.master);
        let mut command = self.command(line);
        command.stdin(slave()).stdout(slave()).stderr(slave());
        // SAFETY: both calls are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                nix::unistd::setsid()?;
                nix::errno::Errno::result(nix::libc::ioctl(0, nix::libc::TIOCSCTTY as _, 0))?;
                Ok(())
            });
        }
        let terminal = Terminal(Arc::new(Mutex::new(Some(master))));
        Process {
            child: command.spawn().unwrap(),
            input: Some(Box::new(terminal.clone())),
            streams: [Stream::read(terminal.clone()), Stream::read(std::io::empty())],
            terminal: Some(terminal),
            seen: [0; 2],
        }
    }
}

/// The user's end of a pseudo-terminal. It can be closed while another thread is reading it.
#[derive(Clone)]
struct Terminal(Arc<Mutex<Option<File>>>);

impl Read for Terminal {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let Some(mut file) = self.0.lock().unwrap().as_ref().map(|file| file.try_clone().unwrap()) else {
                return Ok(0);
            };
            if poll(&mut [PollFd::new(file.as_fd(), PollFlags::POLLIN)], 20u8) == Ok(1) {
                return file.read(buffer);
            }
        }
    }
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let file = self.0.lock().unwrap().as_ref().map(File::try_clone);
        file.ok_or(std::io::ErrorKind::BrokenPipe)??.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

struct Stream(Arc<Mutex<Vec<u8>>>, JoinHandle<()>);

impl Stream {
    fn read(mut source: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = bytes.clone();
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = source.read(&mut buffer) {
                shared.lock().unwrap().extend_from_slice(&buffer[..length]);
            }
        });
        Self(bytes, reader)
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap()).into_owned()
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    input: Option<Box<dyn Write + Send + Sync>>,
    streams: [Stream; 2],
    terminal: Option<Terminal>,
    /// How much of each stream `expect` has passed.
    seen: [usize; 2],
}

impl Process {
    pub fn piped(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let streams = [Stream::read(child.stdout.take().unwrap()), Stream::read(child.stderr.take().unwrap())];
        Self { input: Some(Box::new(child.stdin.take().unwrap())), child, streams, terminal: None, seen: [0; 2] }
    }

    pub fn id(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        nix::sys::signal::kill(self.id(), signal).unwrap();
        self
    }

    /// Ctrl-C, for a process started with `-v`. It returns once the process has taken note.
    pub fn interrupt(&mut self) -> &mut Self {
        self.signal(Signal::SIGINT).expect("asked to stop")
    }

    /// As when its window is closed. A process with no terminal gets the signal, and the end of its input.
    pub fn close_terminal(&mut self) -> &mut Self {
        let Some(terminal) = &self.terminal else { return self.signal(Signal::SIGHUP).finish_input() };
        terminal.0.lock().unwrap().take();
        self
    }

    pub fn send(&mut self, text: &str) -> &mut Self {
        self.send_bytes(text.as_bytes())
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        // It may have refused its arguments and gone.
        let _ = self.input.as_mut().unwrap().write_all(bytes);
        self
    }

    pub fn text(&self) -> String {
        self.streams[0].text() + &self.streams[1].text()
    }

    /// What a terminal of 80 columns by 24 rows shows.
    pub fn screen(&self) -> String {
        let mut terminal = vt100::Parser::default();
        terminal.process(self.text().as_bytes());
        terminal.screen().rows(0, 80).map(|row| format!("{row:80}")).collect::<Vec<_>>().join("\n")
    }

    /// Waits for this text, after the last that was expected on the same stream.
    #[track_caller]
    pub fn expect(&mut self, wanted: &str) -> &mut Self {
        let find = |i: usize| {
            Some((i, self.seen[i] + self.streams[i].text().get(self.seen[i]..)?.find(wanted)? + wanted.len()))
        };
        let ended = || self.streams.iter().all(|stream| stream.1.is_finished());
        eventually(|| format!("`{wanted}` in:\n{}", self.text()), || ended() || find(0).or(find(1)).is_some());
        let Some((stream, end)) = find(0).or(find(1)) else { panic!("it ended without `{wanted}`:\n{}", self.text()) };
        self.seen[stream] = end;
        self
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn finish_input(&mut self) -> &mut Self {
        self.input = None;
        self
    }

    /// Ends its input, and waits for it.
    #[track_caller]
    pub fn finish(&mut self) -> Output {
        self.input = None;
        let streams = &self.streams;
        eventually(|| format!("the end of:\n{}", self.text()), || streams.iter().all(|stream| stream.1.is_finished()));
        let output =
            Output { code: self.child.wait().unwrap().code(), stdout: streams[0].text(), stderr: streams[1].text() };
        assert!(!output.stderr.contains("panicked"), "{output:#?}");
        output
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, wanted: &str) -> Self {
        assert!(
            self.stdout.contains(wanted) || self.stderr.contains(wanted),
            "no `{wanted}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, unwanted: &str) -> Self {
        assert!(
            !self.stdout.contains(unwanted) && !self.stderr.contains(unwanted),
            "`{unwanted}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }

    /// What follows `label` on its line of stdout.
    #[track_caller]
    pub fn after(&self, label: &str) -> String {
        self.stdout
            .split_once(label)
            .unwrap_or_else(|| panic!("no `{label}` in {}", self.stdout))
            .1
            .lines()
            .next()
            .unwrap()
            .trim()
            .into()
    }
}
