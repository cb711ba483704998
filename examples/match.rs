use rps::{Account, Chain, Journal, Player, Status, Terms, parse_amount};

/// Two of anvil's well-known keys, which have play money on the embedded chain.
const ALICE: &str = "59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
const BOB: &str = "5de4111afa1a4b94908f83103eb1f1706367c2e68ca870fc3fb9a804cdab365a";

#[tokio::main]
async fn main() -> rps::Result<()> {
    // For real money: `Chain::connect(url)`, and `Journal::open(path)` so that secrets outlive a crash.
    let (chain, journal) = (Chain::embedded().await?, Journal::in_memory()?);
    let alice = Account::new(chain.clone(), ALICE, journal.clone())?;
    let bob = Account::new(chain, BOB, journal)?;

    let contract = alice.deploy(&Terms::default()).await?;
    let (alice, bob) = (Player::new(alice, contract).await?, Player::new(bob, contract).await?);

    let stake = parse_amount("0.01ether")?;
    let (won, lost) = tokio::try_join!(alice.play("paper", stake, None), bob.play("rock", stake, None))?;
    assert_eq!((won.result, won.payout), (Status::Win, parse_amount("0.018ether")?));
    println!("paper was paid {} wei, and rock {}", won.payout, lost.payout);
    Ok(())
}
