//! Seeded games from families that are hard on solvers. `STRESS_GAMES` sets how many are played.

use hedgerow::Monitor;
use hedgerow::game::{Game, Method, Options, Select, Solution, Status, certify, solve};
use rand::prelude::*;

const FAMILIES: usize = 17;

fn stress_game(seed: u64, largest: f64) -> (usize, usize, Vec<f64>) {
    let (mut random, family) = (SmallRng::seed_from_u64(seed), seed as usize % FAMILIES);
    let [rows, mut columns] =
        [0, 1].map(|_| (2.0 * (largest / 2.0).powf(random.random::<f64>().sqrt())) as usize);
    if [2, 9, 12, 13, 14].contains(&family) {
        columns = rows;
    }
    let size = rows.max(columns);
    let noise = 10f64.powf(random.random_range(-11.0..-5.0));
    let width = 10f64.powf(random.random_range(-1.7..0.0));
    let [left, right, plain] = [0, 1, 2]
        .map(|_| (0..size * size.max(30)).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>());
    let entry = |at: usize| {
        let (i, j) = (at / columns, at % columns);
        let (s, t, u) = (i as f64 / rows as f64, j as f64 / columns as f64, plain[i * size + j]);
        let product = |rank: usize, decay: f64| {
            (0..rank).map(|k| left[k * size + i] * right[k * size + j] * decay.powi(k as i32)).sum::<f64>()
        };
        match family {
            0 => u.signum(),
            1 => f64::from(u > 0.8),
            2 => (u - plain[j * size + i]).signum() * f64::from(i != j),
            3 => left[i / 3 * size + j / 2],
            4 => left[i / 3 * size + j / 2] + noise * u,
            5 => product(5, 1.0) + noise * u,
            6 => product(30, 0.4),
            7 => -(-((s - t) / width).powi(2)).exp(),
            8 => 1.0 / (1.0 + ((s - t) / width).powi(2)),
            9 => f64::from(i == j) * 1e3f64.powf(left[i]),
            10 => u * 1e4f64.powf(left[i]) * 1e4f64.powf(right[j]),
            11 => 1e5 + u,
            12 => left[(i + columns - j) % columns],
            13 => (s - t) + (t - s).signum() * f64::from(i != j) * s * t,
            14 => {
                f64::from(i != j)
                    * (s - t).signum()
                    * if i.max(j) + 1 < 3 * (i.min(j) + 1) { 1.0 } else { -2.0 * width }
            }
            15 => (u * std::f64::consts::FRAC_PI_2).tan(),
            _ => u,
        }
    };
    (rows, columns, (0..rows * columns).map(entry).collect())
}

fn solved(game: &Game) -> Solution {
    solve(game, Options::default(), &Monitor::default()).unwrap()
}

/// The bounds, by plain loops.
fn bounds(matrix: &[f64], solution: &Solution) -> (f64, f64) {
    let (x, y) = (&solution.row_strategy, &solution.column_strategy);
    for strategy in [x, y] {
        assert!(
            strategy.iter().all(|&share| share >= 0.0) && (strategy.iter().sum::<f64>() - 1.0).abs() < 1e-13
        );
    }
    let lower = (0..y.len())
        .map(|j| (0..x.len()).map(|i| x[i] * matrix[i * y.len() + j]).sum::<f64>())
        .fold(f64::MAX, f64::min);
    (
        lower,
        matrix
            .chunks(y.len())
            .map(|row| row.iter().zip(y).map(|(a, b)| a * b).sum::<f64>())
            .fold(f64::MIN, f64::max),
    )
}

fn range(matrix: &[f64]) -> f64 {
    matrix.iter().copied().fold(f64::MIN, f64::max) - matrix.iter().copied().fold(f64::MAX, f64::min)
}

