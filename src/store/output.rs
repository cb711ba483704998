//! The files that a user names with `--record`, `--csv` and the like. A slip in a name must not destroy another file.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{BufWriter, ErrorKind, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::system::files;
use crate::{Error, Result};

/// A kind of file that rps writes.
#[derive(Clone, Copy)]
pub struct Format {
    /// With its article.
    pub noun: &'static str,
    /// Whether a file is of this kind, as any release wrote it.
    pub recognises: fn(File) -> bool,
}

#[derive(Clone)]
pub struct OutputFile {
    pub path: PathBuf,
    format: Format,
}

enum Destination {
    /// A pipe, a device, or the file that stdout leads to. It is written to directly, and never replaced.
    Stream,
    /// No file, an empty one, or an earlier one of the same format.
    Replaceable,
}

impl OutputFile {
    /// Checks now that the file may be written, and can be. After the work it would be too late to say that it cannot.
    pub fn claim(path: PathBuf, format: Format) -> Result<Self> {
        let output = Self { path, format };
        if let Destination::Replaceable = output.destination()? {
            output.scratch_file()?;
        }
        Ok(output)
    }

    pub fn write_text(&self, text: &str) -> Result<()> {
        self.write(|file| file.write_all(text.as_bytes()).map_err(self.failure()))
    }

    /// Writes the whole file, or else leaves the old one as it was. That holds however long `fill` takes.
    pub fn write<T>(&self, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let destination = self.destination()?;
        let mut file = match destination {
            Destination::Stream => OpenOptions::new().append(true).open(&self.path).map_err(self.failure())?,
            Destination::Replaceable => self.scratch_file()?,
        };
        let mut buffered = BufWriter::new(&file);
        let outcome = fill(&mut buffered)?;
        buffered.into_inner().map_err(self.failure())?;
        if let Destination::Replaceable = destination {
            // Another file may have taken the name meanwhile.
            self.destination()?;
            file.rewind().map_err(self.failure())?;
            files::replace_for_sharing(&self.path, file)?;
        }
        Ok(outcome)
    }

    /// Whether each write would follow the last, and not replace it.
    pub fn is_stream(&self) -> bool {
        matches!(self.destination(), Ok(Destination::Stream))
    }

    /// Copies `final.json` to the first free name of `final.1.json`, `final.2.json` and so on, and gives that name.
    pub fn copy_aside(&self) -> Result<PathBuf> {
        let extension = self.path.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
        let mut names = (1..).map(|number| self.path.with_extension(format!("{number}{extension}")));
        let free = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        files::replace_for_sharing(&free, File::open(&self.path).map_err(Error::file("read", &self.path))?)?;
        Ok(free)
    }

    /// For `map_err` on a write to this file.
    pub fn failure<E: std::fmt::Display>(&self) -> impl FnOnce(E) -> Error {
        Error::file("write", &self.path)
    }

    fn destination(&self) -> Result<Destination> {
        let existing = match self.path.metadata() {
            Err(why) if why.kind() == ErrorKind::NotFound => return Ok(Destination::Replaceable),
            existing => existing.map_err(self.failure())?,
        };
        if existing.is_dir() {
            return Err(self.failure()("it is a folder"));
        }
        if !existing.is_file() || is_own_output(&existing) {
            return Ok(Destination::Stream);
        }
        // Opening it for writing shows whether its owner has protected it, which a rename would ignore.
        let file = OpenOptions::new().read(true).write(true).open(&self.path).map_err(self.failure())?;
        if existing.len() == 0 || (self.format.recognises)(file) {
            return Ok(Destination::Replaceable);
        }
        let cause = format!("a file of that name exists, and is not {} that rps wrote", self.format.noun);
        Err(self.failure()(cause).with_hint("choose another name, or remove that file first; it was not changed"))
    }

    /// It has no name, so that a killed process leaves nothing behind.
    fn scratch_file(&self) -> Result<File> {
        let target = files::behind_links(&self.path);
        tempfile::tempfile_in(files::folder_of(&target)).map_err(|why| self.failure()(why.kind()))
    }
}

fn is_own_output(file: &Metadata) -> bool {
    let streams = [std::io::stdout().as_fd().try_clone_to_owned(), std::io::stderr().as_fd().try_clone_to_owned()];
    let mut known = streams.into_iter().filter_map(|stream| File::from(stream.ok()?).metadata().ok());
    known.any(|stream| (stream.dev(), stream.ino()) == (file.dev(), file.ino()))
}
