// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../contracts/IRockPaperScissors.sol";
import {Recipient} from "./support/Recipient.sol";
import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract TreasuryTest is Table {
    function creditedWinner(Recipient.Mood mood) private returns (address winner) {
        winner = address(new Recipient(mood));
        uint256 index = pair(winner, PAPER, BOB, ROCK);
        show(index, winner);
        VM.expectEmit(address(game));
        emit Game.Credited(winner, 1.8 ether);
        game.showMyMove{gas: 400_000}(index + 1, nonceOf(BOB));
        VM.assertEq(game.credit(winner), 1.8 ether);
    }

    function test_noRecipientBlocksASettlement() public {
        creditedWinner(Recipient.Mood.Revert);
        creditedWinner(Recipient.Mood.BurnGas);
        creditedWinner(Recipient.Mood.ReturnHugeData);
        VM.assertEq(BOB.balance, 0.3 ether);
    }

    function test_aPaymentCarries50000Gas() public {
        Recipient wallet = new Recipient(Recipient.Mood.Accept);
        wallet.spend(50_000);
        cancel(stake(address(wallet), ROCK, STAKE), address(wallet));
        VM.assertEq(address(wallet).balance, STAKE);
        wallet.spend(53_000);
        cancel(stake(address(wallet), ROCK, 500), address(wallet));
        VM.assertEq(game.credit(address(wallet)), 500);
    }

    function test_nothingOwedIsNoPayment() public {
        address loser = address(new Recipient(Recipient.Mood.BurnGas));
        pair(ALICE, ROCK, loser, ROCK);
        show(0, ALICE);
        pass(REVEAL_BLOCKS + 1);
        uint256 gasBefore = gasleft();
        game.claimAnExpiredMove(0);
        assert(gasBefore - gasleft() < 150_000);
    }

    function test_creditAddsUpAndIsWithdrawnOnce() public {
        address winner = creditedWinner(Recipient.Mood.Revert);
        cancel(stake(winner, ROCK, STAKE), winner);
        VM.expectEmit(address(game));
        emit Game.Withdrawn(winner, CAROL, 2.8 ether);
        VM.prank(winner);
        game.withdraw(CAROL);
        VM.assertEq(CAROL.balance, 2.8 ether);
        VM.expectRevert(Game.NoCredit.selector);
        VM.prank(winner);
        game.withdraw(CAROL);
    }

    function test_aFailedWithdrawalKeepsTheCredit() public {
        address winner = creditedWinner(Recipient.Mood.Revert);
        VM.expectRevert(Game.WithdrawalFailed.selector);
        VM.prank(winner);
        game.withdraw(winner);
        VM.expectRevert(Game.ZeroAddress.selector);
        VM.prank(winner);
        game.withdraw(address(0));
        VM.assertEq(game.credit(winner), 1.8 ether);
    }

    function test_aWithdrawalCarriesAllGasAndCannotBeReentered() public {
        Recipient winner = Recipient(payable(creditedWinner(Recipient.Mood.Revert)));
        stake(CAROL, ROCK, 10 ether);
        winner.reenterWith(abi.encodeCall(Game.withdraw, (address(winner))), 0);
        VM.prank(address(winner));
        game.withdraw(address(winner));
        VM.assertEq(address(winner).balance, 1.8 ether);

        address other = creditedWinner(Recipient.Mood.Revert);
        winner.spend(200_000);
        VM.prank(other);
        game.withdraw(address(winner));
        VM.assertEq(address(winner).balance, 3.6 ether);
    }

    function test_aRecipientWhoTakesTheTableCannotRedirectTheOtherPayment() public {
        Recipient host = new Recipient(Recipient.Mood.Accept);
        host.reenterWith(abi.encodeCall(Game.makeAmoveWith, (0, address(0), ANY_BLOCK, 5)), 500);
        play(address(host), ROCK, BOB, ROCK);
        expectResults(2, Game.Result.wait, Game.Result.bad);
        VM.assertEq(BOB.balance, STAKE);
    }

    function test_feesAddUpAndOnlyTheOwnerCollects() public {
        play(ALICE, ROCK, BOB, PAPER);
        play(ALICE, PAPER, BOB, ROCK);
        VM.expectRevert(Game.NotAllowed.selector);
        game.collect();
        VM.expectEmit(address(game));
        emit Game.Collected(OWNER, 0.2 ether);
        VM.prank(OWNER);
        game.collect();
        VM.assertEq(OWNER.balance, 0.2 ether);
        expectMoney(1.9 ether, 1.9 ether, 0);
    }

    function test_ownershipMovesInTwoSteps() public {
        VM.expectEmit(address(game));
        emit Game.OwnershipTransferStarted(OWNER, ALICE);
        VM.prank(OWNER);
        game.transferOwnership(ALICE);
        VM.assertEq(game.owner(), OWNER);
        VM.expectRevert(Game.NotAllowed.selector);
        VM.prank(ALICE);
        game.transferOwnership(ALICE);
        VM.expectRevert(Game.NotAllowed.selector);
        game.acceptOwnership();

        VM.expectEmit(address(game));
        emit Game.OwnershipTransferred(OWNER, ALICE);
        VM.prank(ALICE);
        game.acceptOwnership();
        VM.assertEq(game.owner(), ALICE);
        VM.assertEq(game.pendingOwner(), address(0));
        VM.assertEq(game.settings().firstOwner, OWNER);
    }

    function test_deploymentAnnouncesTheOwner() public {
        Game.Settings memory settings = defaults(3);
        VM.expectEmit();
        emit Game.OwnershipTransferred(address(0), OWNER);
        this.deploy(settings);
    }
}
