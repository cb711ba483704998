//! `completions`.

use clap::CommandFactory;

use crate::cli::args::Cli;
use crate::cli::context::Context;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(context: &Context, Args { shell }: Args) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rps", &mut script);
    context.ui.say(String::from_utf8_lossy(&script));
}
