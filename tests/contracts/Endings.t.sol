// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../contracts/IRockPaperScissors.sol";
import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract EndingsTest is Table {
    function test_theDocumentedCommitmentOpens() public {
        fund(ALICE, STAKE);
        game.makeAmove{value: STAKE}(0xe6d33e5bd34fcfb4e928db45bfe62c08223f4600666ce13df6372bd5f88b0433);
        stake(BOB, ROCK, STAKE);
        VM.expectEmit(address(game));
        emit Game.Shown(0, PAPER);
        game.showMyMove(0, "abc");
    }

    function test_hostWins() public {
        pair(ALICE, PAPER, BOB, ROCK);
        show(0, ALICE);
        expectResults(0, Game.Result.opponent_not_showed, Game.Result.not_showed);
        VM.expectEmit(address(game));
        emit Game.Settled(0, 1.8 ether, 0.1 ether, 0.1 ether);
        show(1, BOB);
        expectResults(0, Game.Result.win, Game.Result.lose);
        expectMoney(1.8 ether, 0.1 ether, 0.1 ether);
    }

    function test_guestWinsRevealingFirst() public {
        pair(ALICE, PAPER, BOB, SCISSORS);
        show(1, BOB);
        expectResults(0, Game.Result.not_showed, Game.Result.opponent_not_showed);
        show(0, ALICE);
        expectResults(0, Game.Result.lose, Game.Result.win);
        expectMoney(0.1 ether, 1.8 ether, 0.1 ether);
    }

    function test_tie() public {
        play(ALICE, ROCK, BOB, ROCK);
        expectResults(0, Game.Result.tie, Game.Result.tie);
        expectMoney(STAKE, STAKE, 0);
    }

    function test_withNoBondTheWinnerTakesAllButTheFee() public {
        Game.Settings memory s = defaults(3);
        s.bondBps = 0;
        game = deploy(s);
        play(ALICE, PAPER, BOB, ROCK);
        expectMoney(1.9 ether, 0, 0.1 ether);
    }

    function testFuzz_noWeiIsStranded(uint96 amount, uint16 feeBps, uint16 bondBps) public {
        Game.Settings memory s = defaults(3);
        (s.feeBps, s.bondBps, s.minStake) = (feeBps % 1001, bondBps % 5001, 1);
        game = deploy(s);
        uint256 each = amount == 0 ? 1 : amount;
        stake(ALICE, ROCK, each);
        stake(BOB, SCISSORS, each);
        show(0, ALICE);
        show(1, BOB);
        (uint256 fee, uint256 bond) = (2 * each * s.feeBps / 10_000, each * s.bondBps / 10_000);
        expectMoney(2 * each - fee - bond, bond, fee);
    }

    function test_theHalfThatFollowsAMoveBeatsIt() public {
        game = deploy(defaults(255));
        expectResults(play(ALICE, 127, BOB, 0), Game.Result.win, Game.Result.lose);
        expectResults(play(ALICE, 128, BOB, 0), Game.Result.lose, Game.Result.win);
        expectResults(play(ALICE, 254, BOB, 253), Game.Result.win, Game.Result.lose);
        expectResults(play(ALICE, 254, BOB, 0), Game.Result.lose, Game.Result.win);
    }

    function test_whoeverSendsARevealItPaysThePlayer() public {
        pair(ALICE, PAPER, BOB, ROCK);
        show(1, BOB);
        VM.prank(CAROL);
        game.showMyMove(0, nonceOf(ALICE));
        expectMoney(1.8 ether, 0.1 ether, 0.1 ether);
        VM.assertEq(CAROL.balance, 0);
    }

    function test_aSeatRevealsOnce() public {
        for (uint256 seat = 0; seat < 2; seat++) {
            uint256 index = pair(ALICE, PAPER, BOB, ROCK) + seat;
            show(index, seat == 0 ? ALICE : BOB);
            VM.expectRevert(Game.AlreadyShown.selector);
            show(index, seat == 0 ? ALICE : BOB);
        }
    }

    function test_aNonceOpensOnlyItsOwnSeat() public {
        pair(ALICE, PAPER, BOB, ROCK);
        pair(CAROL, PAPER, BOB, ROCK);
        VM.expectRevert(Game.WrongNonce.selector);
        show(1, ALICE);
        // As when a reorg has given the index to another match.
        VM.expectRevert(Game.WrongNonce.selector);
        show(2, ALICE);
    }

    function test_aMovePastTheLastCannotBeRevealed() public {
        pair(ALICE, 3, BOB, ROCK);
        VM.expectRevert(Game.WrongNonce.selector);
        show(0, ALICE);
    }

    function test_anOfferCannotBeRevealed() public {
        stake(ALICE, ROCK, STAKE);
        VM.expectRevert(Game.NotPaired.selector);
        show(0, ALICE);
    }

    function test_theRevealWindowCountsFromThePairing() public {
        stake(ALICE, ROCK, STAKE);
        pass(5);
        stake(BOB, PAPER, STAKE);
        pass(REVEAL_BLOCKS);
        show(0, ALICE);
        VM.expectRevert(abi.encodeWithSelector(Game.TooEarly.selector, 115));
        game.claimAnExpiredMove(0);
        pass(1);
        VM.expectRevert(abi.encodeWithSelector(Game.TooLate.selector, 115));
        show(1, BOB);
        expectResults(0, Game.Result.opponent_not_showed, Game.Result.not_showed);
        game.claimAnExpiredMove(1);
        expectResults(0, Game.Result.win, Game.Result.lose);
        expectMoney(1.9 ether, 0, 0.1 ether);
    }

    function test_hostForfeits() public {
        pair(ALICE, PAPER, BOB, ROCK);
        show(1, BOB);
        pass(REVEAL_BLOCKS + 1);
        game.claimAnExpiredMove(0);
        expectResults(0, Game.Result.lose, Game.Result.win);
        expectMoney(0, 1.9 ether, 0.1 ether);
    }

    /// A hidden move is stored as 255, which the circle would place just ahead of the highest moves.
    function test_silenceLosesToEachOf255Moves() public {
        game = deploy(defaults(255));
        for (uint8 move = 0; move < 255; move++) {
            uint256 guestShows = pair(ALICE, move, BOB, move);
            uint256 hostShows = pair(ALICE, move, BOB, move);
            show(guestShows + 1, BOB);
            show(hostShows, ALICE);
            pass(REVEAL_BLOCKS + 1);
            game.claimAnExpiredMove(guestShows);
            game.claimAnExpiredMove(hostShows);
            expectResults(guestShows, Game.Result.lose, Game.Result.win);
            expectResults(hostShows, Game.Result.win, Game.Result.lose);
        }
        expectMoney(255 * 1.9 ether, 255 * 1.9 ether, 510 * 0.1 ether);
    }

    function test_twoSilencesRefundBoth() public {
        pair(ALICE, PAPER, BOB, ROCK);
        pass(REVEAL_BLOCKS + 1);
        game.claimAnExpiredMove(0);
        expectResults(0, Game.Result.refunded, Game.Result.refunded);
        expectMoney(STAKE, STAKE, 0);
        VM.assertEq(game.points(ALICE) + game.points(BOB), 0);
    }

    function test_aLapsedOfferIsRefunded() public {
        stake(ALICE, ROCK, STAKE);
        pass(OFFER_BLOCKS);
        VM.expectRevert(abi.encodeWithSelector(Game.TooEarly.selector, 120));
        game.claimAnExpiredMove(0);
        pass(1);
        VM.expectRevert(Game.UnknownIndex.selector);
        game.claimAnExpiredMove(1);
        game.claimAnExpiredMove(0);
        expectResults(0, Game.Result.refunded, Game.Result.bad);
        expectMoney(STAKE, 0, 0);
    }

    function test_onlyTheHostCancelsAndAtAnyTime() public {
        cancel(stake(CAROL, ROCK, STAKE), CAROL);
        challenge(ALICE, BOB, STAKE);
        VM.expectRevert(Game.NotAllowed.selector);
        cancel(2, BOB);
        pass(1000);
        VM.expectEmit(address(game));
        emit Game.Settled(2, STAKE, 0, 0);
        cancel(2, ALICE);
        expectResults(2, Game.Result.refunded, Game.Result.bad);
        expectMoney(STAKE, 0, 0);
    }

    function test_aPairedMatchCannotBeCancelled() public {
        pair(ALICE, ROCK, BOB, PAPER);
        VM.expectRevert(Game.AlreadyPaired.selector);
        cancel(0, ALICE);
        show(1, BOB);
        VM.expectRevert(Game.AlreadyPaired.selector);
        cancel(0, ALICE);
    }

    function test_aSettledMatchPaysOnce() public {
        play(ALICE, ROCK, BOB, PAPER);
        stake(ALICE, ROCK, STAKE);
        pass(1000);
        expectAllRefused(0, Game.AlreadySettled.selector);
        expectAllRefused(1, Game.AlreadySettled.selector);
    }

    function test_unissuedIndicesAreRefused() public {
        expectAllRefused(0, Game.UnknownIndex.selector);
        stake(ALICE, ROCK, STAKE);
        pass(1000);
        expectAllRefused(1, Game.UnknownIndex.selector);
        expectAllRefused(2, Game.UnknownIndex.selector);
        expectAllRefused(1 << 41, Game.UnknownIndex.selector);
    }

    function test_anEarlierDeadlineDoesNotCarryOver() public {
        play(ALICE, ROCK, BOB, PAPER);
        pass(1000);
        uint256 index = pair(ALICE, ROCK, BOB, PAPER);
        VM.expectRevert(abi.encodeWithSelector(Game.TooEarly.selector, 1110));
        game.claimAnExpiredMove(index);
    }

    function expectAllRefused(uint256 index, bytes4 reason) private {
        VM.expectRevert(reason);
        show(index, ALICE);
        VM.expectRevert(reason);
        game.claimAnExpiredMove(index);
        VM.expectRevert(reason);
        cancel(index, ALICE);
    }
}
