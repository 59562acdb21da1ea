"""The left-to-right pass, for rules that look at the tags already given."""

from tagwright.arrays import Ints
from tagwright.taggers.compiling import lean_kernel
from tagwright.taggers.crf.hashing import value_of
from tagwright.taggers.rules.contexts import EDGE, FIRST_VALUE, UNSEEN


@lean_kernel
def follow(
    best: Ints, bounds: Ints, partial_keys: Ints, plan: Ints, table: Ints, label_of_rank: Ints
) -> None:
    """Lower each token's `best` rank to that of any rule that matches given the two tags before it.

    partial_keys: for each token, a key per template, in which both tags are as yet `UNSEEN`.
    plan: for each template, its lowest rank, and what a unit of the previous
        tag, and of the one before that, adds to a key.
    table: maps each key plus 1 to its rank less the number of ranks, so that a missing key ranks last.
    """
    for sentence in range(len(bounds) - 1):
        previous = earlier = EDGE - UNSEEN
        for token in range(bounds[sentence], bounds[sentence + 1]):
            for template in range(len(plan)):
                if plan[template, 0] < best[token]:
                    key = (
                        partial_keys[template, token]
                        + previous * plan[template, 1]
                        + earlier * plan[template, 2]
                    )
                    best[token] = min(best[token], value_of(table, key + 1) + len(label_of_rank))
            previous, earlier = FIRST_VALUE - UNSEEN + label_of_rank[best[token]], previous
