//! Packs plotly.js, which the reports embed, to a quarter of its size.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // The first script is plotly. The second is for formulas, which would make markup of users' dollar signs.
    let scripts = plotly::Plot::offline_js_sources();
    let plotly = scripts.split_inclusive("</script>\n").next().unwrap_or_default();
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(folder.join("plotly.zst"), zstd::encode_all(plotly.as_bytes(), 16)?)
}
