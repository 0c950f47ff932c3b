//! Seeded fuzzing of every reader: whatever a file holds, a job answers or refuses, and never panics.
//! `MUTATIONS` sets how many files are tried.

use hedgerow::Monitor;
use hedgerow_jobs::concept::{ClassOptions, NamedClass};
use hedgerow_jobs::{Input, combine, hedge, solve};
use rand::prelude::*;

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

fn mutated(seed: u64) -> Vec<u8> {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut bytes = SAMPLES[seed as usize % SAMPLES.len()].as_bytes().to_vec();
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
    let (mut answered, mut panicked) = (0, Vec::new());
    for seed in 0..count {
        let _ = std::fs::remove_file(&path);
        std::fs::write(&path, mutated(seed)).unwrap();
        let input = Input::Path(path.clone());
        let jobs = std::panic::AssertUnwindSafe(|| {
            let combined =
                combine::run(std::slice::from_ref(&input), None, Default::default(), &monitor, |run| {
                    run.summary(&monitor)
                });
            let _ = NamedClass::read(&input, &ClassOptions::default());
            let _ = hedge::run(&input, &Default::default(), false, &monitor);
            combined.map(|(_, summary)| summary.to_string()).is_ok()
                | solve::read(&input, &Default::default()).is_ok()
        });
        match std::panic::catch_unwind(jobs) {
            Ok(any) => answered += u64::from(any),
            Err(_) => panicked.push(String::from_utf8_lossy(&mutated(seed)).into_owned()),
        }
    }
    assert!(panicked.is_empty(), "{:?}", &panicked[..panicked.len().min(8)]);
    assert!(answered > count / 20, "the mutations are too wild to reach past the first checks");
}
