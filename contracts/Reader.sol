// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @notice Many views in one `eth_call`, on any chain. It is never deployed: the client runs this constructor in a
/// call with no recipient, and gets `abi.encode(answers)` in place of code. A view that fails answers with nothing.
contract Reader {
    constructor(address[] memory targets, bytes[] memory calls) {
        bytes[] memory answers = new bytes[](calls.length);
        for (uint256 i = 0; i < calls.length; i++) {
            // slither-disable-next-line calls-loop,low-level-calls
            (bool succeeded, bytes memory answer) = targets[i].staticcall(calls[i]);
            if (succeeded) answers[i] = answer;
        }
        bytes memory encoded = abi.encode(answers);
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            return(add(encoded, 32), mload(encoded))
        }
    }
}
