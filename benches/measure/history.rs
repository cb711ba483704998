use super::*;

pub fn read() {
    let mut table = Table::new("");
    let mut played = 0;
    for matches in [1_000, 10_000] {
        play_in_blocks(&table, std::mem::replace(&mut played, matches)..matches);
        let middle = |run: &dyn Fn() -> Usage| {
            let mut runs = [(); 5].map(|()| run());
            runs.sort_by_key(|usage| usage.time);
            (runs[2].time, runs[2].megabytes)
        };
        let (ours, megabytes) = middle(&|| measure(&table.newcomer(), "rps history --all --json"));
        let (raw, _) =
            middle(&|| measure(&table, &format!("cast logs --json --from-block 0 --address {}", table.contract)));
        println!(
            "{matches} matches: {ours:.2?} and {megabytes} MB with no cache; `cast logs` {raw:.2?} (medians of five)"
        );
    }
    assert_eq!(table.json("history --all")["matches"].as_array().unwrap().len(), 10_000);
    let head = table.node.block();
    let proxy = table.behind(Request::forward_with_logs);
    table.node.mine(3);
    let again = measure(&table, "rps history --all --json");
    let asked: Vec<_> = proxy.requests().iter().filter_map(Request::log_range).collect();
    println!("a second run, three blocks after block {head}: {:.2?}, asking for the logs of {asked:?}", again.time);
}

pub fn watch() {
    let mut table = Table::on("--block-time 1", "");
    let proxy = table.behind(Request::forward_with_logs);
    let mut watch = table.start("watch");
    watch.expect("Watching");
    let before = proxy.requests().len();
    let first = table.node.block();
    table.tie(0);
    eventually(|| "blocks".into(), || table.node.block() >= first + 30);
    println!("{:.2} requests a block, over 30 blocks", (proxy.requests().len() - before) as f64 / 30.0);
    watch.expect("settled");
}