#[test]
fn stress_games_reach_a_gap_of_1e_minus_9() {
    let count = std::env::var("STRESS_GAMES").map_or(170, |count| count.parse().unwrap());
    let failed = |&seed: &u64| {
        let (rows, columns, matrix) = stress_game(seed, 400.0);
        let solution = solved(&Game::dense(rows, columns, &matrix[..]).unwrap());
        let (lower, upper) = bounds(&matrix, &solution);
        solution.status != Status::Solved || upper - lower > 1e-9 * range(&matrix) + 1e-15 * upper.abs()
    };
    assert_eq!((0..count).filter(failed).collect::<Vec<_>>(), []);
}

#[test]
fn small_games_agree_with_a_linear_programme_in_every_storage() {
    for seed in (0..340).filter(|seed| [0, 1, 2, 3, 12, 13, 14, 16].contains(&(seed % FAMILIES))) {
        let (rows, columns, matrix) = stress_game(seed as u64, 12.0);
        let mut problem = microlp::Problem::new(microlp::OptimizationDirection::Minimize);
        let value = problem.add_var(1.0, (-100.0, 100.0));
        let shares: Vec<_> = (0..columns).map(|_| problem.add_var(0.0, (0.0, 1.0))).collect();
        problem.add_constraint(
            shares.iter().map(|&share| (share, 1.0)).collect::<Vec<_>>(),
            microlp::ComparisonOp::Eq,
            1.0,
        );
        for row in matrix.chunks(columns) {
            let terms: Vec<_> =
                shares.iter().copied().zip(row.iter().copied()).chain([(value, -1.0)]).collect();
            problem.add_constraint(terms, microlp::ComparisonOp::Le, 0.0);
        }
        let expected = problem.solve().unwrap().into_solution().unwrap().objective();
        let by_columns: Vec<_> =
            (0..matrix.len()).map(|at| matrix[at % rows * columns + at / rows]).collect();
        let entries = matrix
            .iter()
            .enumerate()
            .filter(|entry| *entry.1 != 0.0)
            .map(|(at, &value)| (at / columns, at % columns, value));
        let games = [
            Game::dense(rows, columns, &matrix[..]),
            Game::dense_by_columns(rows, columns, &by_columns[..]),
            Game::sparse(rows, columns, entries),
        ];
        for game in games.map(Result::unwrap) {
            let solution = solved(&game);
            let (lower, upper) = bounds(&matrix, &solution);
            assert!(
                [solution.value, lower, upper].iter().all(|found| (found - expected).abs() < 1e-9),
                "{seed}"
            );
            let certificate = certify(&game, &solution.row_strategy, &solution.column_strategy).unwrap();
            assert_eq!((certificate.lower, certificate.upper), (solution.lower, solution.upper));
        }
        assert!(
            (solved(&Game::dense(columns, rows, by_columns).unwrap().minimizing()).value - expected).abs()
                < 1e-9
        );
    }
}

#[test]
fn awkward_small_games() {
    let value = |rows, matrix: &[f64]| solved(&Game::dense(rows, matrix.len() / rows, matrix).unwrap()).value;
    assert!(value(4, &[0, 0, 0, 1, 1, -1, 1, -1, 0, 1, -1, 0, 1, -1, -1, 1].map(f64::from)).abs() < 1e-15);
    assert_eq!(
        [
            value(1, &[7.0]),
            value(1, &[3.0, 1.0, 2.0, 5.0]),
            value(4, &[3.0, 1.0, 2.0, 5.0]),
            value(2, &[4.0; 6])
        ],
        [7.0, 1.0, 5.0, 4.0]
    );
    let tiny = solved(&Game::dense(2, 2, &[3e-9, -1e-9, -2e-9, 1e-9][..]).unwrap());
    for (found, expected) in
        [(tiny.value * 1e9, 1.0), (tiny.row_strategy[0], 3.0), (tiny.column_strategy[0], 2.0)]
    {
        assert!((found - expected / 7.0).abs() < 1e-15);
    }
    assert!(Game::dense(1, 2, &[1.0, f64::NAN][..]).unwrap_err().to_string().contains("row 0, column 1"));
}

