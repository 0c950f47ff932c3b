//! Each guarantee against adaptive adversaries, beside a broken learner that the same check catches.

use hedgerow::allocate::{Bandit, Hedge, HedgeSettings, Tuning};
use hedgerow::arena::*;
use hedgerow::concept::{Class, Halving, Learner, Soa, Wanted, dimensions};
use hedgerow::{Loss, Monitor, Result, Rule};

const ROUNDS: u64 = 3000;
const TUNINGS: [&str; 9] = [
    "adaptive",
    "rate:0.05",
    "anytime",
    "doubling",
    "rounds:3000",
    "loss:3000",
    "rwm:0.05",
    "rwm-rounds:3000",
    "rwm-loss:3000",
];

fn hedge(actions: usize, settings: impl Into<HedgeSettings>) -> Hedge {
    Hedge::new((0..actions).map(|action| action.to_string()), settings).unwrap()
}

fn tuned(actions: usize, tuning: &str) -> Hedge {
    hedge(actions, tuning.parse::<Tuning>().unwrap())
}

/// Claims the bound of its inner player, but puts everything on that one's favourite.
struct Greedy<P>(P, Vec<f64>);

impl<P: Player> Player for Greedy<P> {
    fn allocation(&mut self) -> &[f64] {
        let weights = self.0.allocation();
        self.1 = vec![0.0; weights.len()];
        Spiteful.set_losses(weights, &mut self.1);
        &self.1
    }
    fn learn(&mut self, losses: &[f64]) -> Result<()> {
        self.0.learn(losses)
    }
    fn regret_bound(&self, adaptive: bool) -> Option<f64> {
        self.0.regret_bound(adaptive)
    }
}

/// Charges every action that has more than its share.
struct Leveller;

impl Adversary for Leveller {
    fn set_losses(&mut self, allocation: &[f64], losses: &mut [f64]) {
        losses
            .iter_mut()
            .zip(allocation)
            .for_each(|(loss, share)| *loss = f64::from(share * allocation.len() as f64 > 1.0 - 1e-9));
        let last = losses.len() - 1;
        losses[last] *= 0.9;
    }
}

fn keeps_its_bound(played: Result<Match>) -> bool {
    played.unwrap().trace.iter().all(|record| record.regret <= record.bound.unwrap())
}

#[test]
fn every_tuning_keeps_its_bound_in_every_round() {
    let monitor = Monitor::default();
    for (tuning, actions) in TUNINGS.iter().flat_map(|tuning| [2, 5, 33].map(|actions| (tuning, actions))) {
        let adversaries: [&mut dyn Adversary; 5] = [
            &mut Spiteful,
            &mut Leveller,
            &mut Coins::new(1),
            &mut Switching::new(700, 1),
            &mut Switching::new(u64::MAX, 1),
        ];
        for adversary in adversaries {
            assert!(
                keeps_its_bound(play_actions(&mut tuned(actions, tuning), adversary, ROUNDS, &monitor)),
                "{tuning} {actions}"
            );
        }
        assert!(
            !keeps_its_bound(play_actions(
                &mut Greedy(tuned(actions, tuning), Vec::new()),
                &mut Spiteful,
                ROUNDS,
                &monitor
            )),
            "{tuning}"
        );
        for loss in [Loss::Absolute, Loss::Square] {
            assert!(
                keeps_its_bound(play_bits(&mut tuned(actions, tuning), loss, ROUNDS, 1, &monitor)),
                "{tuning} {loss}"
            );
            assert!(
                actions > 2
                    || !keeps_its_bound(play_bits(
                        &mut Greedy(tuned(2, tuning), Vec::new()),
                        loss,
                        ROUNDS,
                        1,
                        &monitor
                    )),
                "{tuning}"
            );
        }
    }
}

