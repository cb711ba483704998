// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../../contracts/ISeries.sol";
import {Fuzzed} from "../support/Fuzzed.sol";
import {Recipient} from "../support/Recipient.sol";
import {SeriesTable} from "../support/SeriesTable.sol";
import {VM} from "../support/Vm.sol";

/// Players, some of them hostile, who make any call about any series. Most such calls are refused.
contract SeriesCrowd is SeriesTable {
    address[] private _players;
    uint64[] private _ids;
    mapping(uint64 id => ISeries.Status) private _lastStatus;
    mapping(uint64 id => uint32) private _lastNumber;

    constructor() {
        setUp();
        for (uint8 mood = 0; mood <= uint8(Recipient.Mood.Reenter); mood++) {
            _players.push(address(new Recipient(Recipient.Mood(mood))));
        }
        _ids.push(offer(_players[0], address(0), STAKE, 130));
    }

    function act(uint8 action, uint8 who, uint8 which, uint8 number) external {
        address player = _players[who % _players.length];
        // The latest few are the likeliest to be live.
        id = _ids[_ids.length - 1 - which % (_ids.length < 4 ? _ids.length : 4)];
        Recipient(payable(_players[4]))
            .reenterWith(abi.encodeCall(number % 2 == 0 ? series.resign : series.cancel, (id)), 0);
        try this.call(action % 12, player, number) {} catch {}
    }

    function call(uint8 action, address player, uint8 number) external {
        if (action < 2) _ids.push(offer(player, address(0), MIN_STAKE + number, uint40(VM.getBlockNumber()) + 30));
        else if (action < 5) join(player, info().stake);
        else if (action < 7) postTie(number % 8);
        else if (action == 7) concede(number % 2 == 0 ? HOST_KEY : GUEST_KEY);
        else if (action == 8) pass(number % (2 * WINDOW));
        else if (action == 9) series.claim(id);
        else if (action == 10) resign(player);
        else series.cancel(id);
    }

    /// The balance is what is owed, posted numbers only rise, and endings never change.
    function audit() public {
        uint256 owed = series.ownerCollect();
        for (uint256 i = 0; i < _players.length; i++) {
            owed += series.credit(_players[i]);
        }
        for (uint256 i = 0; i < _ids.length; i++) {
            id = _ids[i];
            ISeries.Info memory found = info();
            bool isPlaying = found.status == ISeries.Status.Playing;
            owed += uint256(found.stake) * (isPlaying ? 2 : 1);
            assert(
                found.status == _lastStatus[id] || _lastStatus[id] <= ISeries.Status.Playing
                    && found.status > _lastStatus[id]
            );
            assert(!isPlaying || found.turn.number >= _lastNumber[id]);
            (_lastStatus[id], _lastNumber[id]) = (found.status, found.turn.number);
        }
        VM.assertEq(address(series).balance, owed);
    }

    function actAndAudit(uint8 action, uint8 who, uint8 which, uint8 number) external {
        this.act(action, who, which, number);
        audit();
    }

    /// Each series is finished by one of its players, with no new signature of the other's.
    function everyoneLeaves() external {
        for (uint256 i = 0; i < _ids.length; i++) {
            id = _ids[i];
            if (info().status == ISeries.Status.Playing && info().deadline == 0) postTie(i % 2 == 0 ? 1 : 2);
            pass(40);
            if (info().status == ISeries.Status.Offered) series.cancel(id);
            if (info().status == ISeries.Status.Playing) series.claim(id);
        }
        for (uint256 i = 0; i < _players.length; i++) {
            if (series.credit(_players[i]) == 0) continue;
            VM.prank(_players[i]);
            series.withdraw(CAROL);
        }
        VM.prank(OWNER);
        series.collect();
        VM.assertEq(address(series).balance, 0);
    }
}

/// forge-config: default.invariant.runs = 24
contract SeriesInvariants is Fuzzed {
    function setUp() public {
        target = address(new SeriesCrowd());
        actions = [SeriesCrowd.actAndAudit.selector];
    }

    function invariant_theContractHoldsWhatItOwesAndEndingsNeverChange() public {
        SeriesCrowd(target).audit();
    }

    function afterInvariant() public {
        SeriesCrowd(target).everyoneLeaves();
    }
}
