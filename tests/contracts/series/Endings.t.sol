// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../../contracts/ISeries.sol";
import {SeriesTable} from "../support/SeriesTable.sol";
import {VM} from "../support/Vm.sol";

contract SeriesEndingsTest is SeriesTable {
    function setUp() public override {
        super.setUp();
        start(ALICE, BOB);
    }

    function test_theGuestConcedesAndAnyoneSendsIt() public {
        VM.expectEmit();
        emit ISeries.Ended(id, ISeries.Status.HostWon, 1.8 ether, 0.1 ether, 0.1 ether);
        concede(GUEST_KEY);
        expectEnding(ISeries.Status.HostWon, 180, 10, 10);
    }

    function test_theHostConcedesInTheClocksLastBlock() public {
        postTie(3);
        pass(WINDOW);
        concede(HOST_KEY);
        expectEnding(ISeries.Status.GuestWon, 10, 180, 10);
    }

    function test_aPlayerWhoHasLostTheirKeyResigns() public {
        VM.expectRevert(ISeries.NotAllowed.selector);
        resign(VM.addr(HOST_KEY));
        resign(ALICE);
        expectEnding(ISeries.Status.GuestWon, 10, 180, 10);
        start(ALICE, BOB);
        resign(BOB);
        expectEnding(ISeries.Status.HostWon, 190, 190, 20);
    }

    function test_aGuestWhoWillNotSignLosesToTheFinalTurn() public {
        (ISeries.Turn memory last, ISeries.Turn memory next) =
            (turn(9, 1, 1, ROCK, seal(PAPER)), turn(10, 2, 1, PAPER, UNUSED));
        VM.expectEmit();
        emit ISeries.Posted(id, 10, 2, 1, PAPER, ROCK);
        series.play(id, last, next, NONCE);
        expectEnding(ISeries.Status.HostWon, 180, 10, 10);
    }

    function test_aHostWhoRevealsTheLosingThrowKeepsTheBond() public {
        series.play(id, turn(5, 0, 1, PAPER, seal(ROCK)), turn(6, 0, 2, ROCK, UNUSED), NONCE);
        expectEnding(ISeries.Status.GuestWon, 10, 180, 10);
    }

    function fallSilentAfter(uint32 number) private {
        postTie(number);
        pass(WINDOW);
        VM.expectRevert(ISeries.TooEarly.selector);
        series.claim(id);
        pass(1);
        series.claim(id);
    }

    function test_aHostAsleepOnAnOfferLosesOnlyTheBond() public {
        fallSilentAfter(1);
        expectEnding(ISeries.Status.HostAbsent, 90, 110, 0);
    }

    function test_aGuestWhoNeverMovesLosesOnlyTheBond() public {
        fallSilentAfter(2);
        expectEnding(ISeries.Status.GuestAbsent, 110, 90, 0);
    }

    function test_silenceAtTheFirstReveal() public {
        fallSilentAfter(3);
        expectEnding(ISeries.Status.GuestWonByForfeit, 0, 190, 10);
    }

    function testFuzz_silenceAtAnyLaterTurnForfeits(uint32 number) public {
        VM.assume(number > 3);
        fallSilentAfter(number);
        if (number % 2 == 1) expectEnding(ISeries.Status.GuestWonByForfeit, 0, 190, 10);
        else expectEnding(ISeries.Status.HostWonByForfeit, 190, 0, 10);
    }

    function test_aLoserWhoPostsTurnOneIsAnsweredWithTheLatestTurn() public {
        postTie(1);
        pass(WINDOW);
        series.play(id, turn(5, 1, 0, ROCK, seal(PAPER)), turn(6, 2, 0, PAPER, UNUSED), NONCE);
        expectEnding(ISeries.Status.HostWon, 180, 10, 10);
    }

    function test_aLoserWhoPostsTurnTwoIsAnsweredWithTheLatestTurn() public {
        postTie(2);
        pass(WINDOW);
        series.play(id, turn(4, 0, 1, ROCK, seal(ROCK)), turn(5, 0, 1, PAPER, seal(ROCK)), "");
        pass(WINDOW + 1);
        series.claim(id);
        expectEnding(ISeries.Status.GuestWonByForfeit, 0, 190, 10);
    }

    function test_aWholeSeriesThroughTheChainWithEachTurnInItsLastBlock() public {
        ISeries.Turn[6] memory turns = [
            tie(1),
            turn(2, 0, 0, 0, seal(PAPER)),
            turn(3, 0, 0, ROCK, seal(PAPER)),
            turn(4, 1, 0, PAPER, seal(ROCK)),
            turn(5, 1, 0, SCISSORS, seal(ROCK)),
            turn(6, 2, 0, ROCK, UNUSED)
        ];
        for (uint256 i = 0; i < turns.length; i++) {
            series.play(id, info().turn, turns[i], NONCE);
            pass(WINDOW);
        }
        expectEnding(ISeries.Status.HostWon, 180, 10, 10);
    }

    function expectAllButClaimRefused(bytes4 refusal) private {
        expectRefusal(refusal, tie(4), tie(5));
        (bytes32 r, bytes32 vs) = concession(GUEST_KEY);
        VM.expectRevert(refusal);
        series.close(id, r, vs);
        VM.expectRevert(refusal);
        resign(BOB);
    }

    function test_pastTheDeadlineOnlyAClaimWorksAndAfterTheEndNothing() public {
        postTie(4);
        pass(WINDOW + 1);
        expectAllButClaimRefused(ISeries.TooLate.selector);
        series.claim(id);
        for (uint256 i = 0; i < 2; i++) {
            expectAllButClaimRefused(ISeries.WrongStatus.selector);
            VM.expectRevert(ISeries.WrongStatus.selector);
            series.claim(id);
            // Nor is an offer at that table played.
            offer(ALICE, BOB, STAKE, ANY_BLOCK);
        }
    }

    function test_aClaimNeedsAClockAndAnOldIdDoesNotReachTheNewSeries() public {
        pass(1_000_000);
        VM.expectRevert(ISeries.TooEarly.selector);
        series.claim(id);
        resign(ALICE);
        start(ALICE, BOB);
        postTie(3);
        pass(WINDOW + 1);
        VM.expectRevert(ISeries.WrongStatus.selector);
        series.claim(id - 1);
    }

    function test_roundingGoesToTheWinner() public {
        resign(BOB);
        offer(CAROL, address(0), 119, ANY_BLOCK);
        join(OWNER, 119);
        resign(OWNER);
        VM.assertEq(
            abi.encode(CAROL.balance, OWNER.balance, series.ownerCollect()), abi.encode(216, 11, 0.1 ether + 11)
        );
    }
}
