//! From a strategy's command, as it was typed, to the words that run it.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::system::files::expand_home;
use crate::{Error, Result};

/// For a script that cannot run by itself, by the ending of its name.
const INTERPRETERS: [(&str, &str); 4] = [("py", "python3"), ("js", "node"), ("rb", "ruby"), ("sh", "sh")];

/// Splits the command as a shell would.
pub fn split(command: &str) -> Result<Vec<String>> {
    let words = shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
        Error::usage("`exec:` needs a command, with its quotes closed").with_hint("for example: 'exec:python3 mine.py'")
    })?;
    let mut words: Vec<String> = words.iter().map(|word| expanded(word)).collect();
    // A first word with no dot is left to the PATH, as a shell would leave it.
    if words[0].contains('.')
        && let Some(start) = for_file(&words[0])
    {
        words.splice(..1, start);
    }
    Ok(words)
}

/// The words that run a file. `None` if there is no such file.
pub fn for_file(name: &str) -> Option<Vec<String>> {
    let path = Path::new(".").join(expanded(name));
    if !path.is_file() {
        return None;
    }
    let interpreter = INTERPRETERS.iter().find(|(ending, _)| path.extension().is_some_and(|actual| actual == *ending));
    let mut words = vec![path.to_string_lossy().into_owned()];
    if let Some((_, interpreter)) = interpreter.filter(|_| !names_its_interpreter(&path)) {
        words.insert(0, (*interpreter).to_owned());
    }
    Some(words)
}

fn names_its_interpreter(script: &Path) -> bool {
    let is_executable = script.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    let mut start = [0; 2];
    is_executable && File::open(script).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

fn expanded(word: &str) -> String {
    let path = expand_home(word).filter(|_| word.starts_with('~'));
    path.map_or(word.to_owned(), |path| path.to_string_lossy().into_owned())
}

/// Splits a list of strategies at its commas. A comma that is quoted in a program's command stays in that command.
pub fn split_list(list: &str) -> Vec<String> {
    let mut strategies: Vec<String> = Vec::new();
    for piece in list.split(',') {
        match strategies.last_mut() {
            Some(open) if open.starts_with("exec:") && shlex::split(open).is_none() => open.extend([",", piece]),
            _ => strategies.push(piece.to_owned()),
        }
    }
    strategies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_comma_stays_in_its_command() {
        assert_eq!(split_list(r#"exec:a '1,2' "3,4" 5\,6,cycle"#), [r#"exec:a '1,2' "3,4" 5\,6"#, "cycle"]);
        assert_eq!(split_list("it's,exec:a,b"), ["it's", "exec:a", "b"]);
    }
}
