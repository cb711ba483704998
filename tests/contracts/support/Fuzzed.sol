// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// Tells forge what an invariant test may call.
abstract contract Fuzzed {
    struct FuzzSelector {
        address addr;
        bytes4[] selectors;
    }

    address internal target;
    /// A selector that is listed twice is called twice as often.
    bytes4[] internal actions;

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = target;
    }

    function targetSelectors() external view returns (FuzzSelector[] memory targets) {
        targets = new FuzzSelector[](1);
        targets[0] = FuzzSelector({addr: target, selectors: actions});
    }
}
