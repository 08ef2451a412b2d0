//! The generator of `grid`: lists of bools, small enums and optional numbers.

use crate::Workload;
use crate::model::{Grid, Layer, Tile};
use crate::random::Random;

impl Workload for Grid {
    const NAME: &'static str = "grid";
    const TYPE: &'static str = "bench.Grid";
    type Borrowed<'a> = Grid;
    type BorrowedText<'a> = Grid;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        Grid { turn: random.within(0..=1_000_000) as u32, layers: random.list(1..=4, layer) }
    }
}

fn layer(random: &mut Random) -> Layer {
    Layer {
        id: random.bits() as u16,
        visible: cells(random, |random| random.one_in(2)),
        tiles: cells(random, |random| random.pick(&Tile::ALL)),
        heights: cells(random, |random| {
            random.maybe(|random| random.within(0..=4000) as i16 - 500)
        }),
        costs: cells(random, |random| random.maybe(|random| random.float(100.0))),
    }
}

/// A list of 0 to 1,000 elements. Half of the lists have about a dozen or fewer.
fn cells<T>(random: &mut Random, make: impl FnMut(&mut Random) -> T) -> Vec<T> {
    let len = random.skewed(1000);
    random.list(len..=len, make)
}
