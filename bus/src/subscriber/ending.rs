//! How a subscriber comes to its end: by a stop, by an error, or by being closed.

use super::positions::Positions;
use super::state::{Finished, Phase, State};
use super::tracker::Tracker;
use crate::error::{Error, ErrorKind};

impl Tracker {
    pub(super) fn stop(&self, state: &mut State, error: Error) {
        // What was read may still finish, but its offsets mean nothing any more.
        if error.kind() == ErrorKind::Replaced {
            state.positions = Positions::Off;
        }
        state.error.get_or_insert(error);
        self.advance(state, Phase::Draining);
    }

    /// Reads no more because of `error`. What has been read may still finish.
    pub(super) fn halt(&self, error: Error) {
        self.stop(&mut self.state.lock(), error);
    }

    /// Stops because of `error`, after which nothing can finish and no message is to blame.
    pub fn abort(&self, error: Error) {
        self.abort_with(|_| error);
    }

    /// Aborts with an error that can say which messages are finished, and so may be committed.
    pub fn abort_with(&self, error: impl FnOnce(&Finished) -> Error) {
        let mut state = self.state.lock();
        let error = error(&state.finished);
        state.leave(|_| true);
        self.stop(&mut state, error);
    }

    /// Reads no more, and forgets the messages that nobody has seen.
    pub fn drain(&self) {
        let mut state = self.state.lock();
        state.leave(|slot| !slot.was_issued);
        self.advance(&mut state, Phase::Draining);
    }

    /// Forgets every message, so that nothing more is finished or failed.
    pub(super) fn enter(&self, phase: Phase) {
        let mut state = self.state.lock();
        state.leave(|_| true);
        self.advance(&mut state, phase);
    }

    fn advance(&self, state: &mut State, phase: Phase) {
        state.phase = state.phase.max(phase);
        self.readable.notify_all();
        for signal in [&self.roomy, &self.progressed, &self.stepped] {
            signal.notify_all();
        }
    }

    /// Returns whether reading has ended, for a stop or for an error.
    pub fn is_stopping(&self) -> bool {
        self.phase() > Phase::Reading
    }

    pub(super) fn phase(&self) -> Phase {
        self.state.lock().phase
    }

    pub fn error(&self) -> Option<Error> {
        self.state.lock().error.clone()
    }
}
