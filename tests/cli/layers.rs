//! Imports point down the table of layers in docs/architecture.md, and the rules touch nothing outside their process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::*;

/// Every path in the code, with a `use` of several names spelt out. Macros' arguments count, and comments do not.
fn paths_in(tokens: TokenStream, prefix: &[String]) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    let mut path = prefix.to_vec();
    let mut colons = 0;
    for token in tokens {
        let continues = colons == 2;
        colons = if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') { colons + 1 } else { 0 };
        match token {
            TokenTree::Punct(_) if colons > 0 => {}
            TokenTree::Ident(name) if continues => path.push(name.to_string()),
            TokenTree::Group(names) if continues && names.delimiter() == Delimiter::Brace => {
                paths.extend(paths_in(names.stream(), &std::mem::replace(&mut path, prefix.to_vec())));
            }
            other => {
                paths.push(std::mem::replace(&mut path, prefix.to_vec()));
                match other {
                    TokenTree::Ident(name) => path.push(name.to_string()),
                    TokenTree::Group(group) => paths.extend(paths_in(group.stream(), &[])),
                    _ => {}
                }
            }
        }
    }
    paths.push(path);
    paths.retain(|path| path.len() > prefix.len().max(1));
    paths
}

fn paths_in_file(file: &Path) -> Vec<Vec<String>> {
    let code = std::fs::read_to_string(file).unwrap();
    paths_in(code.split("#[cfg(test)]\nmod tests {").next().unwrap().parse().unwrap(), &[])
}

/// What a file in `module` names in this crate, such as `chain/engine/Account`. A name that the crate's root re-exports
/// counts as its true path.
fn own_imports(module: &str, paths: Vec<Vec<String>>) -> Vec<String> {
    let exported = paths_in_file(&checkout().join("src/lib.rs"));
    let resolve = |path: Vec<String>| match path[0].as_str() {
        "crate" => {
            let is_export = |export: &&Vec<String>| export[0] == "crate" && export.last() == Some(&path[1]);
            Some(exported.iter().find(is_export).unwrap_or(&path)[1..].join("/"))
        }
        "super" => {
            let steps_up = path.iter().take_while(|name| *name == "super").count();
            Some(Path::new(module).ancestors().nth(steps_up)?.join(path[steps_up..].join("/")).display().to_string())
        }
        _ => None,
    };
    paths.into_iter().filter_map(resolve).collect()
}

/// Each module of the product with its file. Tests are left out, since they may use any layer.
fn modules_under(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut modules = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.strip_prefix(checkout().join("src")).unwrap().display().to_string();
        if path.is_dir() {
            modules.extend(modules_under(&path));
        } else if let Some(module) = name.strip_suffix(".rs").filter(|_| !name.contains("tests")) {
            modules.push((module.trim_end_matches("/mod").to_owned(), path));
        }
    }
    modules
}

/// Each layer's row in the manual's tables, counting from the top.
fn rows_by_layer() -> BTreeMap<String, usize> {
    let manual = std::fs::read_to_string(checkout().join("docs/architecture.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let mut rows = BTreeMap::new();
    for (row, line) in section.lines().filter(|line| line.starts_with("| `")).enumerate() {
        for layer in line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2) {
            rows.insert(layer.trim_end_matches('/').to_owned(), row);
        }
    }
    rows
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let rows = rows_by_layer();
    for (module, file) in modules_under(&checkout().join("src")) {
        for import in own_imports(&module, paths_in_file(&file)).into_iter().filter(|_| module != "lib") {
            // Two parts of `chain` are compared with each other, and anything else by its top folder.
            let depth = if module.starts_with("chain/") && import.starts_with("chain/") { 2 } else { 1 };
            let [own, other] = [&module, &import].map(|path| path.split('/').take(depth).collect::<Vec<_>>().join("/"));
            let row = |layer: &String| *rows.get(layer).unwrap_or_else(|| panic!("the manual has no layer `{layer}`"));
            assert!(own == other || row(&other) > row(&own), "`{module}` imports `{import}`");
        }
    }
}

#[test]
fn the_rules_use_nothing_of_std_that_reaches_outside() {
    const OUTSIDE: [&str; 9] =
        ["env", "fs", "io", "process", "thread", "Instant", "SystemTime", "TcpStream", "UdpSocket"];
    for (module, file) in modules_under(&checkout().join("src/rules")) {
        for path in paths_in_file(&file).into_iter().filter(|path| path[0] == "std") {
            assert!(!path.iter().any(|name| OUTSIDE.contains(&name.as_str())), "`{module}` uses {path:?}");
        }
    }
}

#[test]
fn every_form_of_import_is_seen() {
    let code =
        "use crate::{Journal, cli::{a, b as c}}; use super::super::d; fn f() { m!(crate::net::e()) } // crate::lab";
    let imports = own_imports("chain/single/step", paths_in(code.parse().unwrap(), &[]));
    for import in ["store/journal/Journal", "cli/a", "cli/b", "chain/d", "net/e"] {
        assert!(imports.iter().any(|seen| seen == import), "{import} is not among {imports:?}");
    }
    assert!(!imports.iter().any(|seen| seen.starts_with("lab")));
}
