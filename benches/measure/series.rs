use std::io::Write;

use super::*;

pub fn run() {
    // Against rock, `cycle` ties, wins and loses in turn.
    for (throws, best_of) in [(50, 33), (500, 333)] {
        let pair = Pair::new("");
        let play = format!("play --best-of {best_of} --stake 0.01ether --strategy");
        let mut host = pair.start(&format!("{play} cycle"));
        host.expect("waiting for an opponent");
        let guest = measure(&pair.other, &format!("rps {play} rock --account bob"));
        host.finish().ok();
        let times: Vec<Duration> =
            guest.lines.iter().filter(|(_, line)| line.starts_with("Throw")).map(|(time, _)| *time).collect();
        assert_eq!(times.len(), throws);
        let each = (times[throws - 1] - times[0]) / (throws as u32 - 1);
        println!(
            "{throws} throws: {each:.2?} each, {:.0} a second, in {} MB",
            1.0 / each.as_secs_f64(),
            guest.megabytes
        );
    }
    let home = Home::new();
    let mut file = std::fs::File::create(home.path("synced")).unwrap();
    let sync = median(501, || file.write_all(&[1; 4096]).and_then(|()| file.sync_all()).unwrap());
    println!("this disk: {:.0} writes with fsync a second", 1.0 / sync.as_secs_f64());

    // Sepolia's chain id, so with no quick polling.
    let relay = Relay::start(0);
    let blocks_of = |flags: &str| -> Vec<i128> {
        let pair = Pair::public("");
        let play = format!("play --best-of 19 --stake 0.01ether {flags} --strategy");
        let mut host = pair.start(&format!("{play} paper"));
        host.expect("waiting for an opponent");
        pair.other.run(&format!("{play} rock")).ok();
        host.finish().ok();
        pair.transactions().iter().map(|receipt| number(&receipt["blockNumber"])).collect()
    };
    let after_join = [(); 5].map(|()| {
        let [_, join, close] = blocks_of(&format!("--relay {}", relay.url))[..] else {
            panic!("it took more than three transactions")
        };
        close - join
    });
    println!("blocks from the join to the payout, over ten throws: {after_join:?}");
    let hosts_turns: Vec<i128> = blocks_of("--chain-only").into_iter().rev().step_by(2).take(10).collect();
    let gaps: Vec<i128> = hosts_turns.windows(2).map(|turns| turns[0] - turns[1]).collect();
    println!("blocks for each throw after the first, through the chain alone: {gaps:?}");
}
