// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../../contracts/IRockPaperScissors.sol";
import {VM} from "./Vm.sol";

/// A deployed game and short words for playing on it. It deploys from the artifact, so that a change to the
/// contract does not recompile the tests.
abstract contract Table {
    address internal constant OWNER = address(0x0A11);
    address internal constant ALICE = address(0xA11CE);
    address internal constant BOB = address(0xB0B00);
    address internal constant CAROL = address(0xCA401);
    uint8 internal constant ROCK = 0;
    uint8 internal constant PAPER = 1;
    uint8 internal constant SCISSORS = 2;
    uint8 internal constant HIDDEN = 255;
    uint32 internal constant REVEAL_BLOCKS = 10;
    uint32 internal constant OFFER_BLOCKS = 20;
    uint96 internal constant MIN_STAKE = 100;
    uint256 internal constant STAKE = 1 ether;
    uint40 internal constant ANY_BLOCK = type(uint40).max;

    Game internal game;

    function setUp() public virtual {
        VM.roll(100);
        game = deploy(defaults(3));
    }

    function defaults(uint256 moveCount) internal pure returns (Game.Settings memory settings) {
        settings.firstOwner = OWNER;
        settings.moves = new string[](moveCount);
        for (uint256 i = 0; i < moveCount; i++) {
            settings.moves[i] = string(abi.encode(i));
        }
        (settings.feeBps, settings.bondBps) = (500, 1000);
        (settings.moveTimeOut, settings.offerTimeOut, settings.minStake) = (REVEAL_BLOCKS, OFFER_BLOCKS, MIN_STAKE);
    }

    function deploy(Game.Settings memory s) public returns (Game deployed) {
        bytes memory code = bytes.concat(
            VM.getCode("RockPaperScissors.sol:RockPaperScissors"),
            abi.encode(s.firstOwner, s.moves, s.feeBps, s.bondBps, s.moveTimeOut, s.offerTimeOut, s.minStake)
        );
        assembly ("memory-safe") {
            deployed := create(0, add(code, 32), mload(code))
            if iszero(deployed) {
                returndatacopy(code, 0, returndatasize())
                revert(code, returndatasize())
            }
        }
    }

    function nonceOf(address player) internal pure returns (string memory) {
        return string(abi.encode(player, "nonce"));
    }

    function seal(address player, uint8 move) internal pure returns (bytes32) {
        return keccak256(abi.encodePacked(move, nonceOf(player)));
    }

    /// Gives the player exactly the stake, so that their balance afterwards is what the game paid them.
    function fund(address player, uint256 amount) internal {
        VM.deal(player, player.balance + amount);
        VM.prank(player);
    }

    function stake(address player, uint8 move, uint256 amount) internal returns (uint256) {
        fund(player, amount);
        return game.makeAmove{value: amount}(seal(player, move));
    }

    function challenge(address player, address opponent, uint256 amount) internal returns (uint256) {
        fund(player, amount);
        return game.makeAmoveWith{value: amount}(seal(player, ROCK), opponent, ANY_BLOCK, OFFER_BLOCKS);
    }

    function pair(address host, uint8 hostMove, address guest, uint8 guestMove) internal returns (uint256 index) {
        index = stake(host, hostMove, STAKE);
        VM.assertEq(stake(guest, guestMove, STAKE), index + 1);
    }

    function show(uint256 index, address player) internal {
        game.showMyMove(index, nonceOf(player));
    }

    function play(address host, uint8 hostMove, address guest, uint8 guestMove) internal returns (uint256 index) {
        index = pair(host, hostMove, guest, guestMove);
        show(index, host);
        show(index + 1, guest);
    }

    function cancel(uint256 index, address player) internal {
        VM.prank(player);
        game.cancelMove(index);
    }

    function pass(uint256 blocks) internal {
        VM.roll(VM.getBlockNumber() + blocks);
    }

    function expectResults(uint256 index, Game.Result host, Game.Result guest) internal view {
        VM.assertEq(uint256(game.seeAmove(index)), uint256(host));
        VM.assertEq(uint256(game.seeAmove(index + 1)), uint256(guest));
    }

    function expectMoney(uint256 alice, uint256 bob, uint256 fees) internal view {
        VM.assertEq(ALICE.balance, alice);
        VM.assertEq(BOB.balance, bob);
        VM.assertEq(game.ownerCollect(), fees);
        VM.assertEq(address(game).balance, fees);
    }
}
