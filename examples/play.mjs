// Plays paper in one match, with viem. It needs ETH_RPC_URL, RPS_CONTRACT and a private key in KEY.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as viem from "viem";
import { privateKeyToAccount } from "viem/accounts";

const RESULTS = ["lose", "tie", "win", "bad", "wait", "opponent_not_showed", "not_showed", "refunded"];
const PAPER = 1;

const abi = viem.parseAbi([
  "function makeAmove(bytes32 hash) payable returns (uint256 index)",
  "function showMyMove(uint256 index, string nonce)",
  "function seeAmove(uint256 index) view returns (uint8)",
  "event MakeAmove(address indexed player, uint256 index)",
]);
const account = privateKeyToAccount(process.env.KEY);
const transport = viem.http(process.env.ETH_RPC_URL);
const client = viem.createWalletClient({ account, transport, pollingInterval: 250 }).extend(viem.publicActions);
const game = viem.getContract({ address: process.env.RPS_CONTRACT, abi, client });

// A reveal costs more if the opponent's is mined just before it, so an estimate would be too low.
const REVEAL = { gas: 600_000n };

async function mined(sending) {
  const receipt = await client.waitForTransactionReceipt({ hash: await sending });
  if (receipt.status !== "success") throw new Error(`${receipt.transactionHash} reverted`);
  return receipt;
}

async function resultOtherThan(waits, index) {
  for (;;) {
    const result = RESULTS[await game.read.seeAmove([index])];
    if (!waits.includes(result)) return result;
    await sleep(250);
  }
}

// Whoever loses the nonce loses the stake, so it is shown before anything is sent.
const nonce = randomBytes(32).toString("hex");
console.log(`nonce: ${nonce}`);
const hash = viem.keccak256(viem.encodePacked(["uint8", "string"], [PAPER, nonce]));
const { logs } = await mined(game.write.makeAmove([hash], { value: viem.parseEther("0.01") }));
const { index } = viem.parseEventLogs({ abi, logs })[0].args;
console.log(`index: ${index}`);

// On a public chain, also wait for the pairing's confirmations: a reorg could offer a revealed move to anyone.
await resultOtherThan(["wait"], index);
await mined(game.write.showMyMove([index, nonce], REVEAL));
console.log(`result: ${await resultOtherThan(["opponent_not_showed"], index)}`);
