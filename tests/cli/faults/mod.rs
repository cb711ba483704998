//! Faults that could cost a stake in any game. Each is written once, and this table runs it over every game.

mod checks;
mod crashes;
mod endpoints;
mod gas;
mod journal;
mod neighbours;
mod reorgs;
mod signals;
mod wind_down;

use crate::support::Game;

macro_rules! over_every_game {
    ($($(#[$attribute:meta])* $module:ident::$fault:ident,)*) => {
        $(mod $fault {
            #[test]
            $(#[$attribute])*
            fn in_a_match() {
                super::$module::$fault(super::Game::Match);
            }

            #[test]
            $(#[$attribute])*
            fn in_a_series() {
                super::$module::$fault(super::Game::Series);
            }
        })*
    };
}

over_every_game! {
    crashes::a_killed_host_resumes_against_a_real_opponent,
    crashes::a_player_is_killed_at_every_few_requests,
    #[ignore = "long"]
    crashes::a_player_is_killed_at_every_request_behind_each_kind_of_node,
    crashes::a_bot_too_poor_to_stake_finishes_its_live_game,
    crashes::a_restarted_bot_counts_the_stake_that_was_paid,

    endpoints::a_third_of_all_requests_fail,
    #[ignore = "long"]
    endpoints::a_third_of_all_requests_fail_in_more_ways,
    endpoints::with_a_stake_at_risk_an_outage_is_outlasted,
    endpoints::waiting_at_a_crowded_contract_takes_no_scan,

    journal::nothing_is_staked_if_the_journal_cannot_be_written,
    journal::an_offer_is_cancelled_while_the_journal_is_locked,
    journal::a_game_that_ended_unwatched_keeps_no_gas_back,
    journal::a_live_game_that_the_journal_lacks_is_named,

    reorgs::a_game_that_a_deep_reorg_reopens_is_found_by_every_command,
    reorgs::a_join_that_a_reorg_gave_to_another_is_not_booked,

    signals::ctrl_c_before_the_stake_is_signed_stakes_nothing,
    signals::ctrl_c_sees_a_pending_stake_mined_and_cancels_it,
    signals::any_signal_takes_back_an_unpaired_offer,
    signals::a_signal_that_was_ignored_at_the_start_stays_ignored,

    wind_down::no_signal_or_closed_terminal_abandons_a_stake,
    #[ignore = "long"]
    wind_down::nor_does_any_pair_of_them_at_any_stage,

    neighbours::other_processes_leave_a_game_to_its_owner,
    neighbours::a_shell_takes_over_when_the_owner_dies,
    neighbours::a_suspended_owner_is_relieved_when_the_deadline_is_near,
    neighbours::a_process_that_is_suspended_in_mid_write_is_woken,

    gas::a_player_who_has_forfeited_pays_for_no_claim,
    gas::a_bot_starts_no_game_whose_gas_could_pass_its_limit,

    endpoints::an_endpoint_that_mostly_answers_429_still_gets_the_move_through_in_time,
    endpoints::a_lagging_node_is_not_taken_for_a_reorg,

    checks::a_window_of_more_than_a_day_is_warned_of,
    checks::a_strategy_that_cannot_answer_stakes_nothing,
}
