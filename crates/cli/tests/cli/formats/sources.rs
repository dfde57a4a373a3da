//! A run of an older format as the source of another: merged, reused, or lending its calibration.

use super::*;

/// Writes the suite that is frozen in the shards to `suite/`.
fn restore_the_old_suite(project: &Project) {
    let shard = Project::empty();
    shard.write("run.db", SHARD_1);
    for name in ["suite.toml", "prompt.md", "schema.json", "tasks.jsonl"] {
        let sql = format!("SELECT content FROM files WHERE path = '{name}'");
        project.write(&format!("suite/{name}"), shard.query::<Vec<u8>>(&sql));
    }
}

fn old_shards() -> Project {
    let project = Project::empty();
    project.write("shards/1.db", SHARD_1);
    project.write("shards/2.db", SHARD_2);
    project
}

#[track_caller]
fn assert_merges_untouched(project: &Project) {
    assert_untouched(project, "shards", || {
        project
            .ok("merge shards/1.db shards/2.db --out run.db")
            .prints("100% 6/6");
    });
    assert_eq!(format_of(project), CURRENT_FORMAT);
    assert_eq!(project.count("calls"), 12);
    assert_eq!(project.count("tool_calls"), 6);
    assert_eq!(project.count("pragma_foreign_key_check"), 0);
}

#[test]
fn old_shards_merge_into_a_run_of_this_format() {
    assert_merges_untouched(&old_shards());
}

#[test]
fn an_old_shard_merges_with_an_upgraded_one() {
    for upgraded in ["shards/1.db", "shards/2.db"] {
        let project = old_shards();
        project
            .write("lenient.toml", LENIENT)
            .ok(&format!("rescore {upgraded} --verifier lenient.toml"));
        assert_merges_untouched(&project);
    }
}

#[test]
fn the_trials_of_a_killed_old_run_are_reused() {
    for remains in Remains::ALL {
        let old = killed(remains);
        let project = Project::empty();
        restore_the_old_suite(&project);
        let simulator = serve_the_old_suite(&project);
        assert_untouched(&old, "", || {
            project
                .ok(&format!("{RUN} --reuse {}", old.path("run.db").display()))
                .says("Reusing 3 trials")
                .prints("100% 6/6");
        });
        // The conversation that was cut goes on from its first reply.
        assert_eq!(simulator.count(), 1 + 3 * 2, "{remains:?}");
        assert_eq!(project.count("tool_calls"), 6);
        assert_eq!(Listing::of(&project, "").names(), [".env", "run.db"]);
    }
}

#[test]
fn a_judge_takes_its_calibration_from_an_old_run() {
    let project = format_1();
    let judge = Simulator::start(|request| {
        request.reply(json!({ "reason": "scripted", "fields": { "/team": "right" } }))
    });
    project.write(".env", format!("OPENAI_BASE_URL={}", judge.base_url()));
    project.write("other/run.db", FORMAT_1);
    let calibrations = project.count("calibration");
    assert_untouched(&project, "other", || {
        project.ok("judge run.db --calibration other/run.db");
    });
    assert_eq!(project.count("calibration"), calibrations + 1);
    assert_eq!(format_of(&project), CURRENT_FORMAT);
}