#[test]
fn one_huge_entry_does_not_loosen_the_rest() {
    for seed in 0..90 {
        let (rows, columns, mut matrix) = stress_game(16 + FAMILIES as u64 * seed, 300.0);
        let at = seed as usize * 7919 % matrix.len();
        matrix[at] = [1e9, -1e12, 1e15][seed as usize % 3];
        let (lower, upper) = bounds(&matrix, &solved(&Game::dense(rows, columns, &matrix[..]).unwrap()));
        assert!(upper - lower < 1e-12, "{seed}: {rows} by {columns}: {:e}", upper - lower);
    }
}

#[test]
fn hedge_keeps_its_bound() {
    for seed in 0..34 {
        let (rows, columns, matrix) = stress_game(seed, 30.0);
        let options = Options { method: Method::Hedge, tolerance: Some(0.02), ..Options::default() };
        let solution =
            solve(&Game::dense(rows, columns, &matrix[..]).unwrap(), options, &Monitor::default()).unwrap();
        let (lower, upper) = bounds(&matrix, &solution);
        assert!(upper - lower <= 0.02 * range(&matrix) && solution.gap <= solution.bound.unwrap());
        assert!(solution.rounds.unwrap() as f64 <= ((rows as f64).ln() / (2.0 * 0.02 * 0.02)).ceil());
    }
}

#[test]
fn a_large_sparse_game_is_solved_and_a_stop_gives_true_bounds() {
    let mut random = SmallRng::seed_from_u64(0);
    let entries: Vec<_> = (0..60_000)
        .map(|at| (at / 15, random.random_range(0..4000), random.random_range(-1.0..1.0)))
        .collect();
    let (game, stopped) = (Game::sparse(4000, 4000, entries).unwrap(), Monitor::default());
    let solution =
        solve(&game, Options { tolerance: Some(1e-7), ..Options::default() }, &Monitor::default()).unwrap();
    assert_eq!(solution.status, Status::Solved);
    stopped.stop();
    let early = solve(&game, Options::default(), &stopped).unwrap();
    assert!(
        early.status == Status::Stopped && early.lower <= solution.lower && solution.upper <= early.upper
    );
}

#[test]
fn a_sparse_patrol_game_is_solved_to_rounding_error() {
    let mut random = SmallRng::seed_from_u64(0);
    let values: Vec<f64> = (0..600).map(|_| random.random_range(1.0..3.0)).collect();
    let entries = (0..3000)
        .map(|at| (at / 5, (at / 5 + at % 5) % 600))
        .map(|(guard, place)| (guard, place, values[place]));
    let mut matrix = vec![0.0; 600 * 600];
    entries.clone().for_each(|(guard, place, value)| matrix[guard * 600 + place] = value);
    let (lower, upper) = bounds(&matrix, &solved(&Game::sparse(600, 600, entries).unwrap()));
    assert!(upper - lower < 1e-13 * upper, "{lower} to {upper}");
}

#[test]
fn one_huge_entry_does_not_loosen_the_equilibrium_of_greatest_entropy() {
    let options = Options { select: Select::MaxEntropy, ..Options::default() };
    for seed in 0..200 {
        let (rows, columns, mut matrix) =
            stress_game([2, 16][seed as usize % 2] + FAMILIES as u64 * seed, 8.0);
        let at = seed as usize * 7919 % matrix.len();
        matrix[at] = 10f64.powi(6 + seed as i32 % 13) * [1.0, -1.0][seed as usize / 2 % 2];
        let game = Game::dense(rows, columns, &matrix[..]).unwrap();
        let (central, any) = (solve(&game, options, &Monitor::default()).unwrap(), solved(&game));
        let width = (any.upper - any.lower).max(1e-5 * any.value.abs().max(1.0));
        assert!(central.upper - central.lower <= width, "{seed}: {central:?}");
    }
    let game = Game::dense(3, 3, &[1e13, -1.0, 1.0, 1.0, 0.0, -1.0, -1.0, 1.0, 0.0][..]).unwrap();
    assert!((solve(&game, options, &Monitor::default()).unwrap().value - 1.0 / 3.0).abs() < 1e-9);
}
