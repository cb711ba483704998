// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @title A lesson: the first commit-reveal game that anybody writes. Never put money in it
/// @notice Honest players get the right result, and cheats get much more. `rps audit --artifact examples/Naive.json`
/// shows how. Mend one fault at a time, and audit it again.
contract Naive {
    uint256 private constant STAKE = 0.01 ether;

    struct Player {
        address payable account;
        bytes32 hash;
        uint256 deadline;
        bool hasShown;
        uint8 move;
    }

    /// @dev Players 0 and 1 are a pair, then 2 and 3, and so on. So `index ^ 1` is the opponent.
    Player[] private _players;

    event MakeAmove(address indexed player, uint256 index);

    function makeAmove(bytes32 hash) external payable returns (uint256 index) {
        require(msg.value == STAKE, "the stake is 0.01 ether");
        index = _players.length;
        _players.push(
            Player({
                account: payable(msg.sender), hash: hash, deadline: block.timestamp + 1 days, hasShown: false, move: 0
            })
        );
        emit MakeAmove(msg.sender, index);
    }

    function showMyMove(uint256 index, string calldata nonce) external {
        Player storage player = _players[index];
        Player storage opponent = _players[index ^ 1];
        player.move = _open(player.hash, nonce);
        player.hasShown = true;
        if (!opponent.hasShown) return;

        // The result is 0, 1 or 2, which is also the number of stakes that it earns.
        uint8 result = seeAmove(index);
        player.account.transfer(result * STAKE);
        opponent.account.transfer((2 - result) * STAKE);
    }

    function claimAnExpiredMove(uint256 index) external {
        Player storage opponent = _players[index ^ 1];
        require(_players[index].hasShown && !opponent.hasShown, "there is nothing to claim");
        // forge-lint: disable-next-line(block-timestamp)
        require(block.timestamp > opponent.deadline, "it is too early");
        _players[index].account.transfer(2 * STAKE);
    }

    /// @return 0 lose, 1 tie, 2 win, 3 bad, 4 wait, 5 opponent_not_showed, 6 not_showed
    function seeAmove(uint256 index) public view returns (uint8) {
        if (index >= _players.length) return 3;
        if (index ^ 1 >= _players.length) return 4;
        if (!_players[index ^ 1].hasShown) return 5;
        if (!_players[index].hasShown) return 6;
        return (4 + _players[index].move - _players[index ^ 1].move) % 3;
    }

    function _open(bytes32 hash, string calldata nonce) private pure returns (uint8) {
        for (uint8 move = 0; move < 3; move++) {
            if (keccak256(abi.encodePacked(move, nonce)) == hash) return move;
        }
        revert("that is the wrong nonce");
    }
}
