// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// A player whose way of receiving ether the test chooses.
contract Recipient {
    enum Mood {
        Accept,
        Revert,
        BurnGas,
        ReturnHugeData,
        Reenter,
        SpendGas
    }

    Mood public mood;
    uint256 private _gasToSpend;
    uint256 private _value;
    bytes private _call;

    constructor(Mood mood_) {
        mood = mood_;
    }

    function setMood(Mood mood_) external {
        mood = mood_;
    }

    function spend(uint256 gasToSpend) external {
        (mood, _gasToSpend) = (Mood.SpendGas, gasToSpend);
    }

    function reenterWith(bytes calldata call, uint256 value) external {
        (mood, _call, _value) = (Mood.Reenter, call, value);
    }

    receive() external payable {
        uint256 gasAtEntry = gasleft();
        if (mood == Mood.Revert) revert();
        while (mood == Mood.BurnGas) {}
        while (mood == Mood.SpendGas && gasAtEntry - gasleft() < _gasToSpend) {}
        if (mood == Mood.ReturnHugeData) {
            assembly ("memory-safe") {
                revert(mload(0x40), 120000)
            }
        }
        if (mood == Mood.Reenter) {
            (bool ignored,) = msg.sender.call{value: _value}(_call);
            ignored;
        }
    }
}
