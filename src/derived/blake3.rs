//! BLAKE3 as a `const fn`, which the crate of that name does not offer.
//!
//! The compiler interprets it, and there a call costs more than any operator. So words are held in
//! 64 bits, where sums and rotations need no function.

const BLOCK: usize = 64;
const CHUNK: usize = 1024;
const WORD: u64 = 0xFFFF_FFFF;

const CHUNK_START: u64 = 1;
const CHUNK_END: u64 = 2;
const PARENT: u64 = 4;
const ROOT: u64 = 8;

const IV: [u64; 8] = [
    0x6A09_E667,
    0xBB67_AE85,
    0x3C6E_F372,
    0xA54F_F53A,
    0x510E_527F,
    0x9B05_688C,
    0x1F83_D9AB,
    0x5BE0_CD19,
];

/// Returns the 32-byte hash of `bytes`.
pub const fn hash(bytes: &[u8]) -> [u8; 32] {
    let (words, mut digest, mut at) = (subtree(bytes, 0, ROOT), [0; 32], 0);
    while at < digest.len() {
        digest[at] = (words[at / 4] >> (at % 4 * 8)) as u8;
        at += 1;
    }
    digest
}

/// Returns the chaining value of `bytes`, which starts with chunk number `first`.
const fn subtree(bytes: &[u8], first: u64, root: u64) -> [u64; 8] {
    if bytes.len() <= CHUNK {
        return chunk(bytes, first, root);
    }
    // The left side has the greatest power of two of chunks that leaves something.
    let chunks = 1 << ((bytes.len() - 1) / CHUNK).ilog2();
    let (left, right) = bytes.split_at(chunks * CHUNK);
    let (left, right) = (subtree(left, first, 0), subtree(right, first + chunks as u64, 0));
    let (mut block, mut at) = ([0; 16], 0);
    while at < 8 {
        (block[at], block[at + 8]) = (left[at], right[at]);
        at += 1;
    }
    compress(IV, block, 0, BLOCK, PARENT | root)
}

const fn chunk(bytes: &[u8], number: u64, root: u64) -> [u64; 8] {
    let (mut chain, mut start, mut flags, all) = (IV, 0, CHUNK_START, bytes.len());
    loop {
        let is_last = all - start <= BLOCK;
        let (mut block, mut len) = ([0; 16], 0);
        while len < BLOCK && start + len < all {
            block[len / 4] |= (bytes[start + len] as u64) << (len % 4 * 8);
            len += 1;
        }
        if is_last {
            return compress(chain, block, number, len, flags | CHUNK_END | root);
        }
        (chain, start, flags) = (compress(chain, block, number, len, flags), start + BLOCK, 0);
    }
}

const fn compress(
    chain: [u64; 8],
    mut m: [u64; 16],
    counter: u64,
    len: usize,
    flags: u64,
) -> [u64; 8] {
    let [mut a0, mut a1, mut a2, mut a3, mut b0, mut b1, mut b2, mut b3] = chain;
    let [mut c0, mut c1, mut c2, mut c3, ..] = IV;
    let [mut d0, mut d1, mut d2, mut d3] = [counter & WORD, counter >> 32, len as u64, flags];

    macro_rules! half {
        ($a:ident $b:ident $c:ident $d:ident, $word:expr, $first:literal $second:literal) => {
            $a = ($a + $b + $word) & WORD;
            $d ^= $a;
            $d = ($d | $d << 32) >> $first & WORD;
            $c = ($c + $d) & WORD;
            $b ^= $c;
            $b = ($b | $b << 32) >> $second & WORD;
        };
    }
    macro_rules! mix {
        ($($a:ident $b:ident $c:ident $d:ident $x:literal $y:literal,)*) => {$(
            half!($a $b $c $d, m[$x], 16 12);
            half!($a $b $c $d, m[$y], 8 7);
        )*};
    }

    let mut round = 0;
    while round < 7 {
        mix!(a0 b0 c0 d0 0 1, a1 b1 c1 d1 2 3, a2 b2 c2 d2 4 5, a3 b3 c3 d3 6 7,);
        mix!(a0 b1 c2 d3 8 9, a1 b2 c3 d0 10 11, a2 b3 c0 d1 12 13, a3 b0 c1 d2 14 15,);
        m = [
            m[2], m[6], m[3], m[10], m[7], m[0], m[4], m[13], m[1], m[11], m[12], m[5], m[9],
            m[14], m[15], m[8],
        ];
        round += 1;
    }
    [a0 ^ c0, a1 ^ c1, a2 ^ c2, a3 ^ c3, b0 ^ d0, b1 ^ d1, b2 ^ d2, b3 ^ d3]
}

#[cfg(all(test, feature = "std"))]
mod tests {
    #[test]
    fn it_agrees_with_the_crate_around_every_block_and_on_trees_of_many_chunks() {
        let bytes: Vec<u8> = (0..140_000_u32).map(|at| (at * 31 % 251) as u8).collect();
        let edges = (1..=130).flat_map(|chunks| [1024 * chunks, 1024 * chunks + 1]);
        for len in (0..1100).chain(edges) {
            assert_eq!(
                super::hash(&bytes[..len]),
                *blake3::hash(&bytes[..len]).as_bytes(),
                "{len}"
            );
        }
    }

    #[test]
    fn the_compiler_gets_the_same_answer() {
        const TEXT: [u8; 5000] = [b'x'; 5000];
        assert_eq!(const { super::hash(&TEXT) }, *blake3::hash(&TEXT).as_bytes());
    }
}
