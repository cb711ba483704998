// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../../contracts/ISeries.sol";
import {SeriesTable} from "../support/SeriesTable.sol";
import {VM} from "../support/Vm.sol";

contract SeriesTurnsTest is SeriesTable {
    uint256 private constant CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141;

    function setUp() public override {
        super.setUp();
        start(ALICE, BOB);
    }

    function test_aPostedTurnIsShownWithItsSignatureAndStartsTheClock() public {
        ISeries.Turn memory next = turn(8, 1, 1, PAPER, seal(SCISSORS));
        ISeries.Turn memory last = turn(7, 1, 0, SCISSORS, seal(PAPER));
        VM.expectEmit();
        emit ISeries.Posted(id, 8, 1, 1, PAPER, SCISSORS);
        series.play(id, last, next, NONCE);
        VM.assertEq(abi.encode(info().turn, info().deadline, info().contact, info().route), abi.encode(next, 110, 0, 0));
    }

    function test_turnsOneAndTwoIgnoreTheLastAndNeedNoScore() public {
        ISeries.Turn memory junk = turn(9, 5, 5, 77, 0);
        for (uint32 number = 1; number <= 2; number++) {
            expectRefusal(ISeries.BadTurn.selector, none, turn(number, 1, 0, 0, UNUSED));
            expectRefusal(ISeries.BadTurn.selector, none, turn(number, 0, 1, 0, UNUSED));
            ISeries.Turn memory next = tie(number);
            VM.expectEmit();
            emit ISeries.Posted(id, number, 0, 0, 0, 0);
            series.play(id, junk, next, "");
        }
    }

    function test_aStaleOrRepeatedTurnAndASecondOneForANumber() public {
        expectRefusal(ISeries.StaleTurn.selector, none, tie(0));
        postTie(5);
        expectRefusal(ISeries.StaleTurn.selector, tie(4), tie(5));
        expectRefusal(ISeries.StaleTurn.selector, tie(4), turn(5, 0, 0, PAPER, seal(ROCK)));
        expectRefusal(ISeries.StaleTurn.selector, tie(3), tie(4));
        expectRefusal(ISeries.StaleTurn.selector, none, tie(1));
        postTie(6);
        expectRefusal(ISeries.StaleTurn.selector, tie(5), turn(6, 0, 0, ROCK, seal(PAPER)));
    }

    /// The guest saw the reveal, and posts a better move under the same number.
    function test_theHostMayAnswerTheMoveThatItWasSentWhateverIsPosted() public {
        series.play(id, tie(2), turn(3, 0, 0, PAPER, seal(ROCK)), "");
        series.play(id, turn(3, 0, 0, SCISSORS, seal(ROCK)), turn(4, 1, 0, ROCK, UNUSED), NONCE);
        VM.assertEq(info().turn.hostWins, 1);
    }

    function test_inventedScores() public {
        ISeries.Turn memory commit = turn(4, 1, 0, ROCK, seal(ROCK));
        expectRefusal(ISeries.BadTurn.selector, commit, turn(5, 0, 0, ROCK, seal(ROCK)));
        expectRefusal(ISeries.BadTurn.selector, commit, turn(5, 1, 1, ROCK, seal(ROCK)));
        expectRefusal(ISeries.BadTurn.selector, commit, turn(5, 1, 0, ROCK, seal(PAPER)));
        for (uint8 move = ROCK; move <= SCISSORS; move++) {
            for (uint8 score = 0; score < 9; score++) {
                bool isRight = score == (move == ROCK ? 0 : move == PAPER ? 1 : 3);
                if (!isRight) {
                    expectRefusal(
                        ISeries.BadTurn.selector,
                        turn(3, 0, 0, move, seal(ROCK)),
                        turn(4, score / 3, score % 3, ROCK, UNUSED)
                    );
                }
            }
        }
        expectRefusal(ISeries.BadTurn.selector, turn(3, 255, 0, SCISSORS, seal(ROCK)), turn(4, 0, 0, ROCK, UNUSED));
    }

    function test_skippedNumbersAndOneSignerTwice() public {
        expectRefusal(ISeries.BadTurn.selector, tie(2), tie(5));
        expectRefusal(ISeries.BadTurn.selector, tie(2), tie(4));
        expectRefusal(ISeries.BadTurn.selector, none, tie(3));
        expectRefusal(ISeries.BadSignature.selector, signedBy(GUEST_KEY, tie(2)), tie(3));
        expectRefusal(ISeries.BadSignature.selector, signedBy(HOST_KEY, tie(3)), tie(4));
        expectRefusal(ISeries.BadSignature.selector, tie(2), signedBy(HOST_KEY, tie(3)));
        expectRefusal(ISeries.BadSignature.selector, none, signedBy(GUEST_KEY, tie(2)));
    }

    function test_impossibleMovesAndWrongNonces() public {
        expectRefusal(ISeries.BadTurn.selector, none, turn(2, 0, 0, 3, UNUSED));
        expectRefusal(ISeries.BadTurn.selector, tie(2), turn(3, 0, 0, 3, seal(ROCK)));
        expectRefusal(ISeries.BadTurn.selector, turn(3, 0, 0, ROCK, seal(255)), turn(4, 0, 1, 255, UNUSED));
        expectRefusal(ISeries.BadTurn.selector, turn(3, 0, 0, 255, seal(ROCK)), turn(4, 1, 0, ROCK, UNUSED));
        expectRefusal(ISeries.WrongNonce.selector, tie(3), turn(4, 1, 0, PAPER, UNUSED));
        (ISeries.Turn memory last, ISeries.Turn memory next) = (tie(3), tie(4));
        VM.expectRevert(ISeries.WrongNonce.selector);
        series.play(id, last, next, "another");
    }

    function expectNoReplay(ISeries.Turn memory signed, bytes32 r, bytes32 vs) private {
        expectRefusal(ISeries.BadSignature.selector, none, signed);
        VM.expectRevert(ISeries.BadSignature.selector);
        series.close(id, r, vs);
    }

    function test_replayAcrossChainsTablesSerialsContractsAndGuests() public {
        ISeries.Turn memory signed = tie(2);
        (bytes32 r, bytes32 vs) = concession(HOST_KEY);
        uint256 chain = VM.getChainId();
        VM.chainId(chain + 1);
        expectNoReplay(signed, r, vs);
        VM.chainId(chain);

        VM.assertEq(start(ALICE, BOB), 1 << 32 | 1);
        expectNoReplay(signed, r, vs);
        id = 1;
        resign(BOB);
        VM.assertEq(start(ALICE, BOB), 2);
        expectNoReplay(signed, r, vs);

        series = deploy(defaults(3));
        VM.assertEq(start(ALICE, BOB), 1);
        expectNoReplay(signed, r, vs);

        // A reorg gives the seat to another guest.
        offer(ALICE, address(0), STAKE, ANY_BLOCK);
        signed = tie(2);
        (r, vs) = concession(HOST_KEY);
        fund(CAROL, STAKE);
        series.join{value: STAKE}(id, VM.addr(HOST_KEY), CAROL, WINS, ANY_BLOCK);
        expectNoReplay(signed, r, vs);
    }

    function twin(bytes32 vs) private pure returns (bytes32) {
        return bytes32(CURVE_ORDER - (uint256(vs) << 1 >> 1)) ^ (~vs >> 255 << 255);
    }

    function test_malleatedEmptyAndMisusedSignatures() public {
        ISeries.Turn memory signed = tie(2);
        (bytes32 r, bytes32 vs) = concession(HOST_KEY);
        (bytes32 turnR, bytes32 turnVs) = (signed.r, signed.vs);
        signed.vs = twin(signed.vs);
        expectNoReplay(signed, r, twin(vs));
        signed.vs = turnVs ^ bytes32(uint256(1) << 255);
        expectNoReplay(signed, r, vs ^ bytes32(uint256(1) << 255));
        // The lowest `s` that is high. The twins above do not fit in `vs`, but this does.
        signed.vs = bytes32(CURVE_ORDER / 2 + 1);
        expectNoReplay(signed, r, signed.vs);
        (signed.r, signed.vs) = (0, 0);
        expectNoReplay(signed, 0, 0);
        (signed.r, signed.vs) = (r, vs);
        expectNoReplay(signed, turnR, turnVs);
    }

    /// forge-config: default.fuzz.runs = 48
    function testFuzz_theWinRuleHoldsForAnyNumberOfMoves(uint8 size, uint8 hostMove, uint8 guestMove) public {
        uint8 count = [5, 101][size % 2];
        (hostMove, guestMove) = (hostMove % count, guestMove % count);
        series = deploy(defaults(count));
        start(ALICE, BOB);
        uint256 ahead = (uint256(hostMove) + count - guestMove) % count;
        ISeries.Turn memory next =
            turn(4, ahead != 0 && ahead <= count / 2 ? 1 : 0, ahead > count / 2 ? 1 : 0, hostMove, UNUSED);
        series.play(id, turn(3, 0, 0, guestMove, seal(hostMove)), next, NONCE);
        VM.assertEq(abi.encode(info().turn), abi.encode(next));
    }
}
