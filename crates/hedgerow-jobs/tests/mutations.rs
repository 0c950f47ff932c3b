//! Seeded fuzzing of every reader: whatever a file holds, a job answers or refuses, and never panics.
//! `MUTATIONS` sets how many files are tried.

use hedgerow::Monitor;
use hedgerow_jobs::concept::{ClassOptions, NamedClass};
use hedgerow_jobs::{Input, combine, hedge, solve};
use rand::prelude::*;
use std::io::{Cursor, Write};
use std::sync::{Arc, LazyLock};

const SAMPLES: [&str; 12] = [
    "series,time,y,a,b\nA,1,10.5,10,11\nA,2,11,,12.25\nB,1,3,2,1e3\nB,2,NA,2,-4\n",
    "Title\n\n\"\";\"date\";\"y\";\"a\"\n\"1\";31.01.2024;1.234,5;2,5\n\"2\";01.02.2024;7;3 €\nTotal;;8;9\n",
    "time,model,value,y\n2024-10-27 02:00:00+02:00,a,1,2\n2024-10-27T02:00Z,b,2,3\n",
    "unique_id,ds,cutoff,y,A,A-lo-80,A-hi-80\nx,Feb 2024,2024Q1,1,2,1,3\nx,2024-W10,2024-01,1,2,1,3\nx,5 May 2024,,,2,1,3\n",
    "reference_date,horizon,target_end_date,model_id,output_type,output_type_id,value,y\n1,0,1,m,quantile,0.5,3,4\n1,1,2,m,mean,NA,3,4\n",
    ",forecast,forecast,y,y\nmodel,a,b,a,b\ntime,,,,\n1,10,12,11,11\n2,11,,12,\n",
    "time\ttau\ty\ta\tb\n1\t.1\t5\t4\t3\n1\t.9\t5\t6\t\n1.5\t.1\t5\t4\t3\n",
    ",L,R\nU,1,0\nD,0,1\n",
    "0 1 1\n1 0 1\n",
    "NFG 1 R \"t\" { \"a\" \"b\" } { { \"u\" \"d\" } { \"l\" } } \"\" { { \"x\" 1/3, -1/3 } } 1 0",
    "%%MatrixMarket matrix coordinate real skew-symmetric\n%\n3 3 2\n2 1 1\n3 1 -1.5\n",
    "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n",
];
const SCRAPS: [&str; 24] = [
    ",",
    ";",
    "\"",
    "\n",
    "\r",
    "\t",
    " ",
    "-",
    ".",
    "0",
    "99",
    "e",
    "'",
    "é",
    "\u{a0}",
    ":",
    "/",
    "%",
    "# ",
    "NA",
    "inf",
    "Total",
    "9223372036854775807",
    "-9223372036854775807",
];

const SHEET: &str = r#"<worksheet><sheetData><row r="1"><c r="A1" t="str"><v>y</v></c><c r="B1" t="str"><v>a</v></c></row>
<row r="2"><c r="A2"><v>1.5</v></c><c r="B2"><f>A2</f><v>2</v></c></row><row r="3"><c r="B3"><v>4</v></c></row></sheetData>
<mergeCells><mergeCell ref="A2:A3"/></mergeCells></worksheet>"#;

