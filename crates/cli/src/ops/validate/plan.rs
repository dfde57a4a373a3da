//! What a run of a suite would do, and the most that it could cost.

use repeval_core::{Experiment, Prompt, Split, Task, Usd};
use repeval_runner::worst_case;
use repeval_storage::TaskFacets;
use repeval_suite::{RenderedTask, Suite};

use super::margins::Agreeing;

pub struct Plan {
    pub experiment: Experiment,
    pub suite_hash: String,
    /// Those that are measured, which the dev tasks are not.
    pub tasks: u64,
    pub dev_tasks: u64,
    pub trials: u64,
    /// In the order of their first tasks.
    pub groups: Vec<Group>,
    /// For each cell, before retries. `None` where its model has no price.
    pub worst_costs: Vec<Option<Usd>>,
}

pub struct Group {
    /// `None` gathers the tasks that have no group.
    pub name: Option<String>,
    pub tasks: u64,
    agreeing: Agreeing,
}

impl Group {
    /// The smallest loss that `compare --no-worse` could rule out, from 0 to 1.
    pub fn least_margin(&self) -> f64 {
        self.agreeing.least_margin()
    }
}

impl Plan {
    pub(super) fn of(suite: &Suite) -> Self {
        let experiment = &suite.experiment;
        let mut plan = Self {
            experiment: experiment.clone(),
            suite_hash: suite.hash(),
            tasks: suite.planned_tasks().len() as u64,
            dev_tasks: suite.dev_tasks().len() as u64,
            trials: suite.trial_count(),
            groups: Vec::new(),
            worst_costs: vec![Some(Usd::ZERO); experiment.cells.len()],
        };
        let preflight_tasks = if experiment.preflight {
            suite.dev_tasks()
        } else {
            &[]
        };
        for &index in suite.planned_tasks().iter().chain(preflight_tasks) {
            let RenderedTask { task, prompts } = suite.task(index);
            plan.add_costs(&task, &prompts);
            if task.split != Split::Dev {
                plan.add_to_group(&TaskFacets::of(index, task));
            }
        }
        plan
    }

    /// `prompts` has the task's prompt under each condition.
    fn add_costs(&mut self, task: &Task, prompts: &[Prompt]) {
        let experiment = &self.experiment;
        let trials = if task.split == Split::Dev {
            1
        } else {
            u64::from(experiment.repeats)
        };
        for (cell, cost) in self.worst_costs.iter_mut().enumerate() {
            let prompt = &prompts[experiment.cells[cell].condition];
            *cost = match (*cost, worst_case(experiment, cell, task, prompt)) {
                (Some(so_far), Some(each)) => Some(so_far + each.times(trials)),
                _ => None,
            };
        }
    }

    fn add_to_group(&mut self, task: &TaskFacets) {
        let known = self.groups.iter().position(|one| one.name == task.group);
        let index = known.unwrap_or(self.groups.len());
        if known.is_none() {
            self.groups.push(Group {
                name: task.group.clone(),
                tasks: 0,
                agreeing: Agreeing::default(),
            });
        }
        let group = &mut self.groups[index];
        group.tasks += 1;
        group.agreeing.add(task, &self.experiment.cluster);
    }
}
