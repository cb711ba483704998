// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Reader} from "../../contracts/Reader.sol";
import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract ReaderTest is Table {
    function test_itAnswersInOrderAndWithNothingWhereAViewFailsOrIsMissing() public {
        (address[] memory targets, bytes[] memory calls) = (new address[](3), new bytes[](3));
        (targets[0], targets[1], targets[2]) = (address(game), ALICE, address(game));
        (calls[0], calls[2]) = (abi.encodeCall(game.collect, ()), abi.encodeCall(game.owner, ()));
        bytes[] memory answers = abi.decode(address(new Reader(targets, calls)).code, (bytes[]));
        VM.assertEq(abi.encode(answers[0], answers[1], answers[2]), abi.encode("", "", abi.encode(OWNER)));
    }
}