#[test]
fn weights_follow_the_formulas() {
    let log = 2f64.ln();
    let of_epsilon = |epsilon: f64| -(1.0 - epsilon).ln();
    // After five rounds in which the second action lost 1, the exponent is the rate times the rounds remembered.
    let exponents = [
        ("rate:0.3", 1.5),
        ("anytime", 5.0 * (4.0 * log / 6.0).sqrt()),
        ("doubling", 2.0 * (8.0 * log / 4.0).sqrt()),
        ("rounds:50", 5.0 * (8.0 * log / 50.0).sqrt()),
        ("loss:9", 5.0 * (1.0 + (2.0 * log / 9.0).sqrt()).ln()),
        ("rwm:0.2", 5.0 * of_epsilon(0.2)),
        ("rwm-rounds:50", 5.0 * of_epsilon((log / 100.0).sqrt())),
        ("rwm-loss:0", 5.0 * of_epsilon(0.5)),
    ];
    for (tuning, exponent) in exponents {
        let mut hedge = tuned(2, tuning);
        hedge.play(&[0.0, 1.0].repeat(5), None, &Monitor::default()).unwrap();
        assert!((hedge.weights()[1] - 1.0 / (1.0 + f64::exp(exponent))).abs() < 1e-15, "{tuning}");
    }
}

#[test]
fn no_bound_is_given_where_its_assumptions_fail() {
    for mut player in [
        tuned(2, "rounds:5"),
        tuned(2, "loss:2"),
        tuned(2, "rwm-rounds:5"),
        tuned(2, "rwm-loss:2"),
        hedge(2, HedgeSettings { rule: Rule::Leader, ..Default::default() }),
    ] {
        player.play(&[1.0; 12], None, &Monitor::default()).unwrap();
        assert_eq!(player.record().bound, None);
    }
    let mut player = tuned(2, "anytime");
    assert!(
        player.update(&[0.0, 1.5]).is_err()
            && player.update(&[0.0, f64::NAN]).is_err()
            && player.record().rounds == 0
    );
}

#[test]
fn ranges_gains_and_saving_change_nothing() {
    for tuning in ["adaptive", "anytime", "doubling", "rounds:99", "rwm:0.1"] {
        let settings = HedgeSettings {
            range: Some((-50.0, 150.0)),
            gains: true,
            ..tuning.parse::<Tuning>().unwrap().into()
        };
        let (mut plain, mut scaled, mut coins, mut losses) =
            (tuned(3, tuning), hedge(3, settings), Coins::new(2), [0.0; 3]);
        for _ in 0..99 {
            coins.set_losses(&[], &mut losses);
            plain.update(&losses).unwrap();
            scaled.update(&losses.map(|loss| 150.0 - 200.0 * loss)).unwrap();
            scaled = Hedge::from_bytes(&scaled.to_bytes()).unwrap();
        }
        let (plain, scaled) = (plain.record(), scaled.record());
        assert!(
            (scaled.regret / 200.0 - plain.regret).abs() < 1e-9
                && (scaled.bound.unwrap() / 200.0 - plain.bound.unwrap()).abs() < 1e-9,
            "{tuning}"
        );
    }
}

#[test]
fn following_the_leader_has_linear_regret() {
    for actions in [2, 7] {
        let mut leader = hedge(actions, HedgeSettings { rule: Rule::Leader, ..Default::default() });
        let played = play_actions(&mut leader, &mut Spiteful, 1000, &Monitor::default()).unwrap();
        assert!(
            played.last().regret >= (1.0 - 1.0 / actions as f64) * 1000.0
                && Some(played.last().regret) == played.lower_bound
        );
    }
}

#[test]
fn coins_force_the_regret_that_is_computed_for_them() {
    assert_eq!(Coins::new(0).lower_bound(2, 2, false), Some(0.375));
    let regret = |seed| {
        play_actions(&mut tuned(8, "anytime"), &mut Coins::new(seed), 400, &Monitor::default())
            .unwrap()
            .last()
            .regret
    };
    assert!(
        ((0..400).map(regret).sum::<f64>() / 400.0 - Coins::new(0).lower_bound(8, 400, false).unwrap()).abs()
            < 1.0
    );
}

#[test]
fn bisection_forces_a_mistake_in_every_round_while_one_threshold_is_perfect() {
    /// Keeps what it was told.
    struct Witness(LowestThreshold, Vec<(Dyadic, bool)>);
    impl Learner<Dyadic> for Witness {
        fn predict(&mut self, point: &Dyadic) -> Result<f64> {
            self.0.predict(point)
        }
        fn update(&mut self, point: &Dyadic, label: bool) -> Result<()> {
            self.1.push((point.clone(), label));
            self.0.update(point, label)
        }
    }
    for (labels, expected, leeway) in [(Labels::Contrary, 1000.0, 0.0), (Labels::Coins(3), 500.0, 50.0)] {
        let (mut learner, mut bisection) =
            (Witness(LowestThreshold::default(), Vec::new()), Bisection::new(labels));
        let played = play_labels(&mut learner, &mut bisection, 1000, &Monitor::default()).unwrap();
        assert!((played.last().loss - expected).abs() <= leeway && played.lower_bound == Some(expected));
        let threshold = bisection.point();
        assert!(learner.1.iter().all(|(point, label)| (*point >= threshold) == *label));
    }
}

