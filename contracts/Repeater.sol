// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @notice A player who calls a contract again while it is paying them. It is never deployed on a network: `rps audit`
/// gives its code to a player's account on the embedded chain.
contract Repeater {
    /// @dev With less, as `transfer` gives, no call is possible, and trying one would only refuse the payment.
    uint256 private constant LEAST_GAS = 10_000;

    bytes[] private _calls;
    bool private transient _hasRepeated;

    /// @notice Sets the calls to make to whoever pays this account.
    function arm(bytes[] memory calls) external {
        _calls = calls;
    }

    // slither-disable-next-line locked-ether
    receive() external payable {
        if (gasleft() < LEAST_GAS || _hasRepeated) return;
        _hasRepeated = true;
        for (uint256 i = 0; gasleft() >= LEAST_GAS && i < _calls.length; i++) {
            // A call that is refused is no reason to refuse the payment.
            // slither-disable-next-line calls-loop,low-level-calls,unchecked-lowlevel
            (bool ignored,) = msg.sender.call(_calls[i]);
            // slither-disable-next-line redundant-statements
            ignored;
        }
    }
}
