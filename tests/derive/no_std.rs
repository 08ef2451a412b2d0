//! The derive needs no `std`, no `unsafe`, no prelude and no particular name for the crate.

#![no_std]
#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(missing_docs)]

extern crate alloc;
extern crate tuplewire as wire;

/// A second handler is an error if anything links `std`.
#[panic_handler]
fn panic(_: &::core::panic::PanicInfo) -> ! {
    loop {}
}

/// A command.
#[derive(wire::Message)]
#[tuplewire(crate = wire)]
pub enum Command {
    /// Waits.
    Wait(#[tuplewire(unit = "ms")] ::core::time::Duration),
    /// Moves.
    #[deprecated]
    Move(Axis, (i16, Name)),
}

/// A name.
#[derive(wire::Message)]
#[tuplewire(crate = wire)]
pub struct Name(pub alloc::string::String);

/// An axis.
#[derive(wire::Message)]
#[tuplewire(crate = wire)]
pub enum Axis {
    /// Across.
    Shown,
    /// Up.
    View,
}

/// It is known while compiling.
pub const FINGERPRINT: wire::Fingerprint = <Command as wire::Message>::FINGERPRINT;
