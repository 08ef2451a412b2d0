//! Decimal digits, eight at a time.

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Returns the eight digits of a `number` below 10<sup>8</sup> as the bytes 0 to 9, with the first
/// digit in the lowest byte.
///
/// Each step splits every lane of the word in two, and divides by multiplying.
#[cfg_attr(not(debug_assertions), inline(always))]
const fn spread(number: u32) -> u64 {
    let fours = (number / 10_000) as u64 | ((number % 10_000) as u64) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - 10 * tens) << 8
}

/// Returns the last `count` digits of `number`, with leading zeros, at the start of eight bytes.
/// `count` is from 1 to 8.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn last(number: u64, count: usize) -> [u8; 8] {
    ((spread((number % EIGHT_DIGITS) as u32) | ZEROS) >> (64 - 8 * count)).to_le_bytes()
}

/// The bytes that `write` may overwrite.
pub(crate) const ROOM: usize = 24;

/// Writes `number` with no leading zeros, and returns how many digits it has.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn write(number: u64, room: &mut [u8; ROOM]) -> usize {
    match number {
        0..1000 => {
            let text = &SMALL[number as usize];
            room[..4].copy_from_slice(text);
            text[3].into()
        }
        1000..EIGHT_DIGITS => write_short(number as u32, room),
        _ => write_long(number, room),
    }
}

/// The digits of each number below 1,000. The last byte is their count.
static SMALL: [[u8; 4]; 1000] = {
    let (mut texts, mut number) = ([[0; 4]; 1000], 0);
    while number < 1000 {
        let count = 1 + (number >= 10) as u32 + (number >= 100) as u32;
        let digits = (spread(number) | ZEROS) >> (64 - 8 * count);
        texts[number as usize] = (digits as u32 | count << 24).to_le_bytes();
        number += 1;
    }
    texts
};

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_short(number: u32, room: &mut [u8; ROOM]) -> usize {
    let digits = spread(number);
    let leading_bits = (digits | 1 << 56).trailing_zeros() & !7;
    room[..8].copy_from_slice(&((digits | ZEROS) >> leading_bits).to_le_bytes());
    8 - leading_bits as usize / 8
}

#[inline]
fn write_long(number: u64, room: &mut [u8; ROOM]) -> usize {
    let high = number / EIGHT_DIGITS;
    let len = if high < EIGHT_DIGITS {
        write_short(high as u32, room)
    } else {
        let len = write_short((high / EIGHT_DIGITS) as u32, room);
        room[len..len + 8].copy_from_slice(&last(high, 8));
        len + 8
    };
    room[len..len + 8].copy_from_slice(&last(number, 8));
    len + 8
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use super::*;

    #[test]
    fn every_group_of_four_digits_is_right_in_every_place() {
        for group in 0..10_000u64 {
            for place in 0..17 {
                let number = group.wrapping_mul(10u64.pow(place));
                for number in [number, number.wrapping_sub(1)] {
                    let mut room = [0; ROOM];
                    let len = write(number, &mut room);
                    assert_eq!(&room[..len], format!("{number}").as_bytes());
                }
            }
        }
    }
}
