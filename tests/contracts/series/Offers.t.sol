// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../../contracts/ISeries.sol";
import {SeriesTable} from "../support/SeriesTable.sol";
import {VM} from "../support/Vm.sol";

contract SeriesOffersTest is SeriesTable {
    uint64 private constant TABLE = 1 << 32;

    function tryOpen(
        bytes4 refusal,
        uint64 wanted,
        uint256 stake,
        address key,
        address guest,
        uint8 wins,
        uint40 joinBy
    ) private {
        fund(CAROL, stake);
        if (refusal != 0) VM.expectRevert(refusal);
        series.open{value: stake}(wanted, key, guest, wins, joinBy, UNUSED, 0);
    }

    function tryOpenAt(bytes4 refusal, uint64 wanted) private {
        tryOpen(refusal, wanted, STAKE, CAROL, address(0), 1, ANY_BLOCK);
    }

    function tryJoin(
        bytes4 refusal,
        address guest,
        uint256 stake,
        address hostKey,
        address key,
        uint8 wins,
        uint40 mineBy
    ) private {
        fund(guest, stake);
        if (refusal != 0) VM.expectRevert(refusal);
        series.join{value: stake}(id, hostKey, key, wins, mineBy);
    }

    function test_anOfferAndItsJoinAreShownAndAnnounced() public {
        VM.expectEmit();
        emit ISeries.Opened(1, ALICE, BOB, STAKE, WINS, 120);
        offer(ALICE, BOB, STAKE, 120);
        ISeries.Info memory expected;
        (expected.status, expected.host, expected.guest, expected.hostKey) =
        (ISeries.Status.Offered, ALICE, BOB, VM.addr(HOST_KEY));
        (expected.stake, expected.wins, expected.deadline, expected.contact, expected.route) =
        (1 ether, WINS, 120, CONTACT, ROUTE);
        VM.assertEq(abi.encode(info()), abi.encode(expected));

        VM.expectEmit();
        emit ISeries.Joined(1, BOB);
        join(BOB, STAKE);
        (expected.status, expected.guestKey, expected.deadline) = (ISeries.Status.Playing, VM.addr(GUEST_KEY), 0);
        VM.assertEq(abi.encode(info()), abi.encode(expected));
    }

    function test_bothSidesOfEachLimitOnAnOffer() public {
        tryOpen(ISeries.BadTerms.selector, 1, MIN_STAKE - 1, CAROL, BOB, 1, 100);
        tryOpen(ISeries.BadTerms.selector, 1, 1 << 96, CAROL, BOB, 1, 100);
        tryOpen(ISeries.BadTerms.selector, 1, STAKE, CAROL, BOB, 0, 100);
        tryOpen(ISeries.BadKey.selector, 1, STAKE, address(0), BOB, 1, 100);
        tryOpen(ISeries.NotAllowed.selector, 1, STAKE, CAROL, CAROL, 1, 100);
        tryOpen(ISeries.TooLate.selector, 1, STAKE, CAROL, BOB, 1, 99);
        tryOpen(0, 1, MIN_STAKE, CAROL, BOB, 1, 100);
        tryOpen(0, TABLE + 1, (1 << 96) - 1, CAROL, BOB, 255, 100);
    }

    function test_twoHostsAtOnceAndATableFarPastTheLast() public {
        tryOpenAt(ISeries.IdTaken.selector, 0);
        tryOpenAt(ISeries.IdTaken.selector, 2);
        tryOpenAt(ISeries.IdTaken.selector, TABLE + 1);
        VM.assertEq(series.nextId(type(uint32).max), 1);
        offer(ALICE, address(0), STAKE, ANY_BLOCK);
        tryOpenAt(ISeries.IdTaken.selector, 1);
        tryOpenAt(ISeries.IdTaken.selector, 2);
        join(BOB, STAKE);
        tryOpenAt(ISeries.IdTaken.selector, 2);
        tryOpenAt(ISeries.IdTaken.selector, 1000 * TABLE + 1);
        VM.assertEq(series.nextId(1000), TABLE + 1);
        tryOpenAt(0, TABLE + 1);

        resign(BOB);
        VM.assertEq(series.nextId(0), 2);
        VM.assertEq(series.nextId(1), 2 * TABLE + 1);
        tryOpenAt(ISeries.IdTaken.selector, 1);
        tryOpenAt(ISeries.IdTaken.selector, 3);
        tryOpenAt(0, 2);
    }

    function test_stolenSeatsCopiedKeysAndOffersThatAReorgSwapped() public {
        (address hostKey, address key) = (VM.addr(HOST_KEY), VM.addr(GUEST_KEY));
        id = 1;
        tryJoin(ISeries.WrongStatus.selector, BOB, STAKE, hostKey, key, WINS, ANY_BLOCK);
        offer(ALICE, BOB, STAKE, 105);
        tryJoin(ISeries.NotAllowed.selector, CAROL, STAKE, hostKey, key, WINS, ANY_BLOCK);
        tryJoin(ISeries.BadTerms.selector, BOB, STAKE - 1, hostKey, key, WINS, ANY_BLOCK);
        tryJoin(ISeries.BadTerms.selector, BOB, STAKE + 1, hostKey, key, WINS, ANY_BLOCK);
        tryJoin(ISeries.BadTerms.selector, BOB, STAKE, CAROL, key, WINS, ANY_BLOCK);
        tryJoin(ISeries.BadTerms.selector, BOB, STAKE, hostKey, key, WINS + 1, ANY_BLOCK);
        tryJoin(ISeries.BadKey.selector, BOB, STAKE, hostKey, hostKey, WINS, ANY_BLOCK);
        tryJoin(ISeries.BadKey.selector, BOB, STAKE, hostKey, address(0), WINS, ANY_BLOCK);
        VM.roll(106);
        tryJoin(ISeries.TooLate.selector, BOB, STAKE, hostKey, key, WINS, ANY_BLOCK);
        VM.roll(105);
        tryJoin(ISeries.TooLate.selector, BOB, STAKE, hostKey, key, WINS, 104);
        tryJoin(0, BOB, STAKE, hostKey, key, WINS, 105);
        tryJoin(ISeries.WrongStatus.selector, BOB, STAKE, hostKey, key, WINS, 105);

        offer(ALICE, address(0), STAKE, ANY_BLOCK);
        tryJoin(ISeries.NotAllowed.selector, ALICE, STAKE, hostKey, key, WINS, ANY_BLOCK);
    }

    function test_theHostCancelsAtAnyTimeAndAnyoneOnceItHasLapsed() public {
        offer(ALICE, BOB, STAKE, 105);
        VM.expectEmit();
        emit ISeries.Ended(id, ISeries.Status.Cancelled, STAKE, 0, 0);
        VM.prank(ALICE);
        series.cancel(id);
        expectEnding(ISeries.Status.Cancelled, 100, 0, 0);

        offer(ALICE, BOB, STAKE, 105);
        VM.roll(105);
        VM.expectRevert(ISeries.NotAllowed.selector);
        series.cancel(id);
        VM.roll(106);
        series.cancel(id);
        expectEnding(ISeries.Status.Cancelled, 200, 0, 0);
    }

    function test_aLateCancelIsRefused() public {
        start(ALICE, BOB);
        VM.prank(ALICE);
        VM.expectRevert(ISeries.WrongStatus.selector);
        series.cancel(id);
    }

    function test_nothingOfAnEarlierSeriesAtTheTableShows() public {
        start(ALICE, BOB);
        postTie(4);
        concede(GUEST_KEY);
        offer(CAROL, address(0), STAKE, 500);
        VM.assertEq(
            abi.encode(info().guest, info().guestKey, info().deadline, info().turn), abi.encode(0, 0, 500, none)
        );
        join(BOB, STAKE);
        VM.assertEq(abi.encode(info().deadline, info().turn, info().contact), abi.encode(0, none, CONTACT));
        pass(2 * WINDOW);
        VM.expectRevert(ISeries.TooEarly.selector);
        series.claim(id);
        postTie(1);
    }

    function test_everyEndingIsKeptForEverAndNoOtherIdHasOne() public {
        start(CAROL, BOB);
        for (uint64 serial = 1; serial <= 140; serial++) {
            VM.assertEq(start(ALICE, BOB), TABLE + serial);
            resign(serial % 3 == 0 ? ALICE : BOB);
        }
        for (uint64 serial = 0; serial <= 200; serial++) {
            id = TABLE + serial;
            ISeries.Status ending = serial % 3 == 0 ? ISeries.Status.GuestWon : ISeries.Status.HostWon;
            VM.assertEq(uint256(info().status), serial == 0 || serial > 140 ? 0 : uint256(ending));
            id = serial;
            VM.assertEq(uint256(info().status), serial == 1 ? uint256(ISeries.Status.Playing) : 0);
        }
    }

    function testFuzz_getSeriesNeverReverts(uint64 any) public view {
        (ISeries.Info memory found, uint256 blockNumber) = series.getSeries(any);
        VM.assertEq(abi.encode(found.status, blockNumber), abi.encode(0, 100));
    }

    function expectPage(uint32 cursor, uint32 limit, bytes memory tables, uint32 next) private {
        (uint64[] memory ids, ISeries.Info[] memory page, uint32 given, uint256 blockNumber) =
            series.liveSeries(cursor, limit);
        VM.assertEq(
            abi.encode(ids.length, page.length, given, blockNumber), abi.encode(tables.length, tables.length, next, 100)
        );
        for (uint256 i = 0; i < ids.length; i++) {
            id = ids[i];
            VM.assertEq(id, uint8(tables[i]) * TABLE + 1);
            VM.assertEq(abi.encode(page[i]), abi.encode(info()));
        }
    }

    function test_liveSeriesArePaged() public {
        expectPage(0, 9, "", 0);
        start(ALICE, BOB);
        uint64 second = start(BOB, CAROL);
        offer(CAROL, ALICE, STAKE, 100);
        id = second;
        resign(BOB);
        expectPage(0, 1, hex"00", 1);
        expectPage(0, 2, hex"00", 2);
        expectPage(1, 1, "", 2);
        expectPage(0, 3, hex"0002", 0);
        expectPage(2, type(uint32).max, hex"02", 0);
        expectPage(7, 1, "", 0);
    }
}
