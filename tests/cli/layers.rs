//! Imports point down the list of layers in docs/architecture.md.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::*;

/// Each module's row in the manual's table of layers, counting from the top.
fn rows_by_module() -> BTreeMap<String, usize> {
    let manual = std::fs::read_to_string(checkout().join("docs/architecture.md")).unwrap();
    let table = manual.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    let mut rows = BTreeMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        let modules = line.split('|').nth(1).unwrap();
        for module in modules.split('`').skip(1).step_by(2) {
            rows.insert(module.trim_end_matches('/').to_owned(), row);
        }
    }
    rows
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The modules that a module's files name after `crate::`. Files of tests are left out, since they may use any layer.
fn imports_of(module: &Path) -> Vec<String> {
    let is_test = |file: &PathBuf| file.strip_prefix(checkout()).unwrap().to_string_lossy().contains("tests");
    let mut imports = Vec::new();
    for file in files_under(module).into_iter().filter(|file| !is_test(file)) {
        for path in std::fs::read_to_string(file).unwrap().split("crate::").skip(1) {
            imports.push(path.chars().take_while(char::is_ascii_lowercase).collect());
        }
    }
    imports.retain(|name: &String| !name.is_empty());
    imports
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let rows = rows_by_module();
    for entry in checkout().join("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let row = *rows.get(module).unwrap_or_else(|| panic!("the manual gives `{module}` no layer"));
        let is_lowest = Some(&row) == rows.values().max();
        for import in imports_of(&path).into_iter().filter(|import| import != module) {
            assert!(rows[&import] > row || is_lowest && rows[&import] == row, "`{module}` imports `{import}`");
        }
    }
}

#[test]
fn the_connection_knows_no_chain_journal_or_game() {
    assert!(imports_of(&checkout().join("src/peer")).iter().all(|import| import == "util"));
}
