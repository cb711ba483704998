// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../../contracts/ISeries.sol";
import {Recipient} from "../support/Recipient.sol";
import {SeriesTable} from "../support/SeriesTable.sol";
import {VM} from "../support/Vm.sol";

contract SeriesMoneyTest is SeriesTable {
    function test_noRecipientBlocksAnEndingOrMakesItDear() public {
        for (uint8 mood = 1; mood <= uint8(Recipient.Mood.ReturnHugeData); mood++) {
            address host = address(new Recipient(Recipient.Mood(mood)));
            address guest = address(new Recipient(Recipient.Mood(mood)));
            start(host, guest);
            VM.expectEmit();
            emit ISeries.Credited(host, 1.8 ether);
            VM.prank(guest);
            uint256 gasBefore = gasleft();
            series.resign(id);
            assert(gasBefore - gasleft() < 220_000);
            VM.assertEq(abi.encode(series.credit(host), series.credit(guest)), abi.encode(1.8 ether, 0.1 ether));
        }
    }

    function test_aRecipientThatReentersFindsTheSeriesEnded() public {
        Recipient host = new Recipient(Recipient.Mood.Accept);
        start(address(host), BOB);
        start(ALICE, CAROL);
        id = 1;
        host.reenterWith(abi.encodeCall(series.resign, (id)), 0);
        resign(BOB);
        VM.assertEq(abi.encode(info().status, address(host).balance, BOB.balance), abi.encode(4, 1.8 ether, 0.1 ether));
    }

    function test_aRecipientThatOpensAtTheSameTableDoesNotRedirectTheOtherPayment() public {
        Recipient host = new Recipient(Recipient.Mood.Accept);
        start(address(host), BOB);
        host.reenterWith(abi.encodeCall(series.open, (2, CAROL, CAROL, 1, ANY_BLOCK, UNUSED, 0)), MIN_STAKE);
        resign(BOB);
        id = 2;
        VM.assertEq(abi.encode(info().host, BOB.balance, CAROL.balance), abi.encode(host, 0.1 ether, 0));
    }

    function test_creditAddsUpAndIsWithdrawnOnceWithAllTheGas() public {
        Recipient host = new Recipient(Recipient.Mood.Revert);
        for (uint256 i = 0; i < 2; i++) {
            start(address(host), BOB);
            resign(BOB);
        }
        VM.prank(address(host));
        VM.expectRevert(ISeries.ZeroAddress.selector);
        series.withdraw(address(0));
        VM.prank(address(host));
        VM.expectRevert(ISeries.WithdrawalFailed.selector);
        series.withdraw(address(host));

        Recipient hungry = new Recipient(Recipient.Mood.Accept);
        hungry.spend(200_000);
        VM.expectEmit();
        emit ISeries.Withdrawn(address(host), address(hungry), 3.6 ether);
        VM.prank(address(host));
        series.withdraw(address(hungry));
        VM.assertEq(address(hungry).balance, 3.6 ether);
        VM.prank(address(host));
        VM.expectRevert(ISeries.NoCredit.selector);
        series.withdraw(CAROL);
    }

    function test_onlyTheOwnerCollectsAndOnlyOnce() public {
        start(ALICE, BOB);
        resign(BOB);
        VM.expectRevert(ISeries.NotAllowed.selector);
        series.collect();
        for (uint256 i = 0; i < 2; i++) {
            VM.expectEmit();
            emit ISeries.Collected(OWNER, i == 0 ? 0.1 ether : 0);
            VM.prank(OWNER);
            series.collect();
            VM.assertEq(OWNER.balance, 0.1 ether);
            expectEnding(ISeries.Status.HostWon, 180, 10, 0);
        }
    }

    function test_ownershipMovesInTwoSteps() public {
        VM.expectRevert(ISeries.NotAllowed.selector);
        series.transferOwnership(CAROL);
        VM.expectEmit();
        emit ISeries.OwnershipTransferStarted(OWNER, CAROL);
        VM.prank(OWNER);
        series.transferOwnership(CAROL);
        VM.assertEq(abi.encode(series.owner(), series.pendingOwner()), abi.encode(OWNER, CAROL));
        VM.expectRevert(ISeries.NotAllowed.selector);
        series.acceptOwnership();
        VM.expectEmit();
        emit ISeries.OwnershipTransferred(OWNER, CAROL);
        VM.prank(CAROL);
        series.acceptOwnership();
        VM.assertEq(
            abi.encode(series.owner(), series.pendingOwner(), series.settings().firstOwner), abi.encode(CAROL, 0, OWNER)
        );
    }

    function test_aPlainTransferIsRefused() public {
        (bool succeeded, bytes memory refusal) = address(series).call{value: 1}("");
        VM.assertEq(abi.encode(succeeded, refusal), abi.encode(false, abi.encodePacked(ISeries.PlainTransfer.selector)));
    }

    function test_bothSidesOfEachLimitOnTheSettings() public {
        for (uint256 i = 0; i < 6; i++) {
            ISeries.Settings memory bad = defaults(i == 0 ? 4 : 3);
            if (i == 1) bad.firstOwner = address(0);
            if (i == 2) bad.feeBps = 1001;
            if (i == 3) bad.bondBps = 5001;
            if (i == 4) bad.moveTimeOut = 0;
            if (i == 5) bad.minStake = 0;
            bytes4 refusal = i == 0
                ? ISeries.BadMoves.selector
                : i == 1 ? ISeries.ZeroAddress.selector : ISeries.BadSettings.selector;
            try this.deploy(bad) {
                revert("it was deployed");
            } catch (bytes memory reason) {
                VM.assertEq(reason, abi.encodePacked(refusal));
            }
        }
        ISeries.Settings memory extreme = defaults(5);
        (extreme.feeBps, extreme.bondBps, extreme.moveTimeOut, extreme.minStake) = (1000, 5000, 1, 1);
        VM.expectEmit();
        emit ISeries.OwnershipTransferred(address(0), OWNER);
        VM.assertEq(abi.encode(deploy(extreme).settings()), abi.encode(extreme));
    }
}
