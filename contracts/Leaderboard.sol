// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors} from "./IRockPaperScissors.sol";

/// @notice Points and the top ten.
/// @dev The board is stored unsorted, so a listed player's win is one write. The view sorts it.
abstract contract Leaderboard is IRockPaperScissors {
    struct Score {
        uint64 points;
        bool listed;
    }

    uint256 private constant BOARD_SIZE = 10;

    mapping(address player => Score) private _scores;
    address[BOARD_SIZE] private _board;
    uint8 private _listedCount;
    /// @dev No listed score is lower, which spares most unlisted players the search of the board.
    uint64 private _floor;

    /// @inheritdoc IRockPaperScissors
    function points(address player) external view returns (uint256) {
        return _scores[player].points;
    }

    /// @inheritdoc IRockPaperScissors
    function topTen() external view returns (address[] memory players, uint256[] memory scores) {
        uint256 count = _listedCount;
        players = new address[](count);
        scores = new uint256[](count);
        for (uint256 i = 0; i < count; i++) {
            uint256 score = _scores[_board[i]].points;
            uint256 row = i;
            for (; row > 0 && scores[row - 1] < score; row--) {
                (players[row], scores[row]) = (players[row - 1], scores[row - 1]);
            }
            (players[row], scores[row]) = (_board[i], score);
        }
    }

    function _scoreWin(address winner) internal {
        _scores[winner].points += 2;
        _list(winner);
    }

    function _scoreTie(address host, address guest) internal {
        // Both points count before either player is ranked, or the host could push out a guest of equal score.
        _scores[host].points += 1;
        _scores[guest].points += 1;
        _list(host);
        _list(guest);
    }

    function _list(address player) private {
        Score storage score = _scores[player];
        if (score.listed) return;
        uint256 place = _listedCount;
        if (place < BOARD_SIZE) {
            _listedCount++;
        } else {
            if (score.points <= _floor) return;
            uint64 lowest;
            (place, lowest) = _lowest();
            _floor = lowest;
            if (score.points <= lowest) return;
            _scores[_board[place]].listed = false;
        }
        _board[place] = player;
        score.listed = true;
    }

    /// @dev The place that `topTen` shows last, and its score.
    function _lowest() private view returns (uint256 place, uint64 lowest) {
        lowest = type(uint64).max;
        for (uint256 i = 0; i < BOARD_SIZE; i++) {
            uint64 score = _scores[_board[i]].points;
            if (score <= lowest) (place, lowest) = (i, score);
        }
    }
}
