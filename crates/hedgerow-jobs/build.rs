//! Packs plotly.js, which the reports embed, to a third of its size.

use flate2::{Compression, write::GzEncoder};
use std::io::Write;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // The first script is plotly. The second is for formulas, which would make markup of users' dollar signs.
    let scripts = plotly::Plot::offline_js_sources();
    let plotly = scripts.split_inclusive("</script>\n").next().unwrap_or_default();
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut packed = GzEncoder::new(std::fs::File::create(folder.join("plotly.gz"))?, Compression::new(7));
    packed.write_all(plotly.as_bytes())?;
    packed.try_finish()
}
