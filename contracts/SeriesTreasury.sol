// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "./ISeries.sol";

/// @notice Every way in which ether leaves: payments, credit and the owner's fees.
/// @dev It behaves as Treasury does. That one cannot be shared, since it is bound to the released match interface.
abstract contract SeriesTreasury is ISeries {
    /// @dev Enough for a smart wallet or an EIP-7702 account to receive, and little for a hostile one to burn.
    uint256 private constant PAYMENT_GAS = 50_000;

    /// @dev One more than the fees, so that no series pays for filling an empty slot.
    uint256 internal _feesPlusOne = 1;

    /// @inheritdoc ISeries
    address public owner;
    /// @inheritdoc ISeries
    address public pendingOwner;
    /// @inheritdoc ISeries
    mapping(address account => uint256) public credit;

    constructor(address firstOwner) {
        require(firstOwner != address(0), ZeroAddress());
        owner = firstOwner;
        emit OwnershipTransferred(address(0), firstOwner);
    }

    /// @inheritdoc ISeries
    function withdraw(address to) external {
        uint256 amount = credit[msg.sender];
        require(to != address(0), ZeroAddress());
        require(amount != 0, NoCredit());
        credit[msg.sender] = 0;
        emit Withdrawn(msg.sender, to, amount);
        require(_send(to, amount, gasleft()), WithdrawalFailed());
    }

    /// @inheritdoc ISeries
    function collect() external {
        require(msg.sender == owner, NotAllowed());
        uint256 amount = _feesPlusOne - 1;
        _feesPlusOne = 1;
        emit Collected(msg.sender, amount);
        _pay(msg.sender, amount);
    }

    /// @inheritdoc ISeries
    function transferOwnership(address newOwner) external {
        require(msg.sender == owner, NotAllowed());
        // Zero withdraws the proposal.
        // slither-disable-next-line missing-zero-check
        pendingOwner = newOwner;
        emit OwnershipTransferStarted(msg.sender, newOwner);
    }

    /// @inheritdoc ISeries
    function acceptOwnership() external {
        require(msg.sender == pendingOwner, NotAllowed());
        emit OwnershipTransferred(owner, msg.sender);
        owner = msg.sender;
        pendingOwner = address(0);
    }

    /// @inheritdoc ISeries
    function ownerCollect() external view returns (uint256) {
        return _feesPlusOne - 1;
    }

    /// @dev Call it after every other change of state: the recipient may re-enter.
    function _pay(address to, uint256 amount) internal {
        if (amount == 0 || _send(to, amount, PAYMENT_GAS)) return;
        credit[to] += amount;
        emit Credited(to, amount);
    }

    function _send(address to, uint256 amount, uint256 gasLimit) private returns (bool sent) {
        // Solidity's own call copies the return data, at a cost that the recipient chooses.
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            sent := call(gasLimit, to, amount, 0, 0, 0, 0)
        }
    }
}
