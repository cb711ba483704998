//! The commands and flags that scripts rely on, as the help lists them.

use crate::support::*;

/// The commands that a page of help lists. The first page has them in groups, and a later one under `Commands:`.
fn listed_commands(page: &str, is_first_page: bool) -> Vec<&str> {
    if is_first_page {
        let groups = page.split("\n\n").find(|section| section.starts_with("Play:")).unwrap();
        return groups.lines().flat_map(|line| line.split_once(':').unwrap().1.trim().split(", ")).collect();
    }
    let lines = page.split("\n\n").filter(|section| section.starts_with("Commands:")).flat_map(str::lines);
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

#[test]
fn the_first_page_fits_a_small_terminal() {
    let page = Home::new().run("--help").ok().stdout;
    assert!(page.lines().count() < 24 && page.lines().all(|line| line.len() <= 80), "{page}");
}
