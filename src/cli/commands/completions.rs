//! `completions`: prints a shell's script for tab completion.

use crate::cli::context::Context;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(context: &Context, Args { shell }: Args, mut root: clap::Command) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut root, "rps", &mut script);
    context.ui.say(String::from_utf8_lossy(&script));
}
