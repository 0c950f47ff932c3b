//! Times the crate from Rust on one thread, and prints a case and its seconds on each line.
//! `benchmarks/interfaces.py` sets these beside the same work from Python and the command line.
//! An argument keeps only the cases whose names contain it.

use hedgerow::allocate::{Bandit, Hedge, Tuning};
use hedgerow::arena::{Coins, play_actions};
use hedgerow::combine::{Panel, Request, Track, replay};
use hedgerow::concept::{Agnostic, Class, Learner, Wanted, dimensions};
use hedgerow::game::{Game, solve};
use hedgerow::score::{self, Junk, Oracles, Scoring};
use hedgerow::{Combiner, Delay, InstructionSet, Loss, Monitor, Rule, Settings};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use std::time::{Duration, Instant, SystemTime};

/// Series, rounds and experts.
const PANELS: [[usize; 3]; 4] = [[1, 100, 5], [1, 100_000, 10], [1000, 200, 10], [1, 2000, 200]];

fn time<T>(case: &str, mut work: impl FnMut() -> hedgerow::Result<T>) {
    if std::env::args().skip(1).any(|wanted| wanted != "--bench" && !case.contains(&wanted)) {
        return;
    }
    let (start, mut best) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(200) {
        let run = Instant::now();
        std::hint::black_box(work().expect("the inputs are valid"));
        best = best.min(run.elapsed());
    }
    println!("{case}\t{:e}", best.as_secs_f64());
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{number:06}")).collect()
}

fn combining(random: &mut impl Rng, [series, rounds, experts]: [usize; 3]) {
    let outcomes: Vec<f64> = (0..series * rounds).map(|_| random.random_range(90.0..110.0)).collect();
    let biases: Vec<f64> = (0..experts).map(|_| random.random_range(-1.0..1.0)).collect();
    let mut values = Vec::new();
    for outcome in &outcomes {
        values.extend(biases.iter().map(|bias| outcome + bias + random.random_range(-3.0..3.0)));
    }
    let track =
        |own| Track { rounds: own * rounds..(own + 1) * rounds, series: own as u32, ..Track::default() };
    let panel = Panel {
        experts: &names(experts),
        columns: &(0..experts).collect::<Vec<_>>(),
        values: &values,
        stride: experts,
        outcomes: &outcomes,
        times: &(0..rounds as i64).cycle().take(outcomes.len()).collect::<Vec<_>>(),
        tracks: &(0..series).map(track).collect::<Vec<_>>(),
        ..Panel::default()
    };
    let shape = format!("{series} × {rounds} × {experts}");
    let run = |case: &str, settings: Settings, request| {
        time(&format!("{case}, {shape}"), || replay(&settings, &panel, request))
    };
    for rule in Rule::ALL {
        run(rule.name(), rule.into(), Request::default());
    }
    for loss in [Loss::Absolute, Loss::Percentage, Loss::Pinball(0.9), Loss::Expectile(0.9)] {
        run(&format!("auto, {loss}"), Settings { loss, ..Settings::default() }, Request::default());
    }
    run("auto, not pooled", Settings { no_pool: true, ..Settings::default() }, Request::default());
    run(
        "auto, with intervals",
        Settings { levels: vec![0.8, 0.95], ..Settings::default() },
        Request::default(),
    );
    run("auto, with weights", Settings::default(), Request { weights: true, ..Request::default() });
    for (name, instruction_set) in InstructionSet::available() {
        run(
            &format!("auto, on {name}"),
            Settings::default(),
            Request { instruction_set, ..Request::default() },
        );
    }
    let (junk, monitor, cheap) = (Junk::default(), Monitor::default(), Oracles::default());
    let oracles = [
        ("scores", Loss::Square, cheap),
        ("best convex mix", Loss::Square, Oracles { convex: true, ..cheap }),
        ("best convex mix, absolute", Loss::Absolute, Oracles { convex: true, ..cheap }),
        ("best linear mix", Loss::Square, Oracles { linear: true, ..cheap }),
        ("best sequence, 5 switches", Loss::Square, Oracles { switches: Some(5), ..cheap }),
    ];
    for (name, loss, oracles) in oracles {
        let (delay, wanted) = (Delay::Horizon(1), score::Wanted { oracles, ..score::Wanted::default() });
        let scoring = Scoring {
            panel,
            combined: &outcomes,
            loss,
            delay,
            baselines: &[],
            junk: &junk,
            season: 1,
            wanted,
        };
        time(&format!("{name}, {shape}"), || score::compare(&scoring, false, &monitor));
    }
}

fn steps(random: &mut impl Rng) {
    let experts = names(10);
    let mut round =
        || experts.iter().map(|name| (name, random.random_range(90.0..110.0))).collect::<Vec<_>>();
    let rounds: Vec<_> = (0..1000).map(|_| round()).collect();
    time("1000 steps of a combiner", || {
        let mut combiner = Combiner::new(Rule::Auto)?;
        (0..).zip(&rounds).try_for_each(|(time, own)| {
            combiner.predict(time, own).and(combiner.observe(time, 100.0)).map(drop)
        })
    });
    time("1000 steps of a bandit", || {
        let mut bandit = Bandit::new(&experts, (0.0, 1.0), 0)?;
        (0..1000).try_for_each(|_| {
            bandit.choose().and_then(|drawn| bandit.reward(drawn.id, drawn.arm as f64 / 10.0))
        })
    });
}

fn other_jobs(random: &mut impl Rng) -> hedgerow::Result<()> {
    let monitor = &Monitor::default();
    let mut uniform = |count: usize| (0..count).map(|_| random.random()).collect::<Vec<f64>>();
    for [rounds, actions] in [[100, 5], [200_000, 10], [2000, 1000]] {
        let losses = uniform(rounds * actions);
        time(&format!("hedge, {rounds} × {actions}"), || {
            Hedge::new(names(actions), Tuning::Adaptive)?.play(&losses, None, monitor)
        });
    }
    for size in [10, 1000] {
        let payoffs = uniform(size * size);
        time(&format!("solve, {size} × {size}"), || {
            solve(&Game::dense(size, size, &payoffs[..])?, Default::default(), monitor)
        });
    }
    for size in [4, 10] {
        time(&format!("dimension, rectangles:{size}x{size}"), || {
            Ok(dimensions(&Class::rectangles(size, size)?, Wanted::Both, monitor))
        });
    }
    for (points, rounds) in [(10, 100), (100, 5000)] {
        let stream: Vec<_> = uniform(2 * rounds)
            .chunks(2)
            .map(|draws| ((draws[0] * points as f64) as u64, draws[1] < 0.5))
            .collect();
        time(&format!("learn, intervals:{points}, {rounds} rounds"), || {
            let mut learner = Agnostic::new(&Class::intervals(points)?, rounds as u64)?;
            stream
                .iter()
                .try_for_each(|(point, label)| learner.predict(point).and(learner.update(point, *label)))
        });
    }
    for rounds in [100, 100_000] {
        time(&format!("simulate, {rounds} rounds"), || {
            play_actions(&mut Hedge::new(names(10), Tuning::Adaptive)?, &mut Coins::new(0), rounds, monitor)
        });
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(SystemTime::UNIX_EPOCH.elapsed()?.as_secs());
    PANELS.into_iter().for_each(|shape| combining(random, shape));
    steps(random);
    Ok(other_jobs(random)?)
}
