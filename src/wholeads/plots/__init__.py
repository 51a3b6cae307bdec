"""Result in, matplotlib axes out. Each plot takes `ax`, or makes a figure of its own."""

from wholeads.plots.array import plot_array
from wholeads.plots.comparison import plot_comparison, plot_null
from wholeads.plots.effects import plot_effect, plot_groups
from wholeads.plots.front import plot_front_shares, plot_leader_shares, plot_spells
from wholeads.plots.influence import plot_heeding, plot_influence
from wholeads.plots.lags import plot_arrows, plot_events, plot_lags, plot_rates
from wholeads.plots.leadership import (
    plot_correlation,
    plot_delay_matrix,
    plot_delays,
    plot_ranking,
    plot_timeline,
)
from wholeads.plots.links import (
    plot_classes,
    plot_edge_kinds,
    plot_layers,
    plot_order,
    plot_strengths,
)
from wholeads.plots.maps import plot_curve, plot_difference, plot_map
from wholeads.plots.network import plot_network
from wholeads.plots.paths import plot_paths, plot_suspects
from wholeads.plots.planning import plot_power
from wholeads.plots.rhythms import plot_gaps, plot_hours, plot_raster
from wholeads.plots.rules import plot_rule, plot_rule_check
from wholeads.plots.standings import plot_leaders

__all__ = [
    "plot_array",
    "plot_arrows",
    "plot_classes",
    "plot_comparison",
    "plot_correlation",
    "plot_curve",
    "plot_delay_matrix",
    "plot_delays",
    "plot_difference",
    "plot_edge_kinds",
    "plot_effect",
    "plot_events",
    "plot_front_shares",
    "plot_gaps",
    "plot_groups",
    "plot_heeding",
    "plot_hours",
    "plot_influence",
    "plot_lags",
    "plot_layers",
    "plot_leader_shares",
    "plot_leaders",
    "plot_map",
    "plot_network",
    "plot_null",
    "plot_order",
    "plot_paths",
    "plot_power",
    "plot_ranking",
    "plot_raster",
    "plot_rates",
    "plot_rule",
    "plot_rule_check",
    "plot_spells",
    "plot_strengths",
    "plot_suspects",
    "plot_timeline",
]
