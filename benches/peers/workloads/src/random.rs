//! A seeded source of numbers and text that is the same on every machine and in every release.

use std::ops::RangeInclusive;

/// SplitMix64.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        // Mixed once, or the streams of nearby seeds could overlap.
        Self(Self(seed).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        range.start() + self.bits() % (range.end() - range.start() + 1)
    }

    pub fn one_in(&mut self, odds: u64) -> bool {
        self.within(1..=odds) == 1
    }

    /// A number up to `most`, below a power of two that is itself drawn, so most are small.
    pub fn skewed(&mut self, most: u64) -> u64 {
        let bits = self.within(0..=u64::from(most.ilog2()) + 1);
        self.within(0..=most.min(1 << bits))
    }

    /// A float between `-limit` and `limit`.
    pub fn float(&mut self, limit: f32) -> f32 {
        ((self.bits() >> 40) as f32 / (1 << 23) as f32 - 1.0) * limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.bits() as usize % choices.len()]
    }

    /// A value in one case of two.
    pub fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.sometimes(2, make)
    }

    /// A value in one case of `odds`.
    pub fn sometimes<T>(&mut self, odds: u64, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(odds).then(|| make(self))
    }

    pub fn list<T>(
        &mut self,
        len: RangeInclusive<u64>,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.within(len)).map(|_| make(self)).collect()
    }

    /// ASCII text that JSON need not escape, with every length of the range equally likely.
    pub fn text(&mut self, len: RangeInclusive<u64>) -> String {
        const LETTERS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz012_/ ";
        (0..self.within(len)).map(|_| char::from(self.pick(LETTERS))).collect()
    }

    /// Text of `len` characters of one to four bytes each, the first of them not ASCII.
    pub fn foreign_text(&mut self, len: RangeInclusive<u64>) -> String {
        const WIDE: [char; 8] = ['é', 'ü', 'ł', 'ж', 'λ', '東', '京', '🦀'];
        (0..self.within(len))
            .map(|index| {
                if index == 0 || self.one_in(2) {
                    self.pick(&WIDE)
                } else {
                    char::from(self.within(97..=122) as u8)
                }
            })
            .collect()
    }
}