#[test]
fn a_shattered_tree_forces_exactly_the_dimension_from_soa() {
    let monitor = Monitor::default();
    for class in [Class::intervals(12), Class::conjunctions(4), Class::singletons(9)].map(Result::unwrap) {
        let found = dimensions(&class, Wanted::Littlestone, &monitor);
        let mut walk = TreeWalk::new(found.tree().unwrap().unwrap(), Labels::Contrary);
        let played =
            play_labels(&mut Soa::new(&class, &monitor).unwrap(), &mut walk, 20, &monitor).unwrap().last();
        assert_eq!(
            (played.loss, played.bound),
            (found.littlestone.lower.into(), Some(found.littlestone.lower.into()))
        );
    }
    let (mut halving, mut bisection) = (
        Halving::new(&Class::thresholds(1 << 60).unwrap()).unwrap(),
        FiniteBisection::new(1 << 60, Labels::Contrary),
    );
    assert_eq!(play_labels(&mut halving, &mut bisection, 99, &monitor).unwrap().last().loss, 60.0);
}

fn bandit(range: (f64, f64), seed: u64) -> Bandit {
    Bandit::exp3(["a", "b", "c"], range, seed).unwrap()
}

#[test]
fn bandits_keep_their_bound_on_average() {
    let play = |seed| {
        play_actions(
            &mut bandit((0.0, 1.0), seed),
            &mut Switching::new(u64::MAX, seed),
            20_000,
            &Monitor::default(),
        )
        .unwrap()
        .last()
    };
    // A bandit that never learned would have a regret of 2,667.
    assert!((0..10).map(play).map(|record| record.regret / record.bound.unwrap()).sum::<f64>() / 10.0 < 1.0);
    let (mut advised, mut missed) = (Bandit::with_experts(["a", "b"], 3, (0.0, 1.0), 0).unwrap(), 0.0);
    for right in (0..5000).map(|round| round % 3 % 2) {
        let chance = right as f64;
        let decision = advised.choose_with(&[1.0, 0.0, 1.0 - chance, chance, 0.5, 0.5]).unwrap();
        missed += f64::from(decision.arm != right);
        advised.reward(decision.id, f64::from(decision.arm == right)).unwrap();
    }
    assert!(missed < advised.regret_bound() && advised.weights()[1] > 0.99);
}

#[test]
fn ten_million_rounds_leave_every_weight_finite() {
    for rewards in [[1.0; 3], [1.0, 0.0, 0.0]] {
        let mut bandit = bandit((0.0, 1.0), 0);
        for _ in 0..10_000_000 {
            let decision = bandit.choose().unwrap();
            bandit.reward(decision.id, rewards[decision.arm]).unwrap();
        }
        assert!((bandit.weights().iter().sum::<f64>() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn rewards_are_checked_scaled_and_weighed_by_their_own_draw() {
    let (mut small, mut large) = (bandit((0.0, 1.0), 5), bandit((0.0, 100.0), 5));
    let (late, _) = (small.choose().unwrap(), large.choose());
    for _ in 0..300 {
        let decision = small.choose().unwrap();
        assert_eq!(large.choose().unwrap(), decision);
        let (before, reward) = (small.to_bytes(), f64::from(decision.arm != late.arm));
        assert!(
            [f64::NAN, 1.5, -0.1].iter().all(|&reward| small.reward(decision.id, reward).is_err())
                && small.to_bytes() == before
        );
        small.reward(decision.id, reward).and(large.reward(decision.id, reward * 100.0)).unwrap();
        assert!(small.reward(decision.id, reward).is_err());
        large = Bandit::from_bytes(&large.to_bytes()).unwrap();
    }
    let odds = |bandit: &mut Bandit| bandit.weights()[late.arm] / bandit.weights()[(late.arm + 1) % 3];
    let before = odds(&mut small);
    // Until now it has counted as the worst.
    small.reward(late.id, 1.0).unwrap();
    assert!(
        ((odds(&mut small) / before).ln() - (3f64.ln() / (302.0 * 3.0)).sqrt() / late.probability).abs()
            < 1e-12
    );
}
