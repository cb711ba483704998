//! Two friends with no stake, an evening for stakes, and knock-outs.

use super::*;

/// Runs `invite` and `join`, and gives what each took.
fn measure_both(friends: &Friends, hosts_flags: &str, guests_flags: &str) -> [Usage; 2] {
    std::thread::scope(|scope| {
        let mut guest = None;
        let host = measure_watching(&friends.ann, &format!("rps invite --direct {ANN} {hosts_flags}"), |line| {
            if line.contains("rps join rps1") {
                let line = format!("{} {BEN} {guests_flags}", line.trim());
                guest = Some(scope.spawn(move || measure(&friends.ben, &line)));
            }
        });
        [host, guest.unwrap().join().unwrap()]
    })
}

fn times_of(usage: &Usage, text: &str) -> Vec<Duration> {
    usage.lines.iter().filter(|(_, line)| line.contains(text)).map(|(time, _)| *time).collect()
}

pub fn friends() {
    let friends = Friends::new();
    for throws in [50, 5_000] {
        friends.ben.write("moves", "rock\n".repeat(throws - 1) + "paper\n");
        let [host, guest] = measure_both(&friends, "--best-of 1 --strategy rock", "< moves");
        let times = times_of(&guest, "Throw ");
        assert_eq!(times.len(), throws);
        let each = (times[throws - 1] - times[0]) / (throws as u32 - 1);
        println!("{throws} throws: {each:.2?} each, in {} and {} MB", host.megabytes, guest.megabytes);
    }

    let games = "--games 101 --strategy";
    let [_, guest] = measure_both(&friends, &format!("--best-of 1 {games} rock"), &format!("{games} paper"));
    let endings = times_of(&guest, "You beat");
    let mut gaps: Vec<Duration> =
        times_of(&guest, "Ben | Ann")[1..].iter().zip(&endings).map(|(start, end)| *start - *end).collect();
    gaps.sort();
    println!("from one game's end to the next one's start: {:.2?} (median of {})", gaps[gaps.len() / 2], gaps.len());

    for count in [100, 10_000] {
        let friends = Friends::new();
        let games = format!("--games {count} --strategy");
        let [host, _] = measure_both(&friends, &format!("--best-of 1 {games} rock"), &format!("{games} paper"));
        let endings = times_of(&host, "beat you");
        let each = (endings[count - 1] - endings[count - 51]) / 50;
        let journal = std::fs::metadata(friends.ann.path("rps/journal.sqlite")).unwrap().len() / 1000;
        println!(
            "{count} games: {each:.2?} for each of the last 50, in {} MB; a journal of {journal} KB",
            host.megabytes
        );
    }

    let relay = Relay::start(0);
    for route in ["--direct".to_owned(), format!("--relay {}", relay.url)] {
        let mut times = [(); 11].map(|()| {
            let mut host = friends.ann.start(&format!("invite {route} {ANN} --strategy rock"));
            let join = format!("join {} {BEN} --yes", host.ticket());
            timed(|| _ = friends.ben.start_at_terminal(&join).expect("Your move"))
        });
        times.sort();
        println!("from starting `join` to its first prompt, {route}: {:.0?} (median of 11)", times[5]);
    }
    let start_only = median(11, || _ = friends.ben.start_at_terminal("--version").expect("rps"));
    println!("starting `rps --version` in the same way: {start_only:.0?}");
}

pub fn knock_out() {
    for players in [8, 16, 32, 64] {
        let (organiser, homes) = (Home::new(), (0..players).map(|_| Home::new()).collect::<Vec<_>>());
        let usage = organise(&organiser, &homes, "--best-of 3");
        let playing = usage.time - *times_of(&usage, "has arrived").last().unwrap();
        println!(
            "{players} players: {:.2?}, of which {playing:.2?} after the last arrival; the organiser holds {} MB",
            usage.time, usage.megabytes
        );
    }
    let pair = Pair::on("--block-time 1", "");
    let homes: Vec<Home> = (0..32).map(|_| pair.newcomer()).collect();
    let usage = organise(&pair, &homes, TEN_FINNEYS);
    println!(
        "32 players for a stake, a block each second: {:.0?}, {} transactions, {} reverted",
        usage.time,
        pair.transactions().len(),
        pair.node.reverted_count()
    );
}

