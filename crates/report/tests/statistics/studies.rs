//! Seeded studies whose true rates are known.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use repeval_report::statistics::Counted;

/// The size of a study.
pub(crate) struct Design<'a> {
    pub(crate) name: &'static str,
    /// How many tasks each family has. One family stands for a suite that clusters by task.
    pub(crate) families: &'a [u32],
    pub(crate) repeats: u32,
}

/// What a study tries to measure.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truth {
    pub(crate) rate: f64,
    pub(crate) correlation_in_task: f64,
    pub(crate) correlation_in_family: f64,
}

/// How the new side differs from the base.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Change {
    /// The chance that a task fails outright on the new side.
    pub(crate) lost: f64,
    /// The chance that it is mended outright, and else not lost.
    pub(crate) mended: f64,
    pub(crate) correlation_in_family: f64,
}

pub(crate) struct Studies {
    random: Xoshiro256PlusPlus,
}

pub(crate) struct PairedStudy {
    pub(crate) base: Vec<Counted>,
    pub(crate) new: Vec<Counted>,
}

impl<'a> Design<'a> {
    pub(crate) const fn new(name: &'static str, families: &'a [u32], repeats: u32) -> Self {
        Self {
            name,
            families,
            repeats,
        }
    }

    pub(crate) fn tasks(&self) -> u32 {
        self.families.iter().sum()
    }

    pub(crate) fn correlations_in_family(&self) -> &'static [f64] {
        match self.families {
            [_] => &[0.0],
            _ => &[0.0, 0.3, 0.6],
        }
    }
}

impl Change {
    /// The true difference, where the base has this rate.
    pub(crate) fn difference(self, rate: f64) -> f64 {
        (1.0 - self.lost) * self.mended * (1.0 - rate) - self.lost * rate
    }
}

impl Studies {
    pub(crate) fn seeded(seed: u64) -> Self {
        Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    pub(crate) fn one_side(&mut self, design: &Design, truth: Truth) -> Vec<Counted> {
        let mut tasks = Vec::new();
        for (family, size) in (0..).zip(design.families) {
            let family_rate = self.chance(truth.rate, truth.correlation_in_family);
            for _ in 0..*size {
                let rate = self.chance(family_rate, truth.correlation_in_task);
                tasks.push(self.trials(family, rate, design.repeats));
            }
        }
        tasks
    }

    pub(crate) fn paired(&mut self, design: &Design, truth: Truth, change: Change) -> PairedStudy {
        let mut study = PairedStudy {
            base: Vec::new(),
            new: Vec::new(),
        };
        for (family, size) in (0..).zip(design.families) {
            let family_rate = self.chance(truth.rate, truth.correlation_in_family);
            let lost_in_family = self.chance(change.lost, change.correlation_in_family);
            for _ in 0..*size {
                let rate = self.chance(family_rate, truth.correlation_in_task);
                let new_rate = if self.happens(lost_in_family) {
                    0.0
                } else if self.happens(change.mended) {
                    1.0
                } else {
                    rate
                };
                study.base.push(self.trials(family, rate, design.repeats));
                study
                    .new
                    .push(self.trials(family, new_rate, design.repeats));
            }
        }
        study
    }

    /// Scores from 0 to 1 around `mean`, where each task scores 0 with the chance `lost`.
    pub(crate) fn graded(&mut self, tasks: u32, mean: f64, spread: f64, lost: f64) -> Vec<Counted> {
        let mut scores = Vec::new();
        for _ in 0..tasks {
            let score = self.chance(mean, spread);
            scores.push(Counted {
                cluster: None,
                passed: if self.happens(lost) { 0.0 } else { score },
                n: 1.0,
            });
        }
        scores
    }

    fn trials(&mut self, family: u32, rate: f64, repeats: u32) -> Counted {
        let passed = (0..repeats).filter(|_| self.happens(rate)).count();
        Counted {
            cluster: Some(family),
            passed: passed as f64,
            n: repeats.into(),
        }
    }

    fn happens(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.random.random::<f64>() < chance
    }

    /// A beta-distributed chance with this mean and within-cluster correlation, by Jöhnk's method
    /// on logarithms.
    fn chance(&mut self, mean: f64, correlation: f64) -> f64 {
        if correlation == 0.0 || mean <= 0.0 || mean >= 1.0 {
            return mean;
        }
        if correlation == 1.0 {
            return self.happens(mean).into();
        }
        let size = 1.0 / correlation - 1.0;
        let alpha = mean * size;
        let beta = (1.0 - mean) * size;
        loop {
            let log_x = self.random.random::<f64>().ln() / alpha;
            let log_y = self.random.random::<f64>().ln() / beta;
            if log_x.exp() + log_y.exp() <= 1.0 {
                return 1.0 / (1.0 + (log_y - log_x).exp());
            }
        }
    }
}

/// In percent, of so many tries.
pub(crate) fn how_often(tries: u32, mut happens: impl FnMut() -> bool) -> f64 {
    let times = (0..tries).filter(|_| happens()).count();
    times as f64 * 100.0 / f64::from(tries)
}
