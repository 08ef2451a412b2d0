//! CRC-32C.

#[cfg(feature = "std")]
pub(crate) use crc32c::crc32c;
#[cfg(not(feature = "std"))]
pub(crate) use portable as crc32c;

/// A byte at a time, for targets without `std`, which the `crc32c` crate needs.
#[cfg(any(test, not(feature = "std")))]
pub(crate) fn portable(bytes: &[u8]) -> u32 {
    const REFLECTED_POLYNOMIAL: u32 = 0x82F6_3B78;
    static TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut step = 0;
        while step < 256 * 8 {
            let crc = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
            table[step / 8] = (crc >> 1) ^ ((crc & 1) * REFLECTED_POLYNOMIAL);
            step += 1;
        }
        table
    };
    !bytes.iter().fold(!0, |crc, &byte| (crc >> 8) ^ TABLE[usize::from(crc as u8 ^ byte)])
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_forms_give_the_standard_check_value() {
        assert_eq!(super::portable(b"123456789"), 0xE306_9283);
        let bytes: [u8; 1000] = core::array::from_fn(|i| (i * 31) as u8);
        assert_eq!(super::portable(&bytes), super::crc32c(&bytes));
    }
}
