// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../contracts/IRockPaperScissors.sol";
import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract ViewsTest is Table {
    function expectMatch(uint256 index, Game.Match memory expected) private view {
        (Game.Match memory found, uint256 blockNumber) = game.getMatch(index);
        VM.assertEq(abi.encode(found), abi.encode(expected));
        VM.assertEq(blockNumber, VM.getBlockNumber());
    }

    /// The hosts' indices on one page, as a bit set.
    function expectPage(uint32 cursor, uint32 limit, uint256 indices, uint32 expectedNext) private view {
        (Game.Match[] memory page, uint32 next, uint256 blockNumber) = game.liveMatches(cursor, limit);
        uint256 found;
        for (uint256 i = 0; i < page.length; i++) {
            found += 2 ** page[i].index;
        }
        VM.assertEq(found, indices);
        VM.assertEq(next, expectedNext);
        VM.assertEq(blockNumber, VM.getBlockNumber());
    }

    function testFuzz_anUnissuedIndexIsBad(uint256 index) public {
        VM.assertEq(uint256(game.seeAmove(index)), uint256(Game.Result.bad));
        pair(ALICE, ROCK, BOB, PAPER);
        VM.assertEq(uint256(game.seeAmove(index < 2 ? 1 << 41 : index)), uint256(Game.Result.bad));
    }

    function test_nothingOfAnEarlierMatchShowsThrough() public {
        play(CAROL, SCISSORS, BOB, PAPER);
        Game.Match memory expected;
        (expected.index, expected.stake, expected.deadline) = (2, 500, 120);
        (expected.players[0], expected.commitments[0]) = (ALICE, seal(ALICE, ROCK));
        expected.moves = [HIDDEN, HIDDEN];
        expected.results = [Game.Result.wait, Game.Result.bad];
        stake(ALICE, ROCK, 500);
        expectMatch(2, expected);

        stake(CAROL, PAPER, 500);
        (expected.players[1], expected.commitments[1], expected.deadline) = (CAROL, seal(CAROL, PAPER), 110);
        expected.results = [Game.Result.opponent_not_showed, Game.Result.opponent_not_showed];
        expectMatch(3, expected);

        show(3, CAROL);
        (expected.moves[1], expected.results[0]) = (PAPER, Game.Result.not_showed);
        expectMatch(2, expected);

        Game.Match memory first;
        first.moves = [SCISSORS, PAPER];
        first.results = [Game.Result.win, Game.Result.lose];
        expectMatch(0, first);
    }

    function test_resultsStayWhileTablesAreReused() public {
        for (uint8 i = 0; i < 20; i++) {
            play(ALICE, i % 3, BOB, ROCK);
        }
        Game.Result[3] memory results = [Game.Result.tie, Game.Result.win, Game.Result.lose];
        for (uint256 i = 0; i < 20; i++) {
            expectResults(2 * i, results[i % 3], results[(3 - i % 3) % 3]);
        }
    }

    function test_liveMatchesArePaged() public {
        expectPage(0, 10, 0, 0);
        for (uint256 i = 0; i < 4; i++) {
            stake(ALICE, ROCK, STAKE + i);
        }
        expectPage(0, 2, 1 + 4, 2);
        expectPage(2, 1, 16, 3);
        expectPage(3, 1, 64, 0);
        expectPage(4, 1, 0, 0);
        expectPage(type(uint32).max, type(uint32).max, 0, 0);

        cancel(2, ALICE);
        stake(BOB, ROCK, STAKE);
        show(0, ALICE);
        show(1, BOB);
        expectPage(0, type(uint32).max, 16 + 64, 0);
    }

    function test_vacantTablesAreReused() public {
        for (uint256 round = 0; round < 3; round++) {
            for (uint256 i = 0; i < 4; i++) {
                stake(ALICE, ROCK, STAKE + i);
            }
            expectPage(0, 4, 85 * 256 ** round, 0);
            for (uint256 i = 0; i < 4; i++) {
                cancel(8 * round + 2 * i, ALICE);
            }
        }
    }
}
