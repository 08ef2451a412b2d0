//! `tuplewire completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Program;
use crate::failure::Result;
use crate::io::Output;

/// Print the script that completes this program's arguments in a shell
#[derive(Args)]
#[command(after_help = "Examples:
  source <(tuplewire completions bash)
  tuplewire completions zsh > ~/.zfunc/_tuplewire
  tuplewire completions fish > ~/.config/fish/completions/tuplewire.fish")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        // The generator panics if a write fails, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Program::command(), "tuplewire", &mut script);
        Output::print(None, &String::from_utf8_lossy(&script))
    }
}
