//! The commands and flags that scripts rely on, as the help lists them.

use crate::support::*;

/// The commands that a page of help lists. The first page has them in groups, and a later one under `Commands:`.
fn listed_commands(page: &str, is_first_page: bool) -> Vec<&str> {
    let lists_commands = |section: &&str| {
        if is_first_page { !section.starts_with("Examples:") } else { section.starts_with("Commands:") }
    };
    let lines = page.split("\n\n").filter(lists_commands).flat_map(str::lines);
    // A description that runs on to another line is indented further, and so its first word here is empty.
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty() && *name != "help").collect()
}

/// The help of `command`, and then of every command below it.
fn pages_from(home: &Home, command: &str) -> String {
    let page = home.sh(&format!("COLUMNS=80 {command} --help")).ok().stdout;
    let mut pages = format!("$ {command} --help\n{page}\n");
    for name in listed_commands(&page, command == "rps") {
        pages += &pages_from(home, &format!("{command} {name}"));
    }
    pages
}

#[test]
fn every_command_keeps_its_help() {
    insta::assert_snapshot!("pages", pages_from(&Home::new(), "rps"));
}
