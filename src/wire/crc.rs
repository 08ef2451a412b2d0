//! CRC-32C.

#[cfg(feature = "std")]
pub(crate) use crc32c::crc32c;
#[cfg(not(feature = "std"))]
pub(crate) use portable as crc32c;

/// For targets without `std`, which the `crc32c` crate needs to find the processor's instruction.
#[cfg(any(test, not(feature = "std")))]
pub(crate) fn portable(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    CRC.checksum(bytes)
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
