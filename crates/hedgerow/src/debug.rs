//! `Debug` for types whose insides would fill a screen.

/// Shows only the named values.
macro_rules! brief_debug {
    ($name:ident $(<$lifetime:lifetime>)?, |$own:ident| $($field:ident: $value:expr),+) => {
        impl std::fmt::Debug for $name $(<$lifetime>)? {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                let $own = self;
                out.debug_struct(stringify!($name))$(.field(stringify!($field), &$value))+.finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use brief_debug;