fn organise(organiser: &Home, homes: &[Home], flags: &str) -> Usage {
    let mut pupils = Vec::new();
    let invite = format!("rps invite --direct --watch --players {} {flags}", homes.len());
    let usage = measure_watching(organiser, &invite, |line| {
        if let Some(join) = line.trim().strip_prefix("rps ").filter(|join| join.starts_with("join rps1")) {
            let start =
                |(home, number): (&Home, u32)| home.start(&format!("{join} --name P{number} --strategy random"));
            pupils = homes.iter().zip(1..).map(start).collect();
        }
    });
    for pupil in &mut pupils {
        pupil.finish().ok().never_says("(walkover)");
    }
    usage
}

/// On Sepolia's chain id with 12-second blocks and a local relay. Ben has only the binary, and both answer at once.
pub fn evening() {
    let (_anvil, node) = start_anvil(&format!("{SEPOLIA} --block-time 12"));
    let relay = Relay::start(0);
    node.set_balance(DANA, FUNDS);
    for winners in [["Ben", "Ann"].as_slice(), &["Ben", "Ann", "Ben", "Ann", "Ann", "Ben"]] {
        let earlier = node.receipts().len();
        let screens = play_evening(&node, &relay, winners);
        let receipts = node.receipts().split_off(earlier);
        let passwords = screens.each_ref().map(|screen| screen.matches("Password for").count());
        let deployments = screens[0].matches("once for everyone").count();
        let transfers = receipts.iter().filter(|receipt| number(&receipt["gasUsed"]) == 21_000).count();
        println!(
            "{} series: {} transactions, of which {deployments} deploy and {transfers} are gifts or their return; {} \
             reverted; passwords typed {passwords:?}",
            winners.len(),
            receipts.len(),
            node.reverted_count()
        );
    }
}

/// Gives both players' screens.
fn play_evening(node: &Node, relay: &Relay, winners: &[&str]) -> [String; 2] {
    let Friends { ann, ben } = Friends::new();
    for home in [&ann, &ben] {
        home.run(&format!("network add sepolia --rpc-url {}", node.url)).ok();
    }
    ann.feed(&format!("wallet import --private-key {DANA_KEY}"), "plum\n").ok();
    let terms = "--stake 0.001ether --best-of 5 --fund --network sepolia";
    let mut ann = ann.start_at_terminal(&format!("invite {terms} {ANN} --yes --relay {}", relay.url));
    ann.expect("Password for").send("plum\r");
    let mut ben = ben.start_at_terminal(&format!("join {} {BEN} --yes", ann.ticket()));
    for (winner, number) in winners.iter().zip(1..) {
        let (asked, block) = (Instant::now(), node.block());
        let moves = if *winner == "Ann" { ["paper\r", "rock\r"] } else { ["rock\r", "paper\r"] };
        ann.expect("first move now").send(&moves[0].repeat(3));
        ben.expect("first move now").send(&moves[1].repeat(3));
        ben.expect("Throw 1:");
        let (waited, blocks) = (asked.elapsed(), node.block() - block);
        ben.expect("Throw 3:");
        let until_asked = timed(|| _ = [ann.expect("Again?"), ben.expect("Again?")]);
        println!(
            "series {number}: first throw after {waited:.1?} and {blocks} blocks; asked again {until_asked:.0?} after the last"
        );
        let answer = if number < winners.len() { "y\r" } else { "n\r" };
        ann.send(answer);
        ben.send(answer);
    }
    [ann.finish().ok().stdout, ben.finish().ok().stdout]
}
