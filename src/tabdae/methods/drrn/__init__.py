"""The deep reinforcement relevance network (He et al., 2016).

The value of an action is the inner product of its embedding with the state's, so the actions on
offer may differ at every step, in number and in kind.
"""

from tabdae.methods.drrn.agent import DRRN, Policy
from tabdae.methods.drrn.episodes import Environment, Situation
from tabdae.methods.drrn.games import Game, Story, play
from tabdae.methods.drrn.learning import Settings

__all__ = ["DRRN", "Environment", "Game", "Policy", "Settings", "Situation", "Story", "play"]
