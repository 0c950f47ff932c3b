//! Declares the parts of a learner's state once, for the kernels that cut it up and for the file that names them.

use super::*;
use std::fmt::Display;

/// How much room something takes.
pub(crate) trait Extent: Copy {
    fn blocks<S: Simd>(self, lanes: Lanes<S>) -> usize;

    /// Calls `visit` with each plain part, in order.
    fn describe(self, name: &dyn Display, visit: &mut dyn FnMut(&dyn Display, Width));
}

/// How many values a plain part holds for one series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    One,
    Fixed(usize),
    Experts,
    /// A row of experts for each expert.
    Square,
}

impl Extent for Width {
    #[inline(always)]
    fn blocks<S: Simd>(self, lanes: Lanes<S>) -> usize {
        match self {
            Self::One => 1,
            Self::Fixed(count) => lanes.packing.blocks(count),
            Self::Experts => lanes.blocks,
            Self::Square => lanes.experts * lanes.blocks,
        }
    }

    fn describe(self, name: &dyn Display, visit: &mut dyn FnMut(&dyn Display, Width)) {
        visit(name, self);
    }
}

/// So many copies.
#[derive(Clone, Copy)]
pub(crate) struct Repeat<E>(pub usize, pub E);

impl<E: Extent> Extent for Repeat<E> {
    #[inline(always)]
    fn blocks<S: Simd>(self, lanes: Lanes<S>) -> usize {
        self.0 * self.1.blocks(lanes)
    }

    fn describe(self, name: &dyn Display, visit: &mut dyn FnMut(&dyn Display, Width)) {
        (0..self.0).for_each(|copy| self.1.describe(&format_args!("{name}/{copy}"), visit));
    }
}

/// With so many members in the place of the experts.
#[derive(Clone, Copy)]
pub(crate) struct Over<E>(pub usize, pub E);

impl<E: Extent> Extent for Over<E> {
    #[inline(always)]
    fn blocks<S: Simd>(self, lanes: Lanes<S>) -> usize {
        self.1.blocks(lanes.over(self.0))
    }

    fn describe(self, name: &dyn Display, visit: &mut dyn FnMut(&dyn Display, Width)) {
        let fixed = |width| if width == Width::Experts { Width::Fixed(self.0) } else { width };
        self.1.describe(name, &mut |name, width| visit(name, fixed(width)));
    }
}

/// Some parts, and then one more with its name.
#[derive(Clone, Copy)]
pub(crate) struct Then<A, B>(pub A, pub &'static str, pub B);

impl<A: Extent, B: Extent> Extent for Then<A, B> {
    #[inline(always)]
    fn blocks<S: Simd>(self, lanes: Lanes<S>) -> usize {
        self.0.blocks(lanes) + self.2.blocks(lanes)
    }

    fn describe(self, name: &dyn Display, visit: &mut dyn FnMut(&dyn Display, Width)) {
        self.0.describe(name, visit);
        self.2.describe(&format_args!("{name}/{}", self.1), visit);
    }
}

impl Extent for () {
    #[inline(always)]
    fn blocks<S: Simd>(self, _: Lanes<S>) -> usize {
        0
    }

    fn describe(self, _: &dyn Display, _: &mut dyn FnMut(&dyn Display, Width)) {}
}

/// Blocks to read, or to write.
pub(crate) trait Blocks {
    /// Cuts `count` blocks off the front.
    fn cut(&mut self, count: usize) -> Self;
}

impl Blocks for &[Block] {
    #[inline(always)]
    fn cut(&mut self, count: usize) -> Self {
        let front;
        (front, *self) = self.split_at(count);
        front
    }
}

impl Blocks for &mut [Block] {
    #[inline(always)]
    fn cut(&mut self, count: usize) -> Self {
        let front;
        (front, *self) = std::mem::take(self).split_at_mut(count);
        front
    }
}

/// Declares a struct with the blocks of each part. `of` cuts blocks into it, and `extent` describes it.
/// State files hold the names, so renaming a part needs a migration.
macro_rules! parts {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident $(($size:ident))? {
        $($(#[$part_doc:meta])* $part:ident: $extent:expr,)+
    }) => {
        $(#[$doc])*
        $visibility struct $name<B> {
            $($(#[$part_doc])* pub $part: B,)+
        }

        impl $name<()> {
            #[inline(always)]
            pub fn extent($($size: usize)?) -> impl Extent {
                let parts = ();
                $(let parts = Then(parts, stringify!($part), $extent);)+
                parts
            }
        }

        impl<B: Blocks> $name<B> {
            #[inline(always)]
            pub fn of<S: Simd>(lanes: Lanes<S>, mut blocks: B $(, $size: usize)?) -> Self {
                Self { $($part: blocks.cut($extent.blocks(lanes)),)+ }
            }
        }
    };
}
pub(crate) use parts;
