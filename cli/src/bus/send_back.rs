//! `bridge --send-back`: turning dead letters into the messages that they were.

use clap::Args;
use tuplewire_bus::{DeadLetter, Emitter, Input, Message, Stage};

#[derive(Args)]
pub struct SendBackArgs {
    /// Forward dead letters from --to-topic as the messages that they were
    #[arg(long)]
    pub send_back: bool,
    /// With --send-back, also forward the letters that came from other topics
    #[arg(long, requires = "send_back")]
    any_origin: bool,
}

impl SendBackArgs {
    /// Returns the stage that sends letters back to `topic`, if that is asked for.
    pub fn stage(&self, topic: &str) -> Option<SendBack> {
        self.send_back.then(|| SendBack { origin: (!self.any_origin).then(|| topic.to_owned()) })
    }
}

pub struct SendBack {
    /// The topic that each letter must have come from.
    origin: Option<String>,
}

impl SendBack {
    fn original(&self, message: &Message) -> Result<Message, String> {
        let letter = DeadLetter::from_message(message)
            .ok_or("expected a dead letter, found another message")?;
        match &self.origin {
            Some(origin) if origin != letter.topic() => Err(format!(
                "expected a dead letter from `{origin}`, found one from `{}`; --any-origin sends it \
                 all the same",
                letter.topic().escape_debug()
            )),
            _ => letter.to_original().map_err(|error| error.to_string()),
        }
    }
}

impl Stage for SendBack {
    fn process(&mut self, input: Input, out: &Emitter) -> tuplewire_bus::Result<()> {
        match self.original(input.message()) {
            Ok(original) => {
                out.emit([&input], original)?;
                input.ack();
            }
            Err(reason) => input.reject(reason),
        }
        Ok(())
    }
}
