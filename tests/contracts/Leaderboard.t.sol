// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract LeaderboardTest is Table {
    function player(uint160 n) private pure returns (address) {
        return address(0x1000 + n);
    }

    function win(address winner, uint256 times) private {
        for (uint256 i = 0; i < times; i++) {
            play(winner, PAPER, CAROL, ROCK);
        }
    }

    function fillBoard() private {
        for (uint160 n = 0; n < 10; n++) {
            win(player(n), 1);
        }
    }

    function expectRow(uint256 row, address expected, uint256 points) private view {
        (address[] memory players, uint256[] memory scores) = game.topTen();
        VM.assertEq(players[row], expected);
        VM.assertEq(scores[row], points);
    }

    function rows() private view returns (uint256) {
        (address[] memory players,) = game.topTen();
        return players.length;
    }

    function test_twoForAWinOrForfeitOneForATie() public {
        VM.assertEq(rows(), 0);
        play(ALICE, ROCK, BOB, PAPER);
        VM.assertEq(rows(), 1);
        play(ALICE, ROCK, BOB, ROCK);
        expectRow(0, BOB, 3);
        expectRow(1, ALICE, 1);
        for (uint256 i = 0; i < 2; i++) {
            uint256 index = pair(ALICE, ROCK, BOB, PAPER);
            show(index, ALICE);
            pass(REVEAL_BLOCKS + 1);
            game.claimAnExpiredMove(index);
        }
        expectRow(0, ALICE, 5);
        VM.assertEq(game.points(BOB), 3);
        VM.assertEq(rows(), 2);
    }

    function test_anEqualScoreDoesNotPushAnyoneOut() public {
        fillBoard();
        win(ALICE, 1);
        win(BOB, 1);
        VM.assertEq(rows(), 10);
        for (uint160 n = 0; n < 10; n++) {
            expectRow(n, player(n), 2);
        }
    }

    function test_aHigherScorePushesOutTheLastWhoMayReturn() public {
        fillBoard();
        win(ALICE, 2);
        expectRow(0, ALICE, 4);
        expectRow(9, player(8), 2);
        win(player(9), 2);
        expectRow(0, player(9), 6);
        expectRow(9, player(7), 2);
    }

    function test_theLowestIsFoundInEveryPlace() public {
        for (uint160 lowest = 0; lowest < 10; lowest++) {
            game = deploy(defaults(3));
            for (uint160 n = 0; n < 10; n++) {
                win(player(n), n == lowest ? 1 : 2);
            }
            win(ALICE, 1);
            play(ALICE, ROCK, CAROL, ROCK);
            expectRow(9, ALICE, 3);
        }
    }

    function test_aTieKeepsTheListedGuestAtTheCut() public {
        for (uint160 n = 0; n < 9; n++) {
            win(player(n), 2);
        }
        win(BOB, 1);
        win(ALICE, 1);
        play(ALICE, ROCK, BOB, ROCK);
        expectRow(9, BOB, 3);
    }
}