fn workbook(sheet: &[u8]) -> Vec<u8> {
    let link = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/s.xml").as_bytes()),
        (
            "xl/workbook.xml",
            br#"<workbook xmlns:r="r"><sheets><sheet name="s" sheetId="1" r:id="r"/></sheets></workbook>"#,
        ),
        ("xl/worksheets/s.xml", sheet),
    ] {
        archive
            .start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
        archive.write_all(text).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A gzip file, a Parquet file, a workbook and a NumPy array.
static BINARIES: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(SAMPLES[0].as_bytes()).unwrap();
    let columns: [(&str, arrow_array::ArrayRef); 4] = [
        ("series", Arc::new(arrow_array::StringArray::from(vec!["A", "A", "B"]))),
        ("time", Arc::new(arrow_array::Date32Array::from(vec![1, 2, 1]))),
        ("y", Arc::new(arrow_array::Float64Array::from(vec![Some(1.5), None, Some(3.0)]))),
        ("a", Arc::new(arrow_array::Int32Array::from(vec![1, 2, 4]))),
    ];
    let batch = arrow_array::RecordBatch::try_from_iter(columns).unwrap();
    let mut parquet = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    parquet.write(&batch).unwrap();
    let header = format!("{:117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 2), }");
    let array = [
        &b"\x93NUMPY\x01\x00\x76\x00"[..],
        header.as_bytes(),
        &[1.0, 0.0, -1.0, 2.0].map(f64::to_le_bytes).concat(),
    ]
    .concat();
    [gzip.finish().unwrap(), parquet.into_inner().unwrap(), workbook(SHEET.as_bytes()), array]
});

const KINDS: usize = SAMPLES.len() + 5;

fn mutated(seed: u64) -> Vec<u8> {
    let (kind, mut random) = (seed as usize % KINDS, SmallRng::seed_from_u64(seed));
    match (SAMPLES.get(kind), BINARIES.get(kind.wrapping_sub(SAMPLES.len()))) {
        (Some(text), _) => spliced(text, random),
        // Offsets and lengths must mostly stay right, or nothing past them is read.
        (_, Some(bytes)) => {
            let mut bytes = bytes.clone();
            (0..random.random_range(0..4))
                .for_each(|_| *bytes.choose_mut(&mut random).unwrap() = random.random());
            bytes.truncate(if random.random_ratio(1, 10) {
                random.random_range(0..bytes.len())
            } else {
                bytes.len()
            });
            bytes
        }
        // A checksum guards a workbook's cells, so they are changed before they are packed.
        _ => workbook(&spliced(SHEET, random)),
    }
}

fn spliced(text: &str, mut random: SmallRng) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.random_range(1..5) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + [0, 0, 1, 2, 9, 40].choose(&mut random).unwrap());
        let replacement = match random.random_range(0..6) {
            0 => Vec::new(),
            1 => bytes[start..end].repeat(2),
            2 => vec![random.random()],
            _ => SCRAPS.choose(&mut random).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}

#[test]
fn no_file_makes_a_job_panic() {
    let (folder, count) = (
        tempfile::tempdir().unwrap(),
        std::env::var("MUTATIONS").map_or(30_000, |count| count.parse().unwrap()),
    );
    let (path, monitor) = (folder.path().join("file"), Monitor::default());
    let (mut answered, mut panicked) = ([0; KINDS], Vec::new());
    for seed in 0..count {
        let _ = std::fs::remove_file(&path);
        std::fs::write(&path, mutated(seed)).unwrap();
        let input = Input::Path(path.clone());
        let jobs = std::panic::AssertUnwindSafe(|| {
            let combined =
                combine::run(std::slice::from_ref(&input), None, Default::default(), &monitor, |run| {
                    run.summary(true, &monitor)
                });
            let _ = NamedClass::read(&input, &ClassOptions::default());
            let _ = hedge::run(&input, &Default::default(), false, &monitor);
            combined.map(|(_, summary)| summary.to_string()).is_ok()
                | solve::read(&input, &Default::default()).is_ok()
        });
        match std::panic::catch_unwind(jobs) {
            Ok(any) => answered[seed as usize % KINDS] += u64::from(any),
            Err(_) => panicked.push(String::from_utf8_lossy(&mutated(seed)).into_owned()),
        }
    }
    assert!(panicked.is_empty(), "{:?}", &panicked[..panicked.len().min(8)]);
    let reached = answered.iter().sum::<u64>() > count / 20 && !answered[SAMPLES.len()..].contains(&0);
    assert!(reached, "the mutations are too wild to reach past the first checks: {answered:?}");
}
