//! NumPy's `.npy` files.

use super::named_game::check_size;
use crate::error::refuse;
use crate::table::Stream;
use crate::{Error, Result};
use hedgerow::game::Game;
use npyz::{DType, NpyFile, Order, TypeChar};

pub(super) fn read(stream: &mut Stream) -> Result<Game<'static>> {
    let (name, size) = (stream.name.clone(), stream.size);
    // The library sets aside as much as the header says that it has.
    if matches!(stream.start(), [_, _, _, _, _, _, 2..=9, _, _, _, high, higher, ..] if high | higher != 0) {
        refuse!("{name}: the array's header is damaged; save it again");
    }
    let file = NpyFile::new(std::io::BufReader::with_capacity(1 << 16, stream.take_reader()))
        .map_err(|error| Error::file(&name, &error))?;
    let &[rows, columns] = file.shape() else {
        refuse!("{name}: the array has {} dimensions, and a game needs 2", file.shape().len())
    };
    let ((rows, columns), order, kind) = (
        check_size(&name, rows, columns, u128::from(rows) * u128::from(columns))?,
        file.order(),
        file.dtype(),
    );
    let mut payoffs = Vec::with_capacity((rows * columns).min(size as usize));
    macro_rules! read_as {
        ($($letter:ident $size:literal => $type:ty),+) => {
            match &kind {
                $(DType::Plain(plain) if (plain.type_char(), plain.size_field()) == (TypeChar::$letter, $size) => {
                    for value in file.data::<$type>().map_err(|error| Error::Input(format!("{name}: {error}")))? {
                        payoffs.push(Payoff::from(value.map_err(|error| Error::file(&name, &error))?).0);
                    }
                })+
                other => refuse!("{name}: the array holds {}; save it as float64, float32, integers or booleans", other.descr()),
            }
        };
    }
    read_as!(Float 8 => f64, Float 4 => f32, Bool 1 => bool, Int 8 => i64, Int 4 => i32, Int 2 => i16, Int 1 => i8,
        Uint 8 => u64, Uint 4 => u32, Uint 2 => u16, Uint 1 => u8);
    let game = if order == Order::Fortran {
        Game::dense_by_columns(rows, columns, payoffs)
    } else {
        Game::dense(rows, columns, payoffs)
    };
    game.map_err(|error| Error::Input(format!("{name}: {error}")))
}

struct Payoff(f64);

macro_rules! payoff_from {
    ($($type:ty),+) => { $(impl From<$type> for Payoff {
        fn from(value: $type) -> Self {
            Self(value as f64)
        }
    })+ };
}
payoff_from!(f64, f32, i64, i32, i16, i8, u64, u32, u16, u8);

impl From<bool> for Payoff {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}
