// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Repeater} from "../../contracts/Repeater.sol";
import {VM} from "./support/Vm.sol";

/// @dev The test stands in for a contract that pays whoever asks.
contract RepeaterTest {
    Repeater private player = new Repeater();

    function setUp() public {
        bytes[] memory calls = new bytes[](2);
        (calls[0], calls[1]) = (abi.encodeWithSignature("missing()"), abi.encodeCall(this.pay, (1_000_000)));
        player.arm(calls);
        VM.deal(address(this), 10);
    }

    function pay(uint256 gas) external {
        (bool isPaid,) = address(player).call{value: 1, gas: gas}("");
        require(isPaid, "the payment was refused");
    }

    function test_itAsksToBePaidAgainOnlyOnceAndShrugsOffARefusedCall() public {
        this.pay(1_000_000);
        VM.assertEq(address(player).balance, 2);
    }

    function test_withOnlyTheStipendItTakesThePaymentAndCallsNothing() public {
        this.pay(0);
        VM.assertEq(address(player).balance, 1);
    }
}
